# The Python face of inference. Arguments arrive checked: see model/engine.py.

cimport cython
from cpython.pycapsule cimport PyCapsule_New

cimport fuzzycore.common.enums as enums
from fuzzycore.common.buffers cimport (
    address, doubles, indices, integers, matrix_of, read_row, reserve, reserve_zeros, view_rows,
)
from fuzzycore.common.lanes cimport BLOCK, all_finite, is_finite
from fuzzycore.inference.answers cimport Job, answer_all, answer_row
from fuzzycore.inference.consequents cimport Consequents, Place, RuleEnd
from fuzzycore.inference.curves cimport Curve
from fuzzycore.inference.gaussian cimport Antecedents, constants_size, derive_constants
from fuzzycore.inference.mamdani cimport OutputSets, Term
from fuzzycore.inference.rules cimport RuleTable
from fuzzycore.inference.system cimport Output, Scratch, System, place_scratch, reserve_row_scratch
from fuzzycore.reduction.levels cimport LevelTable, Zone

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Engine:
    """A system laid out for the kernels. Safe to share between threads."""

    cdef System system
    cdef Scratch row_scratch  # predict_one's, which holds the GIL throughout
    cdef list kept
    cdef readonly object parameters
    cdef readonly object capsule  # for `system_of`

    def __init__(self, plan):
        """The engine keeps the arrays of `plan`, and points into them."""
        cdef System* system = &self.system
        cdef Antecedents* a = &system.antecedents
        self.kept, self.capsule = [plan], PyCapsule_New(system, "System", NULL)
        self.parameters = np.concatenate([plan.parameters, np.zeros(BLOCK)])[:-BLOCK]
        a.rules, a.inputs = plan.rules.shape
        a.sets, a.interval, a.minimum = len(plan.input_of), plan.interval, plan.minimum
        a.index, a.input_of = indices(plan.rules), indices(plan.input_of)
        a.noise, a.noisy = doubles(plan.noise), plan.noise.any()
        a.mean = doubles(self.parameters)
        a.spread, a.sigma = a.mean + a.sets, a.mean + 2 * a.sets
        system.all_gaussian = plan.table is None
        if system.all_gaussian:
            a.constants = <double*>reserve_zeros(self.kept, 8 * constants_size(a.rules, a.inputs))
            derive_constants(a)
        else:
            self.place_table(plan.table)
        system.outputs, system.defuzzifier = len(plan.outputs), plan.defuzzifier
        system.relative_from = plan.relative_from
        system.output = <Output*>address(plan.outputs, sizeof(Output))
        self.place_consequents(plan.linear, plan.levels.order, plan.levels.walks)
        self.place_output_sets(plan.output_sets)
        self.place_levels(plan.levels)
        system.block_scratch = place_scratch(&self.row_scratch, system, BLOCK, NULL)
        system.row_scratch = place_scratch(&self.row_scratch, system, 1, NULL)
        reserve_row_scratch(&self.row_scratch, system, self.kept)

    def refresh(self):
        """After a trainable engine's `parameters` have been changed."""
        if self.system.all_gaussian:
            derive_constants(&self.system.antecedents)

    @property
    def paths(self):
        """The `PATH_` bits of the type reductions that `predict_one` has used so far."""
        return self.row_scratch.paths

    cdef place_table(self, table):
        self.system.table = RuleTable(
            negations=len(table.negated), curves=<Curve*>address(table.curves, sizeof(Curve)),
            old_mean=doubles(table.old_mean), old_sigma=doubles(table.old_sigma),
            moving=table.moving, negated=indices(table.negated), start=indices(table.start),
            literal=indices(table.literal), join=indices(table.join),
        )
        self.system.weight, self.system.omits = doubles(table.weight), table.omits
        self.system.output_weight = doubles(table.output_weight)

    cdef place_consequents(self, bint linear, order, walks):
        cdef Antecedents* a = &self.system.antecedents
        cdef Py_ssize_t output, outputs = self.system.outputs
        cdef Consequents* c = <Consequents*>reserve_zeros(self.kept, outputs * sizeof(Consequents))
        self.system.consequents = c
        for output in range(outputs):
            c.constant = a.mean + 3 * a.sets + output * a.rules * (2 + linear * a.inputs)
            c.spread = c.constant + a.rules
            if linear:
                c.slope = c.spread + a.rules
            if order is not None:
                c.order = integers(order[output])
            if walks:
                c.lines = <RuleEnd*>address(walks[output].lines, sizeof(RuleEnd))
                c.places = <Place*>address(walks[output].places, sizeof(Place))
                c.passing = integers(walks[output].passing)
            c += 1

    cdef place_output_sets(self, grids):
        sets = <OutputSets*>reserve(self.kept, len(grids) * sizeof(OutputSets) // 8)
        for output, plan in enumerate(grids):
            self.system.points = len(plan.grid)
            sets[output] = OutputSets(
                terms=len(plan.term), clip=plan.clip, add=plan.add, overlap=plan.overlap,
                term_of=indices(plan.term_of), term=<Term*>address(plan.term, sizeof(Term)),
                grades=doubles(plan.grades), grid=doubles(plan.grid), order=integers(plan.order),
                zeros=<double*>reserve_zeros(self.kept, self.system.points * sizeof(double)),
            )
        self.system.output_sets = sets

    cdef place_levels(self, levels):
        cdef LevelTable* table = &self.system.levels
        table.count = len(levels.shrink)
        table.shrink, table.weight = doubles(levels.shrink), doubles(levels.weights)
        table.swept, table.swept_weight = levels.swept, levels.weights[: levels.swept].sum()
        if not levels.zones:
            return
        cdef Zone* zone = <Zone*>reserve_zeros(self.kept, len(levels.zones) * sizeof(Zone))
        for z, fields in enumerate(levels.zones):
            zone[z] = vars(fields)
        table.zones, table.zone, table.moments = len(levels.zones), zone, doubles(levels.moments)
        table.bins, table.below = len(levels.below), integers(levels.below)
        table.most_crossing, table.gentle_tilt = levels.most_crossing, levels.gentle_tilt

    def run(self, int answer, const double[:, :] X, double[:, ::1] first, double[:, ::1] second):
        """Answer the rows of `X`. Returns the first that is not finite or overflows, or -1."""
        cdef Job job = Job(answer, matrix_of(X), &first[0, 0], &second[0, 0])
        return answer_all(&self.system, &job, X.shape[0])

    def predict_few(self, X, Py_ssize_t most):
        """The one output for an array of up to `most` rows; None leaves the case to Python."""
        cdef Job job
        cdef Py_ssize_t rows, inputs = self.system.antecedents.inputs
        if self.system.outputs != 1 or not view_rows(X, inputs, &job.rows, &rows) or rows > most:
            return None
        result = np.empty(rows)
        job.answer, job.first = enums.PREDICTION, doubles(result)
        failed = answer_all(&self.system, &job, rows) >= 0
        return None if failed or not all_finite(rows, job.first) else result

    def predict_one(self, x):
        """The one output for a list, tuple or buffer of floats; None leaves the case to Python."""
        cdef Py_ssize_t inputs = self.system.antecedents.inputs
        cdef double result
        if self.system.outputs != 1 or not read_row(x, inputs, self.row_scratch.x):
            return None
        if answer_row(&self.system, self.row_scratch.x, &self.row_scratch, &result):
            return None
        return result if is_finite(result) else None

# The Python face of inference. Arguments arrive checked: see model/engine.py.

cimport cython
from cpython.pycapsule cimport PyCapsule_New
from libc.string cimport memset

from fuzzycore.common.buffers cimport (
    Table, address, doubles, indices, integers, read_row, reserve, table_of, view_rows,
)
from fuzzycore.common.lanes cimport BLOCK, ROW_WIDTH, all_finite, is_finite
from fuzzycore.inference.answers cimport (
    BOUNDS, FIRING, PREDICTION, SHARES, Answer, Job, answer_all, answer_rows,
)
from fuzzycore.inference.consequents cimport Consequents, Place, RuleEnd
from fuzzycore.inference.curves cimport Curve
from fuzzycore.inference.gaussian cimport Antecedents, constants_size, derive_constants
from fuzzycore.inference.mamdani cimport OutputSets
from fuzzycore.inference.rules cimport RuleTable
from fuzzycore.inference.system cimport Output, Scratch, System, place_scratch, reserve_row_scratch
from fuzzycore.reduction.levels cimport LevelTable, Zone

import numpy as np


globals().update(
    PREDICTION=<int>PREDICTION, BOUNDS=<int>BOUNDS, FIRING=<int>FIRING, SHARES=<int>SHARES
)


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
        """`plan` is an EnginePlan, whose arrays the engine keeps and points into."""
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
        system.plain = plan.table is None
        if system.plain:
            a.constants = reserve(self.kept, constants_size(a.rules, a.inputs))
            memset(a.constants, 0, constants_size(a.rules, a.inputs) * sizeof(double))
            derive_constants(a)
        else:
            self.place_table(plan.table)
        system.outputs, system.defuzzifier = len(plan.outputs), plan.defuzzifier
        system.relative_from = plan.relative_from
        system.output = <const Output*>doubles(plan.outputs)
        self.place_consequents(plan.linear, plan.levels.order, plan.levels.walks)
        self.place_output_sets(plan.output_sets)
        self.place_levels(plan.levels)
        system.block_scratch = place_scratch(&self.row_scratch, system, BLOCK, NULL)
        system.row_scratch = place_scratch(&self.row_scratch, system, 1, NULL)
        reserve_row_scratch(&self.row_scratch, system, self.kept)

    def refresh(self):
        """After a trainable engine's `parameters` have been changed."""
        if self.system.plain:
            derive_constants(&self.system.antecedents)

    cdef place_table(self, table):
        self.system.table = RuleTable(
            len(table.negated), <const Curve*>doubles(table.curves), doubles(table.anchors),
            table.moving, indices(table.negated), indices(table.start), indices(table.literal),
            indices(table.join),
        )
        self.system.weight, self.system.omits = doubles(table.weight), table.omits
        self.system.output_weight = doubles(table.output_weight)

    cdef place_consequents(self, bint linear, order, walks):
        cdef Antecedents* a = &self.system.antecedents
        cdef Py_ssize_t output, outputs = self.system.outputs
        cdef Consequents* c = <Consequents*>reserve(self.kept, outputs * sizeof(Consequents) // 8)
        cdef const double* own
        for output in range(outputs):
            own = a.mean + 3 * a.sets + output * a.rules * (2 + linear * a.inputs)
            c[output] = Consequents(own, own + a.rules, NULL, NULL, NULL, NULL, NULL)
            if linear:
                c[output].slope = own + 2 * a.rules
            if order is not None:
                c[output].order = integers(order[output])
            if walks:
                c[output].lines = <const RuleEnd*>address(walks[output].lines, "B")
                c[output].places = <const Place*>integers(walks[output].places)
                c[output].passing = integers(walks[output].passing)
        self.system.consequents = c

    cdef place_output_sets(self, plans):
        cdef OutputSets* sets = <OutputSets*>reserve(self.kept, len(plans) * sizeof(OutputSets) // 8)
        for output, plan in enumerate(plans):
            sets[output] = OutputSets(
                len(plan.term), plan.clip, plan.add, plan.overlap, indices(plan.term_of),
                indices(plan.term), doubles(plan.grades), doubles(plan.grid), doubles(plan.zeros),
                integers(plan.order),
            )
            self.system.points = len(plan.grid)
        self.system.output_sets = sets

    cdef place_levels(self, levels):
        cdef LevelTable* table = &self.system.levels
        cdef Zone* zone = <Zone*>reserve(self.kept, len(levels.zones) * sizeof(Zone) // 8)
        for z, (start, stop, line, centre) in enumerate(levels.zones):
            zone[z] = Zone(start, stop, line, centre)
        table.count = len(levels.shrink)
        table.shrink, table.weight = doubles(levels.shrink), doubles(levels.weights)
        table.swept, table.swept_weight = levels.swept, levels.weights[: levels.swept].sum()
        table.zones, table.zone, table.moments = len(levels.zones), zone, doubles(levels.moments)
        table.bins, table.below = len(levels.below), integers(levels.below)
        table.most_crossing, table.gentle_tilt = levels.most_crossing, levels.gentle_tilt

    def run(
        self, Answer answer, const double[:, :] X, double[:, ::1] first, double[:, ::1] second
    ):
        """Answer the rows of `X`. Returns the first that is not finite or overflows, or -1."""
        cdef Job job = Job(answer, table_of(X), &first[0, 0], &second[0, 0])
        return answer_all(&self.system, &job, X.shape[0])

    def predict_few(self, X, Py_ssize_t most):
        """The one output for an array of up to `most` rows; None leaves the case to Python."""
        cdef Job job
        cdef Py_ssize_t rows, inputs = self.system.antecedents.inputs
        if self.system.outputs != 1 or not view_rows(X, inputs, &job.rows, &rows) or rows > most:
            return None
        result = np.empty(rows)
        job.answer, job.first = PREDICTION, doubles(result)
        failed = answer_all(&self.system, &job, rows) >= 0
        return None if failed or not all_finite(rows, job.first) else result

    def predict_one(self, x):
        """The one output for a list, tuple or buffer of floats; None leaves the case to Python."""
        cdef Py_ssize_t inputs = self.system.antecedents.inputs
        cdef double result
        cdef Job job = Job(PREDICTION, Table(<char*>self.row_scratch.x, 0, 8), &result, NULL)
        if self.system.outputs != 1 or not read_row(x, inputs, self.row_scratch.x):
            return None
        if answer_rows(ROW_WIDTH, &self.system, &job, 0, 1, &self.row_scratch):
            return None
        return result if is_finite(result) else None

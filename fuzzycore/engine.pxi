# The Python face of inference. Arguments arrive checked: see model/engine.py.

from libc.string cimport memset

from fuzzycore.consequents cimport Consequents
from fuzzycore.firing cimport Antecedents, constants_size, derive_constants, fire
from fuzzycore.inference cimport Scratch, System, place_scratch, reduce_output, scratch_size
from fuzzycore.lanes cimport BLOCK, Block, Row, Width, lanes, larger, smaller
from fuzzycore.levels cimport LevelTable, Zone


cdef enum:
    FEWEST_BLOCK_ROWS = 8     # fewer go faster one at a time
    MOST_BLOCK_RULES = 8192   # more would take tens of megabytes of scratch for a block


cdef enum Answer:
    PREDICTION  # first: [row][output]
    BOUNDS      # first and second: the left and right ends, [row][output]
    FIRING      # first and second: the lower and upper firings, [row][rule]

globals().update(PREDICTION=<int>PREDICTION, BOUNDS=<int>BOUNDS, FIRING=<int>FIRING)


cdef struct Job:
    Answer answer
    Table rows
    double* first
    double* second


@cython.final
@cython.auto_pickle(False)
cdef class Engine:
    """A system laid out for the kernels. Safe to share between threads."""

    cdef System system
    cdef Scratch row_scratch  # predict_one's, which holds the GIL throughout
    cdef const double[:, ::1] output_range
    cdef double* values
    cdef readonly object parameters
    cdef list kept

    def __init__(
        self, parameters, const Py_ssize_t[:, ::1] index, const Py_ssize_t[::1] input_of,
        const double[::1] noise, *, bint interval, bint minimum, bint linear, levels,
        const int[:, :, :, ::1] order, const double[:, ::1] output_range,
    ):
        """`output_range` has a line per output: the unit of its parameters, its least, its most."""
        cdef Antecedents* a = &self.system.antecedents
        self.parameters = np.concatenate([parameters, np.zeros(BLOCK)])[: len(parameters)]
        cdef double[::1] values = self.parameters
        self.values, self.output_range = &values[0], output_range
        self.kept = [index, input_of, noise, levels, order]
        a.rules, a.inputs, a.sets = index.shape[0], index.shape[1], input_of.shape[0]
        a.interval, a.minimum, a.noisy = interval, minimum, np.any(noise)
        a.index, a.input_of, a.noise = &index[0, 0], &input_of[0], &noise[0]
        a.mean, a.spread, a.sigma = self.values, self.values + a.sets, self.values + 2 * a.sets
        a.constants = self.reserve(constants_size(a.rules, a.inputs))
        memset(a.constants, 0, constants_size(a.rules, a.inputs) * sizeof(double))
        derive_constants(a)
        self.system.outputs = output_range.shape[0]
        self.place_consequents(linear, order)
        self.place_levels(levels)
        place_scratch(
            &self.row_scratch, &self.system, 1, self.reserve(scratch_size(&self.system, 1))
        )

    cdef double* reserve(self, size_t count) except NULL:
        cdef Memory memory = Memory(count)
        self.kept.append(memory)
        return memory.data

    cdef place_consequents(self, bint linear, const int[:, :, :, ::1] order):
        cdef Antecedents* a = &self.system.antecedents
        cdef Py_ssize_t output, outputs = self.system.outputs
        cdef Consequents* c = <Consequents*>self.reserve(
            outputs * sizeof(Consequents) // sizeof(double)
        )
        cdef const double* own
        for output in range(outputs):
            own = self.values + 3 * a.sets + output * a.rules * (2 + linear * a.inputs)
            c[output] = Consequents(own, own + a.rules, NULL, NULL)
            if linear:
                c[output].slope = own + 2 * a.rules
            if order is not None:
                c[output].order = &order[output, 0, 0, 0]
        self.system.consequents = c

    cdef place_levels(self, levels):
        cdef const double[::1] shrink = levels.shrink, weights = levels.weights
        cdef const double[:, ::1] moments = levels.moments
        cdef const int[::1] below = levels.below
        cdef LevelTable* table = &self.system.levels
        cdef Zone* zone = <Zone*>self.reserve(len(levels.zones) * sizeof(Zone) // sizeof(double))
        for z, (start, stop, line, centre) in enumerate(levels.zones):
            zone[z] = Zone(start, stop, line, centre)
        table.count, table.shrink, table.weight = shrink.shape[0], &shrink[0], &weights[0]
        table.swept, table.swept_weight = levels.swept, levels.weights[: levels.swept].sum()
        table.zones, table.zone, table.moments = len(levels.zones), zone, &moments[0, 0]
        table.bins, table.below = below.shape[0], &below[0]
        table.most_crossing, table.gentle_tilt = levels.most_crossing, levels.gentle_tilt

    cdef Py_ssize_t answer_rows(
        self, Width* width, const Job* job, Py_ssize_t start, Py_ssize_t count, Scratch* work
    ) noexcept nogil:
        """Not 0 if an input or a result is not finite."""
        cdef double ends[2 * BLOCK]
        cdef const Antecedents* a = &self.system.antecedents
        cdef Py_ssize_t n = lanes(width), outputs = self.system.outputs, output, r, i, at, bad = 0
        cdef double unit, least, most, left, right
        if not load_rows(width, &job.rows, a.inputs, start, count, work.x):
            return -1
        fire(width, a, work.x, job.answer != FIRING, work.lower, work.upper)
        if job.answer == FIRING:
            for r in range(count):
                for i in range(a.rules):
                    at = (start + r) * a.rules + i
                    job.second[at] = work.upper[i * n + r]
                    job.first[at] = smaller(work.lower[i * n + r], job.second[at])
            return 0
        for output in range(outputs):
            reduce_output(width, &self.system, output, work, ends)
            unit = self.output_range[output, 0]
            least, most = self.output_range[output, 1], self.output_range[output, 2]
            for r in range(n):  # rounding may not carry an end outside the consequents
                left, right = ends[r] * unit, 0.0 - ends[n + r] * unit
                bad += not is_finite(0.5 * left + 0.5 * right)
                ends[r] = smaller(most, larger(least, left))
                ends[n + r] = larger(ends[r], smaller(most, right))
            for r in range(count):
                at = (start + r) * outputs + output
                if job.answer == BOUNDS:
                    job.first[at], job.second[at] = ends[r], ends[n + r]
                else:
                    job.first[at] = 0.5 * ends[r] + 0.5 * ends[n + r]
        return bad

    def run(
        self, Answer answer, const double[:, :] X, double[:, ::1] first, double[:, ::1] second
    ):
        """Answer the rows of `X`. Returns the first whose input or result is not finite, or -1."""
        cdef Job job = Job(answer, table_of(X), &first[0, 0], &second[0, 0])
        cdef Py_ssize_t rows = X.shape[0], start = 0
        cdef bint blocks = (
            rows >= FEWEST_BLOCK_ROWS and self.system.antecedents.rules <= MOST_BLOCK_RULES
        )
        cdef Memory memory = Memory(scratch_size(&self.system, BLOCK if blocks else 1))
        cdef Scratch work
        cdef Block* block = NULL
        cdef Row* row = NULL
        with nogil:
            if blocks:
                place_scratch(&work, &self.system, BLOCK, memory.data)
                while rows - start >= FEWEST_BLOCK_ROWS and not self.answer_rows(
                    block, &job, start, min(rows - start, BLOCK), &work
                ):
                    start += BLOCK
            place_scratch(&work, &self.system, 1, memory.data)
            while start < rows and not self.answer_rows(row, &job, start, 1, &work):
                start += 1
        return start if start < rows else -1

    def predict_one(self, x):
        """The one output for a list, tuple or buffer of floats; None leaves the case to Python."""
        cdef Py_ssize_t inputs = self.system.antecedents.inputs
        cdef double result
        cdef Job job = Job(PREDICTION, Table(<char*>self.row_scratch.x, 0, 8), &result, NULL)
        cdef Row* row = NULL
        if self.system.outputs != 1 or not read_row(x, inputs, self.row_scratch.x):
            return None
        if self.answer_rows(row, &job, 0, 1, &self.row_scratch):
            return None
        return result

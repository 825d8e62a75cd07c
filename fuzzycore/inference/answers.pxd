# Rows through every stage: in blocks where that pays, and else one at a time.

from libc.math cimport INFINITY

from fuzzycore.common.buffers cimport Matrix, load_rows, reserve
from fuzzycore.common.enums cimport BOUNDS, FIRING, PREDICTION, SHARES
from fuzzycore.common.lanes cimport (
    BLOCK, BLOCK_WIDTH, MOST_BLOCK_SCRATCH, ROW_WIDTH, Width, is_finite, lanes, larger, smaller,
)
from fuzzycore.inference.firing cimport fire
from fuzzycore.inference.outputs cimport reduce_output
from fuzzycore.inference.system cimport Output, Scratch, System, place_scratch


cdef enum:
    FEWEST_BLOCK_ROWS = 8  # fewer go faster one at a time


cdef struct Job:
    int answer
    Matrix rows
    double* first
    double* second


cdef inline Py_ssize_t answer_rows(
    Width* width, const System* system, const Job* job, Py_ssize_t start, Py_ssize_t count,
    Scratch* work,
) noexcept nogil:
    """Not 0 if an input is not finite or a result overflows."""
    cdef double ends[2 * BLOCK]
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules
    cdef Py_ssize_t output, r, i, at, bad = 0
    cdef bint of_rules = job.answer >= FIRING, on_grid = system.points > 0, no_rule, finite
    cdef double relative_from = system.relative_from
    cdef const double* weight = system.weight
    cdef bint of_ends = job.answer == BOUNDS
    cdef double left, right, middle
    cdef Output own
    if of_rules:
        relative_from = -INFINITY if job.answer == SHARES else INFINITY
    if not load_rows(width, &job.rows, system.antecedents.inputs, start, count, work.x):
        return -1
    for output in range(system.outputs):
        if system.omits and not of_rules:
            weight = system.output_weight + output * rules
        if system.omits or output == 0:
            fire(width, system, weight, relative_from, work)
        if of_rules:
            break
        reduce_output(width, system, output, work, ends)
        own = system.output[output]
        for r in range(n):
            left, right = ends[r] * own.unit, 0.0 - ends[n + r] * own.unit
            middle = 0.5 * left + 0.5 * right
            finite = is_finite(middle)
            no_rule = (work.least_neg_log[r] == INFINITY) | (on_grid & (not finite))
            bad += not (finite | no_rule)
            left, right = (left if of_ends else middle), (right if of_ends else middle)
            left = smaller(own.most, larger(own.least, left))
            right = larger(left, smaller(own.most, right))
            ends[r] = own.fallback if no_rule else left
            ends[n + r] = own.fallback if no_rule else right
        for r in range(count):
            at = (start + r) * system.outputs + output
            if of_ends:
                job.first[at], job.second[at] = ends[r], ends[n + r]
            else:
                job.first[at] = ends[r]
    for r in range(count if of_rules else 0):
        for i in range(rules):
            at = (start + r) * rules + i
            job.second[at] = work.upper[i * n + r]
            job.first[at] = smaller(work.lower[i * n + r], job.second[at])
    return bad


cdef inline bint answer_row(
    const System* system, const double* x, Scratch* work, double* predictions
) noexcept nogil:
    """As `answer_rows`, for the prediction of one."""
    cdef Job job = Job(PREDICTION, Matrix(<char*>x, 0, 8), predictions, NULL)
    return answer_rows(ROW_WIDTH, system, &job, 0, 1, work) != 0


cdef inline Py_ssize_t answer_all(const System* system, const Job* job, Py_ssize_t rows) except -2:
    """The first row that is not finite or overflows, or -1."""
    cdef Py_ssize_t start = 0
    cdef bint blocks = rows >= FEWEST_BLOCK_ROWS and system.block_scratch <= MOST_BLOCK_SCRATCH
    cdef list owner = []
    cdef double* memory = reserve(owner, system.block_scratch if blocks else system.row_scratch)
    cdef Scratch work
    with nogil:
        if blocks:
            place_scratch(&work, system, BLOCK, memory)
            while rows - start >= FEWEST_BLOCK_ROWS and not answer_rows(
                BLOCK_WIDTH, system, job, start, min(rows - start, BLOCK), &work
            ):
                start += BLOCK
        place_scratch(&work, system, 1, memory)
        while start < rows and not answer_rows(ROW_WIDTH, system, job, start, 1, &work):
            start += 1
    return start if start < rows else -1

# Stages that users also call on their own. Arguments arrive checked.

from libc.math cimport INFINITY

from fuzzycore.curves cimport curve_depths
from fuzzycore.givens cimport Factor, absorb, substitute
from fuzzycore.lanes cimport Target, from_bits, to_bits
from fuzzycore.powers cimport exp2_flushed
from fuzzycore.reduction cimport reduce_unsorted


cdef inline double power_of_two(double value) noexcept nogil:
    return from_bits(to_bits(value) >> 52 << 52)


cdef bint reduce_intervals(
    Width* width, Py_ssize_t rules, Target lower, Target upper, Target left, Target right,
    double* result, Py_ssize_t end_stride,
) noexcept nogil:
    """Both ends for cells that are used up. False if they are not proper intervals."""
    cdef double peak[BLOCK]
    cdef double unit[BLOCK]
    cdef double inverse[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, r, j, bad = 0
    for r in range(n):
        peak[r], unit[r] = 0.0, 1e-300
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            peak[r] = larger(peak[r], upper[j])
            unit[r] = larger(unit[r], larger(-left[j], right[j]))
            bad |= (not 0 <= lower[j]) | (not lower[j] <= upper[j]) | (not left[j] <= right[j])
    for r in range(n):
        bad |= (not 0 < peak[r] < INFINITY) | (not unit[r] < INFINITY)
        # Powers of two scale exactly, and keep the sums from overflowing or fading away.
        peak[r] = 1 / power_of_two(larger(peak[r], 1e-300))
        unit[r] = power_of_two(unit[r])
        inverse[r] = 1 / unit[r]
    if bad:
        return False
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            lower[j], upper[j] = lower[j] * peak[r], upper[j] * peak[r]
            left[j], right[j] = left[j] * inverse[r], -right[j] * inverse[r]
    reduce_unsorted(width, rules, lower, upper, left, False, result)
    reduce_unsorted(width, rules, lower, upper, right, False, result + end_stride)
    for r in range(n):
        result[r], result[end_stride + r] = result[r] * unit[r], 0.0 - result[end_stride + r] * unit[r]
    return True


cdef bint reduce_rows(
    Width* width, const Table* tables, Py_ssize_t rules, Py_ssize_t start, double* cells,
    double[:, ::1] result,
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), size = rules * n, j
    for j in range(4):
        load_rows(width, tables + j, rules, start, n, cells + j * size)
    return reduce_intervals(
        width, rules, cells, cells + size, cells + 2 * size, cells + 3 * size, &result[0, start],
        result.shape[1],
    )


def karnik_mendel(
    const double[:, :] lower, const double[:, :] upper, const double[:, :] left_ends,
    const double[:, :] right_ends, double[:, ::1] result,
):
    """Fill `result`, [end][row]. Returns False at a row that does not hold proper intervals."""
    cdef Py_ssize_t rows = lower.shape[0], rules = lower.shape[1], start = 0
    cdef bint blocks = rows >= BLOCK and 4 * rules * BLOCK <= MOST_BLOCK_SCRATCH, proper = True
    cdef Memory memory = Memory(4 * rules * (BLOCK if blocks else 1))
    cdef Table[4] tables = [
        table_of(lower), table_of(upper), table_of(left_ends), table_of(right_ends)
    ]
    cdef Block* block = NULL
    cdef Row* row = NULL
    with nogil:
        while proper and blocks and rows - start >= BLOCK:
            proper = reduce_rows(block, tables, rules, start, memory.data, result)
            start += BLOCK
        while proper and start < rows:
            proper = reduce_rows(row, tables, rules, start, memory.data, result)
            start += 1
    return proper


def karnik_mendel_row(lower, upper, left_ends, right_ends):
    """The ends for one row of plain floats; None leaves the case to Python."""
    cdef double result[2]
    cdef Row* row = NULL
    if not (type(lower) is list or type(lower) is tuple or (type(lower) is ndarray and lower.ndim == 1)):
        return None
    cdef Py_ssize_t rules = len(lower)
    cdef Memory memory = Memory(4 * rules)
    cdef double* cells = memory.data
    if (
        read_row(lower, rules, cells)
        and read_row(upper, rules, cells + rules)
        and read_row(left_ends, rules, cells + 2 * rules)
        and read_row(right_ends, rules, cells + 3 * rules)
        and reduce_intervals(
            row, rules, cells, cells + rules, cells + 2 * rules, cells + 3 * rules, result, 1
        )
    ):
        return result[0], result[1]


def grade(const double[:, :, ::1] curves, const double[:, :] points, double[:, :, ::1] grades):
    """Fill `grades`, [set][lower, upper][point], from each set's own `points`."""
    cdef double x[BLOCK]
    cdef double depth[BLOCK]
    cdef Block* block = NULL
    cdef Py_ssize_t count = points.shape[1], j, side, tile, r
    with nogil:
        for j in range(curves.shape[0]):
            for tile in range((count + BLOCK - 1) // BLOCK):
                for r in range(BLOCK):
                    x[r] = points[j, min(tile * BLOCK + r, count - 1)]
                for side in range(2):
                    curve_depths(block, (<const Curve*>&curves[j, side, 0])[0], side == 0, 0, x, depth)
                    for r in range(min(BLOCK, count - tile * BLOCK)):
                        grades[j, side, tile * BLOCK + r] = exp2_flushed(-depth[r])


def absorb_rows(double[:, ::1] factor, const double[:, :] X, const double[:] y, double keep):
    """Rotate equations into `factor`, whose last line is the right-hand side."""
    cdef Py_ssize_t size = factor.shape[1], r, j
    cdef Factor view = Factor(size, size, &factor[0, 0], &factor[size, 0])
    cdef Memory row = Memory(size)
    with nogil:
        for r in range(X.shape[0]):
            for j in range(size):
                row.data[j] = X[r, j]
            absorb(&view, row.data, y[r], keep)


def solve_factor(double[:, ::1] factor, double[::1] coef):
    cdef Py_ssize_t size = factor.shape[1]
    cdef Factor view = Factor(size, size, &factor[0, 0], &factor[size, 0])
    substitute(&view, &coef[0])

# Type reduction on its own. Shapes arrive checked: see model/reduction.py.

from libc.math cimport INFINITY

from fuzzycore.common.buffers cimport NDARRAY, Matrix, load_rows, matrix_of, read_row, reserve
from fuzzycore.common.lanes cimport (
    BLOCK, BLOCK_WIDTH, MOST_BLOCK_SCRATCH, ROW_WIDTH, Target, Width, from_bits, lanes, larger,
    to_bits,
)
from fuzzycore.reduction.karnik_mendel cimport reduce_unsorted


cdef inline double power_of_two(double value) noexcept nogil:
    return from_bits(to_bits(value) >> 52 << 52)


cdef bint reduce_intervals(
    Width* width, Py_ssize_t rules, Target lower, Target upper, Target left, Target right,
    double* result, Py_ssize_t end_stride,
) noexcept nogil:
    """Both end points for cells that are used up. False if they are not proper intervals."""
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
        result[r] *= unit[r]
        result[end_stride + r] = 0.0 - result[end_stride + r] * unit[r]
    return True


cdef bint reduce_rows(
    Width* width, const Matrix* matrices, Py_ssize_t rules, Py_ssize_t start, double* cells,
    double[:, ::1] result,
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), size = rules * n, j
    for j in range(4):
        load_rows(width, matrices + j, rules, start, n, cells + j * size)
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
    cdef list owner = []
    cdef double* cells = reserve(owner, 4 * rules * (BLOCK if blocks else 1))
    cdef Matrix[4] matrices
    matrices[0] = matrix_of(lower)
    matrices[1] = matrix_of(upper)
    matrices[2] = matrix_of(left_ends)
    matrices[3] = matrix_of(right_ends)
    with nogil:
        while proper and blocks and rows - start >= BLOCK:
            proper = reduce_rows(BLOCK_WIDTH, matrices, rules, start, cells, result)
            start += BLOCK
        while proper and start < rows:
            proper = reduce_rows(ROW_WIDTH, matrices, rules, start, cells, result)
            start += 1
    return proper


def karnik_mendel_row(lower, upper, left_ends, right_ends):
    """The end points for one row of floats; None leaves the case to Python."""
    cdef double result[2]
    kind = type(lower)
    if not (kind is list or kind is tuple or (kind is <object>NDARRAY and lower.ndim == 1)):
        return None
    cdef Py_ssize_t rules = len(lower)
    cdef list owner = []
    cdef double* cells = reserve(owner, 4 * rules)
    if (
        read_row(lower, rules, cells)
        and read_row(upper, rules, cells + rules)
        and read_row(left_ends, rules, cells + 2 * rules)
        and read_row(right_ends, rules, cells + 3 * rules)
        and reduce_intervals(
            ROW_WIDTH, rules, cells, cells + rules, cells + 2 * rules, cells + 3 * rules, result, 1
        )
    ):
        return result[0], result[1]

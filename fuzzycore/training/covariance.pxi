# The covariance of learning/distillation/gaussian_process.py. Arguments arrive checked.

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy

from fuzzycore.common.buffers cimport Matrix, load_rows, matrix_of, reserve
from fuzzycore.common.lanes cimport BLOCK, BLOCK_WIDTH, Source, Target, mad, smaller
from fuzzycore.common.powers cimport exp2_flushed


cdef inline double decay_of(double distance) noexcept nogil:
    """exp(-distance), but not so faint that products become subnormal."""
    return exp2_flushed(-1.4426950408889634 * smaller(distance, 100.0))


cdef inline void covariance_block(
    Py_ssize_t inputs, Source point, Source known, bint rough, Target term, Target rate
) noexcept nogil:
    cdef double total[BLOCK]
    cdef double gap
    cdef Py_ssize_t q, j
    for j in range(BLOCK):
        total[j] = 0.0
    if rough:
        for q in range(inputs):
            for j in range(BLOCK):
                total[j] += fabs(known[q * BLOCK + j] - point[q])
        for j in range(BLOCK):
            term[j] = rate[j] = decay_of(total[j])
        return
    for q in range(inputs):
        for j in range(BLOCK):
            gap = known[q * BLOCK + j] - point[q]
            total[j] = mad(gap, gap, total[j])
    for j in range(BLOCK):
        total[j] = sqrt(total[j])
    for j in range(BLOCK):
        rate[j] = decay_of(total[j])
        term[j] = mad(total[j], rate[j], rate[j])


def add_covariance(
    const double[:, ::1] points, const double[:, :] known, bint rough, double size,
    double[:, ::1] sums, double[:, ::1] rates=None,
):
    """Add `size` times a term to `sums`, [point][known point], and put exp(-r) in `rates`.

    The term is (1 + r) exp(-r) at a straight distance, or if `rough`, exp(-r) at a city-block one.
    """
    cdef double[BLOCK] term, rate
    cdef Py_ssize_t inputs = points.shape[1], start = 0, count, i, j
    cdef list owner = []
    cdef double* tile = reserve(owner, inputs * BLOCK)
    cdef Matrix matrix = matrix_of(known)
    cdef double* total
    cdef bint keep = rates is not None
    with nogil:
        while start < known.shape[0]:
            count = min(known.shape[0] - start, BLOCK)
            load_rows(BLOCK_WIDTH, &matrix, inputs, start, count, tile)
            for i in range(points.shape[0]):
                covariance_block(inputs, &points[i, 0], tile, rough, term, rate)
                total = &sums[i, start]
                for j in range(count):
                    total[j] = mad(size, term[j], total[j])
                if keep:
                    memcpy(&rates[i, start], rate, count * sizeof(double))
            start += BLOCK


def signed_sums(const double[:, ::1] weights, const double[:, ::1] x, double[:, ::1] sums):
    """sums[q, i] = the sum over j of weights[j, i] * sign(x[q, j] - x[q, i]). It starts at 0."""
    cdef Py_ssize_t count = x.shape[1], q, i, j
    cdef const double* own
    cdef const double* weight
    cdef double* total
    cdef double other, one
    with nogil:
        for j in range(count):
            for q in range(x.shape[0]):
                own, other, weight, total = &x[q, 0], x[q, j], &weights[j, 0], &sums[q, 0]
                for i in range(count):
                    one = weight[i]
                    total[i] += (one if other > own[i] else 0.0) - (one if other < own[i] else 0.0)

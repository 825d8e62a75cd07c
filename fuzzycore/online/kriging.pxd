# Kriging: the best linear estimate of a stationary error from its values at a few other steps.

from libc.math cimport exp, fabs, sqrt

from fuzzycore.common.enums cimport REMEMBERED
from fuzzycore.common.lanes cimport larger


cdef struct Covariance:  # Matern's, with a variance of 1; model/warm_start.py has it for the fit
    double length      # in steps
    double smoothness  # 0 for order 1/2, which is rough, 1 for order 3/2 and 2 for order 5/2
    double nugget      # the share of white noise


cdef struct Cholesky:
    Py_ssize_t size
    double lower[REMEMBERED][REMEMBERED]


cdef inline double correlation(const Covariance* c, double steps) noexcept nogil:
    """Of the errors of two different samples."""
    cdef double far = fabs(steps) / c.length
    cdef double terms = 1 + (c.smoothness > 0) * far + (c.smoothness > 1) * far * far / 3
    return (1 - c.nugget) * exp(-far) * terms


cdef inline void factorise(
    const Covariance* c, Py_ssize_t size, const double* step, Cholesky* factor
) noexcept nogil:
    """The matrix of the correlations among those steps."""
    cdef Py_ssize_t i, j, k
    cdef double left
    factor.size = size
    for i in range(size):
        for j in range(i + 1):
            left = correlation(c, step[i] - step[j]) if j < i else 1.0
            for k in range(j):
                left -= factor.lower[i][k] * factor.lower[j][k]
            factor.lower[i][j] = left / factor.lower[j][j] if j < i else sqrt(larger(left, 1e-12))


cdef inline double solve(const Cholesky* factor, double* x) noexcept nogil:
    """Divide `x` by the matrix. Returns the old x times the new."""
    cdef Py_ssize_t i, k
    cdef double product = 0.0
    for i in range(factor.size):
        for k in range(i):
            x[i] -= factor.lower[i][k] * x[k]
        x[i] /= factor.lower[i][i]
        product += x[i] * x[i]
    for i in range(factor.size - 1, -1, -1):
        for k in range(i + 1, factor.size):
            x[i] -= factor.lower[k][i] * x[k]
        x[i] /= factor.lower[i][i]
    return product

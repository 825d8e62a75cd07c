# A Kalman filter for the weights of a linear model, whose variances never pass their priors.
#
# Forgetting by a constant factor inflates the covariance without end in each direction that the
# inputs do not excite. Here a weight stops growing less certain once it is back at its prior.

from libc.math cimport sqrt

from fuzzycore.common.lanes cimport Source, Target, dot, larger, mad, smaller


cdef struct Filter:
    Py_ssize_t size
    double* mean                 # [size]
    double* covariance           # [size][size]
    const double* prior          # [size]: the variances at the start
    const double* process_noise  # [size]: what each variance gains in a step


cdef inline double* variance_of(const Filter* f, Py_ssize_t i) noexcept nogil:
    return f.covariance + i * (f.size + 1)


cdef inline void add_process_noise(const Filter* f) noexcept nogil:
    """One step of a random walk."""
    cdef Py_ssize_t i
    cdef double* variance
    for i in range(f.size):
        variance = variance_of(f, i)
        variance[0] = larger(variance[0], smaller(variance[0] + f.process_noise[i], f.prior[i]))


cdef inline void shrink_weight(const Filter* f, Py_ssize_t i, double keep) noexcept nogil:
    cdef Py_ssize_t j
    f.mean[i] *= keep
    for j in range(f.size):
        f.covariance[i * f.size + j] *= keep
        f.covariance[j * f.size + i] *= keep


cdef inline void add_multiple(Py_ssize_t n, double factor, Source line, Target to) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        to[j] = mad(factor, line[j], to[j])


cdef inline double project(const Filter* f, const double* row, double* gain) noexcept nogil:
    """The variance of row . weights. `gain` gets its covariance with each weight."""
    cdef Py_ssize_t i
    for i in range(f.size):
        gain[i] = 0.0
    for i in range(f.size):
        if row[i] != 0:
            add_multiple(f.size, row[i], f.covariance + i * f.size, gain)
    return larger(dot(f.size, row, gain), 0.0)


cdef inline void correct(
    const Filter* f, double* gain, double innovation, double variance
) noexcept nogil:
    """Take in an `innovation` of that `variance`, noise included. `gain` is used up."""
    cdef Py_ssize_t i
    cdef double root = 1 / sqrt(variance)
    for i in range(f.size):
        gain[i] *= root  # split evenly, so that the covariance stays exactly symmetric
    add_multiple(f.size, innovation * root, gain, f.mean)
    for i in range(f.size):
        add_multiple(f.size, -gain[i], gain, f.covariance + i * f.size)

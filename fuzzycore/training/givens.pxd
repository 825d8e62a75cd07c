# Recursive least squares on a triangular factor, updated by Givens rotations.
#
# The factor R and right-hand side z satisfy R'R = A'A and R'z = A'y for the rows seen so far.
# Never forming A'A keeps the error in line with the condition of A, not its square.

from fuzzycore.common.lanes cimport Target, dot, mad, norm


cdef struct Factor:
    Py_ssize_t size, stride
    double* triangle  # [size][stride], upper
    double* target    # [size]


cdef inline void rotate(
    Py_ssize_t count, double cosine, double sine, double keep, Target line, Target row
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double old
    for k in range(count):
        old = keep * line[k]
        line[k] = mad(cosine, old, sine * row[k])
        row[k] = mad(cosine, row[k], -sine * old)


cdef inline void absorb(const Factor* factor, double* row, double y, double keep) noexcept nogil:
    """Scale the factor by `keep`, then rotate the equation row . coef = y into it.

    `row` is used up.
    """
    cdef Py_ssize_t j
    cdef double* line
    cdef double pivot, cosine, sine
    for j in range(factor.size):
        if row[j] == 0 and keep == 1:
            continue
        line = factor.triangle + j * factor.stride + j
        pivot = keep * line[0]
        line[0] = norm(pivot, row[j])
        cosine, sine = 1.0, 0.0
        if line[0] > 0:
            cosine, sine = pivot / line[0], row[j] / line[0]
        rotate(factor.size - j - 1, cosine, sine, keep, line + 1, row + j + 1)
        rotate(1, cosine, sine, keep, factor.target + j, &y)


cdef inline void substitute(const Factor* factor, Target coef) noexcept nogil:
    """Solve the triangular system. A coefficient that nothing determines is 0."""
    cdef Py_ssize_t j, size = factor.size
    cdef const double* line
    for j in range(size - 1, -1, -1):
        line = factor.triangle + j * factor.stride
        coef[j] = factor.target[j] - dot(size - j - 1, line + j + 1, coef + j + 1)
        coef[j] = coef[j] / line[j] if line[j] != 0 else 0.0

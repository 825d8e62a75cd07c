# The Python face of givens.pxd. Arguments arrive checked: see learning/least_squares.py.

from fuzzycore.common.buffers cimport reserve
from fuzzycore.training.givens cimport Factor, absorb, substitute


def absorb_rows(double[:, ::1] factor, const double[:, :] X, const double[:] y, double keep):
    """Rotate equations into `factor`, whose last line is the right-hand side."""
    cdef Py_ssize_t size = factor.shape[1], r, j
    cdef Factor view = Factor(size, size, &factor[0, 0], &factor[size, 0])
    cdef list owner = []
    cdef double* row = reserve(owner, size)
    with nogil:
        for r in range(X.shape[0]):
            for j in range(size):
                row[j] = X[r, j]
            absorb(&view, row, y[r], keep)


def solve_factor(double[:, ::1] factor, double[::1] coef):
    cdef Py_ssize_t size = factor.shape[1]
    cdef Factor view = Factor(size, size, &factor[0, 0], &factor[size, 0])
    substitute(&view, &coef[0])

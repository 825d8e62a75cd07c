# The Python face of validity.pxd. Its arrays are made in model/validity.py.

cimport cython
from cpython.pycapsule cimport PyCapsule_New

from fuzzycore.common.buffers cimport Matrix, address, doubles, indices, matrix_of, view_rows
from fuzzycore.common.validity cimport Validity, fault_of, mark_faults

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class ValidityCheck:
    cdef Validity rules
    cdef tuple kept
    cdef readonly object capsule  # for `validity_of`

    def __init__(self, *, low, high, inner, limits, huge, starts, codes):
        self.kept = low, high, inner, limits, huge, starts, codes
        self.rules = Validity(
            columns=len(limits), span=len(low), low=doubles(low), high=doubles(high),
            inner=doubles(inner), limits=doubles(limits), huge=doubles(huge),
            starts=indices(starts), codes=doubles(codes),
        )
        self.capsule = PyCapsule_New(&self.rules, "Validity", NULL)

    def fault(self, Py_ssize_t column, double reading):
        return fault_of(&self.rules, column, reading)

    def passes(self, X):
        """True if `X` is a float64 array of rows, all of whose readings are valid."""
        cdef Matrix matrix
        cdef Py_ssize_t rows
        if not view_rows(X, self.rules.columns, &matrix, &rows):
            return False
        if rows * self.rules.columns < 8192:  # too quick to be worth releasing the lock
            return not mark_faults(&self.rules, &matrix, rows, NULL)
        with nogil:
            faulty = mark_faults(&self.rules, &matrix, rows, NULL)
        return not faulty

    def faults(self, const double[:, :] X):
        """(rows, columns): the fault of each reading, which is 0 for a valid one."""
        if X.shape[1] != self.rules.columns:
            raise ValueError(f"the table has {X.shape[1]} columns, not {self.rules.columns}")
        found = np.zeros((X.shape[1], X.shape[0]), np.uint8)
        cdef unsigned char* into = <unsigned char*>address(found, 1)
        cdef Matrix matrix
        if found.size:
            matrix = matrix_of(X)
            with nogil:
                mark_faults(&self.rules, &matrix, X.shape[0], into)
        return found.T

# The Python face of novelty.pxd. Its arrays are made in model/support.py.

cimport cython

from fuzzycore.common.buffers cimport Matrix, doubles, indices, load_rows, matrix_of, reserve
from fuzzycore.common.enums cimport CAUSES
from fuzzycore.common.lanes cimport BLOCK, BLOCK_WIDTH, ROW_WIDTH
from fuzzycore.inference.novelty cimport Support, novelty_scores, novelty_terms, support_scratch

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class SupportCheck:
    cdef Support support
    cdef readonly object arrays

    def __init__(self, a):
        self.arrays = a
        self.support = Support(
            inputs=len(a.low), gaps=len(a.gaps), axes=len(a.axes), clusters=len(a.centres),
            low=doubles(a.low), high=doubles(a.high), steepness=doubles(a.steepness),
            origin=doubles(a.origins), inverse_scale=doubles(a.inverse_scales),
            gap_input=indices(a.gap_inputs), gap=doubles(a.gaps), axis=doubles(a.axes),
            centre=doubles(a.centres), precision=doubles(a.precisions), off_axes=a.off_axes,
        )

    cdef int view(self, const double[:, :] X, Matrix* matrix) except -1:
        if X.shape[1] != self.support.inputs:
            raise ValueError(f"the rows have {X.shape[1]} inputs, not {self.support.inputs}")
        matrix[0] = matrix_of(X)
        return 0

    def scores(self, const double[:, :] X):
        """(rows,). A row that lacks a value has an arbitrary score."""
        cdef const Support* s = &self.support
        cdef Matrix matrix
        cdef Py_ssize_t start = 0, rows = X.shape[0]
        cdef list owner = []
        cdef double* x = reserve(owner, BLOCK * (s.inputs + support_scratch(s)))
        self.view(X, &matrix)
        found = np.empty(rows + BLOCK)
        cdef double* scores = doubles(found)
        with nogil:
            while start < rows:
                load_rows(BLOCK_WIDTH, &matrix, s.inputs, start, min(rows - start, BLOCK), x)
                novelty_scores(BLOCK_WIDTH, s, x, x + BLOCK * s.inputs, scores + start)
                start += BLOCK
        return found[:rows]

    def terms(self, const double[:, :] X):
        """(rows, causes, inputs)"""
        cdef const Support* s = &self.support
        cdef Matrix matrix
        cdef Py_ssize_t row
        cdef list owner = []
        cdef double* x = reserve(owner, s.inputs + support_scratch(s))
        self.view(X, &matrix)
        found = np.empty((X.shape[0], CAUSES, s.inputs))
        cdef double* terms = doubles(found)
        with nogil:
            for row in range(X.shape[0]):
                load_rows(ROW_WIDTH, &matrix, s.inputs, row, 1, x)
                novelty_terms(s, x, x + s.inputs, terms + row * <int>CAUSES * s.inputs)
        return found

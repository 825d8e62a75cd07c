# Getting numbers out of Python objects, and scratch memory to put them in.

cimport cython
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.string cimport memcpy

from fuzzycore.lanes cimport Width, lanes

import numpy as np

cdef object ndarray = np.ndarray, empty = np.empty, FLOAT64 = np.dtype(np.float64)


cdef struct Table:
    const char* data
    Py_ssize_t row_stride, column_stride  # in bytes


cdef inline Table table_of(const double[:, :] array) noexcept nogil:
    return Table(<const char*>&array[0, 0], array.strides[0], array.strides[1])


cdef void* address(array, str code) except? NULL:
    """Where a contiguous array of that type keeps its numbers. The caller keeps it alive."""
    cdef Py_buffer view
    if array.dtype != (FLOAT64 if code == "d" else code):
        raise TypeError(f"the kernels expected an array of {np.dtype(code)}, not {array.dtype}")
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data


cdef const double* doubles(array) except? NULL:
    return <const double*>address(array, "d")


cdef const Py_ssize_t* indices(array) except? NULL:
    return <const Py_ssize_t*>address(array, "p")


@cython.final
cdef class Memory:
    """Scratch doubles that last as long as this object."""

    cdef double* data

    def __cinit__(self, size_t count):
        self.data = <double*>PyMem_RawMalloc((count + 1) * sizeof(double))
        if self.data == NULL:
            raise MemoryError(f"no room for {count * 8e-6:.0f} MB of scratch memory")

    def __dealloc__(self):
        PyMem_RawFree(self.data)


cdef inline bint is_finite(double value) noexcept nogil:
    return value - value == 0


cdef inline bint load_rows(
    Width* width, const Table* table, Py_ssize_t columns, Py_ssize_t start, Py_ssize_t count,
    double* x,
) noexcept nogil:
    """Transpose rows into `x`, filling spare lanes with the last. False if one is not finite."""
    cdef Py_ssize_t n = lanes(width), r, q, bad = 0
    cdef const char* row
    for r in range(n):
        row = table.data + (start + min(r, count - 1)) * table.row_stride
        for q in range(columns):
            x[q * n + r] = (<const double*>(row + q * table.column_stride))[0]
    for r in range(columns * n):
        bad |= not is_finite(x[r])
    return not bad


cdef bint read_row(x, Py_ssize_t inputs, double* into) except -1:
    """Copy a row if that runs no Python code, during which another thread could take the scratch."""
    cdef Py_buffer view
    cdef Py_ssize_t q
    cdef bint fits
    if type(x) is list or type(x) is tuple:
        if len(x) != inputs:
            return False
        for q in range(inputs):
            item = (<list>x)[q] if type(x) is list else (<tuple>x)[q]
            if isinstance(item, float):
                into[q] = PyFloat_AS_DOUBLE(item)
            elif type(item) is int and -1e300 < item < 1e300:
                into[q] = item
            else:
                return False
        return True
    if type(x) is not ndarray or x.dtype is not FLOAT64:
        return False
    PyObject_GetBuffer(x, &view, PyBUF_STRIDES)
    fits = view.ndim == 1 and view.shape[0] == inputs
    if fits:
        for q in range(inputs):
            memcpy(into + q, <char*>view.buf + q * view.strides[0], 8)
    PyBuffer_Release(&view)
    return fits

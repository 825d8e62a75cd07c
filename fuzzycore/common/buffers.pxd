# Getting numbers out of Python objects, and scratch memory to put them in.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.object cimport PyObject
from libc.string cimport memcpy, memset

from fuzzycore.common.lanes cimport Width, all_finite, lanes


cdef extern from *:
    """
    static PyObject *fz_ndarray, *fz_float64;
    """
    # A .pxd file can hold no Python variables. numpy keeps these two alive.
    PyObject* NDARRAY "fz_ndarray"
    PyObject* FLOAT64 "fz_float64"


cdef struct Matrix:
    const char* data
    Py_ssize_t row_stride, column_stride  # in bytes


cdef inline void know_numpy(ndarray, float64) noexcept:
    global NDARRAY, FLOAT64
    NDARRAY, FLOAT64 = <PyObject*>ndarray, <PyObject*>float64


cdef inline bint is_array_of_doubles(x) except -1:
    return type(x) is <object>NDARRAY and x.dtype is <object>FLOAT64


cdef inline Matrix matrix_of(const double[:, :] array) noexcept nogil:
    if not (array.shape[0] and array.shape[1]):
        return Matrix(NULL, 0, 0)
    return Matrix(<const char*>&array[0, 0], array.strides[0], array.strides[1])


cdef inline void* address(array, Py_ssize_t item_size) except? NULL:
    """Where a contiguous array keeps its items. The caller keeps it alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* data = view.buf
    cdef Py_ssize_t found = view.itemsize
    PyBuffer_Release(&view)
    if found != item_size:
        raise TypeError(f"the kernels expected items of {item_size} bytes, not {array.dtype}")
    return data


cdef inline void* numbers(array, dtype, Py_ssize_t item_size) except? NULL:
    if array.dtype is not dtype and array.dtype != dtype:
        raise TypeError(f"the kernels expected an array of {dtype}, not {array.dtype}")
    return address(array, item_size)


cdef inline double* doubles(array) except? NULL:
    return <double*>numbers(array, <object>FLOAT64, sizeof(double))


cdef inline const Py_ssize_t* indices(array) except? NULL:
    return <const Py_ssize_t*>numbers(array, "intp", sizeof(Py_ssize_t))


cdef inline const int* integers(array) except? NULL:
    return <const int*>numbers(array, "intc", sizeof(int))


cdef inline bint view_rows(X, Py_ssize_t columns, Matrix* matrix, Py_ssize_t* rows) except -1:
    """Look into `X`, if it is an aligned float64 array of rows with so many columns."""
    cdef Py_buffer view
    if not is_array_of_doubles(X):
        return False
    PyObject_GetBuffer(X, &view, PyBUF_STRIDES)
    cdef bint fits = view.ndim == 2 and view.shape[1] == columns
    if fits:
        matrix[0] = Matrix(<char*>view.buf, view.strides[0], view.strides[1])
        rows[0] = view.shape[0]
    PyBuffer_Release(&view)
    return fits and not (<size_t>matrix.data | matrix.row_stride | matrix.column_stride) % 8


cdef inline double* reserve(list owner, size_t count) except NULL:
    """Room for so many doubles, which lasts as long as `owner`."""
    try:
        memory = PyBytes_FromStringAndSize(NULL, count * sizeof(double))
    except MemoryError:
        raise MemoryError(f"no room for {count * 8e-6:.0f} MB of scratch memory") from None
    owner.append(memory)
    return <double*>PyBytes_AS_STRING(memory)


cdef inline void* reserve_zeros(list owner, size_t size) except NULL:
    """The same for so many bytes, which start at zero."""
    return memset(reserve(owner, (size + 7) // 8), 0, size)


cdef inline bint load_rows(
    Width* width, const Matrix* matrix, Py_ssize_t columns, Py_ssize_t start, Py_ssize_t count,
    double* x,
) noexcept nogil:
    """Transpose rows into `x`, filling spare lanes with the last. False if one is not finite."""
    cdef Py_ssize_t n = lanes(width), r, q
    cdef const char* row
    for r in range(n):
        row = matrix.data + (start + min(r, count - 1)) * matrix.row_stride
        for q in range(columns):
            x[q * n + r] = (<const double*>(row + q * matrix.column_stride))[0]
    return all_finite(columns * n, x)


cdef inline bint read_row(x, Py_ssize_t inputs, double* into) except -1:
    """Copy a row if that runs no Python code, in which another thread could take the scratch."""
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
    if not is_array_of_doubles(x):
        return False
    PyObject_GetBuffer(x, &view, PyBUF_STRIDES)
    fits = view.ndim == 1 and view.shape[0] == inputs
    if fits:
        for q in range(inputs):
            memcpy(into + q, <char*>view.buf + q * view.strides[0], 8)
    PyBuffer_Release(&view)
    return fits

# Whether a reading is valid. Batches, tables and the live sensor all ask `fault_of`.

from cpython.pycapsule cimport PyCapsule_GetPointer

from fuzzycore.common.buffers cimport Matrix
from fuzzycore.common.enums cimport CODE, NOT_A_NUMBER, OUT_OF_RANGE, VALID
from fuzzycore.common.lanes cimport is_finite


cdef struct Validity:  # arrays from model/validity.py
    Py_ssize_t columns
    # A reading from `low` to `high` is valid unless it is `inner`. These three repeat the columns
    # `span` times in all, so that rows that lie end to end are checked in whole vectors.
    Py_ssize_t span
    const double* low
    const double* high
    const double* inner
    const double* limits      # [column][2]: the valid range
    const double* huge        # [column][2]: any reading at or beyond these is a code
    const Py_ssize_t* starts  # [column + 1]: where each column's codes start
    const double* codes       # each column's, in rising order


cdef inline const Validity* validity_of(check) except NULL:
    """Of a ValidityCheck, which the caller keeps alive."""
    return <Validity*>PyCapsule_GetPointer(check.capsule, "Validity")


cdef inline bint is_ordinary(double x, double low, double high, double inner) noexcept nogil:
    return (low <= x) & (x <= high) & (x != inner)


cdef inline int fault_of(const Validity* v, Py_ssize_t q, double x) noexcept nogil:
    if is_ordinary(x, v.low[q], v.high[q], v.inner[q]):
        return VALID
    if not is_finite(x):
        return NOT_A_NUMBER
    cdef Py_ssize_t first = v.starts[q], stop = v.starts[q + 1], middle
    while first < stop:
        middle = (first + stop) // 2
        if v.codes[middle] == x:
            return CODE
        first, stop = (middle + 1, stop) if v.codes[middle] < x else (first, middle)
    if x < v.limits[2 * q] or x > v.limits[2 * q + 1]:
        return OUT_OF_RANGE
    return CODE if x <= v.huge[2 * q] or x >= v.huge[2 * q + 1] else VALID


cdef inline bint rows_are_ordinary(
    const Validity* v, const double* x, Py_ssize_t count
) noexcept nogil:
    """`count` readings, row after row."""
    cdef Py_ssize_t start = 0, j, good = 0
    while start < count:
        for j in range(min(v.span, count - start)):
            good += is_ordinary(x[start + j], v.low[j], v.high[j], v.inner[j])
        start += v.span
    return good == count


cdef inline bint column_is_ordinary(
    const Validity* v, Py_ssize_t q, const double* x, Py_ssize_t count
) noexcept nogil:
    cdef double low = v.low[q], high = v.high[q], inner = v.inner[q]
    cdef Py_ssize_t j, good = 0
    for j in range(count):
        good += is_ordinary(x[j], low, high, inner)
    return good == count


cdef inline bint mark_faults(
    const Validity* v, const Matrix* matrix, Py_ssize_t rows, unsigned char* into
) noexcept nogil:
    """Whether any reading has a fault. `into` is [column][row], or NULL to stop at the first."""
    cdef const char* cells
    cdef Py_ssize_t q, r
    cdef int fault, found = 0
    if matrix.column_stride == 8 and matrix.row_stride == 8 * v.columns:
        if rows_are_ordinary(v, <const double*>matrix.data, rows * v.columns):
            return False
    for q in range(v.columns):
        cells = matrix.data + q * matrix.column_stride
        if matrix.row_stride == 8 and column_is_ordinary(v, q, <const double*>cells, rows):
            continue
        for r in range(rows):
            fault = fault_of(v, q, (<const double*>(cells + r * matrix.row_stride))[0])
            found |= fault
            if into:
                into[q * rows + r] = fault
            elif fault:
                return True
    return found != 0

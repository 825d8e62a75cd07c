# The gradient of a batch's loss for type-1 Gaussian product rules, in single precision.
#
# The negative log firings and the consequents are both products of a row's powers with a table,
# and the gradient is two more such products. Tables and cells have the rules innermost, padded to
# whole blocks.

from libc.math cimport fmaf
from libc.stdint cimport INT32_MAX, int32_t, uint32_t
from libc.string cimport memcpy

from fuzzycore.common.lanes cimport BLOCK, HAS_FMA


cdef extern from *:
    """
    typedef const float *__restrict fz_single_source;
    typedef float *__restrict fz_single_target;
    """
    ctypedef const float* Singles "fz_single_source"
    ctypedef float* SingleTarget "fz_single_target"


cdef enum:
    CHUNK = 32  # rows, whose cells stay in the nearest cache


cdef inline float madf(float a, float b, float c) noexcept nogil:
    return fmaf(a, b, c) if HAS_FMA else a * b + c


cdef inline void multiply(
    Py_ssize_t lines, Py_ssize_t inner, Py_ssize_t rules, Singles a, Py_ssize_t line_step,
    Py_ssize_t inner_step, Singles b, bint add, SingleTarget product,
) noexcept nogil:
    """[line][inner] times [inner][rule], two lines at a time; an odd count does one more."""
    cdef float first[BLOCK]
    cdef float second[BLOCK]
    cdef Py_ssize_t tile, pair, k, j
    cdef const float* own
    cdef const float* other
    cdef float* out
    for tile in range(rules // BLOCK):
        for pair in range((lines + 1) // 2):
            own, other = a + 2 * pair * line_step, b + tile * BLOCK
            out = product + 2 * pair * rules + tile * BLOCK
            for j in range(BLOCK):
                first[j] = out[j] if add else <float>0
                second[j] = out[rules + j] if add else <float>0
            for k in range(inner):
                for j in range(BLOCK):
                    first[j] = madf(own[0], other[j], first[j])
                    second[j] = madf(own[line_step], other[j], second[j])
                own += inner_step
                other += rules
            for j in range(BLOCK):
                out[j] = first[j]
            for j in range(BLOCK):
                out[rules + j] = second[j]


cdef inline float rough_exp2(float power) noexcept nogil:
    """2 ** power to 4e-6, as in powers.pxd, but never so small that products become subnormal."""
    cdef uint32_t bits, exponent
    power = power if power > <float>-36 else <float>-36
    cdef float rounded = power + <float>12582912
    cdef float r = power - (rounded - <float>12582912)
    cdef float p = madf(<float>0.00958285, r, <float>0.05590643)
    p = madf(madf(madf(p, r, <float>0.24024099), r, <float>0.69312419), r, <float>1)
    memcpy(&bits, &p, 4)
    memcpy(&exponent, &rounded, 4)
    bits += exponent << 23
    memcpy(&p, &bits, 4)
    return p


cdef inline void exponentiate_rows(Py_ssize_t rules, SingleTarget cells) noexcept nogil:
    """Turn negative logs, [row][rule], into firings relative to each row's largest."""
    cdef float origin[CHUNK]
    cdef Py_ssize_t r, tile, j
    cdef int32_t bits, least  # the bits of positive numbers rise with them, and these vectorise
    for r in range(CHUNK):
        least = INT32_MAX
        for tile in range(rules // BLOCK):
            for j in range(BLOCK):
                memcpy(&bits, cells + r * rules + tile * BLOCK + j, 4)
                least = bits if bits < least else least
        memcpy(origin + r, &least, 4)
    for r in range(CHUNK):
        for tile in range(rules // BLOCK):
            for j in range(BLOCK):
                cells[j] = rough_exp2(origin[r] - cells[j])
            cells += BLOCK


cdef inline void add_pairs(Py_ssize_t count, Singles parts, SingleTarget sums) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        sums[j] = parts[2 * j] + parts[2 * j + 1]


cdef inline void sum_rows(
    Py_ssize_t rules, Singles cells, Singles factors, SingleTarget sums
) noexcept nogil:
    """Each row's sum of its cells, times `factors` unless that is NULL."""
    cdef float parts[2 * CHUNK * BLOCK]
    cdef float part[BLOCK]
    cdef Py_ssize_t r, tile, j, at, count = CHUNK * BLOCK
    cdef float* level = parts
    for r in range(CHUNK):
        for j in range(BLOCK):
            part[j] = 0
        for tile in range(rules // BLOCK):
            for j in range(BLOCK):
                at = r * rules + tile * BLOCK + j
                part[j] = madf(cells[at], 1 if factors == NULL else factors[at], part[j])
        for j in range(BLOCK):
            parts[r * BLOCK + j] = part[j]
    while count > 2 * CHUNK:  # neighbours are added in pairs, which vectorises across the rows
        add_pairs(count // 2, level, level + count)
        level, count = level + count, count // 2
    add_pairs(CHUNK, level, sums)


cdef inline void backpropagate(
    Py_ssize_t rules, Singles firing, Singles prediction, Singles miss, bint add,
    SingleTarget value, SingleTarget by_log,
) noexcept nogil:
    """The derivatives by each firing's logarithm and, in place of `value`, by each consequent."""
    cdef Py_ssize_t r, tile, j, at
    cdef float share
    for r in range(CHUNK):
        for tile in range(rules // BLOCK):
            for j in range(BLOCK):
                at = r * rules + tile * BLOCK + j
                share = miss[r] * firing[at]
                by_log[at] = madf(share, value[at] - prediction[r], by_log[at] if add else <float>0)
                value[at] = share

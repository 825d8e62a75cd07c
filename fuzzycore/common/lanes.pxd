# What every stage is built from: the two widths of a pass, and arithmetic that vectorises.
#
# A stage is written once over `Width` and compiled twice. At `Block` width it handles BLOCK rows
# with the row as the innermost loop; at `Row` width it handles one row, and the same loops run
# over rules. Arrays of cells are laid out [rule][lane]. A row meets the same operations in the
# same order at either width, so its result does not depend on the rows around it.

from libc.math cimport fma, hypot, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy


cdef extern from *:
    """
    typedef const double *__restrict fz_source;
    typedef double *__restrict fz_target;
    """
    # Cython has no `restrict`; without it the compiler guards each loop with overlap tests.
    ctypedef const double* Source "fz_source"
    ctypedef double* Target "fz_target"
    const bint HAS_FMA "FUZZYCORE_FMA"


cdef enum:
    # GCC unrolls loops of up to 16 steps before it looks for vectors, and then misses them.
    BLOCK = 32
    MOST_BLOCK_SCRATCH = 2000000  # doubles; larger systems go one row at a time


cdef struct Row:
    char unused

cdef struct Block:
    char unused

ctypedef fused Width:
    Row
    Block


cdef extern from *:
    # What a stage is given as its `width`. Only the type matters.
    Row* ROW_WIDTH "NULL"
    Block* BLOCK_WIDTH "NULL"


cdef inline Py_ssize_t lanes(Width* width) noexcept nogil:
    return BLOCK if Width is Block else 1


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    """`count`, rounded up to whole blocks."""
    return (count + BLOCK - 1) // BLOCK * BLOCK


# A tile is BLOCK cells: one rule for a block of rows, or BLOCK rules for one row.

cdef inline Py_ssize_t tile_count(Width* width, Py_ssize_t rules) noexcept nogil:
    return rules if Width is Block else padded(rules) // BLOCK


cdef inline Py_ssize_t first_rule(Width* width, Py_ssize_t tile) noexcept nogil:
    return tile if Width is Block else tile * BLOCK


cdef inline Py_ssize_t rule_of(Width* width, Py_ssize_t cell) noexcept nogil:
    return 0 if Width is Block else cell


cdef inline Py_ssize_t lane_of(Width* width, Py_ssize_t cell) noexcept nogil:
    return cell if Width is Block else 0


cdef inline double mad(double a, double b, double c) noexcept nogil:
    """a * b + c. The compiler may fuse nothing else, or the two widths would round differently."""
    return fma(a, b, c) if HAS_FMA else a * b + c


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double smaller(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double clip(double value, double low, double high) noexcept nogil:
    return low if value < low else high if value > high else value


cdef inline bint is_finite(double value) noexcept nogil:
    return value - value == 0


cdef inline bint all_finite(Py_ssize_t count, const double* values) noexcept nogil:
    cdef Py_ssize_t j, bad = 0
    for j in range(count):
        bad |= not is_finite(values[j])
    return not bad


cdef inline double norm(double a, double b) noexcept nogil:
    """hypot, which is slow, only where the squares leave the range of a double."""
    cdef double square = mad(a, a, b * b)
    return sqrt(square) if 1e-280 < square < 1e280 else hypot(a, b)


cdef inline double dot(Py_ssize_t count, const double* a, const double* b) noexcept nogil:
    """In four running sums, which the compiler may not introduce on its own.

    It runs backward, as a back-substitution has only just stored the first terms.
    """
    cdef double part[4]
    cdef Py_ssize_t head = count % 4, group, j
    for j in range(4):
        part[j] = 0.0
    for group in range(count // 4 - 1, -1, -1):
        for j in range(4):
            part[j] = mad(a[head + 4 * group + j], b[head + 4 * group + j], part[j])
    cdef double total = (part[0] + part[2]) + (part[1] + part[3])
    for j in range(head - 1, -1, -1):
        total = mad(a[j], b[j], total)
    return total


cdef inline int64_t to_bits(double value) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(int64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline Py_ssize_t lowest_bit(uint64_t bits) noexcept nogil:
    """Its position, which is its exponent as a double."""
    return ((to_bits(<double><int64_t>(bits & -bits)) >> 52) & 2047) - 1023

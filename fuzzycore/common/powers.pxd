# Powers and logarithms of two. libm's are calls, which stop a loop from vectorising.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from fuzzycore.common.lanes cimport from_bits, mad, to_bits


cdef extern from *:
    """
    #include <float.h>
    #if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__ \\
        || defined(_M_FP_FAST) || FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
    #error "fuzzycore needs IEEE arithmetic in doubles; build without fast-math and x87 options"
    #endif
    """


cdef inline double exp2_flushed(double power) noexcept nogil:
    """2 ** power for power < 1020, to 1e-15, and exactly 0 below exp(-700).

    Adding 1.5 * 2**52 leaves the nearest integer in the low bits. The remainder goes through a
    Chebyshev fit on [-1/2, 1/2].
    """
    cdef double rounded = power + 6755399441055744.0
    cdef double r = power - (rounded - 6755399441055744.0)
    cdef double square = r * r, fourth = square * square  # Estrin's scheme: a short chain
    cdef double low = mad(
        mad(0.05550410866465167, r, 0.24022650695910075), square, mad(0.6931471805599462, r, 1.0)
    )
    cdef double middle = mad(
        mad(1.5252672924850737e-05, r, 0.00015403530424776529), square,
        mad(0.0013333558200794592, r, 0.009618129107618665),
    )
    cdef double high = mad(
        7.070977866508138e-09, square, mad(1.0205905413765595e-07, r, 1.3215451633221434e-06)
    )
    cdef double p = mad(mad(high, fourth, middle), fourth, low)
    cdef double value = from_bits(to_bits(p) + (<uint64_t>to_bits(rounded) << 52))
    return value if power >= -1009.8865286222743 else 0.0


cdef inline double neg_log2(double grade) noexcept nogil:
    """-log2(grade), and infinity for a grade of 1e-305 or less.

    The grade is split into 2**k * m with m within a factor sqrt(2) of 1. Then log2(m) is
    2 atanh(s) / ln 2 for s = (m - 1) / (m + 1), which is s times a Chebyshev fit in s**2.
    """
    cdef uint64_t biased = (<uint64_t>to_bits(grade) + 0x00095F619980C433ULL) >> 52
    cdef double m = from_bits(to_bits(grade) - (biased << 52) + 0x3FF0000000000000ULL)
    cdef double minus_k = (4503599627370496.0 + 1023) - from_bits(biased | 0x4330000000000000ULL)
    cdef double s = (m - 1) / (m + 1), square = s * s
    cdef double p = 0.2429183013526297
    p = mad(p, square, 0.26144407006393944)
    p = mad(p, square, 0.3206163935263423)
    p = mad(p, square, 0.4121984019742357)
    p = mad(p, square, 0.5770780172467822)
    p = mad(p, square, 0.9617966939243335)
    p = mad(p, square, 2.885390081777927)
    cdef double neg_log = mad(-s, p, minus_k)
    return neg_log if grade > 1e-305 else INFINITY

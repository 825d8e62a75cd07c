# Negative log grades, -log2(grade), of membership functions of every shape.
#
# model/shapes.py maps each named shape to one of these families.

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t

cimport fuzzycore.common.enums as enums
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, larger, mad, smaller
from fuzzycore.common.powers cimport exp2_flushed, neg_log2
from fuzzycore.inference.gaussian cimport (
    Gaussian, capped, derive_gaussian, half_log2_e, inner_root, lower_root, upper_root,
)


cdef struct Curve:
    int64_t family
    double a, b, c, d
    double height  # as a negative log
    double noise   # the standard deviation of a non-singleton input


cdef inline double rise(double x, double foot, double top) noexcept nogil:
    cdef double share = larger((x - foot) / (top - foot), 0.0)
    return 1.0 if x >= top else share


cdef inline double spline(double t) noexcept nogil:
    return 2 * t * t if t < 0.5 else 1 - 2 * (1 - t) * (1 - t)


cdef inline double softplus2(double power) noexcept nogil:
    """-log2 of 1 / (1 + 2**power), without overflow."""
    return capped(larger(power, 0.0)) - neg_log2(1 + exp2_flushed(-fabs(power)))


cdef inline double grade_sigmoid(double x, double centre, double slope) noexcept nogil:
    return softplus2(2 * half_log2_e() * slope * (centre - x))


cdef inline void grade_gaussian(
    Width* width, Curve curve, bint is_lower, bint minimum, Source x, Target neg_log
) noexcept nogil:
    cdef Gaussian g = derive_gaussian(curve.c, curve.b, curve.noise, minimum)
    cdef Py_ssize_t n = lanes(width), r
    cdef double z, inner, level, sigma, noise
    if not is_lower:
        for r in range(n):
            z = upper_root(fabs(x[r] - curve.a), curve.c, g.gain)
            neg_log[r] = capped(z * z)
    elif not minimum:
        for r in range(n):
            z = lower_root(fabs(x[r] - curve.a), curve.c, g.gain)
            inner = inner_root(fabs(x[r] - curve.a), g.knee, g.bend)
            neg_log[r] = capped(mad(z, z, inner * inner)) + curve.height
    else:
        # The input meets the lowered set nearer to the set's mean than it would meet a full one.
        # With the two sigmas as shares of their sum, that point solves a quadratic.
        sigma, noise = curve.b / (curve.b + curve.noise), curve.noise / (curve.b + curve.noise)
        level = curve.height if noise > 0 else 0.0
        for r in range(n):
            z = smaller(lower_root(fabs(x[r] - curve.a), curve.c, g.gain), 1e150)
            inner = z * z - noise * noise * level
            z = inner / (sigma * z + noise * sqrt(fabs(z * z + (sigma - noise) * level)))
            z = larger(z if inner > 0 else 0.0, g.knee)
            neg_log[r] = capped(z * z) + curve.height


cdef inline void grade_noisy_trapezoid(
    Width* width, Curve curve, bint minimum, Source x, Target neg_log
) noexcept nogil:
    """The supremum of a Gaussian input t-norm a trapezoid, which lies on the nearer side.

    Distances are in standard deviations of the input, from the foot of that side toward the top.
    """
    cdef double reading[BLOCK]
    cdef double top[BLOCK]
    cdef double low[BLOCK]
    cdef double span[BLOCK]
    cdef Py_ssize_t n = lanes(width), r, _
    cdef double point, z, root, height = exp2_flushed(-curve.height)
    cdef bint rising, flat
    for r in range(n):
        rising, flat = x[r] < curve.b, (x[r] >= curve.b) & (x[r] <= curve.c)
        point = larger((x[r] - curve.a if rising else curve.d - x[r]) / curve.noise, -1e100)
        z = (curve.b - curve.a if rising else curve.d - curve.c) / curve.noise
        reading[r], top[r] = 0.0 if flat else point, 0.0 if flat else z
    if not minimum:  # where the derivative vanishes, or at the top
        for r in range(n):
            root = sqrt(mad(reading[r], reading[r], 4)) + fabs(reading[r])
            point = smaller(root / 2 if reading[r] > 0 else 2 / root, top[r])
            z = point - reading[r]
            point = point / top[r] if top[r] > 0 else 1.0
            neg_log[r] = capped(half_log2_e() * z * z) + neg_log2(point) + curve.height
        return
    for r in range(n):  # where the two cross, by bisection; 40 sigmas on, the input is 0
        low[r] = larger(-reading[r], 0.0)
        span[r] = smaller(top[r] - reading[r] - low[r], 40.0)
    for _ in range(52):
        for r in range(n):
            span[r] /= 2
            z = low[r] + span[r]
            flat = height * (reading[r] + z) < top[r] * exp2_flushed(-half_log2_e() * z * z)
            low[r] = z if flat else low[r]
    for r in range(n):
        neg_log[r] = larger(capped(half_log2_e() * low[r] * low[r]), curve.height)


cdef inline void grade_curve(
    Width* width, Curve curve, bint is_lower, bint minimum, Source x, Target neg_log
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), r
    cdef double a = curve.a, b = curve.b, c = curve.c, d = curve.d, left, right
    if curve.family == enums.FAMILY_GAUSSIAN:
        grade_gaussian(width, curve, is_lower, minimum, x, neg_log)
        return
    if curve.noise > 0:
        grade_noisy_trapezoid(width, curve, minimum, x, neg_log)
        return
    if curve.family == enums.FAMILY_TRAPEZOID:
        for r in range(n):
            neg_log[r] = neg_log2(smaller(rise(x[r], a, b), rise(-x[r], -d, -c)))
    elif curve.family == enums.FAMILY_SPLINE:
        for r in range(n):
            left, right = spline(rise(x[r], a, b)), spline(rise(-x[r], -d, -c))
            neg_log[r] = neg_log2(left * (right if x[r] < d else 0.0))
    elif curve.family == enums.FAMILY_TWO_GAUSSIANS:
        for r in range(n):
            left, right = larger(a - x[r], 0.0) / b, larger(x[r] - c, 0.0) / d
            neg_log[r] = capped(half_log2_e() * mad(left, left, right * right))
    elif curve.family == enums.FAMILY_BELL:
        for r in range(n):
            neg_log[r] = softplus2(-2 * c * neg_log2(fabs(x[r] - a) / b))
    elif curve.family == enums.FAMILY_SIGMOID_PRODUCT:
        for r in range(n):
            neg_log[r] = grade_sigmoid(x[r], a, b) + grade_sigmoid(x[r], c, d)
    else:
        for r in range(n):
            # |s - t| = |s (1 - t) - t (1 - s)|, which does not cancel where both are near 1.
            left = grade_sigmoid(x[r], a, b) + grade_sigmoid(x[r], c, -d)
            right = grade_sigmoid(x[r], c, d) + grade_sigmoid(x[r], a, -b)
            neg_log[r] = smaller(left, right) + neg_log2(1 - exp2_flushed(-fabs(left - right)))
    for r in range(n):
        neg_log[r] += curve.height

# Depths, -log2(grade), of membership functions of every shape.
#
# model/shapes.py maps each named shape to one of these families.

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t

cimport fuzzycore.common.enums as enums
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, larger, mad, smaller
from fuzzycore.common.powers cimport depth_of, exp2_flushed
from fuzzycore.inference.gaussian cimport (
    Gaussian, capped, derive_gaussian, inner_root, lower_root, unit_depth, upper_root,
)


cdef struct Curve:
    int64_t family
    double a, b, c, d
    double height  # as a depth
    double noise   # the deviation of a non-singleton input


cdef inline double rise(double x, double foot, double top) noexcept nogil:
    cdef double share = larger((x - foot) / (top - foot), 0.0)
    return 1.0 if x >= top else share


cdef inline double spline(double t) noexcept nogil:
    return 2 * t * t if t < 0.5 else 1 - 2 * (1 - t) * (1 - t)


cdef inline double soft_depth(double power) noexcept nogil:
    """The depth of 1 / (1 + 2**power), without overflow."""
    return capped(larger(power, 0.0)) - depth_of(1 + exp2_flushed(-fabs(power)))


cdef inline double sigmoid_depth(double x, double centre, double slope) noexcept nogil:
    return soft_depth(2 * unit_depth() * slope * (centre - x))


cdef inline void gaussian_depths(
    Width* width, Curve curve, bint is_lower, bint minimum, Source x, Target depth
) noexcept nogil:
    cdef Gaussian g = derive_gaussian(curve.c, curve.b, curve.noise, minimum)
    cdef Py_ssize_t n = lanes(width), r
    cdef double z, inner, level, sigma, noise
    if not is_lower:
        for r in range(n):
            z = upper_root(fabs(x[r] - curve.a), curve.c, g.gain)
            depth[r] = capped(z * z)
    elif not minimum:
        for r in range(n):
            z = lower_root(fabs(x[r] - curve.a), curve.c, g.gain)
            inner = inner_root(fabs(x[r] - curve.a), g.knee, g.bend)
            depth[r] = capped(mad(z, z, inner * inner)) + curve.height
    else:
        # The input meets the lowered set nearer to the set's mean than it would meet a full one.
        # With the two deviations as shares of their sum, that point solves a quadratic.
        sigma, noise = curve.b / (curve.b + curve.noise), curve.noise / (curve.b + curve.noise)
        level = curve.height if noise > 0 else 0.0
        for r in range(n):
            z = smaller(lower_root(fabs(x[r] - curve.a), curve.c, g.gain), 1e150)
            inner = z * z - noise * noise * level
            z = inner / (sigma * z + noise * sqrt(fabs(z * z + (sigma - noise) * level)))
            z = larger(z if inner > 0 else 0.0, g.knee)
            depth[r] = capped(z * z) + curve.height


cdef inline void noisy_trapezoid_depths(
    Width* width, Curve curve, bint minimum, Source x, Target depth
) noexcept nogil:
    """The supremum of a Gaussian input t-norm a trapezoid, which lies on the nearer side.

    Distances are in deviations of the input, from the foot of that side toward the top.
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
            depth[r] = capped(unit_depth() * z * z) + depth_of(point) + curve.height
        return
    for r in range(n):  # where the two cross, by bisection; 40 deviations on, the input is 0
        low[r] = larger(-reading[r], 0.0)
        span[r] = smaller(top[r] - reading[r] - low[r], 40.0)
    for _ in range(52):
        for r in range(n):
            span[r] /= 2
            z = low[r] + span[r]
            flat = height * (reading[r] + z) < top[r] * exp2_flushed(-unit_depth() * z * z)
            low[r] = z if flat else low[r]
    for r in range(n):
        depth[r] = larger(capped(unit_depth() * low[r] * low[r]), curve.height)


cdef inline void curve_depths(
    Width* width, Curve curve, bint is_lower, bint minimum, Source x, Target depth
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), r
    cdef double a = curve.a, b = curve.b, c = curve.c, d = curve.d, left, right
    if curve.family == enums.FAMILY_GAUSSIAN:
        gaussian_depths(width, curve, is_lower, minimum, x, depth)
        return
    if curve.noise > 0:
        noisy_trapezoid_depths(width, curve, minimum, x, depth)
        return
    if curve.family == enums.FAMILY_TRAPEZOID:
        for r in range(n):
            depth[r] = depth_of(smaller(rise(x[r], a, b), rise(-x[r], -d, -c)))
    elif curve.family == enums.FAMILY_SPLINE:
        for r in range(n):
            left, right = spline(rise(x[r], a, b)), spline(rise(-x[r], -d, -c))
            depth[r] = depth_of(left * (right if x[r] < d else 0.0))
    elif curve.family == enums.FAMILY_TWO_GAUSSIANS:
        for r in range(n):
            left, right = larger(a - x[r], 0.0) / b, larger(x[r] - c, 0.0) / d
            depth[r] = capped(unit_depth() * mad(left, left, right * right))
    elif curve.family == enums.FAMILY_BELL:
        for r in range(n):
            depth[r] = soft_depth(-2 * c * depth_of(fabs(x[r] - a) / b))
    elif curve.family == enums.FAMILY_SIGMOID_PRODUCT:
        for r in range(n):
            depth[r] = sigmoid_depth(x[r], a, b) + sigmoid_depth(x[r], c, d)
    else:
        for r in range(n):
            # |s - t| = |s (1 - t) - t (1 - s)|, which does not cancel where both are near 1.
            left = sigmoid_depth(x[r], a, b) + sigmoid_depth(x[r], c, -d)
            right = sigmoid_depth(x[r], c, d) + sigmoid_depth(x[r], a, -b)
            depth[r] = smaller(left, right) + depth_of(1 - exp2_flushed(-fabs(left - right)))
    for r in range(n):
        depth[r] += curve.height

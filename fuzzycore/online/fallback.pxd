# The estimate while an input stays bad. It follows the measurements here, so that what the filters
# know is intact when the input returns.

from libc.math cimport fabs, pow, sqrt

from fuzzycore.common.lanes cimport smaller
from fuzzycore.online.running cimport update_mean


cdef struct FallbackThresholds:  # see online/thresholds.py
    double least_count, settled_count, outlier_z, loss_growth, loss_rate, offset_rate, sharpness


cdef struct Fallback:
    double count, last          # of the measurements since the inputs went bad
    double offset               # of those from the estimates on replaced readings
    double own_loss, last_loss  # mean square errors: with that offset, and of `last`


cdef inline double fallback_rmse(const Fallback* f) noexcept nogil:
    return sqrt(smaller(f.own_loss, f.last_loss))


cdef inline void track_fallback(
    Fallback* f, const FallbackThresholds* t, double measured, bint upset, double base,
    double offset, double last,
) noexcept nogil:
    """The last three are as they were at the estimate. A jump that may be an `upset` counts."""
    cdef double own = measured - base - offset, change = measured - last
    cdef bint far = 0 < t.outlier_z * fallback_rmse(f) < smaller(fabs(measured - f.last), fabs(own))
    if far and f.count >= t.settled_count and not upset:  # an outlier, unless it goes on
        f.own_loss, f.last_loss = t.loss_growth * f.own_loss, t.loss_growth * f.last_loss
        return
    f.count += 1
    update_mean(&f.own_loss, own * own, f.count, t.loss_rate)
    update_mean(&f.last_loss, change * change, f.count, t.loss_rate)
    update_mean(&f.offset, measured - base, f.count, t.offset_rate)
    f.last = measured


cdef inline double blend_with_last(
    const Fallback* f, const FallbackThresholds* t, double value
) noexcept nogil:
    """`value`, or the last measurement as far as that has done better."""
    cdef double odds = pow((f.own_loss + 1e-300) / (f.last_loss + 1e-300), t.sharpness)
    return f.last + (value - f.last) / (1 + odds)

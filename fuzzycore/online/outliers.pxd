# Which measurements to believe: the outlier gate, and the detection of steps.
#
# An innovation is a measurement less what a filter expected, and `z` is that, standardised.

from libc.math cimport fabs, sqrt

from fuzzycore.common.lanes cimport clip, larger
from fuzzycore.online.running cimport Run, update_mean


cdef struct OutlierThresholds:  # see online/thresholds.py, as for the next
    double largest, held_share, known_runs, stuck_runs, coarse_run, repeat_z
    double outlier_z, sudden_z, sudden_ratio, peak_decay, near_estimate
    double signal_rate, known_signal, smooth_count, smooth_ratio, upset_reach
    double returned, lasted, fewest_returns, most_returns
    double streak, noise_growth, doubt_z


cdef struct StepThresholds:
    double z, previous_share, earlier_share


cdef struct OutlierGate:
    double peak          # the size of recent innovations that were accepted
    double returns       # sudden jumps that came straight back, less those that lasted
    double origin, jump  # of the last measurement, if it was sudden
    double count, last, mean, variance, square_change  # of the accepted measurements
    double known         # the measurements that training's share in those counts for


cdef struct StepDetector:
    double previous, earlier  # z of the last two measurements
    double streak             # outliers in a row


cdef inline bint is_smooth(const OutlierGate* g, const OutlierThresholds* t) noexcept nogil:
    return g.count + g.known >= t.smooth_count and g.square_change < t.smooth_ratio * g.variance


cdef inline bint may_be_upset(
    const OutlierGate* g, const OutlierThresholds* t, double jump
) noexcept nogil:
    """A smooth signal has real upsets far above its usual change, so its jumps are measured by
    its whole spread: unless earlier jumps came straight back."""
    return is_smooth(g, t) and g.returns <= 0 and fabs(jump) < t.upset_reach * sqrt(g.variance)


cdef inline bint is_outlier(
    OutlierGate* g, const OutlierThresholds* t, const Run* run, double measured, double innovation,
    double z, bint near_estimate, bint follows_outlier,
) noexcept nogil:
    """`run` is that of the measurements, and has taken this one."""
    cdef bint sudden = fabs(z) > t.sudden_z and fabs(innovation) > t.sudden_ratio * g.peak
    cdef bint returned = fabs(measured - g.origin) < t.returned * fabs(g.jump)
    cdef bint lasted = 0 < fabs(measured - g.origin - g.jump) < t.lasted * fabs(g.jump)  # not stuck
    if g.jump != 0:
        g.returns = clip(g.returns + (1 if returned else -1), t.fewest_returns, t.most_returns)
    g.origin, g.jump = g.last, measured - g.last if sudden and g.count else 0.0
    if run.length > 1 and run.usual < t.coarse_run and fabs(z) > t.repeat_z:
        return follows_outlier or not is_smooth(g, t)  # the gauge may be starting to stick
    if near_estimate or (lasted and g.returns < 0 and is_smooth(g, t)):
        return False
    return sudden and fabs(z) > t.outlier_z and not may_be_upset(g, t, measured - g.last)


cdef inline void accept(
    OutlierGate* g, const OutlierThresholds* t, double measured, double innovation
) noexcept nogil:
    cdef double change = measured - g.last if g.count else 0.0
    g.count += 1
    cdef double count = g.count + g.known
    update_mean(&g.mean, measured, count, t.signal_rate)
    update_mean(&g.variance, (measured - g.mean) * (measured - g.mean), count, t.signal_rate)
    update_mean(&g.square_change, change * change, count, t.signal_rate)
    g.last, g.peak = measured, larger(fabs(innovation), t.peak_decay * g.peak)


cdef inline bint is_step(
    StepDetector* d, const StepThresholds* t, double z, bint outlier
) noexcept nogil:
    """Three large innovations of one sign and of like size are a step. One outlier is not."""
    cdef double size = fabs(z), sign = 1.0 if z > 0 else -1.0
    if (
        size > t.z and sign * d.previous > larger(t.z, t.previous_share * size)
        and sign * d.earlier > larger(t.z, t.earlier_share * size)
    ):
        d.previous = d.earlier = d.streak = 0
        return True
    d.earlier, d.previous = d.previous, z
    d.streak = d.streak + 1 if outlier else 0
    return False

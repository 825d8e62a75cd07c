# The prediction interval: the error to expect, times a quantile of earlier errors over theirs.

from libc.math cimport exp, fabs, sqrt

from fuzzycore.common.lanes cimport clip, larger, smaller
from fuzzycore.online.running cimport update_mean


cdef struct IntervalThresholds:  # see online/thresholds.py
    double scale_rate, usual_rate, recent_share, recent_overlap
    double largest_error, error_floor, scale_floor
    double factor_rate, first_factor_rate, least_log_factor, most_log_factor
    double known_count, unknown_change, mean_absolute, stale, widest


cdef struct IntervalBand:
    double count
    double scale, usual  # mean absolute errors: recent, and over a longer time
    double log_factor    # of the half-width over the expected error
    double least, most   # of the measurements, if training has shown their range


cdef inline double expected_error(
    const IntervalBand* band, const IntervalThresholds* t, double overlap
) noexcept nogil:
    """Recent errors say less, the more measurements arrive between an estimate and its own."""
    cdef double share = t.recent_share / (1 + overlap / t.recent_overlap)
    return band.usual + share * (band.scale - band.usual)


cdef inline void track_band(
    IntervalBand* band, const IntervalThresholds* t, double unit, double coverage, double error,
    double scale, double widening,
) noexcept nogil:
    """The last two are as they were at the estimate.

    A miss is judged by the present factor, and not by the interval that was given. So misses that
    have been answered already do not widen it again, however late the measurements are.
    """
    cdef double most = t.largest_error * larger(band.scale, t.error_floor * unit)
    cdef double size = smaller(fabs(error) / widening, most)
    cdef bint covered = fabs(error) <= scale * exp(band.log_factor)
    band.count += 1
    update_mean(&band.scale, size, band.count + 1, t.scale_rate)
    update_mean(&band.usual, size, band.count + 1, t.usual_rate)
    cdef double rate = larger(t.factor_rate, t.first_factor_rate / sqrt(band.count))
    band.log_factor += rate * (coverage - covered)
    band.log_factor = clip(band.log_factor, t.least_log_factor, t.most_log_factor)

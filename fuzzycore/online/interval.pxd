# The prediction interval: the recent mean absolute error, times a factor that tracks the coverage.

from libc.math cimport fabs

from fuzzycore.common.lanes cimport clip, larger, smaller
from fuzzycore.online.running cimport update_mean


cdef struct IntervalThresholds:  # see online/thresholds.py
    double scale_rate, largest_error, error_floor, scale_floor
    double factor_rate, least_log_factor, most_log_factor
    double known_count, unknown_change, mean_absolute


cdef struct IntervalBand:
    double count
    double scale       # the recent mean absolute error
    double log_factor  # of the half-width over `scale`


cdef inline void track_band(
    IntervalBand* band, const IntervalThresholds* t, double unit, double error, double shortfall
) noexcept nogil:
    """`shortfall` is the coverage that is wanted, less 1 if the interval held the measurement.

    So the band widens after a miss and narrows after a hit, by amounts that balance there.
    """
    cdef double most = t.largest_error * larger(band.scale, t.error_floor * unit)
    band.count += 1
    update_mean(&band.scale, smaller(fabs(error), most), band.count + 1, t.scale_rate)
    band.log_factor += t.factor_rate * shortfall
    band.log_factor = clip(band.log_factor, t.least_log_factor, t.most_log_factor)

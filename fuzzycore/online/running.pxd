# Running statistics of a signal: moving means, and runs of equal readings.

from fuzzycore.common.lanes cimport larger


cdef struct Run:
    double value, length
    double usual, ended  # the mean length of earlier runs, and their number


cdef inline void update_mean(double* mean, double value, double count, double rate) noexcept nogil:
    """The arithmetic mean of the first values, and later a moving one. This is the `count`th."""
    mean[0] += larger(1 / count, rate) * (value - mean[0])


cdef inline void extend_run(Run* run, double value, double rate) noexcept nogil:
    if run.length and value == run.value:
        run.length += 1
        return
    if run.length:
        run.ended += 1
        update_mean(&run.usual, run.length, run.ended, rate)
    run.value, run.length = value, 1


cdef inline bint is_stuck(const Run* run, double usual_runs) noexcept nogil:
    """Set points and coarse gauges repeat themselves, so a run is judged by the earlier ones."""
    return run.length >= usual_runs * larger(run.usual, 1.0)

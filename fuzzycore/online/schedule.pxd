# When measurements arrive, and whether the next one is overdue. All of it is counted in samples.

from libc.math cimport exp

from fuzzycore.common.lanes cimport larger, smaller


cdef struct ScheduleThresholds:  # see online/thresholds.py
    double waits, slack, known_count, first_wait, decay, growth, fade


cdef struct Schedule:
    double latest   # the number of the latest sample
    double arrived  # what that was when the last measurement arrived
    double longest  # of the recent waits from one arrival to the next
    double count    # of those waits


cdef inline double patience(const Schedule* s, const ScheduleThresholds* t) noexcept nogil:
    """The wait beyond which a measurement is overdue."""
    return larger(t.waits * s.longest + t.slack, t.first_wait if s.count < t.known_count else 0.0)


cdef inline double freshness(
    const Schedule* s, const ScheduleThresholds* t, double row
) noexcept nogil:
    """1 until a measurement is overdue, and then falling to 0."""
    cdef double waited = (row - s.arrived) / patience(s, t)
    return exp((1 - waited) / t.fade) if waited > 1 else 1.0


cdef inline void note_arrival(Schedule* s, const ScheduleThresholds* t) noexcept nogil:
    """Measurements that come together are one arrival. One outage must not pass for the rule."""
    cdef double wait = s.latest - s.arrived
    if wait > 0:
        wait = wait if s.count < t.known_count else smaller(wait, t.growth * s.longest)
        s.longest, s.arrived, s.count = larger(wait, t.decay * s.longest), s.latest, s.count + 1

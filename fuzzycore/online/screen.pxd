# The input screen: which live readings are used. A column's Run holds its last good one.

from libc.math cimport INFINITY, NAN, fabs

from fuzzycore.common.enums cimport (
    FAULT_SHIFT, IMPLAUSIBLE, MISSING, NEVER_GOOD, NOT_A_NUMBER, OUTSIDE, STUCK,
)
from fuzzycore.common.lanes cimport larger
from fuzzycore.online.running cimport Run, extend_run, is_stuck


cdef struct ScreenThresholds:  # see online/thresholds.py
    double run_rate, outside, extension, plausible_jump, dropout_jump, replaced_count, blamed_share
    double confirming_count, confirming_share, confirming_errors
    double collapse, surge, collapse_reach, change_reach


cdef struct ColumnRange:
    double low, high    # in training
    double least, most  # that are plausible
    double span
    double initial      # what is used until there is a good reading
    double stuck_runs   # how many usual runs make it stuck
    double longest_run  # that is not stuck, whatever the usual one
    double zero_is_bad
    double is_unused    # by the model, so that nothing can be wrong with it


cdef struct Extension:  # of a column's ranges, as far as measurements have borne readings out
    double below, above
    double last  # the latest implausible reading that was measured


cdef inline bint is_within(const ColumnRange* column, const Extension* e, double x) noexcept nogil:
    return column.least - e.below <= x <= column.most + e.above


cdef inline void extend_range(
    const ScreenThresholds* t, const ColumnRange* column, Extension* e, double x
) noexcept nogil:
    """To a little beyond `x`, as a process that has come so far may well go on."""
    if column.low - x > e.below + t.outside * column.span:
        e.below = column.low - x + t.extension * column.span
    if x - column.high > e.above + t.outside * column.span:
        e.above = x - column.high + t.extension * column.span


cdef inline int screen_reading(
    const ScreenThresholds* t, const ColumnRange* column, const Extension* e, int fault, double x,
    Run* run, double* worst,
) noexcept nogil:
    """The column's flags. `worst` is raised to how far a good reading is outside its range."""
    cdef int flags = IMPLAUSIBLE
    cdef double excess
    cdef double jump = fabs(x - run.value) / column.span if run.length else INFINITY
    cdef bint is_dropout = x == 0 and column.zero_is_bad and jump > t.dropout_jump
    if column.is_unused:
        return 0
    if fault:
        flags = (MISSING if fault == NOT_A_NUMBER else IMPLAUSIBLE) | fault << FAULT_SHIFT
    elif (jump < t.plausible_jump or is_within(column, e, x)) and not is_dropout:
        extend_run(run, x, t.run_rate)
        excess = larger(column.low - e.below - x, x - column.high - e.above) / column.span
        worst[0] = larger(worst[0], excess)
        flags = STUCK * (run.length > column.longest_run and is_stuck(run, column.stuck_runs))
        return flags | OUTSIDE * (excess > t.outside)
    if run.length:
        return flags
    run.value = column.initial
    return flags | NEVER_GOOD


cdef inline bint is_implausible_baseline(
    const ScreenThresholds* t, double x, const Run* before, const Run* measurements,
    bint replaced, double unit, double reach, double usual_change,
) noexcept nogil:
    """A physical estimate has no training range, so it is judged by what came before it.

    `replaced` says that another reading was bad. `usual_change` is negative until it is known.
    """
    cdef double known = before.value if before.length else NAN
    cdef double measured = measurements.value if measurements.length else NAN
    cdef bint collapsed = x == 0 or fabs(x) < t.collapse * fabs(known)
    reach = t.collapse_reach * unit if collapsed else reach
    if not usual_change < 0:
        reach = larger(reach, t.change_reach * usual_change)
    elif not (collapsed or replaced or fabs(x) > t.surge * fabs(known)):
        return False
    if fabs(x - known) <= reach or fabs(x - measured) <= reach:
        return False
    return x == 0 or before.length > 0

# Type reduction: from firings and consequents to the end points of the output interval.
#
# Only left end points are computed. A right one is minus the left one of the mirrored consequents.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

cimport fuzzycore.common.enums as enums
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, larger, mad, smaller


cdef enum:
    MOST_PAIRED = 8  # rules; with more, iterating is quicker than weighing every pair


cdef inline double mirror(Py_ssize_t end) noexcept nogil:
    """The sign that turns end point 0 (left) or 1 (right) into a left end point."""
    return 1.0 - 2.0 * end


cdef inline void weighted_average(
    Width* width, Py_ssize_t rules, Source firing, Source centre, bint shared, Target result
) noexcept nogil:
    """`centre` is [rule] if `shared` by the lanes, else [rule][lane]."""
    cdef double top[BLOCK]
    cdef double bottom[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, r
    for r in range(n):
        top[r] = bottom[r] = 0.0
    for i in range(rules):
        for r in range(n):
            top[r] = mad(firing[i * n + r], centre[i] if shared else centre[i * n + r], top[r])
            bottom[r] += firing[i * n + r]
    for r in range(n):
        result[r] = top[r] / bottom[r]


cdef inline void least_sum(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Source value, Target result
) noexcept nogil:
    """The left end point of a weighted sum, in which each rule is on its own."""
    cdef Py_ssize_t n = lanes(width), i, r, j
    for r in range(n):
        result[r] = 0.0
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            result[r] += smaller(lower[j] * value[j], upper[j] * value[j])


cdef inline void scan_sorted(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Source centre, Source spread,
    double shrink, const int* order, Target left, Target right,
) noexcept nogil:
    """Both Karnik-Mendel end points for consequents, [rule], whose `order` from each side is known.

    Every rule starts at its lower firing. From that side inward, a rule takes its upper if it lies
    beyond the average so far. `right` is mirrored.
    """
    cdef double top[2][BLOCK]
    cdef double bottom[2][BLOCK]
    cdef double value[2]
    cdef Py_ssize_t n = lanes(width), i, j, r, end
    cdef double gap
    for r in range(n):
        top[0][r] = top[1][r] = bottom[0][r] = 0.0
    for i in range(rules):
        for end in range(2):
            value[end] = mirror(end) * centre[i] - shrink * spread[i]
        for r in range(n):
            top[0][r] = mad(lower[i * n + r], value[0], top[0][r])
            top[1][r] = mad(lower[i * n + r], value[1], top[1][r])
            bottom[0][r] += lower[i * n + r]
    for r in range(n):
        bottom[1][r] = bottom[0][r]
    for j in range(rules):
        for end in range(2):
            i = order[end * rules + j]
            value[end] = mirror(end) * centre[i] - shrink * spread[i]
            for r in range(n):
                gap = upper[i * n + r] - lower[i * n + r]
                gap = gap if value[end] * bottom[end][r] <= top[end][r] else 0.0
                top[end][r] = mad(gap, value[end], top[end][r])
                bottom[end][r] += gap
    for r in range(n):
        left[r] = top[0][r] / bottom[0][r]
        right[r] = top[1][r] / bottom[1][r]


cdef inline void weigh_pairs(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Source value, Target result
) noexcept nogil:
    """The Karnik-Mendel left end point for a few consequents `value`, [rule][lane], in any order.

    A rule takes its upper firing if the end point is not below it: that is, if the rules below it
    at their upper firings do not outweigh those above it at their lower. Each is decided alone.
    """
    cdef double balance[BLOCK]
    cdef double top[BLOCK]
    cdef double bottom[BLOCK]
    cdef Py_ssize_t n = lanes(width), k, other, i, r
    cdef double lever, firing, low, up
    for r in range(n):
        top[r] = bottom[r] = 0.0
    for k in range(rules):
        for r in range(n):
            balance[r] = 0.0
        for other in range(rules - 1):
            i = other + (other >= k)
            for r in range(n):
                lever = value[i * n + r] - value[k * n + r]
                balance[r] += smaller(lower[i * n + r] * lever, upper[i * n + r] * lever)
        for r in range(n):
            low, up = lower[k * n + r], upper[k * n + r]
            firing = up if balance[r] >= 0 else low
            top[r] = mad(firing, value[k * n + r], top[r])
            bottom[r] += firing
    for r in range(n):
        result[r] = top[r] / bottom[r]


cdef inline void iterate_unsorted(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Target value, bint warm,
    Target result, Target switch,
) noexcept nogil:
    """The Karnik-Mendel left end point for consequents `value`, [rule][lane], in any order.

    `value` is left measured from its least firing member. Rules with value <= `switch` took their
    upper firing. The switch stays a little below the average, so a heavy rule that rounding has
    put level with it cannot stall the descent; the least average seen is the answer.
    If `warm`, `result` holds a nearby answer to start from.
    """
    cdef double least[BLOCK]
    cdef double trial[BLOCK]
    cdef double top[BLOCK]
    cdef double bottom[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, r
    cdef double firing, low, up, average
    cdef int64_t moving = 1
    cdef bint better
    for r in range(n):
        least[r] = INFINITY
    for i in range(rules):
        for r in range(n):
            average = value[i * n + r]
            least[r] = smaller(least[r], average if upper[i * n + r] > 0 else INFINITY)
    for r in range(n):
        trial[r] = larger(result[r] - least[r], 0.0) if warm else INFINITY
        result[r] = switch[r] = INFINITY
    for i in range(rules):
        for r in range(n):
            value[i * n + r] -= least[r]
    while moving:
        for r in range(n):
            top[r] = bottom[r] = 0.0
        for i in range(rules):
            for r in range(n):
                low, up = lower[i * n + r], upper[i * n + r]
                firing = up if value[i * n + r] <= trial[r] else low
                top[r] = mad(firing, value[i * n + r], top[r])
                bottom[r] += firing
        moving = 0
        for r in range(n):
            average = top[r] / bottom[r]
            better = average < result[r]
            moving |= better
            result[r] = average if better else result[r]
            switch[r] = trial[r] if better else switch[r]
            trial[r] = result[r] * (1 - 1e-12)
    for r in range(n):
        result[r] += least[r]


cdef inline int unsorted_path(Py_ssize_t rules) noexcept nogil:
    return enums.PATH_PAIRS if rules <= MOST_PAIRED else enums.PATH_ITERATION


cdef inline void reduce_unsorted(
    Width* width, Py_ssize_t rules, double* lower, double* upper, double* value, bint warm,
    double* result,
) noexcept nogil:
    """The left end point by whichever of the two is quicker. `value` may be changed."""
    cdef double switch[BLOCK]
    if unsorted_path(rules) == enums.PATH_PAIRS:
        weigh_pairs(width, rules, lower, upper, value, result)
    else:
        iterate_unsorted(width, rules, lower, upper, value, warm, result, switch)

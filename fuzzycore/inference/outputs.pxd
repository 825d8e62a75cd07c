# From a row's firings to an output: levels, then type reduction.

from libc.math cimport INFINITY

cimport fuzzycore.common.enums as enums
from fuzzycore.common.enums cimport DEFUZZIFIER_AVERAGE, DEFUZZIFIER_CENTROID, DEFUZZIFIER_SUM
from fuzzycore.common.lanes cimport BLOCK, Width, lanes, larger, mad, smaller
from fuzzycore.inference.consequents cimport Consequents, consequent_centres
from fuzzycore.inference.mamdani cimport (
    OutputSets, aggregate, firing_gains, merge_rules, pick_point,
)
from fuzzycore.inference.system cimport Scratch, System
from fuzzycore.reduction.karnik_mendel cimport (
    least_sum, mirror, reduce_unsorted, scan_sorted, unsorted_path, weighted_average,
)
from fuzzycore.reduction.levels cimport LevelTable, shrink_consequents, shrink_firing
from fuzzycore.reduction.sweep cimport run_sweeps
from fuzzycore.reduction.sweep_start cimport start_sweeps
from fuzzycore.reduction.walk cimport walk_levels


cdef inline void reduce_shapes(
    Width* width, const System* system, const OutputSets* sets, double shrink, const double* lower,
    const double* upper, Scratch* work, double* ends,
) noexcept nogil:
    """The mirrored end points of one level of a Mamdani output; NaN where its shape is empty."""
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, points = system.points, r
    cdef bint interval = system.antecedents.interval
    cdef double gains[BLOCK]
    cdef const double* gain = NULL
    cdef double other
    if firing_gains(width, work.least_neg_log, system.relative_from, gains):
        gain = gains
    merge_rules(width, sets, rules, upper, work.value)
    aggregate(width, sets, points, 1, shrink, gain, work.value, work.upper_shape)
    if interval:
        merge_rules(width, sets, rules, lower, work.value)
        aggregate(width, sets, points, 0, shrink, gain, work.value, work.lower_shape)
    if system.defuzzifier != DEFUZZIFIER_CENTROID:
        pick_point(width, system.defuzzifier, points, sets.grid, sets.order, work.upper_shape, ends)
        if interval:
            pick_point(
                width, system.defuzzifier, points, sets.grid, sets.order, work.lower_shape, ends + n
            )
    elif interval:
        work.paths |= enums.PATH_SCAN
        scan_sorted(
            width, points, work.lower_shape, work.upper_shape, sets.grid, sets.zeros, 0, sets.order,
            ends, ends + n,
        )
        return
    else:
        weighted_average(width, points, work.upper_shape, sets.grid, True, ends)
    for r in range(n):  # an empty lower shape is NaN, which loses both comparisons
        other = ends[n + r] if interval else ends[r]
        ends[r], ends[n + r] = smaller(other, ends[r]), -larger(other, ends[r])


cdef inline void reduce_level(
    Width* width, const System* system, Py_ssize_t output, Py_ssize_t level, Scratch* work,
    double* ends,
) noexcept nogil:
    """The mirrored end points of one level, [end][lane]. Levels follow one another in `ends`."""
    cdef const Consequents* c = system.consequents + output
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, end, r
    cdef double shrink = system.levels.shrink[level]
    cdef bint warm = level != 0 and level != system.levels.swept
    cdef double* lower = work.lower
    cdef double* upper = work.upper
    if shrink < 1:
        lower, upper = work.level_lower, work.level_upper
        shrink_firing(rules * n, work.lower, work.upper, shrink, lower, upper)
    if system.points:
        reduce_shapes(width, system, system.output_sets + output, shrink, lower, upper, work, ends)
    elif c.order != NULL:
        work.paths |= enums.PATH_SCAN
        scan_sorted(
            width, rules, lower, upper, c.constant, c.spread, shrink, c.order + 2 * level * rules,
            ends, ends + n,
        )
    elif shrink == 0 and system.defuzzifier == DEFUZZIFIER_AVERAGE:  # every interval is a point
        weighted_average(width, rules, upper, work.centre, False, ends)
        for r in range(n):
            ends[n + r] = -ends[r]
    else:
        for end in range(2):
            shrink_consequents(width, rules, work.centre, c.spread, mirror(end), shrink, work.value)
            if system.defuzzifier == DEFUZZIFIER_SUM:
                least_sum(width, rules, lower, upper, work.value, ends + end * n)
            else:
                work.paths |= unsorted_path(rules)
                reduce_unsorted(width, rules, lower, upper, work.value, warm, ends + end * n)


cdef inline void reduce_output(
    Width* width, const System* system, Py_ssize_t output, Scratch* work, double* total
) noexcept nogil:
    """One output's mirrored end points, [end][lane], summed over the levels, from `work`."""
    cdef double ends[2 * BLOCK]
    cdef const Consequents* c = system.consequents + output
    cdef const LevelTable* table = &system.levels
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, level, j
    cdef bint unswept = False, linear = c.slope != NULL
    cdef bint type_1 = system.defuzzifier == DEFUZZIFIER_AVERAGE and not system.antecedents.interval
    cdef bint presorted = c.order != NULL and table.swept == 0
    if linear or not (type_1 or presorted or system.points > 0):
        consequent_centres(width, c, rules, system.antecedents.inputs, work.x, work.centre)
    if type_1:
        if linear:
            weighted_average(width, rules, work.upper, work.centre, False, total)
        else:
            weighted_average(width, rules, work.upper, c.constant, True, total)
        for j in range(n):
            total[n + j] = -total[j]
        return
    for j in range(n if table.swept else 0):
        if work.least_neg_log[j] == INFINITY:  # a stand-in, or the block would go level by level
            work.lower[j] = work.upper[j] = 1.0
    for j in range(2 * n):
        total[j] = 0.0
    for level in range(table.swept, table.count):
        reduce_level(width, system, output, level, work, ends)
        for j in range(2 * n):
            total[j] = mad(table.weight[level], ends[j], total[j])
    if not table.swept:
        return
    if c.lines != NULL:
        work.paths |= enums.PATH_WALK
        walk_levels(width, table, rules, work.lower, work.upper, work.centre, c, total)
        return
    start_sweeps(width, table, rules, work.lower, work.upper, work.centre, c, ends, work.sweeps)
    run_sweeps(table, 2 * n, work.sweeps)
    for j in range(2 * n):
        if work.sweeps[j].count < 0:
            unswept = True
        else:
            total[j] += mad(table.swept_weight, work.sweeps[j].origin, work.sweeps[j].total)
    work.paths |= enums.PATH_SWEEP_FALLBACK if unswept else enums.PATH_SWEEP
    if unswept:
        for level in range(table.swept):
            reduce_level(width, system, output, level, work, ends)
            for j in range(2 * n):
                if work.sweeps[j].count < 0:
                    total[j] = mad(table.weight[level], ends[j], total[j])

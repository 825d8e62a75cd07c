# Negative log firings of any rules: each set is graded once, and the rules join the grades.

from libc.math cimport INFINITY, fabs

cimport fuzzycore.common.enums as enums
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, larger, smaller
from fuzzycore.common.powers cimport exp2_flushed, neg_log2
from fuzzycore.inference.curves cimport Curve, grade_curve
from fuzzycore.inference.gaussian cimport Antecedents


cdef struct RuleTable:
    # A literal is a set or its negation; literal j < sets is set j, and the negations follow.
    Py_ssize_t negations
    const Curve* curves        # [set][lower, upper]
    const double* old_mean     # [set], when `curves` were made
    const double* old_sigma
    bint moving                # the sets' parameters may have changed since
    const Py_ssize_t* negated  # [negation] -> set
    const Py_ssize_t* start    # [rule + 1], into `literal`
    const Py_ssize_t* literal
    const Py_ssize_t* join     # [rule]


cdef struct Perturbation:  # of every set's parameters, in units of its sigma
    double mean, spread, sigma


cdef inline bint has_spread(const RuleTable* table, Py_ssize_t j) noexcept nogil:
    cdef const Curve* pair = table.curves + 2 * j
    return pair[0].family == pair[1].family == enums.FAMILY_GAUSSIAN


cdef inline void negate(Width* width, Source neg_log, Target result) noexcept nogil:
    cdef Py_ssize_t r
    for r in range(lanes(width)):
        result[r] = neg_log2(1 - exp2_flushed(-neg_log[r]))


cdef inline void grade_literals(
    Width* width, const Antecedents* a, const RuleTable* table, const double* x,
    const Perturbation* shift, double* lower, double* upper,
) noexcept nogil:
    """Fill `lower` and `upper`, [literal][lane]. For type-1 they are one array.

    A set that has moved, or is perturbed, is graded by moving the readings the opposite way.
    """
    cdef double moved[BLOCK]
    cdef Py_ssize_t n = lanes(width), j, r
    cdef const double* column
    cdef Curve low, up
    cdef Perturbation by = Perturbation(0, 0, 0)
    cdef double mean, ratio
    if shift != NULL:
        by = shift[0]
    for j in range(a.sets):
        column, low, up = x + a.input_of[j] * n, table.curves[2 * j], table.curves[2 * j + 1]
        if table.moving or shift != NULL:
            mean = a.mean[j] + by.mean * a.sigma[j]
            ratio = table.old_sigma[j] / (a.sigma[j] * (1 + by.sigma))
            for r in range(n):
                moved[r] = table.old_mean[j] + (column[r] - mean) * ratio
            column, low.noise, up.noise = moved, low.noise * ratio, up.noise * ratio
            if has_spread(table, j):
                low.c = up.c = (a.spread[j] + by.spread * a.sigma[j]) * ratio
        grade_curve(width, up, False, a.minimum, column, upper + j * n)
        if a.interval:
            grade_curve(width, low, True, a.minimum, column, lower + j * n)
            for r in range(j * n, j * n + n):
                lower[r] = larger(lower[r], upper[r])
    for j in range(table.negations):
        negate(width, lower + table.negated[j] * n, upper + (a.sets + j) * n)
        if a.interval:
            negate(width, upper + table.negated[j] * n, lower + (a.sets + j) * n)


cdef inline double join_sum(double first, double second, bint overlap) noexcept nogil:
    """-log2 of a + b, less a * b if they `overlap`, with the larger grade factored out."""
    cdef double least = smaller(first, second)
    cdef double rest = 1 - exp2_flushed(-least) if overlap else 1.0
    return least + neg_log2(1 + exp2_flushed(-fabs(first - second)) * rest)


cdef inline void join_other(
    Width* width, Py_ssize_t join, Source grade, Target total
) noexcept nogil:
    """Join one literal to `total` by anything but the product."""
    cdef Py_ssize_t n = lanes(width), r
    if join == enums.JOIN_MIN:
        for r in range(n):
            total[r] = larger(total[r], grade[r])
    elif join == enums.JOIN_MAX:
        for r in range(n):
            total[r] = smaller(total[r], grade[r])
    else:
        for r in range(n):
            total[r] = join_sum(total[r], grade[r], join == enums.JOIN_PROBOR)


cdef inline void join_literals(
    Width* width, const RuleTable* table, Py_ssize_t rules, Source weight, Source grades,
    Target neg_log,
) noexcept nogil:
    """Each rule's negative log firing, including that of its `weight`."""
    cdef double total[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, j, r, join, first, stop
    for i in range(rules):
        join = table.join[i]
        for r in range(n):
            total[r] = 0.0 if join <= enums.JOIN_MIN else INFINITY
        first, stop = table.start[i], table.start[i + 1]
        if join == enums.JOIN_PRODUCT:  # on its own, so that one row's sum stays in a register
            for j in range(first, stop):
                for r in range(n):
                    total[r] += grades[table.literal[j] * n + r]
        else:
            for j in range(first, stop):
                join_other(width, join, grades + table.literal[j] * n, total)
        for r in range(n):
            neg_log[i * n + r] = total[r] + weight[i]

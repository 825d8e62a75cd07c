# Mamdani outputs on a grid: implication, aggregation, and the defuzzifiers that pick a point.

from libc.math cimport INFINITY, NAN

from fuzzycore.common.enums cimport DEFUZZIFIER_BISECTOR, DEFUZZIFIER_MOM
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, larger, mad, smaller
from fuzzycore.common.powers cimport exp2_flushed


cdef struct Term:
    Py_ssize_t line         # of `grades`
    Py_ssize_t start, stop  # the points where that is not 0


cdef struct OutputSets:  # of one output
    # Rules that conclude the same set make one term, where the operators allow that.
    Py_ssize_t terms
    bint clip                  # the implication is min, not the product
    bint add, overlap          # the aggregation is neither: max; add: sum; both: probor
    const Py_ssize_t* term_of  # [rule], or -1
    const Term* term
    const double* grades       # [line][lower, upper][point]
    const double* grid         # [point], rising
    const double* zeros        # [point]
    const int* order           # [end][point]: from the most preferred maximum, and from the least


cdef inline void merge_rules(
    Width* width, const OutputSets* sets, Py_ssize_t rules, Source firing, Target strength
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), i, r, at
    cdef bint add = sets.add
    for r in range(sets.terms * n):
        strength[r] = 0.0
    for i in range(rules):
        at = sets.term_of[i] * n
        if at >= 0:
            for r in range(n):
                strength[at + r] = (
                    strength[at + r] + firing[i * n + r] if add
                    else larger(strength[at + r], firing[i * n + r])
                )


cdef inline bint firing_gains(
    Width* width, Source neg_log, double relative_from, Target gain
) noexcept nogil:
    """What each row's firings have been multiplied by. False, and unfilled, if that is 1 for all.

    `neg_log` is that of the row's largest firing. A gain stops at exp(700), which already lifts
    every grade that is not 0 above every firing.
    """
    cdef Py_ssize_t n = lanes(width), r, faint = 0
    for r in range(n):
        faint |= (neg_log[r] > relative_from) & (neg_log[r] < INFINITY)
    for r in range(n if faint else 0):
        gain[r] = exp2_flushed(smaller(neg_log[r], 1010) if neg_log[r] > relative_from else 0)
    return faint


cdef inline void imply(
    Width* width, const Term* term, Source own, Source other, double inset,
    bint clip, bint add, bint overlap, Source gain, Source strength, Target shape,
) noexcept nogil:
    """With a `gain`, each lane's strength and shape are that many times the true ones."""
    cdef Py_ssize_t n = lanes(width), k, r
    cdef double grade, ceiling, implied, old, true_old
    for k in range(term.start, term.stop):
        grade = mad(inset, other[k] - own[k], own[k])
        for r in range(n):
            old = shape[k * n + r]
            ceiling = grade if gain == NULL else grade * gain[r]
            true_old = old if gain == NULL else old / gain[r]
            implied = smaller(ceiling, strength[r]) if clip else grade * strength[r]
            implied = mad(-implied, true_old, implied) if overlap else implied
            shape[k * n + r] = old + implied if add else larger(old, implied)


cdef inline void aggregate(
    Width* width, const OutputSets* sets, Py_ssize_t points, Py_ssize_t side, double shrink,
    const double* gain, const double* strength, double* shape,
) noexcept nogil:
    """The lower (side 0) or upper output shape, [point][lane], with the sets shrunk to a level."""
    cdef Py_ssize_t n = lanes(width), t, r
    cdef const Term* term
    cdef const double* own
    cdef const double* other
    cdef double peak, inset = 0.5 - 0.5 * shrink
    for r in range(points * n):
        shape[r] = 0.0
    for t in range(sets.terms):
        term, peak = sets.term + t, 0.0
        for r in range(n):
            peak += strength[t * n + r]
        if peak == 0:
            continue
        own = sets.grades + (2 * term.line + side) * points
        other = sets.grades + (2 * term.line + 1 - side) * points
        # The usual cases have constants to compile for.
        if sets.clip and not sets.add and gain == NULL:
            imply(width, term, own, other, inset, 1, 0, 0, NULL, strength + t * n, shape)
        elif gain == NULL:
            imply(
                width, term, own, other, inset, sets.clip, sets.add, sets.overlap,
                NULL, strength + t * n, shape,
            )
        else:
            imply(
                width, term, own, other, inset, sets.clip, sets.add, sets.overlap,
                gain, strength + t * n, shape,
            )


cdef inline void pick_point(
    Width* width, int defuzzifier, Py_ssize_t points, Source grid, const int* order, Source shape,
    Target result,
) noexcept nogil:
    """The bisector or a maximum of `shape`; NaN if it is empty. Ties are judged to 1e-12."""
    cdef double goal[BLOCK]
    cdef double count[BLOCK]
    cdef Py_ssize_t n = lanes(width), k, at, r
    cdef bint bisector = defuzzifier == DEFUZZIFIER_BISECTOR, hit
    for r in range(n):
        goal[r] = count[r] = result[r] = 0.0
    for k in range(points):
        for r in range(n):
            goal[r] = goal[r] + shape[k * n + r] if bisector else larger(goal[r], shape[k * n + r])
    for r in range(n):
        goal[r] *= (1 - 1e-12) * (0.5 if bisector else 1.0)
    for k in range(points):
        if bisector:  # `count` is the area before this point
            for r in range(n):
                result[r] = grid[k] if count[r] < goal[r] else result[r]
                count[r] += shape[k * n + r]
        elif defuzzifier == DEFUZZIFIER_MOM:
            for r in range(n):
                hit = shape[k * n + r] >= goal[r]
                result[r] += grid[k] if hit else 0.0
                count[r] += 1.0 if hit else 0.0
        else:  # the last hit is the most preferred
            at = order[points + k]
            for r in range(n):
                result[r] = grid[at] if shape[at * n + r] >= goal[r] else result[r]
    for r in range(n):
        result[r] = result[r] / count[r] if defuzzifier == DEFUZZIFIER_MOM else result[r]
        result[r] = result[r] if goal[r] > 0 else NAN

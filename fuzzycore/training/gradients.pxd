# The derivatives of one row's prediction by every parameter.
#
# At the Karnik-Mendel optimum the choice of upper or lower firings can be held fixed, so an end
# point is an ordinary weighted average. The chain runs from there through the levels to the sets.

from libc.math cimport INFINITY
from libc.string cimport memset

from fuzzycore.common.buffers cimport reserve
from fuzzycore.common.lanes cimport ROW_WIDTH, Source, Target
from fuzzycore.inference.consequents cimport Consequents, consequent_centres
from fuzzycore.inference.gaussian cimport Antecedents
from fuzzycore.inference.system cimport Scratch, System
from fuzzycore.reduction.first_piece cimport first_side
from fuzzycore.reduction.karnik_mendel cimport iterate_unsorted, mirror, weighted_average
from fuzzycore.reduction.levels cimport LevelTable, Piece, shrink_consequents, shrink_firing
from fuzzycore.reduction.sweep cimport Sweep, advance
from fuzzycore.reduction.sweep_start cimport start_sweeps
from fuzzycore.training.set_gradients cimport chain_to_sets, credits_size


cdef struct Chain:
    # The prediction's derivatives by what lies between it and the parameters.
    double* lower      # [rule], by the logarithm of the firing, which stays finite far from rules
    double* upper
    double* credits    # for chain_to_sets
    double* side       # [rule]: 1 where the end point at hand takes the upper firing, else -1
    double* centre     # [rule]; these two point into the gradient itself
    double* spread


cdef struct LevelSums:
    # Sums over levels of weight / (sum of firings), times 1, s and the end point. At a level a
    # rule's firing is part its own side's and part the other's, and each part has such sums.
    double one, shrink, end


cdef inline int reserve_chain(Chain* chain, const Antecedents* a, list owner) except -1:
    cdef double* memory = reserve(owner, 3 * a.rules + credits_size(a))
    chain.lower, chain.upper = memory, memory + a.rules
    chain.side, chain.credits = memory + 2 * a.rules, memory + 3 * a.rules
    return 0


cdef inline Py_ssize_t consequent_size(const System* system) noexcept nogil:
    """How many parameters one output has: constants, spreads, then slopes by input."""
    cdef Py_ssize_t terms = 0 if system.consequents.slope == NULL else system.antecedents.inputs
    return (2 + terms) * system.antecedents.rules


cdef inline Py_ssize_t gradient_size(const System* system) noexcept nogil:
    """Means, mean spreads and sigmas of the sets, then one output's parameters."""
    return 3 * system.antecedents.sets + consequent_size(system)


cdef inline void add_level(
    LevelSums* own, LevelSums* other, double weight, double shrink, double end
) noexcept nogil:
    cdef double part = weight * (0.5 + 0.5 * shrink)
    own.one += part
    own.shrink += part * shrink
    own.end += part * end
    part = weight * (0.5 - 0.5 * shrink)
    other.one += part
    other.shrink += part * shrink
    other.end += part * end


cdef inline void credit_rules(
    Py_ssize_t rules, Source lower, Source upper, Source centre, Source spread, Source side,
    double sign, double origin, LevelSums own, LevelSums other,
    Target by_lower, Target by_upper, Target by_centre, Target by_spread,
) noexcept nogil:
    """Add the derivatives of half a mirrored end point. The sums measure it from `origin`."""
    cdef Py_ssize_t i
    cdef double offset, low, up, low_s, up_s, low_end, up_end
    cdef bint high
    for i in range(rules):
        high, offset = side[i] > 0, sign * centre[i] - origin
        low = lower[i] * (other.one if high else own.one)
        up = upper[i] * (own.one if high else other.one)
        low_s = lower[i] * (other.shrink if high else own.shrink)
        up_s = upper[i] * (own.shrink if high else other.shrink)
        low_end = lower[i] * (other.end if high else own.end)
        up_end = upper[i] * (own.end if high else other.end)
        by_lower[i] += 0.5 * sign * (low * offset - low_s * spread[i] - low_end)
        by_upper[i] += 0.5 * sign * (up * offset - up_s * spread[i] - up_end)
        by_centre[i] += 0.5 * (low + up)
        by_spread[i] -= 0.5 * sign * (low_s + up_s)


cdef inline double choose_sides(
    const System* system, const Consequents* c, double shrink, Py_ssize_t end, Scratch* work,
    double* side, double* mass,
) noexcept nogil:
    """A mirrored end point of one level. Its firings are left in `work.level_upper`."""
    cdef Py_ssize_t rules = system.antecedents.rules, i
    cdef double result, switch, total = 0.0
    cdef double* lower = work.level_lower
    cdef double* upper = work.level_upper
    shrink_firing(rules, work.lower, work.upper, shrink, lower, upper)
    shrink_consequents(ROW_WIDTH, rules, work.centre, c.spread, mirror(end), shrink, work.value)
    iterate_unsorted(ROW_WIDTH, rules, lower, upper, work.value, False, &result, &switch)
    for i in range(rules):
        side[i] = 1.0 if work.value[i] <= switch else -1.0
        upper[i] = upper[i] if side[i] > 0 else lower[i]
        total += upper[i]
    mass[0] = total
    return result


cdef inline double chain_level(
    const System* system, const Consequents* c, Py_ssize_t level, Py_ssize_t end, Scratch* work,
    Chain* chain,
) noexcept nogil:
    """Credit the rules with one end point of one level, and return that end point, mirrored."""
    cdef LevelSums own = LevelSums(0, 0, 0), other = LevelSums(0, 0, 0)
    cdef double shrink = system.levels.shrink[level], mass
    cdef double result = choose_sides(system, c, shrink, end, work, chain.side, &mass)
    add_level(&own, &other, system.levels.weight[level] / mass, shrink, 0.0)
    credit_rules(
        system.antecedents.rules, work.lower, work.upper, work.centre, c.spread, chain.side,
        mirror(end), result, own, other, chain.lower, chain.upper, chain.centre, chain.spread,
    )
    return result


cdef inline double chain_sweep(
    const System* system, const Consequents* c, Py_ssize_t end, Scratch* work, Chain* chain
) noexcept nogil:
    """Credit the rules with one end point of the swept levels, and return its mirrored sum."""
    cdef const LevelTable* table = &system.levels
    cdef Sweep* sweep = work.sweeps + end
    cdef Py_ssize_t rules = system.antecedents.rules, i, k
    cdef double sign = mirror(end), total = table.swept_weight * sweep.origin, s, inverse, moved
    cdef LevelSums own, other
    cdef Piece piece
    cdef bint more = True
    for i in range(rules):
        chain.side[i] = sign * first_side(work.centre[i], sign * sweep.origin)
    while more:
        more = advance(sweep, table, &piece)
        if piece.start < piece.stop:
            own = other = LevelSums(0, 0, 0)
            for k in range(piece.start, piece.stop):
                s = table.shrink[k]
                inverse = 1 / (1 + piece.tilt * s)
                moved = (piece.linear + piece.square * s) * s * inverse
                total += table.weight[k] * moved
                add_level(&own, &other, table.weight[k] * inverse * sweep.inverse, s, moved)
            credit_rules(
                rules, work.lower, work.upper, work.centre, c.spread, chain.side, sign,
                sweep.origin, own, other, chain.lower, chain.upper, chain.centre, chain.spread,
            )
        if more:
            chain.side[sweep.rule[sweep.crossed]] *= -1
    return total


cdef inline double chain_interval(
    const System* system, const Consequents* c, Scratch* work, Chain* chain
) noexcept nogil:
    cdef const LevelTable* table = &system.levels
    cdef double ends[2]
    cdef double total = 0.0
    cdef Py_ssize_t level, end
    for level in range(table.swept, table.count):
        for end in range(2):
            ends[end] = chain_level(system, c, level, end, work, chain)
        total += table.weight[level] * (ends[0] - ends[1])
    if table.swept:
        start_sweeps(
            ROW_WIDTH, table, system.antecedents.rules, work.lower, work.upper, work.centre, c,
            ends, work.sweeps,
        )
        for end in range(2):
            if work.sweeps[end].count >= 0:
                total += mirror(end) * chain_sweep(system, c, end, work, chain)
                continue
            for level in range(table.swept):
                ends[end] = chain_level(system, c, level, end, work, chain)
                total += mirror(end) * table.weight[level] * ends[end]
    return total / 2


cdef inline double chain_average(Py_ssize_t rules, Scratch* work, Chain* chain) noexcept nogil:
    cdef double result, mass = 0.0
    cdef Py_ssize_t i
    weighted_average(ROW_WIDTH, rules, work.upper, work.centre, False, &result)
    for i in range(rules):
        mass += work.upper[i]
    for i in range(rules):
        chain.centre[i] = work.upper[i] / mass
        chain.upper[i] = chain.centre[i] * (work.centre[i] - result)
    return result


cdef inline double differentiate(
    const System* system, Py_ssize_t output, Scratch* work, Chain* chain, double* gradient
) noexcept nogil:
    """One output's prediction and `gradient`, from the row and its firings in `work`.

    A row that fires no rule gives 0 and no gradient.
    """
    cdef const Antecedents* a = &system.antecedents
    cdef const Consequents* c = system.consequents + output
    cdef double result
    cdef Py_ssize_t q, i
    if work.least_neg_log[0] == INFINITY:
        memset(gradient, 0, gradient_size(system) * sizeof(double))
        return 0.0
    chain.centre = gradient + 3 * a.sets
    chain.spread = chain.centre + a.rules
    memset(chain.centre, 0, 2 * a.rules * sizeof(double))
    memset(chain.lower, 0, 2 * a.rules * sizeof(double))
    consequent_centres(ROW_WIDTH, c, a.rules, a.inputs, work.x, work.centre)
    if a.interval:
        result = chain_interval(system, c, work, chain)
    else:
        result = chain_average(a.rules, work, chain)
    if c.slope != NULL:
        for q in range(a.inputs):
            for i in range(a.rules):
                chain.centre[(2 + q) * a.rules + i] = chain.centre[i] * work.x[q]
    chain_to_sets(system, work, chain.lower, chain.upper, chain.credits, gradient)
    return result

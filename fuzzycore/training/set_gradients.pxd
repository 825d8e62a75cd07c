# From the derivatives by each rule's firing to those by the sets' means, spreads and sigmas.

from libc.math cimport INFINITY, copysign, fabs
from libc.string cimport memset

cimport fuzzycore.common.enums as enums
from fuzzycore.common.lanes cimport ROW_WIDTH, Target, larger
from fuzzycore.common.powers cimport exp2_flushed
from fuzzycore.inference.gaussian cimport (
    FIELDS, GAIN, KNEE, Antecedents, constants_of, half_log2_e, lower_root, upper_root,
)
from fuzzycore.inference.rules cimport Perturbation, RuleTable, grade_literals
from fuzzycore.inference.system cimport Scratch, System


cdef struct Credits:
    # Derivatives by logarithms, which stay finite far from the rules.
    const double* lower  # [rule], of the firing
    const double* upper
    double* set_lower    # [literal], of the grade
    double* set_upper
    double* perturbed       # [direction][lower, upper][literal]


cdef inline void credit_sets(
    const Antecedents* a, const double* x, Credits* credits
) noexcept nogil:
    """Pass each rule's derivative to all its sets, or under min to the one that limits it."""
    cdef Py_ssize_t i, q, at, lowest = 0, highest = 0
    cdef double distance, z, low, up
    cdef const double* cell
    for i in range(a.rules):
        low = up = -1.0
        for q in range(a.inputs):
            at = a.index[i * a.inputs + q]
            if at < 0:
                continue
            if not a.minimum:
                credits.set_lower[at] += credits.lower[i]
                credits.set_upper[at] += credits.upper[i]
                continue
            cell, distance = constants_of(a, i) + q * FIELDS, fabs(x[q] - a.mean[at])
            z = upper_root(distance, a.spread[at], cell[GAIN])
            if z > up:
                up, highest = z, at
            z = larger(lower_root(distance, a.spread[at], cell[GAIN]), cell[KNEE])
            if z > low:
                low, lowest = z, at
        if up >= 0:
            credits.set_lower[lowest] += credits.lower[i]
            credits.set_upper[highest] += credits.upper[i]


cdef inline void differentiate_sets(
    const Antecedents* a, const double* x, const Credits* credits,
    Target by_mean, Target by_spread, Target by_sigma,
) noexcept nogil:
    """From the logarithms of the grades, -z**2 / 2, to the sets' parameters."""
    cdef Py_ssize_t at
    cdef double offset, distance, h, sigma, noise, sharp, widening, near, far, low, up
    cdef bint inner
    for at in range(a.sets):
        offset, noise = x[a.input_of[at]] - a.mean[at], a.noise[a.input_of[at]]
        distance, h, sigma = fabs(offset), a.spread[at], a.sigma[at]
        if a.minimum:
            widening, inner = sigma + noise, distance * sigma < h * noise
            sharp = 1 / (widening * widening)
        else:
            widening, inner = sigma, distance * sigma * sigma < h * noise * noise
            sharp = 1 / (sigma * sigma + noise * noise)
        near, far = larger(distance - h, 0.0) * sharp, (distance + h) * sharp
        up = credits.set_upper[at] * near
        low = 0.0 if inner else credits.set_lower[at] * far
        by_mean[at] = copysign(1.0, offset) * (up + low)
        by_spread[at] = up - low if a.interval else 0.0
        by_sigma[at] = (up * near + low * far) * widening
        if inner:
            low = credits.set_lower[at] * h / (sigma * sigma)
            by_spread[at] -= low
            by_sigma[at] += low * h / sigma
            if not a.minimum:
                by_mean[at] += credits.set_lower[at] * offset / (noise * noise)


cdef inline void credit_literals(
    const RuleTable* table, Py_ssize_t rules, const double* neg_log, const double* by_rule,
    double* by_literal,
) noexcept nogil:
    """Pass each rule's derivative to its literals, by how much each moves its firing."""
    cdef Py_ssize_t i, j, k, count, best, join
    cdef const Py_ssize_t* own
    cdef double part, total, unfired
    cdef bint is_or
    for i in range(rules):
        own, count = table.literal + table.start[i], table.start[i + 1] - table.start[i]
        join, is_or, best = table.join[i], table.join[i] >= enums.JOIN_MAX, 0
        if by_rule[i] == 0 or count == 0:
            continue
        for j in range(count):
            if join == enums.JOIN_PRODUCT:
                by_literal[own[j]] += by_rule[i]
            elif neg_log[own[j]] != neg_log[own[best]]:
                best = j if (neg_log[own[j]] < neg_log[own[best]]) == is_or else best
        if join == enums.JOIN_PRODUCT:
            continue
        if join <= enums.JOIN_MAX:
            by_literal[own[best]] += by_rule[i]
            continue
        total, unfired = 0.0, 1.0  # sums, in units of the largest grade
        for j in range(count):
            total += unfired * exp2_flushed(neg_log[own[best]] - neg_log[own[j]])
            unfired *= 1 - (join == enums.JOIN_PROBOR) * exp2_flushed(-neg_log[own[j]])
        for j in range(count):
            part = exp2_flushed(neg_log[own[best]] - neg_log[own[j]]) / total
            for k in range(count if join == enums.JOIN_PROBOR else 0):
                part *= 1 - (k != j) * exp2_flushed(-neg_log[own[k]])
            by_literal[own[j]] += by_rule[i] * part


cdef inline void difference_sets(
    const System* system, const double* x, const Credits* credits, double* gradient
) noexcept nogil:
    """By central differences of the grades, so that a shape needs no derivatives of its own."""
    cdef const Antecedents* a = &system.antecedents
    cdef Py_ssize_t literals = a.sets + system.table.negations, group, way, side, j, at
    cdef double step, change
    cdef double* neg_logs
    cdef Perturbation shift
    memset(gradient, 0, 3 * a.sets * sizeof(double))
    for group in range(3):
        if group == 1 and not a.interval:
            continue
        for way in range(2):
            step, neg_logs = 1e-6 * (1 - 2 * way), credits.perturbed + 2 * way * literals
            shift = Perturbation(step * (group == 0), step * (group == 1), step * (group == 2))
            grade_literals(
                ROW_WIDTH, a, &system.table, x, &shift, neg_logs + (not a.interval) * literals,
                neg_logs + literals,
            )
        for side in range(0 if a.interval else 1, 2):
            neg_logs = credits.perturbed + side * literals
            for j in range(literals):
                at = j if j < a.sets else system.table.negated[j - a.sets]
                change = (neg_logs[2 * literals + j] - neg_logs[j]) / (2 * half_log2_e())
                if fabs(change) < INFINITY:  # not at the foot of a set, or beyond it
                    change *= credits.set_upper[j] if side else credits.set_lower[j]
                    gradient[group * a.sets + at] += change / (2e-6 * a.sigma[at])


cdef inline Py_ssize_t credits_size(const Antecedents* a) noexcept nogil:
    return 12 * a.sets


cdef inline void chain_to_sets(
    const System* system, const Scratch* work, const double* by_lower, const double* by_upper,
    double* memory, double* gradient,
) noexcept nogil:
    """Fill the first three groups of `gradient`."""
    cdef const Antecedents* a = &system.antecedents
    cdef Py_ssize_t count = a.sets + (0 if system.all_gaussian else system.table.negations)
    cdef Credits credits = Credits(by_lower, by_upper, memory, memory + count, memory + 2 * count)
    memset(memory, 0, 2 * count * sizeof(double))
    if system.all_gaussian:
        credit_sets(a, work.x, &credits)
        differentiate_sets(a, work.x, &credits, gradient, gradient + a.sets, gradient + 2 * a.sets)
    else:
        credit_literals(&system.table, a.rules, work.lower_grade, by_lower, credits.set_lower)
        credit_literals(&system.table, a.rules, work.upper_grade, by_upper, credits.set_upper)
        difference_sets(system, work.x, &credits, gradient)

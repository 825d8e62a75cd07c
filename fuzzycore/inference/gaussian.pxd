# Negative log firings of all-Gaussian rules: Gaussians with an uncertain mean, joined by "and".
#
# These are what the solvers learn. Grading and joining are one loop, with no table between them.

from libc.math cimport fabs

from fuzzycore.common.lanes cimport (
    BLOCK, Source, Target, Width, first_rule, lane_of, lanes, larger, mad, norm, padded, rule_of,
    smaller, tile_count,
)


# Each set's constants, copied to the rules that use it: [BLOCK rules][input][field][rule].
cdef enum:
    MEAN = 0
    SPREAD = BLOCK
    GAIN = 2 * BLOCK    # turns a distance into the root of a negative log
    KNEE = 3 * BLOCK    # product: the lower's extra root at the mean; min: its least
    BEND = 4 * BLOCK    # product: how fast that extra falls with distance
    FIELDS = 5 * BLOCK


cdef struct Antecedents:
    Py_ssize_t inputs, rules, sets
    bint interval               # false for type-1, which needs no lower firing
    bint minimum                # the t-norm; product otherwise
    bint noisy                  # some input is non-singleton
    const Py_ssize_t* index     # [rule][input] -> set, or -1 where the rule omits the input
    const Py_ssize_t* input_of  # [set]
    const double* noise         # [input]
    const double* mean          # [set]
    const double* spread
    const double* sigma
    double* constants


cdef inline Py_ssize_t constants_size(Py_ssize_t rules, Py_ssize_t inputs) noexcept nogil:
    return padded(rules) // BLOCK * inputs * FIELDS


cdef inline double* constants_of(const Antecedents* a, size_t rule) noexcept nogil:
    return a.constants + rule // BLOCK * a.inputs * FIELDS + rule % BLOCK


cdef struct Gaussian:
    double gain, knee, bend


cdef inline double half_log2_e() noexcept nogil:
    """-log2 of a Gaussian at one standard deviation."""
    return 0.7213475204444817


cdef inline double capped(double neg_log) noexcept nogil:
    """Capping |z| at 1e100 keeps the differences of logs finite for any finite input."""
    return smaller(neg_log, 1e200 * half_log2_e())


cdef inline Gaussian derive_gaussian(
    double spread, double sigma, double noise, bint minimum
) noexcept nogil:
    cdef double root = 0.8493218002880191  # of half_log2_e
    cdef Gaussian g = Gaussian(0, 0, 0)
    sigma = larger(sigma, 1e-300)
    g.gain = root / (sigma + noise if minimum or noise == 0 else norm(sigma, noise))
    if minimum:
        g.knee = smaller(root * spread / sigma, 1e150)
    elif noise > 1e-300:
        g.knee = smaller(spread * (g.gain * noise) / sigma, 1e150)
        g.bend = g.gain * sigma / noise
    return g


cdef inline void derive_constants(Antecedents* a) noexcept nogil:
    """Fill `constants` from the sets. Omitted inputs keep the zeros they were allocated with."""
    cdef Py_ssize_t i, q, at
    cdef Gaussian g
    cdef double* cell
    for i in range(a.rules):
        for q in range(a.inputs):
            at = a.index[i * a.inputs + q]
            if at >= 0:
                cell = constants_of(a, i) + q * FIELDS
                g = derive_gaussian(a.spread[at], a.sigma[at], a.noise[q], a.minimum)
                cell[MEAN], cell[SPREAD] = a.mean[at], a.spread[at]
                cell[GAIN], cell[KNEE], cell[BEND] = g.gain, g.knee, g.bend


cdef inline double upper_root(double distance, double spread, double gain) noexcept nogil:
    return larger(distance - spread, 0.0) * gain


cdef inline double lower_root(double distance, double spread, double gain) noexcept nogil:
    return (distance + spread) * gain


cdef inline double inner_root(double distance, double knee, double bend) noexcept nogil:
    """Under the product the lower's two branches are parabolas that touch, so the inner one is
    the outer one plus a square that fades to zero at the joint. That needs no branch."""
    return larger(mad(-distance, bend, knee), 0.0)


# Tags, so that the loop below is compiled once for each formula with its sums in registers.

cdef struct Type1:
    char unused

cdef struct Upper:
    char unused

cdef struct Lower:
    char unused

cdef struct NoisyLower:
    char unused

cdef struct UpperOfMin:
    char unused

cdef struct LowerOfMin:
    char unused

ctypedef fused Formula:
    Type1
    Upper
    Lower
    NoisyLower
    UpperOfMin
    LowerOfMin


cdef inline void join_inputs(
    Width* width, Formula* formula, Py_ssize_t inputs, Source cell, Source x, Target neg_log
) noexcept nogil:
    cdef double total[BLOCK]
    cdef Py_ssize_t _, j, i
    cdef double offset, z
    for j in range(BLOCK):
        total[j] = 0.0
    for _ in range(inputs):
        for j in range(BLOCK):
            i = rule_of(width, j)
            offset = x[lane_of(width, j)] - cell[MEAN + i]
            if Formula is Type1:
                z = offset * cell[GAIN + i]
            elif Formula is Upper or Formula is UpperOfMin:
                z = upper_root(fabs(offset), cell[SPREAD + i], cell[GAIN + i])
            else:
                z = lower_root(fabs(offset), cell[SPREAD + i], cell[GAIN + i])
            if Formula is LowerOfMin:
                z = larger(z, cell[KNEE + i])
            if Formula is UpperOfMin or Formula is LowerOfMin:
                total[j] = larger(total[j], z * z)
            else:
                total[j] = mad(z, z, total[j])
            if Formula is NoisyLower:
                z = inner_root(fabs(offset), cell[KNEE + i], cell[BEND + i])
                total[j] = mad(z, z, total[j])
        cell += FIELDS
        x += lanes(width)
    for j in range(BLOCK):
        neg_log[j] = capped(total[j])


cdef inline void join_tiles(
    Width* width, Formula* formula, const Antecedents* a, const double* x, double* neg_log
) noexcept nogil:
    cdef Py_ssize_t tile
    for tile in range(tile_count(width, a.rules)):
        join_inputs(
            width, formula, a.inputs, constants_of(a, first_rule(width, tile)), x,
            neg_log + tile * BLOCK,
        )


cdef inline void fire_gaussians(
    Width* width, const Antecedents* a, const double* x, double* lower, double* upper
) noexcept nogil:
    """Of rows `x`, [input][lane]. `lower` is left alone for a type-1 system."""
    if a.minimum:
        join_tiles(width, <UpperOfMin*>NULL, a, x, upper)
        if a.interval:
            join_tiles(width, <LowerOfMin*>NULL, a, x, lower)
    elif not a.interval:
        join_tiles(width, <Type1*>NULL, a, x, upper)
    else:
        join_tiles(width, <Upper*>NULL, a, x, upper)
        if a.noisy:
            join_tiles(width, <NoisyLower*>NULL, a, x, lower)
        else:
            join_tiles(width, <Lower*>NULL, a, x, lower)

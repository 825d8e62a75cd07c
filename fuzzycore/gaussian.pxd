# Depths, -log2(firing), of plain rules: Gaussians with an uncertain mean, joined by "and".
#
# These are what the solvers learn. Grading and joining are one loop, with no table between them.

from libc.math cimport fabs

from fuzzycore.lanes cimport (
    BLOCK, Source, Target, Width, lane_of, lanes, larger, mad, norm, padded, rule_of, smaller,
)


# Each set's constants, copied to the rules that use it: [BLOCK rules][input][field][rule].
cdef enum:
    MEAN = 0
    SPREAD = BLOCK
    GAIN = 2 * BLOCK    # turns a distance into the root of a depth
    KNEE = 3 * BLOCK    # product: the lower's extra root depth at the mean; min: its least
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


cdef inline double unit_depth() noexcept nogil:
    """The depth at one deviation, log2(e) / 2."""
    return 0.7213475204444817


cdef inline double capped(double depth) noexcept nogil:
    """Capping |z| at 1e100 keeps the differences of depths finite for any finite input."""
    return smaller(depth, 1e200 * unit_depth())


cdef inline Gaussian derive_gaussian(
    double spread, double sigma, double noise, bint minimum
) noexcept nogil:
    cdef double root = 0.8493218002880191  # of unit_depth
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


cdef inline void tile_depths(
    Width* width, const Antecedents* a, Source cell, Source x, Target lower, Target upper
) noexcept nogil:
    cdef double low[BLOCK]
    cdef double up[BLOCK]
    cdef Py_ssize_t q, j, i
    cdef double distance, z
    cdef bint minimum = a.minimum, interval = a.interval, noisy = a.noisy
    for j in range(BLOCK):
        low[j] = up[j] = 0.0
    for q in range(a.inputs):
        if minimum:
            for j in range(BLOCK):
                i = rule_of(width, j)
                distance = fabs(x[lane_of(width, j)] - cell[MEAN + i])
                z = upper_root(distance, cell[SPREAD + i], cell[GAIN + i])
                up[j] = larger(up[j], z * z)
                z = larger(lower_root(distance, cell[SPREAD + i], cell[GAIN + i]), cell[KNEE + i])
                low[j] = larger(low[j], z * z)
        elif interval:
            for j in range(BLOCK):
                i = rule_of(width, j)
                distance = fabs(x[lane_of(width, j)] - cell[MEAN + i])
                z = upper_root(distance, cell[SPREAD + i], cell[GAIN + i])
                up[j] = mad(z, z, up[j])
                z = lower_root(distance, cell[SPREAD + i], cell[GAIN + i])
                low[j] = mad(z, z, low[j])
                if noisy:
                    z = inner_root(distance, cell[KNEE + i], cell[BEND + i])
                    low[j] = mad(z, z, low[j])
        else:
            for j in range(BLOCK):
                i = rule_of(width, j)
                z = (x[lane_of(width, j)] - cell[MEAN + i]) * cell[GAIN + i]
                up[j] = mad(z, z, up[j])
        cell += FIELDS
        x += lanes(width)
    for j in range(BLOCK):
        upper[j] = capped(up[j])
    if interval:
        for j in range(BLOCK):
            lower[j] = capped(low[j])

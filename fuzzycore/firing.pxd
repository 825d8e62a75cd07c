# Firing intervals of rules whose sets are Gaussians with an uncertain mean.
#
# Firings are carried as depths, -log2(firing), until the row's shallowest is known, so that a row
# far from every rule still tells its rules apart.

from libc.math cimport INFINITY, fabs

from fuzzycore.lanes cimport (
    BLOCK, Source, Target, Width, exp2_flushed, first_rule, lane_of, lanes, larger, mad, norm,
    padded, rule_of, smaller, tile_count,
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


cdef inline void derive_constants(Antecedents* a) noexcept nogil:
    """Fill `constants` from the sets. Omitted inputs keep the zeros they were allocated with."""
    cdef double root = 0.8493218002880191  # sqrt(log2(e) / 2)
    cdef Py_ssize_t i, q, at
    cdef double sigma, noise, gain
    cdef double* cell
    for i in range(a.rules):
        for q in range(a.inputs):
            at = a.index[i * a.inputs + q]
            if at < 0:
                continue
            cell = constants_of(a, i) + q * FIELDS
            sigma, noise = larger(a.sigma[at], 1e-300), a.noise[q]
            gain = root / (sigma + noise if a.minimum or noise == 0 else norm(sigma, noise))
            cell[MEAN], cell[SPREAD], cell[GAIN] = a.mean[at], a.spread[at], gain
            if a.minimum:
                cell[KNEE] = smaller(root * a.spread[at] / sigma, 1e150)
            elif noise > 1e-300:
                cell[KNEE] = smaller(a.spread[at] * (gain * noise) / sigma, 1e150)
                cell[BEND] = gain * sigma / noise


cdef inline double upper_root(double distance, double spread, double gain) noexcept nogil:
    return larger(distance - spread, 0.0) * gain


cdef inline double lower_root(double distance, double spread, double gain) noexcept nogil:
    return (distance + spread) * gain


cdef inline void tile_depths(
    Width* width, const Antecedents* a, Source cell, Source x, Target lower, Target upper
) noexcept nogil:
    """The depths of one tile.

    Under the product the lower's two branches are parabolas that touch, so the inner one is the
    outer one plus a square that fades to zero at the joint. That needs no branch.
    """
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
                    z = larger(mad(-distance, cell[BEND + i], cell[KNEE + i]), 0.0)
                    low[j] = mad(z, z, low[j])
        else:
            for j in range(BLOCK):
                i = rule_of(width, j)
                z = (x[lane_of(width, j)] - cell[MEAN + i]) * cell[GAIN + i]
                up[j] = mad(z, z, up[j])
        cell += FIELDS
        x += lanes(width)
    # Capping |z| at 1e100 keeps the differences of depths finite for any finite input.
    for j in range(BLOCK):
        upper[j] = smaller(up[j], 7.213475204444817e199)
    if interval:
        for j in range(BLOCK):
            lower[j] = smaller(low[j], 7.213475204444817e199)


cdef inline void surface(
    Width* width, Py_ssize_t rules, Source origin, Target cells
) noexcept nogil:
    """Turn depths into firings, in place, relative to each lane's `origin`."""
    cdef Py_ssize_t tile, j
    for tile in range(tile_count(width, rules)):
        for j in range(BLOCK):
            cells[j] = exp2_flushed(origin[lane_of(width, j)] - cells[j])
        cells += BLOCK


cdef inline void fire(
    Width* width, const Antecedents* a, const double* x, bint relative, double* lower, double* upper
) noexcept nogil:
    """Firings of rows `x`, [input][lane]; if `relative`, over each row's largest upper.

    `lower` is left alone for a type-1 system.
    """
    cdef double origin[BLOCK]
    cdef Py_ssize_t n = lanes(width), tile, i, r
    for tile in range(tile_count(width, a.rules)):
        tile_depths(
            width, a, constants_of(a, first_rule(width, tile)), x,
            lower + tile * BLOCK, upper + tile * BLOCK,
        )
    for r in range(n):
        origin[r] = INFINITY if relative else 0.0
    for i in range(a.rules):
        for r in range(n):
            origin[r] = smaller(origin[r], upper[i * n + r])
    surface(width, a.rules, origin, upper)
    if a.interval:
        surface(width, a.rules, origin, lower)

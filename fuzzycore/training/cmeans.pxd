# One pass of fuzzy c-means over a block of rows. Cells are laid out [cluster][row].

from libc.math cimport INFINITY, pow

from fuzzycore.common.lanes cimport BLOCK, Source, Target, dot, mad, smaller


cdef enum:
    PARTS = 8  # a sum is kept as a vector until the pass ends


cdef inline void find_distances(
    Py_ssize_t clusters, Py_ssize_t inputs, Source centres, Source x, Target cells, Target nearest
) noexcept nogil:
    """The squared distances, and each row's least."""
    cdef Py_ssize_t k, q, r
    cdef double gap
    for r in range(BLOCK):
        nearest[r] = INFINITY
    for k in range(clusters):
        for r in range(BLOCK):
            cells[k * BLOCK + r] = 0.0
        for q in range(inputs):
            for r in range(BLOCK):
                gap = x[q * BLOCK + r] - centres[k * inputs + q]
                cells[k * BLOCK + r] = mad(gap, gap, cells[k * BLOCK + r])
        for r in range(BLOCK):
            nearest[r] = smaller(nearest[r], cells[k * BLOCK + r])


cdef inline void find_memberships(
    Py_ssize_t clusters, double exponent, Source nearest, Target cells, Target largest
) noexcept nogil:
    """From squared distances. Ratios to the nearest neither overflow nor give 0/0."""
    cdef Py_ssize_t k, r
    cdef double square
    for k in range(clusters):
        for r in range(BLOCK):
            square = cells[k * BLOCK + r]
            cells[k * BLOCK + r] = nearest[r] / square if square > nearest[r] else 1.0
    if exponent != 2:
        for r in range(clusters * BLOCK):
            cells[r] = pow(cells[r], 1 / (exponent - 1))
    for r in range(BLOCK):
        largest[r] = 0.0
    for k in range(clusters):
        for r in range(BLOCK):
            largest[r] += cells[k * BLOCK + r]
    for r in range(BLOCK):
        largest[r] = 1 / largest[r]
    for k in range(clusters):
        for r in range(BLOCK):
            cells[k * BLOCK + r] *= largest[r]


cdef inline void add_products(Source a, Source b, Target parts) noexcept nogil:
    cdef Py_ssize_t j, group
    cdef double total
    for j in range(PARTS):
        total = parts[j]
        for group in range(BLOCK // PARTS):
            total = mad(a[group * PARTS + j], b[group * PARTS + j], total)
        parts[j] = total


cdef inline double accumulate(
    Py_ssize_t clusters, Py_ssize_t inputs, double exponent, Source x, Source weights,
    Source nearest, Source largest, Source cells, Target sums,
) noexcept nogil:
    """Add to `sums`, [cluster][input, then the mass][part], and return the block's objective."""
    cdef double mass[BLOCK]
    cdef Py_ssize_t k, q, r
    for k in range(clusters):
        if exponent == 2:
            for r in range(BLOCK):
                mass[r] = cells[k * BLOCK + r] * cells[k * BLOCK + r] * weights[r]
        else:
            for r in range(BLOCK):
                mass[r] = pow(cells[k * BLOCK + r], exponent) * weights[r]
        for q in range(inputs + 1):  # the last line of x is ones
            add_products(mass, x + q * BLOCK, sums + (k * (inputs + 1) + q) * PARTS)
    # At the best memberships, a row's sum of u**m * d**2 needs only its nearest cluster.
    for r in range(BLOCK):
        mass[r] = nearest[r] * (largest[r] if exponent == 2 else pow(largest[r], exponent - 1))
    return dot(BLOCK, mass, weights)

# The table of levels: one level's intervals, and sums over a run of levels.

from fuzzycore.lanes cimport Source, Target, Width, lanes, mad


cdef enum:
    MOMENTS = 32  # per level: 0, 1, two unused, then 2...29


cdef struct Zone:
    # Levels near enough to `centre` for one power series; model/level_plan.py cuts them.
    Py_ssize_t start, stop
    double centre


cdef struct LevelTable:
    Py_ssize_t count
    Py_ssize_t swept        # the first so many are left to the sweep, never the last one
    double swept_weight
    Py_ssize_t zones, bins
    Py_ssize_t most_crossing  # with more crossing rules than this, a row goes level by level
    const double* shrink    # rising
    const double* weight
    const Zone* zone
    const double* moments   # [level + zone][MOMENTS]: running sums of weight * (s - centre)**n
    const int* below        # [bin]: how many levels have s < bin / bins


cdef struct Piece:
    # Levels over which the same rules take their upper firing. There the mirrored end is its
    # value at s = 0 plus (linear * s + square * s**2) / (1 + tilt * s).
    Py_ssize_t start, stop
    double linear, square, tilt


cdef inline void shrink_firing(
    Py_ssize_t cells, Source lower, Source upper, double shrink, Target low, Target up
) noexcept nogil:
    """A level's firings, moved in from the ends: from the middle, a small lower would cancel."""
    cdef Py_ssize_t j
    cdef double inset
    for j in range(cells):
        inset = (0.5 - 0.5 * shrink) * (upper[j] - lower[j])
        low[j] = lower[j] + inset
        up[j] = upper[j] - inset


cdef inline void shrink_consequents(
    Width* width, Py_ssize_t rules, Source centre, Source spread, double sign, double shrink,
    Target value,
) noexcept nogil:
    """A level's left consequent ends, or with sign -1 its mirrored right ones."""
    cdef Py_ssize_t n = lanes(width), i, r
    for i in range(rules):
        for r in range(n):
            value[i * n + r] = mad(sign, centre[i * n + r], -shrink * spread[i])


cdef inline Py_ssize_t levels_up_to(const LevelTable* table, double shrink) noexcept nogil:
    """How many levels have s <= `shrink`, which must be less than the last level's."""
    cdef Py_ssize_t k = table.below[<Py_ssize_t>(shrink * table.bins)]
    k += table.shrink[k] <= shrink  # the usual step, without a branch to mispredict
    while table.shrink[k] <= shrink:
        k += 1
    return k


cdef inline double sum_in_zone(
    const LevelTable* table, Py_ssize_t z, const Piece* piece
) noexcept nogil:
    """The weighted sum of a piece over its levels in zone `z`, whatever their number.

    With u = s - centre the piece is p0 + p1 u + p2 u**2 / (1 - ratio u), a geometric series whose
    sum over levels takes only their moments.
    """
    cdef const Zone* zone = table.zone + z
    cdef const double* first = table.moments + (max(piece.start, zone.start) + z) * MOMENTS
    cdef const double* last = table.moments + (min(piece.stop, zone.stop) + z) * MOMENTS
    cdef double s = zone.centre
    cdef double inverse = 1 / mad(piece.tilt, s, 1)
    cdef double ratio = -piece.tilt * inverse
    cdef double p0 = mad(piece.square, s, piece.linear) * s * inverse
    cdef double p1 = mad(ratio, p0, mad(piece.square, 2 * s, piece.linear) * inverse)
    cdef double p2 = mad(ratio, p1, piece.square * inverse)
    cdef double ratio2 = ratio * ratio, ratio4 = ratio2 * ratio2
    cdef double part[4]  # every fourth term, so that Horner's rule fills a vector
    cdef Py_ssize_t j, m
    for j in range(4):
        part[j] = last[MOMENTS - 4 + j] - first[MOMENTS - 4 + j]
    for m in range(MOMENTS - 8, 0, -4):
        for j in range(4):
            part[j] = mad(part[j], ratio4, last[m + j] - first[m + j])
    cdef double series = mad(mad(part[3], ratio, part[2]), ratio2, mad(part[1], ratio, part[0]))
    return mad(p2, series, mad(p1, last[1] - first[1], p0 * (last[0] - first[0])))

# The table of levels: one level's intervals, and sums over a run of levels.

from fuzzycore.common.enums cimport MOMENTS
from fuzzycore.common.lanes cimport BLOCK, Source, Target, Width, lanes, mad


cdef struct Zone:
    # Levels near enough to `centre` for one power series; model/level_plan.py cuts them.
    Py_ssize_t start, stop
    Py_ssize_t line  # plus a level, its line of moments
    double centre


cdef struct LevelTable:
    Py_ssize_t count
    Py_ssize_t swept        # the first so many are left to the sweep or the walk, never the last
    double swept_weight
    double gentle_tilt      # the least for which one series serves all the swept levels
    Py_ssize_t zones, bins
    Py_ssize_t most_crossing  # with more crossing rules than this, a row goes level by level
    const double* shrink    # rising
    const double* weight
    const Zone* zone
    const double* moments   # [line][MOMENTS]: running sums of weight * (s - centre)**n
    const int* below        # [bin]: how many levels have s < bin / bins


cdef struct Piece:
    # Levels over which the same rules take their upper firing. There the mirrored end point is its
    # value at s = 0 plus (linear * s + square * s**2) / (1 + tilt * s).
    Py_ssize_t start, stop
    double linear, square, tilt


cdef inline void switch_rule(
    Piece* piece, double swing, double offset, double spread
) noexcept nogil:
    """Move a rule from its upper firing to its lower, or back if `swing` is negative.

    `swing` is upper - lower over the sum of the middle firings, and `offset` is the rule's mirrored
    centre less the end point's value at s = 0.
    """
    piece.linear = mad(-swing, offset, piece.linear)
    piece.square = mad(swing, spread, piece.square)
    piece.tilt -= swing


cdef inline void shrink_firing(
    Py_ssize_t cells, Source lower, Source upper, double shrink, Target low, Target up
) noexcept nogil:
    """A level's firings, moved in from outside: from the middle, a small lower would cancel."""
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
    """A level's left consequent end points, or with sign -1 its mirrored right ones."""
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


cdef inline void sum_in_zone(
    const LevelTable* table, Py_ssize_t z, const Piece* pieces, const Py_ssize_t* chosen,
    Py_ssize_t count, Target sums,
) noexcept nogil:
    """Add to `sums` each chosen piece's weighted sum over its levels in zone `z`.

    With u = s - centre a piece is p0 + p1 u + p2 u**2 / (1 - ratio u), a geometric series whose
    sum over levels takes only their moments, however many levels there are.
    """
    cdef double parts[2 * BLOCK][4]  # every fourth term, so that Horner's rule fills a vector
    cdef double terms[2 * BLOCK][3]
    cdef double part[4]
    cdef Zone zone = table.zone[z]
    cdef double s = zone.centre, inverse, ratio, step, p0, p1
    cdef const Piece* piece
    cdef const double* first
    cdef const double* last
    cdef Py_ssize_t k, j, m
    for k in range(count):
        piece = pieces + chosen[k]
        first = table.moments + (max(piece.start, zone.start) + zone.line) * MOMENTS
        last = table.moments + (min(piece.stop, zone.stop) + zone.line) * MOMENTS
        inverse = 1 / mad(piece.tilt, s, 1)
        ratio = -piece.tilt * inverse
        p0 = mad(piece.square, s, piece.linear) * s * inverse
        p1 = mad(ratio, p0, mad(piece.square, 2 * s, piece.linear) * inverse)
        terms[k][0] = mad(p1, last[1] - first[1], p0 * (last[0] - first[0]))
        terms[k][1] = mad(ratio, p1, piece.square * inverse)
        terms[k][2] = ratio
        step = (ratio * ratio) * (ratio * ratio)
        for j in range(4):
            part[j] = last[MOMENTS - 4 + j] - first[MOMENTS - 4 + j]
        for m in range(MOMENTS - 8, 0, -4):
            for j in range(4):
                part[j] = mad(part[j], step, last[m + j] - first[m + j])
        for j in range(4):
            parts[k][j] = part[j]
    for k in range(count):  # in a loop of its own, or the one above does not vectorise
        ratio = terms[k][2]
        step = mad(mad(parts[k][3], ratio, parts[k][2]), ratio, parts[k][1])
        step = mad(step, ratio, parts[k][0])
        sums[chosen[k]] += mad(terms[k][1], step, terms[k][0])


cdef inline void sum_pieces(
    const LevelTable* table, const Piece* pieces, Py_ssize_t count, Target sums
) noexcept nogil:
    """Each piece's weighted sum over its levels.

    Zone 0 has all the levels and serves pieces whose pole is far. The other zones divide the
    levels so that they serve any. Lists are packed by arithmetic: branches would be coin tosses.
    """
    cdef Py_ssize_t chosen[2 * BLOCK]
    cdef Py_ssize_t steep[2 * BLOCK]
    cdef Py_ssize_t found = 0, others = 0, j, z
    cdef bint gentle, filled
    cdef const Piece* piece
    for j in range(count):
        gentle, filled = pieces[j].tilt >= table.gentle_tilt, pieces[j].start < pieces[j].stop
        sums[j], chosen[found], steep[others] = 0.0, j, j
        found += filled & gentle
        others += filled & (not gentle)
    sum_in_zone(table, 0, pieces, chosen, found, sums)
    for z in range(1, table.zones if others else 0):
        found = 0
        for j in range(others):
            chosen[found], piece = steep[j], pieces + steep[j]
            found += max(piece.start, table.zone[z].start) < min(piece.stop, table.zone[z].stop)
        sum_in_zone(table, z, pieces, chosen, found, sums)

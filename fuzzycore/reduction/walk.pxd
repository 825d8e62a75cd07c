# Type reduction of up to a few hundred levels, for constant consequents.
#
# A rule's end point is a line in s, the same for every row, so the lines' order at each level is
# known in advance. Each end point of each row is a walker that stands between two neighbouring
# lines, with the rules below it at their upper firing. The walkers take each level together, in
# vectors. Only those that have passed a neighbour, or whose neighbours change, then move alone.
#
# Like the sweep it works with middles and half-gaps, and so leaves out the levels nearest s = 1.

from libc.stdint cimport uint64_t

from fuzzycore.common.lanes cimport BLOCK, Width, lanes, lowest_bit, mad, smaller
from fuzzycore.inference.consequents cimport Consequents, Place, RuleEnd
from fuzzycore.reduction.first_piece cimport Pieces, start_pieces
from fuzzycore.reduction.levels cimport LevelTable, Piece, switch_rule


cdef struct Walkers:  # [end][lane]
    Pieces now
    double above[2 * BLOCK]  # the neighbours' centres, less the origin
    double below[2 * BLOCK]
    double above_spread[2 * BLOCK]
    double below_spread[2 * BLOCK]
    double until[2 * BLOCK]  # the last level for which they hold
    double total[2 * BLOCK]
    uint64_t bit[2 * BLOCK]
    Py_ssize_t place[2 * BLOCK]


cdef inline double lead(const Piece* piece, double offset, double spread, double s) noexcept nogil:
    """Positive if the end point is above a line, whose centre is `offset` from its origin."""
    cdef double top = mad(piece.square, s, piece.linear) * s
    return mad(mad(s, spread, -offset), mad(piece.tilt, s, 1), top)


cdef inline void pass_line(
    Width* width, const Walkers* w, Py_ssize_t j, const double* lower, const double* upper,
    const RuleEnd* line, double side, Piece* piece,
) noexcept nogil:
    """Take a rule off `side`: 1 for its upper firing, -1 for its lower."""
    cdef Py_ssize_t cell = line.rule * lanes(width) + (j & (lanes(width) - 1))
    cdef double swing = side * (upper[cell] - lower[cell]) * w.now.inverse[j]
    switch_rule(piece, swing, line.centre - w.now.origin[j], line.spread)


cdef inline void stand(
    Walkers* w, Py_ssize_t j, const RuleEnd* lines, const Place* places, Py_ssize_t k
) noexcept nogil:
    cdef const RuleEnd* above = lines + places[k].line
    cdef const RuleEnd* below = lines + places[k - 1].line
    w.place[j], w.until[j] = k, places[k].until
    w.above[j], w.above_spread[j] = above.centre - w.now.origin[j], above.spread
    w.below[j], w.below_spread[j] = below.centre - w.now.origin[j], below.spread


cdef inline void settle(
    Width* width, Walkers* w, Py_ssize_t j, const double* lower, const double* upper,
    const Consequents* c, const Place* places, double s,
) noexcept nogil:
    """Move a walker to its place at level `s`: down and then up, so that rounding cannot cycle."""
    cdef Piece piece = Piece(0, 0, w.now.linear[j], w.now.square[j], w.now.tilt[j])
    cdef Py_ssize_t k = w.place[j], at
    cdef double origin = w.now.origin[j]
    cdef const RuleEnd* line
    for at in range(places[k].passing, places[k + 1].passing):
        line = c.lines + (c.passing[at] >> 1)
        pass_line(width, w, j, lower, upper, line, 2.0 * (c.passing[at] & 1) - 1, &piece)
    line = c.lines + places[k - 1].line
    while lead(&piece, line.centre - origin, line.spread, s) < 0:
        pass_line(width, w, j, lower, upper, line, 1, &piece)
        k -= 1
        line = c.lines + places[k - 1].line
    line = c.lines + places[k].line
    while lead(&piece, line.centre - origin, line.spread, s) > 0:
        pass_line(width, w, j, lower, upper, line, -1, &piece)
        k += 1
        line = c.lines + places[k].line
    w.now.linear[j], w.now.square[j], w.now.tilt[j] = piece.linear, piece.square, piece.tilt
    stand(w, j, c.lines, places, k)


cdef inline uint64_t take_level(
    Width* width, Walkers* w, double weight, double s, double following, double following_s
) noexcept nogil:
    """Add level `s` to the totals, and return the walkers that must settle for the next one."""
    cdef uint64_t moving = 0
    cdef Py_ssize_t j
    cdef double room
    cdef Piece piece
    for j in range(2 * lanes(width)):
        piece = Piece(0, 0, w.now.linear[j], w.now.square[j], w.now.tilt[j])
        w.total[j] = mad(
            weight * s, mad(piece.square, s, piece.linear) / mad(piece.tilt, s, 1), w.total[j]
        )
        room = smaller(
            lead(&piece, w.below[j], w.below_spread[j], following_s),
            -lead(&piece, w.above[j], w.above_spread[j], following_s),
        )
        moving |= w.bit[j] & -<uint64_t>(smaller(room, w.until[j] - following) < 0)
    return moving


cdef inline void walk_levels(
    Width* width, const LevelTable* table, Py_ssize_t rules, const double* lower,
    const double* upper, const double* centre, const Consequents* c, double* total,
) noexcept nogil:
    """Add the swept levels' mirrored end points to `total`, [end][lane]."""
    cdef Walkers w
    cdef Py_ssize_t n = lanes(width), level, j
    cdef const Place* places = c.places
    cdef double weight = 0, s = 0
    cdef uint64_t moving
    start_pieces(width, rules, lower, upper, centre, c.spread, &w.now)
    for j in range(2 * n):
        w.total[j], w.bit[j] = table.swept_weight * w.now.origin[j], <uint64_t>1 << j
        stand(&w, j, c.lines, places, (j >= n) * (rules + 2) + 1 + <Py_ssize_t>w.now.uppers[j])
    for level in range(table.swept + 1):
        moving = take_level(width, &w, weight, s, level, table.shrink[level])
        if level == table.swept:
            break
        weight, s, places = table.weight[level], table.shrink[level], places + 2 * (rules + 2)
        while moving:
            settle(width, &w, lowest_bit(moving), lower, upper, c, places, s)
            moving &= moving - 1
    for j in range(2 * n):
        total[j] += w.total[j]

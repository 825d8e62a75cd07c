# Type reduction of up to a few hundred levels, for constant consequents.
#
# A rule's end is a line in s, the same for every row, so the lines' order and the levels at which
# neighbours swap are known in advance. Each end of each row is a walker that stands between two
# neighbours, with the rules below it at their upper firing. The walkers take each level together,
# in vectors, and only those that have passed a neighbour are then moved one by one.
#
# Like the sweep it works with middles and half-gaps, and so leaves out the levels nearest s = 1.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from fuzzycore.consequents cimport Consequents
from fuzzycore.first_piece cimport Formulas, start_formulas
from fuzzycore.lanes cimport BLOCK, Width, lanes, lowest_bit, mad, smaller
from fuzzycore.levels cimport LevelTable, Piece, switch_rule
from fuzzycore.reduction cimport mirror


cdef struct Line:  # of a rule's mirrored end
    double centre, spread
    Py_ssize_t cell  # of its firings in the first lane


cdef struct Place:  # in the rising order of one end's lines, which has a sentinel at each side
    Line line
    uint64_t walkers  # a bit for each that stands just below it


cdef struct Walkers:  # [end][lane]
    Formulas now
    double above[2 * BLOCK]  # the neighbours' centres, less the origin
    double below[2 * BLOCK]
    double above_spread[2 * BLOCK]
    double below_spread[2 * BLOCK]
    double total[2 * BLOCK]
    uint64_t bit[2 * BLOCK]
    Place* place[2 * BLOCK]


cdef inline Py_ssize_t walk_size(Py_ssize_t rules) noexcept nogil:
    """The doubles that both ends' places take."""
    return 2 * (rules + 2) * sizeof(Place) // sizeof(double)


cdef inline void lay_lines(
    Py_ssize_t n, Py_ssize_t rules, const Consequents* c, const int* order, Place* places
) noexcept nogil:
    """`order` is [end][rule], at s = 0."""
    cdef Py_ssize_t end, k, i
    for end in range(2):
        places[0], places[rules + 1] = Place(Line(-INFINITY, 0, 0), 0), Place(Line(INFINITY, 0, 0), 0)
        for k in range(rules):
            i = order[end * rules + k]
            places[k + 1] = Place(Line(mirror(end) * c.constant[i], c.spread[i], i * n), 0)
        places += rules + 2


cdef inline void swap_lines(Place* place) noexcept nogil:
    """With the place before it."""
    place.line, (place - 1).line = (place - 1).line, place.line


cdef inline double height(const Line* line, double origin, double s) noexcept nogil:
    return mad(-s, line.spread, line.centre - origin)


cdef inline Py_ssize_t list_swaps(
    Py_ssize_t rules, Place* places, Py_ssize_t levels, const double* shrink, Py_ssize_t room,
    int* swaps,
) noexcept nogil:
    """The places at which to `swap_lines` so as to sort each level's, and a 0 after each level.

    Returns the length of that list, or -1 if it would pass `room`.
    """
    cdef Py_ssize_t count = 0, level, end, rule, k
    cdef double s
    for level in range(levels):
        s = shrink[level]
        for end in range(2):
            for rule in range(rules):
                k = end * (rules + 2) + 1 + rule
                while count < room and height(&places[k].line, 0, s) < height(&places[k - 1].line, 0, s):
                    swap_lines(places + k)
                    swaps[count], count, k = k, count + 1, k - 1
        if count == room:
            return -1
        swaps[count], count = 0, count + 1
    return count


cdef inline Piece formula_of(const Walkers* w, Py_ssize_t j) noexcept nogil:
    return Piece(0, 0, w.now.linear[j], w.now.square[j], w.now.tilt[j])


cdef inline void keep_formula(Walkers* w, Py_ssize_t j, const Piece* piece) noexcept nogil:
    w.now.linear[j], w.now.square[j], w.now.tilt[j] = piece.linear, piece.square, piece.tilt


cdef inline void pass_line(
    Width* width, const Walkers* w, Py_ssize_t j, const double* lower, const double* upper,
    const Line* line, double side, Piece* piece,
) noexcept nogil:
    """Take a rule off `side`: 1 for its upper firing, -1 for its lower."""
    cdef Py_ssize_t cell = line.cell + (j & (lanes(width) - 1))
    cdef double swing = side * (upper[cell] - lower[cell]) * w.now.inverse[j]
    switch_rule(piece, swing, line.centre - w.now.origin[j], line.spread)


cdef inline double lead(const Piece* piece, double height, double s) noexcept nogil:
    """Positive if the end is above that height."""
    return mad(-height, mad(piece.tilt, s, 1), mad(piece.square, s, piece.linear) * s)


cdef inline void stand(Walkers* w, Py_ssize_t j, Place* place) noexcept nogil:
    w.place[j] = place
    place.walkers |= w.bit[j]
    w.above[j], w.above_spread[j] = place.line.centre - w.now.origin[j], place.line.spread
    w.below[j], w.below_spread[j] = (place - 1).line.centre - w.now.origin[j], (place - 1).line.spread


cdef inline void settle(
    Width* width, Walkers* w, Py_ssize_t j, const double* lower, const double* upper, double s
) noexcept nogil:
    """Move a walker to its place at level `s`: down and then up, so that rounding cannot cycle."""
    cdef Piece piece = formula_of(w, j)
    cdef Place* place = w.place[j]
    cdef double origin = w.now.origin[j]
    place.walkers &= ~w.bit[j]
    while lead(&piece, height(&(place - 1).line, origin, s), s) < 0:
        place -= 1
        pass_line(width, w, j, lower, upper, &place.line, 1, &piece)
    while lead(&piece, height(&place.line, origin, s), s) > 0:
        pass_line(width, w, j, lower, upper, &place.line, -1, &piece)
        place += 1
    keep_formula(w, j, &piece)
    stand(w, j, place)


cdef inline uint64_t swap_neighbours(
    Width* width, Walkers* w, const double* lower, const double* upper, Place* place
) noexcept nogil:
    """Swap two lines, and return the walkers whose neighbours have changed."""
    cdef uint64_t between = place.walkers
    cdef Py_ssize_t j
    cdef Piece piece
    swap_lines(place)
    while between:
        j = lowest_bit(between)
        piece = formula_of(w, j)
        pass_line(width, w, j, lower, upper, &place.line, 1, &piece)
        pass_line(width, w, j, lower, upper, &(place - 1).line, -1, &piece)
        keep_formula(w, j, &piece)
        between &= between - 1
    return (place - 1).walkers | place.walkers | (place + 1).walkers


cdef inline uint64_t take_level(
    Width* width, Walkers* w, double weight, double s, double following
) noexcept nogil:
    """Add level `s` to the totals, and return the walkers that must move for the following one."""
    cdef uint64_t moving = 0
    cdef Py_ssize_t j
    cdef double room
    cdef Piece piece
    for j in range(2 * lanes(width)):
        piece = formula_of(w, j)
        w.total[j] = mad(
            weight * s, mad(piece.square, s, piece.linear) / mad(piece.tilt, s, 1), w.total[j]
        )
        room = smaller(
            lead(&piece, mad(-following, w.below_spread[j], w.below[j]), following),
            -lead(&piece, mad(-following, w.above_spread[j], w.above[j]), following),
        )
        moving |= w.bit[j] & -<uint64_t>(room < 0)
    return moving


cdef inline void walk_levels(
    Width* width, const LevelTable* table, Py_ssize_t rules, const double* lower,
    const double* upper, const double* centre, const Consequents* c, Place* places, double* total,
) noexcept nogil:
    """Add the swept levels' mirrored ends to `total`, [end][lane]."""
    cdef Walkers w
    cdef Py_ssize_t n = lanes(width), level, j
    cdef const int* swap = c.swaps
    cdef uint64_t moving
    start_formulas(width, rules, lower, upper, centre, c.spread, &w.now)
    lay_lines(n, rules, c, c.order + 2 * table.count * rules, places)
    for j in range(2 * n):
        w.total[j], w.bit[j] = table.swept_weight * w.now.origin[j], <uint64_t>1 << j
        stand(&w, j, places + (j >= n) * (rules + 2) + 1 + <Py_ssize_t>w.now.uppers[j])
    moving = take_level(width, &w, 0, 0, table.shrink[0])
    for level in range(table.swept):
        while swap[0]:
            moving |= swap_neighbours(width, &w, lower, upper, places + swap[0])
            swap += 1
        swap += 1
        while moving:
            settle(width, &w, lowest_bit(moving), lower, upper, table.shrink[level])
            moving &= moving - 1
        moving = take_level(
            width, &w, table.weight[level], table.shrink[level], table.shrink[level + 1]
        )
    for j in range(2 * n):
        total[j] += w.total[j]

# Type reduction of many levels at the cost of a few.
#
# At s = 0 every interval is a point and the output is a weighted average. As s grows, an end point
# of the output follows one formula (a Piece) until it crosses some rule's consequent, and that rule
# changes between its upper and its lower firing. A crossing is the root of a quadratic, and only
# the few rules near the output can cross at all. So the sweep goes from crossing to crossing.
#
# It works with middles and half-gaps, which cancel as s nears 1; those levels are not swept.

from libc.math cimport fabs, sqrt
from libc.stdint cimport INT64_MAX, int64_t

from fuzzycore.common.enums cimport SLOT_BITS
from fuzzycore.common.lanes cimport BLOCK, Source, Target, larger, mad, smaller, to_bits
from fuzzycore.reduction.levels cimport LevelTable, Piece, levels_up_to, sum_pieces, switch_rule


cdef enum:
    GROUP = 4   # crossing rules are taken in whole vectors
    ARRAYS = 6  # of a Sweep


cdef struct Sweep:  # of one end point of one row
    Piece piece       # the formula in force, from level piece.start on
    double position   # s of the latest crossing
    double slack      # how far past the output a rule must be to cross
    double growth     # of the slack at a crossing, so that rounding cannot make it cycle for ever
    double origin     # the mirrored output at s = 0
    double inverse    # of the sum of the middle firings
    double least      # of all the rules' spreads
    double total      # the weighted sum of the pieces so far
    Py_ssize_t count  # of rules that may cross; -1 if this end point must go level by level
    Py_ssize_t crossed      # which of them does so next, or did last
    Py_ssize_t first, stop  # the window that the next must be in
    Py_ssize_t frontier     # if they are ranked, the highest still at its first upper firing
    # For each of them:
    double* offset    # mirrored centre - origin
    double* spread
    double* side      # 1 at its upper firing, -1 at its lower
    double* swing     # upper - lower, times `inverse`
    double* root
    int64_t* rule


cdef inline Py_ssize_t sweep_size(const LevelTable* table) noexcept nogil:
    """The doubles that one Sweep's arrays take."""
    return ARRAYS * (table.most_crossing + 2 * GROUP + 1)


cdef inline void place_sweep(Sweep* sweep, const LevelTable* table, double* memory) noexcept nogil:
    cdef Py_ssize_t size = sweep_size(table) // ARRAYS
    sweep.offset, sweep.spread, sweep.side = memory, memory + size, memory + 2 * size
    sweep.swing, sweep.root = memory + 3 * size, memory + 4 * size
    sweep.rule = <int64_t*>(memory + 5 * size)


cdef inline bint is_ranked(const Sweep* sweep) noexcept nogil:
    """Many rules are ranked from the highest offset down, so that a step looks at only a few."""
    return sweep.count > 3 * GROUP


cdef inline Py_ssize_t next_crossing(
    const Sweep* sweep, Py_ssize_t count, Source offset, Source spread, Source side, Target root
) noexcept nogil:
    """Which of these rules crosses next. `root` gets each one's distance in s.

    A rule's margin, side * (output - consequent) * denominator, is a quadratic in that distance.
    """
    cdef double s = sweep.position, slack = sweep.slack
    cdef double tilt = sweep.piece.tilt, square = sweep.piece.square
    cdef double bottom = mad(tilt, s, 1), top = mad(square, s, sweep.piece.linear) * s
    cdef double top_rate = mad(square, 2 * s, sweep.piece.linear)
    cdef double value, margin, rate, curve, radicand, far, above, under, distance
    cdef int64_t j, key, best = INT64_MAX
    for j in range(((count - (count > 0)) | (GROUP - 1)) + 1):
        value = mad(-s, spread[j], offset[j])
        margin = 2 * larger(mad(side[j], mad(-value, bottom, top), slack), 0.0)
        rate = side[j] * mad(-value, tilt, mad(spread[j], bottom, top_rate))
        curve = -2 * side[j] * mad(spread[j], tilt, square)
        radicand = mad(rate, rate, curve * margin)
        far = sqrt(fabs(radicand)) + fabs(rate)
        above = margin if rate < 0 else far
        under = far if rate < 0 else curve
        under = under if radicand >= 0 else 0.0
        distance = above / under
        distance = distance if under > 0 else 2.0
        root[j] = distance
        # A least double does not vectorise without -ffast-math, but a least integer does, and
        # its low bits can carry the slot.
        key = (to_bits(distance) >> SLOT_BITS << SLOT_BITS) | j
        best = key if key < best else best
    return best & ((1 << SLOT_BITS) - 1)


cdef inline void look_ahead(Sweep* sweep) noexcept nogil:
    cdef Py_ssize_t j = sweep.first
    sweep.crossed = j + next_crossing(
        sweep, sweep.stop - j, sweep.offset + j, sweep.spread + j, sweep.side + j, sweep.root + j
    )


cdef inline double lowest(const Sweep* sweep, Py_ssize_t j, double s) noexcept nogil:
    """A rule's end point at `s`, plus s times the least spread. For the output, that only falls."""
    return mad(s, sweep.least - sweep.spread[j], sweep.offset[j])


cdef inline void widen_window(Sweep* sweep, double last) noexcept nogil:
    """Until the frontier crosses, the output is above it, and so above any rule wholly below it."""
    cdef double reach = lowest(sweep, sweep.frontier, last)
    cdef Py_ssize_t stop = max(sweep.first + 2 * GROUP, sweep.frontier)
    while stop < sweep.count and sweep.offset[stop] >= reach:
        stop += GROUP
    sweep.stop = min(stop, sweep.count)


cdef inline void slide_window(Sweep* sweep, double last) noexcept nogil:
    """Drop the rules that are above the output for good, and take in those it may reach next."""
    cdef Py_ssize_t first = sweep.first, _
    cdef double now = lowest(sweep, sweep.crossed, sweep.position)
    for _ in range(2):  # lagging behind is harmless
        first += (sweep.side[first] < 0) & (lowest(sweep, first, last) > now)
    sweep.first, sweep.frontier = first, max(sweep.frontier, sweep.crossed + 1)
    widen_window(sweep, last)


cdef inline void cross(Sweep* sweep, double last, Piece* piece) noexcept nogil:
    """After `look_ahead`, hand over the formula in force and move to the next."""
    cdef Py_ssize_t j = sweep.crossed
    piece[0] = sweep.piece
    sweep.position = smaller(sweep.position + sweep.root[j], last)
    switch_rule(&sweep.piece, sweep.side[j] * sweep.swing[j], sweep.offset[j], sweep.spread[j])
    sweep.slack *= sweep.growth
    sweep.side[j] = -sweep.side[j]


cdef inline bint end_piece(Sweep* sweep, const LevelTable* table, Piece* piece) noexcept nogil:
    """After `cross`, give the piece its last level. False if no level is left."""
    cdef Py_ssize_t stop = levels_up_to(table, sweep.position)
    piece.stop = sweep.piece.start = stop
    return stop < table.swept


cdef inline bint advance(Sweep* sweep, const LevelTable* table, Piece* piece) noexcept nogil:
    """One whole step of a lone sweep."""
    look_ahead(sweep)
    cross(sweep, table.shrink[table.swept - 1], piece)
    cdef bint more = end_piece(sweep, table, piece)
    if more and is_ranked(sweep):
        slide_window(sweep, table.shrink[table.swept - 1])
    return more


cdef inline void run_sweeps(
    const LevelTable* table, Py_ssize_t count, Sweep* sweeps
) noexcept nogil:
    """Sum the pieces of each sweep into its `total`.

    One step is a long chain of dependent operations, so the sweeps take each part of it in turn
    and the processor overlaps them.
    """
    cdef Sweep* running[2 * BLOCK + 1]
    cdef Piece pieces[2 * BLOCK]
    cdef double sums[2 * BLOCK]
    cdef bint more[2 * BLOCK]
    cdef Py_ssize_t active = 0, j
    cdef double last = table.shrink[table.swept - 1]
    for j in range(count):  # those of one vector first, so that the loops' lengths are foreseen
        running[active] = sweeps + j
        active += <size_t>sweeps[j].count <= GROUP
    for j in range(count):
        running[active] = sweeps + j
        active += sweeps[j].count > GROUP
    while active:
        count, active = active, 0
        for j in range(count):
            look_ahead(running[j])
        for j in range(count):
            cross(running[j], last, pieces + j)
        for j in range(count):
            more[j] = end_piece(running[j], table, pieces + j)
        sum_pieces(table, pieces, count, sums)
        for j in range(count):
            running[j].total += sums[j]
            running[active] = running[j]
            active += more[j]
        for j in range(active):
            if is_ranked(running[j]):
                slide_window(running[j], last)

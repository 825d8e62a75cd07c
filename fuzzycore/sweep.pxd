# Type reduction of many levels at the cost of a few.
#
# At s = 0 every interval is a point and the output is a weighted average. As s grows, an end of
# the output follows one formula (a Piece) until it crosses some rule's consequent, and that rule
# changes between its upper and its lower firing. A crossing is the root of a quadratic, and only
# the few rules near the output can cross at all. So the sweep goes from crossing to crossing.
#
# It works with middles and half-gaps, which cancel as s nears 1; those levels are not swept.

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport INT64_MAX, int64_t

from fuzzycore.lanes cimport (
    BLOCK, Source, Target, Width, from_bits, lanes, larger, mad, smaller, to_bits,
)
from fuzzycore.levels cimport LevelTable, Piece, levels_up_to, sum_pieces
from fuzzycore.reduction cimport mirror


cdef enum:
    GROUP = 4        # crossing rules are padded to whole vectors
    WORD = 62        # rules whose flags share an integer
    SLOT_BITS = 17   # enough for the limit of 100,000 rules


cdef struct Sweep:  # of one end of one row
    Piece piece       # the formula in force, from level piece.start on
    double position   # s of the latest crossing
    double slack      # how far past the output a rule must be to cross
    double growth     # of the slack per crossing, so that rounding cannot make it cycle for ever
    double origin     # the mirrored output at s = 0
    double mass       # the sum of the middle firings
    double total      # the weighted sum of the pieces so far
    Py_ssize_t count  # of rules that may cross; -1 if this end must go level by level
    Py_ssize_t crossed  # which of them did so last
    # For each of them:
    double* offset    # mirrored centre - origin
    double* spread
    double* side      # 1 at its upper firing, -1 at its lower
    double* swing     # upper - lower, over `mass`
    double* root
    Py_ssize_t* rule


cdef inline Py_ssize_t sweep_size(const LevelTable* table) noexcept nogil:
    """The doubles that one Sweep's arrays take."""
    return 6 * (table.most_crossing + 2 * GROUP)


cdef inline void place_sweep(Sweep* sweep, const LevelTable* table, double* memory) noexcept nogil:
    cdef Py_ssize_t size = sweep_size(table) // 6
    sweep.offset, sweep.spread, sweep.side = memory, memory + size, memory + 2 * size
    sweep.swing, sweep.root = memory + 3 * size, memory + 4 * size
    sweep.rule = <Py_ssize_t*>(memory + 5 * size)


cdef inline double first_side(double centre, double average) noexcept nogil:
    """The side that a rule starts on for the left end; the right end has the opposite."""
    return 1.0 if centre < average else -1.0


cdef inline void start_formulas(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Source centre, Source spread,
    Target average, Sweep* sweeps,
) noexcept nogil:
    """The first piece of each sweep, [end][lane]."""
    cdef double mass[BLOCK]
    cdef double mass_spread[BLOCK]
    cdef double gaps[BLOCK]
    cdef double gap_offset[BLOCK]
    cdef double gap_spread[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, r, j, end
    cdef double firing, gap, inverse
    cdef Sweep* sweep
    for r in range(n):
        mass[r] = average[r] = mass_spread[r] = gaps[r] = gap_offset[r] = gap_spread[r] = 0.0
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            firing = upper[j] + lower[j]  # twice the middle, as the gaps are twice theirs
            mass[r] += firing
            average[r] = mad(firing, centre[j], average[r])
            mass_spread[r] = mad(firing, spread[i], mass_spread[r])
    for r in range(n):
        average[r] /= mass[r]
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            gap = first_side(centre[j], average[r]) * (upper[j] - lower[j])
            gaps[r] += gap
            gap_offset[r] = mad(gap, centre[j] - average[r], gap_offset[r])
            gap_spread[r] = mad(gap, spread[i], gap_spread[r])
    for r in range(n):
        inverse = 1 / mass[r]
        for end in range(2):
            sweep = sweeps + end * n + r
            sweep.piece.start = sweep.count = 0
            sweep.piece.linear = (gap_offset[r] - mass_spread[r]) * inverse
            sweep.piece.square = -mirror(end) * gap_spread[r] * inverse
            sweep.piece.tilt = mirror(end) * gaps[r] * inverse
            sweep.origin, sweep.mass = mirror(end) * average[r], mass[r] / 2
            sweep.position = sweep.total = 0.0
            sweep.crossed = -1


cdef inline void start_sweeps(
    Width* width, const LevelTable* table, Py_ssize_t rules, Source lower, Source upper,
    Source centre, Source spread, Source outermost, Sweep* sweeps,
) noexcept nogil:
    """Set up each sweep, given the mirrored ends of the last level; both are [end][lane].

    An end plus s times the least spread only falls as s grows, which bounds where it can be. A
    rule whose consequent stays outside those bounds, or whose gap is lost in rounding, is fixed.
    """
    cdef double average[BLOCK]
    cdef double floor[BLOCK]
    cdef int64_t flags[BLOCK]
    cdef Py_ssize_t n = lanes(width), end, word, first, i, r, j, count
    cdef double last = table.shrink[table.count - 1]
    cdef double least = INFINITY, most = 0.0, sign, offset, reach, scale, inverse
    cdef int64_t bit, bits
    cdef Sweep* sweep
    start_formulas(width, rules, lower, upper, centre, spread, average, sweeps)
    for i in range(rules):
        least, most = smaller(least, spread[i]), larger(most, spread[i])
    for end in range(2):
        sign = mirror(end)
        for r in range(n):
            floor[r] = outermost[end * n + r] - sign * average[r] + last * least
        for word in range((rules + WORD - 1) // WORD):
            first = word * WORD
            for r in range(n):
                flags[r] = 0
            for i in range(first, min(first + WORD, rules)):
                bit, reach = <int64_t>1 << (i - first), last * (spread[i] - least)
                for r in range(n):
                    j = i * n + r
                    offset = sign * (centre[j] - average[r])
                    offset = offset if upper[j] - lower[j] > 1e-15 else INFINITY
                    offset = offset if offset >= floor[r] else INFINITY
                    flags[r] |= bit if offset <= reach else 0
            for r in range(n):
                sweep, bits = sweeps + end * n + r, flags[r]
                count, inverse = sweep.count, 1 / sweep.mass
                while bits != 0 and count <= table.most_crossing:
                    # The exponent of the lowest flag, as a double, is its position.
                    i = first + (to_bits(<double>(bits & -bits)) >> 52) - 1023
                    bits &= bits - 1
                    j = i * n + r
                    sweep.rule[count], sweep.spread[count] = i, spread[i]
                    sweep.offset[count] = sign * (centre[j] - average[r])
                    sweep.side[count] = sign * first_side(centre[j], average[r])
                    sweep.swing[count] = (upper[j] - lower[j]) * inverse
                    count += 1
                sweep.count = count
        for r in range(n):
            sweep = sweeps + end * n + r
            for j in range(GROUP):
                i = sweep.count + j
                sweep.offset[i] = sweep.spread[i] = sweep.side[i] = 0.0
            scale = fabs(floor[r]) + most
            sweep.slack, sweep.growth = 1e-14 * scale + 1e-100, 1 + 1.0 / (sweep.count + 1)
            if sweep.count > table.most_crossing or not scale < 1e100:  # squares must not overflow
                sweep.count = -1


cdef inline Py_ssize_t next_crossing(
    const Sweep* sweep, Source offset, Source spread, Target side, Target root
) noexcept nogil:
    """The slot of the rule that crosses next. `root` gets each rule's distance in s.

    A rule's margin, side * (output - consequent) * denominator, is a quadratic in that distance.
    """
    cdef double s = sweep.position, slack = sweep.slack
    cdef double tilt = sweep.piece.tilt, square = sweep.piece.square
    cdef double bottom = mad(tilt, s, 1), top = mad(square, s, sweep.piece.linear) * s
    cdef double top_rate = mad(square, 2 * s, sweep.piece.linear)
    cdef double sign, value, margin, rate, curve, radicand, far, above, under, distance
    cdef int64_t j, key, best = INT64_MAX, crossed = sweep.crossed
    for j in range((sweep.count + GROUP) & -GROUP):
        # Changing the side here, not in a store of its own, spares the load a stall.
        sign = -side[j] if j == crossed else side[j]
        side[j] = sign
        value = mad(-s, spread[j], offset[j])
        margin = larger(mad(sign, mad(-value, bottom, top), slack), 0.0)
        rate = sign * mad(-value, tilt, mad(spread[j], bottom, top_rate))
        curve = sign * mad(spread[j], tilt, square)
        radicand = mad(rate, rate, -4 * curve * margin)
        far = sqrt(fabs(radicand)) + fabs(rate)
        above = 2 * margin if rate < 0 else far
        under = far if rate < 0 else -2 * curve
        distance = above / under
        distance = distance if under > 0 else 2.0
        distance = distance if radicand >= 0 else 2.0
        root[j] = distance
        # A least double does not vectorise without -ffast-math, but a least integer does, and
        # its low bits can carry the slot.
        key = (to_bits(distance) >> SLOT_BITS << SLOT_BITS) | j
        best = key if key < best else best
    return best & ((1 << SLOT_BITS) - 1)


cdef inline void look_ahead(Sweep* sweep) noexcept nogil:
    sweep.crossed = next_crossing(sweep, sweep.offset, sweep.spread, sweep.side, sweep.root)


cdef inline bint advance(Sweep* sweep, const LevelTable* table, Piece* piece) noexcept nogil:
    """After `look_ahead`, hand over the piece in force and move to the next, if there is one."""
    cdef Py_ssize_t j = sweep.crossed
    cdef double swing = sweep.side[j] * sweep.swing[j]
    sweep.position = smaller(sweep.position + sweep.root[j], table.shrink[table.swept - 1])
    cdef Py_ssize_t stop = levels_up_to(table, sweep.position)
    piece[0] = sweep.piece
    piece.stop = sweep.piece.start = stop
    sweep.piece.linear = mad(-swing, sweep.offset[j], sweep.piece.linear)
    sweep.piece.square = mad(swing, sweep.spread[j], sweep.piece.square)
    sweep.piece.tilt -= swing
    sweep.slack *= sweep.growth
    return stop < table.swept


cdef inline void run_sweeps(const LevelTable* table, Py_ssize_t count, Sweep* sweeps) noexcept nogil:
    """Sum the pieces of each sweep into its `total`.

    One step is a long chain of dependent operations, so the sweeps take each part of it in turn
    and the processor overlaps them.
    """
    cdef Sweep* running[2 * BLOCK]
    cdef Piece pieces[2 * BLOCK]
    cdef double sums[2 * BLOCK]
    cdef bint more[2 * BLOCK]
    cdef Py_ssize_t active = 0, j
    for j in range(count):
        running[active] = sweeps + j
        active += sweeps[j].count >= 0
    while active:
        count, active = active, 0
        for j in range(count):
            look_ahead(running[j])
        for j in range(count):
            more[j] = advance(running[j], table, pieces + j)
        sum_pieces(table, pieces, count, sums)
        for j in range(count):
            running[j].total += sums[j]
            running[active] = running[j]
            active += more[j]

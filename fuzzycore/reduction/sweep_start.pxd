# Where each sweep starts, and which rules can cross its output at all.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from fuzzycore.common.lanes cimport BLOCK, Source, Width, lanes, larger, lowest_bit, smaller
from fuzzycore.inference.consequents cimport Consequents
from fuzzycore.reduction.first_piece cimport Pieces, first_side, start_pieces
from fuzzycore.reduction.karnik_mendel cimport mirror
from fuzzycore.reduction.levels cimport LevelTable, Piece
from fuzzycore.reduction.sweep cimport GROUP, Sweep, is_ranked, widen_window


cdef enum:
    WORD = 62  # rules whose flags share an integer


cdef inline void rank_rules(Sweep* sweep) noexcept nogil:
    """Order `sweep.rule` from the highest offset down, by counting, which has no branches."""
    cdef Py_ssize_t count = sweep.count, j, k
    cdef int64_t higher
    cdef double* offset = sweep.offset
    cdef double* ties = sweep.root
    cdef double* ranked = sweep.swing
    for j in range(count):
        ties[j] = 0.0
    for j in range(GROUP):
        offset[count + j] = -INFINITY
    for j in range(count):
        higher = 0
        for k in range(((count - 1) | (GROUP - 1)) + 1):
            higher += 1 if offset[k] > offset[j] else 0
        ranked[higher + <Py_ssize_t>ties[higher]] = sweep.rule[j]
        ties[higher] += 1
    for j in range(count):
        sweep.rule[j] = <int64_t>ranked[j]


cdef inline void flag_rules(
    Width* width, Py_ssize_t first, Py_ssize_t stop, const int* order, Source lower, Source upper,
    Source centre, Source spread, double sign, double last, double least, Source average,
    Source floor, int64_t* flags,
) noexcept nogil:
    """For each lane, a bit for each of these rules that may cross."""
    cdef int64_t found[BLOCK]
    cdef Py_ssize_t n = lanes(width), place, i, r, j
    cdef double offset, reach, room
    cdef int64_t bit
    for r in range(n):
        found[r] = 0
    for place in range(first, stop):
        i = place if order == NULL else order[place]
        bit, reach = <int64_t>1 << (place - first), last * (spread[i] - least)
        for r in range(n):
            j = i * n + r
            offset = sign * (centre[j] - average[r])
            room = smaller(smaller(offset - floor[r], reach - offset), upper[j] - lower[j] - 1e-15)
            found[r] |= bit if room >= 0 else 0
    for r in range(n):
        flags[r] = found[r]


cdef inline void fill_slot(
    Sweep* sweep, Py_ssize_t slot, Py_ssize_t rule, Py_ssize_t cell, Source lower, Source upper,
    Source centre, Source spread, double sign, double average,
) noexcept nogil:
    sweep.rule[slot], sweep.spread[slot] = rule, spread[rule]
    sweep.side[slot] = sign * first_side(centre[cell], average)
    sweep.offset[slot] = sign * (centre[cell] - average)
    sweep.swing[slot] = (upper[cell] - lower[cell]) * sweep.inverse


cdef inline void open_window(Sweep* sweep, double last) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(sweep.count, sweep.count + GROUP):
        sweep.offset[slot] = sweep.spread[slot] = sweep.side[slot] = 0.0
    sweep.first, sweep.stop, sweep.frontier = 0, sweep.count, 0
    if is_ranked(sweep):
        for slot in range(sweep.count):
            sweep.frontier += sweep.side[slot] < 0
        widen_window(sweep, last)


cdef inline void start_sweeps(
    Width* width, const LevelTable* table, Py_ssize_t rules, const double* lower,
    const double* upper, const double* centre, const Consequents* c, const double* outermost,
    Sweep* sweeps,
) noexcept nogil:
    """Set up each sweep, given the mirrored end points of the last level; both are [end][lane].

    An end point plus s times the least spread only falls as s grows, which bounds where it can be.
    A rule whose consequent stays outside those bounds, or whose gap is lost in rounding, is fixed.
    """
    cdef Pieces start
    cdef const double* average = start.origin
    cdef double floor[BLOCK]
    cdef int64_t flags[BLOCK]
    cdef Py_ssize_t n = lanes(width), end, word, first, i, r, count
    cdef double last = table.shrink[table.count - 1], least = INFINITY, most = 0.0, sign, scale
    cdef const int* order = NULL
    cdef int64_t bits
    cdef Sweep* sweep
    start_pieces(width, rules, lower, upper, centre, c.spread, &start)
    for r in range(2 * n):
        sweep = sweeps + r
        sweep.piece = Piece(0, 0, start.linear[r], start.square[r], start.tilt[r])
        sweep.origin, sweep.inverse = start.origin[r], start.inverse[r]
        sweep.count, sweep.position, sweep.total = 0, 0.0, 0.0
    for i in range(rules):
        least, most = smaller(least, c.spread[i]), larger(most, c.spread[i])
    for end in range(2):
        sign = mirror(end)
        if c.order != NULL:
            order = c.order + (2 * table.count + 1 - end) * rules
        for r in range(n):
            floor[r] = outermost[end * n + r] - sign * average[r] + last * least
        for word in range((rules + WORD - 1) // WORD):
            first = word * WORD
            flag_rules(
                width, first, min(first + WORD, rules), order, lower, upper, centre, c.spread, sign,
                last, least, average, floor, flags,
            )
            for r in range(n):
                sweep, bits = sweeps + end * n + r, flags[r]
                count = sweep.count
                while bits != 0 and count <= table.most_crossing:
                    i = first + lowest_bit(bits)
                    i = i if order == NULL else order[i]
                    fill_slot(
                        sweep, count, i, i * n + r, lower, upper, centre, c.spread, sign, average[r]
                    )
                    bits &= bits - 1
                    count += 1
                sweep.count = count
        for r in range(n):
            sweep, scale = sweeps + end * n + r, fabs(floor[r]) + most
            if sweep.count > table.most_crossing or not scale < 1e100:  # squares must not overflow
                sweep.count = -1
                continue
            sweep.slack, sweep.growth = 1e-14 * scale + 1e-100, 1 + 1.0 / (sweep.count + 1)
            sweep.least = least
            if order == NULL and is_ranked(sweep):
                rank_rules(sweep)
                for count in range(sweep.count):
                    i = sweep.rule[count]
                    fill_slot(
                        sweep, count, i, i * n + r, lower, upper, centre, c.spread, sign, average[r]
                    )
            open_window(sweep, last)

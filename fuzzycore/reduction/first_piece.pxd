# The formula that each end point follows from s = 0, where the output is a weighted average.

from libc.math cimport copysign

from fuzzycore.common.lanes cimport BLOCK, Source, Width, lanes, mad
from fuzzycore.reduction.karnik_mendel cimport mirror


cdef struct Pieces:  # a Piece for each end point of each row, [end][lane]
    double origin[2 * BLOCK]   # the mirrored output at s = 0
    double inverse[2 * BLOCK]  # of the sum of the middle firings
    double linear[2 * BLOCK]
    double square[2 * BLOCK]
    double tilt[2 * BLOCK]
    double uppers[2 * BLOCK]   # how many rules start at their upper firing


cdef inline double first_side(double centre, double average) noexcept nogil:
    """The side that a rule starts on for the left end point; the right has the opposite."""
    return copysign(1.0, average - centre)


cdef inline void start_pieces(
    Width* width, Py_ssize_t rules, Source lower, Source upper, Source centre, Source spread,
    Pieces* start,
) noexcept nogil:
    cdef double mass[BLOCK]
    cdef double average[BLOCK]
    cdef double mass_spread[BLOCK]
    cdef double sides[BLOCK]
    cdef double gaps[BLOCK]
    cdef double gap_offset[BLOCK]
    cdef double gap_spread[BLOCK]
    cdef Py_ssize_t n = lanes(width), i, r, j, end
    cdef double firing, side, gap, inverse
    for r in range(n):
        mass[r] = average[r] = mass_spread[r] = 0.0
        sides[r] = gaps[r] = gap_offset[r] = gap_spread[r] = 0.0
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            firing = upper[j] + lower[j]  # twice the middle, as the gaps are twice theirs
            mass[r] += firing
            average[r] = mad(firing, centre[j], average[r])
            mass_spread[r] = mad(firing, spread[i], mass_spread[r])
    for r in range(n):
        average[r] = average[r] / mass[r] + 0.0  # -0 would part rules whose centres are 0 and -0
    for i in range(rules):
        for r in range(n):
            j = i * n + r
            side = first_side(centre[j], average[r])
            gap = side * (upper[j] - lower[j])
            sides[r] += side
            gaps[r] += gap
            gap_offset[r] = mad(gap, centre[j] - average[r], gap_offset[r])
            gap_spread[r] = mad(gap, spread[i], gap_spread[r])
    for r in range(n):
        inverse = 1 / mass[r]
        for end in range(2):
            j = end * n + r
            start.origin[j], start.inverse[j] = mirror(end) * average[r], 2 * inverse
            start.linear[j] = (gap_offset[r] - mass_spread[r]) * inverse
            start.square[j] = -mirror(end) * gap_spread[r] * inverse
            start.tilt[j] = mirror(end) * gaps[r] * inverse
            start.uppers[j] = 0.5 * (rules + mirror(end) * sides[r])

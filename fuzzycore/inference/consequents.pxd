# The centre of each rule's consequent for the rows at hand.

from libc.stdint cimport int64_t

from fuzzycore.common.lanes cimport (
    BLOCK, Source, Target, Width, first_rule, lane_of, lanes, mad, rule_of, tile_count,
)


cdef struct RuleEnd:  # mirrored, as a line in s
    double centre, spread
    int64_t rule


cdef struct Place:  # just below a line, in one level's rising order of them
    int line
    int passing  # where the list of those that passed it since the level before begins
    int until    # the last level before any passes it, or its neighbours change


cdef struct Consequents:  # of one output
    const double* constant  # [rule]; this and `slope` may be read up to a block past their end
    const double* spread    # [rule]
    const double* slope     # [input][rule], or NULL
    const int* order        # [level, then s = 0][end][rule]: rules from that side inward, or NULL
    # For the walk, or NULL. Each end point has a sentinel line below and above its rules'.
    const RuleEnd* lines    # [end][rule + 2]
    const Place* places     # [s = 0, then level][end][rule + 2]
    const int* passing      # twice a line's number, plus 1 if it went up


cdef inline void consequent_centres(
    Width* width, const Consequents* c, Py_ssize_t rules, Py_ssize_t inputs, Source x, Target centre
) noexcept nogil:
    cdef double total[BLOCK]
    cdef Py_ssize_t n = lanes(width), tile, first, q, j
    cdef Py_ssize_t terms = 0 if c.slope == NULL else inputs
    cdef const double* slope
    for tile in range(tile_count(width, rules)):
        first = first_rule(width, tile)
        for j in range(BLOCK):
            total[j] = c.constant[first + rule_of(width, j)]
        for q in range(terms):
            slope = c.slope + q * rules + first
            for j in range(BLOCK):
                total[j] = mad(slope[rule_of(width, j)], x[q * n + lane_of(width, j)], total[j])
        for j in range(BLOCK):
            centre[tile * BLOCK + j] = total[j]

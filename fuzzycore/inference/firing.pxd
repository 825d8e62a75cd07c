# Firing intervals.
#
# Firings are carried as negative logs, -log2(firing), until the row's largest is known, so that a
# row far from every rule still tells its rules apart.

from libc.math cimport INFINITY

from fuzzycore.common.lanes cimport (
    BLOCK, Source, Target, Width, lane_of, lanes, smaller, tile_count,
)
from fuzzycore.common.powers cimport exp2_flushed
from fuzzycore.inference.gaussian cimport fire_gaussians
from fuzzycore.inference.rules cimport grade_literals, join_literals
from fuzzycore.inference.system cimport Scratch, System


cdef inline void exponentiate(
    Width* width, Py_ssize_t rules, Source origin, Target cells
) noexcept nogil:
    """Turn negative logs into firings, in place, relative to each lane's `origin`."""
    cdef Py_ssize_t _, j
    for _ in range(tile_count(width, rules)):
        for j in range(BLOCK):
            cells[j] = exp2_flushed(origin[lane_of(width, j)] - cells[j])
        cells += BLOCK


cdef inline void fire(
    Width* width, const System* system, const double* weight, double relative_from, Scratch* work
) noexcept nogil:
    """The firings of the rows in `work.x`.

    A row's are divided by its largest upper if the negative log of that, `work.least_neg_log`,
    is above `relative_from`. It is infinite for a row that fires no rule. `weight` has the negative
    logs of the rules' weights; an all-Gaussian system has none.
    """
    cdef double origin[BLOCK]
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, i, r
    cdef bint interval = system.antecedents.interval
    cdef const double* upper = work.upper
    if system.all_gaussian:
        fire_gaussians(width, &system.antecedents, work.x, work.lower, work.upper)
    else:
        grade_literals(
            width, &system.antecedents, &system.table, work.x, NULL, work.lower_grade,
            work.upper_grade,
        )
        join_literals(width, &system.table, rules, weight, work.upper_grade, work.upper)
        if interval:
            join_literals(width, &system.table, rules, weight, work.lower_grade, work.lower)
    for r in range(n):
        origin[r] = INFINITY
    for i in range(rules):
        for r in range(n):
            origin[r] = smaller(origin[r], upper[i * n + r])
    for r in range(n):
        work.least_neg_log[r] = origin[r]
        origin[r] = origin[r] if origin[r] > relative_from else 0.0
    exponentiate(width, rules, origin, work.upper)
    if interval:
        exponentiate(width, rules, origin, work.lower)

# A row's way through a system: firing, levels, type reduction, output.

from fuzzycore.consequents cimport Consequents, consequent_centres
from fuzzycore.firing cimport Antecedents
from fuzzycore.lanes cimport BLOCK, Width, lanes, mad, padded
from fuzzycore.levels cimport LevelTable, shrink_consequents, shrink_firing
from fuzzycore.reduction cimport iterate_unsorted, mirror, scan_sorted, weighted_average
from fuzzycore.sweep cimport Sweep, place_sweep, run_sweeps, start_sweeps, sweep_size


cdef struct System:
    Antecedents antecedents
    LevelTable levels
    Py_ssize_t outputs
    const Consequents* consequents  # [output]


cdef struct Scratch:
    double* x            # [input][lane]
    double* lower        # this and the rest: [rule][lane]
    double* upper
    double* centre
    double* level_lower
    double* level_upper
    double* value
    Sweep sweeps[2 * BLOCK]


cdef inline Py_ssize_t cell_count(const System* system, Py_ssize_t n) noexcept nogil:
    # The odd half block keeps the arrays from sharing cache sets when rules are a power of two.
    return padded(system.antecedents.rules * n) + BLOCK // 2


cdef inline Py_ssize_t scratch_size(const System* system, Py_ssize_t n) noexcept nogil:
    """The doubles that `n` lanes need."""
    return (
        8 + padded(system.antecedents.inputs * n) + 6 * cell_count(system, n)
        + 2 * n * sweep_size(&system.levels)
    )


cdef inline void place_scratch(
    Scratch* work, const System* system, Py_ssize_t n, double* memory
) noexcept nogil:
    cdef Py_ssize_t cells = cell_count(system, n), j
    work.x = <double*>((<size_t>memory + 63) // 64 * 64)
    work.lower = work.x + padded(system.antecedents.inputs * n)
    work.upper, work.centre = work.lower + cells, work.lower + 2 * cells
    work.level_lower, work.level_upper = work.lower + 3 * cells, work.lower + 4 * cells
    work.value = work.lower + 5 * cells
    for j in range(2 * n):
        place_sweep(
            work.sweeps + j, &system.levels, work.value + cells + j * sweep_size(&system.levels)
        )
    if not system.antecedents.interval:
        work.lower = work.upper


cdef inline void reduce_level(
    Width* width, const System* system, const Consequents* c, Py_ssize_t level, Scratch* work,
    double* ends,
) noexcept nogil:
    """The mirrored ends of one level, [end][lane]."""
    cdef double switch[BLOCK]
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, end
    cdef double shrink = system.levels.shrink[level]
    cdef double* lower = work.lower
    cdef double* upper = work.upper
    if shrink < 1:
        lower, upper = work.level_lower, work.level_upper
        shrink_firing(rules * n, work.lower, work.upper, shrink, lower, upper)
    if c.order != NULL:
        scan_sorted(
            width, rules, lower, upper, c.constant, c.spread, shrink, c.order + 2 * level * rules,
            ends, ends + n,
        )
        return
    for end in range(2):
        shrink_consequents(width, rules, work.centre, c.spread, mirror(end), shrink, work.value)
        iterate_unsorted(width, rules, lower, upper, work.value, ends + end * n, switch)


cdef inline void reduce_output(
    Width* width, const System* system, Py_ssize_t output, Scratch* work, double* total
) noexcept nogil:
    """One output's mirrored ends, [end][lane], summed over the levels, from the firings in `work`."""
    cdef double ends[2 * BLOCK]
    cdef const Consequents* c = system.consequents + output
    cdef const LevelTable* table = &system.levels
    cdef Py_ssize_t n = lanes(width), rules = system.antecedents.rules, level, j
    cdef double swept_weight = table.swept_weight
    cdef bint unswept = False
    if c.order == NULL or table.swept:
        consequent_centres(width, c, rules, system.antecedents.inputs, work.x, work.centre)
    if not system.antecedents.interval:
        weighted_average(width, rules, work.upper, work.centre, total)
        for j in range(n):
            total[n + j] = -total[j]
        return
    for j in range(2 * n):
        total[j] = 0.0
    for level in range(table.swept, table.count):
        reduce_level(width, system, c, level, work, ends)
        for j in range(2 * n):
            total[j] = mad(table.weight[level], ends[j], total[j])
    if not table.swept:
        return
    start_sweeps(
        width, table, rules, work.lower, work.upper, work.centre, c.spread, ends, work.sweeps
    )
    run_sweeps(table, 2 * n, work.sweeps)
    for j in range(2 * n):
        if work.sweeps[j].count < 0:
            unswept = True
        else:
            total[j] += mad(swept_weight, work.sweeps[j].origin, work.sweeps[j].total)
    if unswept:
        for level in range(table.swept):
            reduce_level(width, system, c, level, work, ends)
            for j in range(2 * n):
                if work.sweeps[j].count < 0:
                    total[j] = mad(table.weight[level], ends[j], total[j])

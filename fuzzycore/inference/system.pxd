# A system as the stages see it, and the memory that they work in.

from cpython.pycapsule cimport PyCapsule_GetPointer

from fuzzycore.common.buffers cimport reserve
from fuzzycore.common.lanes cimport BLOCK, padded
from fuzzycore.inference.consequents cimport Consequents
from fuzzycore.inference.gaussian cimport Antecedents
from fuzzycore.inference.mamdani cimport OutputSets
from fuzzycore.inference.rules cimport RuleTable
from fuzzycore.reduction.levels cimport LevelTable
from fuzzycore.reduction.sweep cimport Sweep, place_sweep, sweep_size


cdef struct Output:
    double unit         # of its consequents
    double least, most  # that they and the system's bounds allow
    double fallback     # for a row that fires no rule


cdef struct System:
    Antecedents antecedents
    bint all_gaussian               # the antecedents are all there is, and `table` is unused
    RuleTable table
    const double* weight            # [rule], as negative logs
    const double* output_weight     # [output][rule]: infinite where a rule omits the output
    bint omits                      # some rule does
    LevelTable levels
    Py_ssize_t outputs
    int defuzzifier
    double relative_from            # the negative log beyond which firings are over the largest
    const Consequents* consequents  # [output]
    const OutputSets* output_sets   # [output], for a defuzzifier that works on a grid
    Py_ssize_t points               # of that grid, or 0
    const Output* output            # [output]
    Py_ssize_t row_scratch, block_scratch  # the doubles that a Scratch takes at each width


cdef struct Scratch:
    double* x            # [input][lane]
    double* lower        # [rule][lane], as are the next five
    double* upper
    double* centre
    double* level_lower
    double* level_upper
    double* value
    double* lower_grade  # [literal][lane]
    double* upper_grade
    double* lower_shape  # [point][lane]
    double* upper_shape
    double least_neg_log[BLOCK]  # that of the largest firing; infinite if no rule fires
    Sweep sweeps[2 * BLOCK]
    int paths  # of type reduction, that rows have taken here


cdef inline System* system_of(engine) except NULL:
    """Of an Engine, which the caller keeps alive."""
    return <System*>PyCapsule_GetPointer(engine.capsule, "System")


cdef inline double* take(double* memory, Py_ssize_t* used, Py_ssize_t count) noexcept nogil:
    """The next `count` doubles of `memory`, which is NULL while sizes are being added up."""
    cdef double* taken = NULL if memory == NULL else memory + used[0]
    # The odd half block keeps arrays from sharing cache sets when rules are a power of two.
    used[0] += padded(count) + BLOCK // 2
    return taken


cdef inline Py_ssize_t place_scratch(
    Scratch* work, const System* system, Py_ssize_t n, double* memory
) noexcept nogil:
    """Lay out `n` lanes in `memory`, and return how many doubles that takes."""
    cdef const Antecedents* a = &system.antecedents
    cdef Py_ssize_t used = 0, cells = a.rules * n, j
    cdef Py_ssize_t grades = 0 if system.all_gaussian else (a.sets + system.table.negations) * n
    cdef bint walked = system.consequents.lines != NULL
    memory = <double*>((<size_t>memory + 63) // 64 * 64)
    work.paths = 0
    work.x = take(memory, &used, a.inputs * n)
    work.upper, work.centre = take(memory, &used, cells), take(memory, &used, cells)
    work.lower = take(memory, &used, cells) if a.interval else work.upper
    work.level_lower, work.level_upper = take(memory, &used, cells), take(memory, &used, cells)
    work.value = take(memory, &used, cells)
    work.upper_grade = take(memory, &used, grades)
    work.lower_grade = take(memory, &used, grades) if a.interval else work.upper_grade
    work.upper_shape = take(memory, &used, system.points * n)
    work.lower_shape = take(memory, &used, system.points * n)
    for j in range(2 * n if system.levels.swept and not walked else 0):
        if memory != NULL:
            place_sweep(work.sweeps + j, &system.levels, memory + used)
        used += sweep_size(&system.levels)
    return used + 8


cdef inline int reserve_row_scratch(Scratch* work, const System* system, list owner) except -1:
    place_scratch(work, system, 1, reserve(owner, system.row_scratch))
    return 0

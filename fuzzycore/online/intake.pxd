# From a live row of readings to a system's inputs, with bad readings replaced.
#
# Each bar has a line in a ring, made from its readings and the line before. So estimating a bar
# again only rewrites its line, and an estimate without a key is a line outside the ring.

from fuzzycore.common.enums cimport NOT_A_NUMBER
from fuzzycore.common.lanes cimport larger
from fuzzycore.common.validity cimport Validity, fault_of
from fuzzycore.online.adaptation cimport TRENDS
from fuzzycore.online.guards cimport Run, clip, extend_run, is_stuck


cdef enum Flag:  # as in online/outcomes.py
    MISSING = 1
    IMPLAUSIBLE = 2
    STUCK_INPUT = 4
    OUTSIDE = 8
    NO_RULE = 16
    ADAPTATION_LIMIT = 32
    CORRECTION_LIMIT = 64
    OUTPUT_LIMIT = 128
    PHYSICAL = 256
    HELD = 512
    REPLACED = MISSING | IMPLAUSIBLE
    FAULTY = REPLACED | PHYSICAL | HELD  # unfit to learn from
    OWN = REPLACED | STUCK_INPUT | OUTSIDE  # a column's own flags stop here; above them are
    NEVER_GOOD = 16
    FAULT_SHIFT = 5                         # and, so far up, its Fault


cdef struct Column:  # a line of doubles from Python
    double low, high    # in training
    double least, most  # that are believed
    double span
    double stand_in     # until there is a good reading
    double patience     # how many usual runs make it stuck
    double zero_is_bad


cdef struct Origin:  # of one input, as model/encoding.py's Source
    Py_ssize_t column, lag, category


cdef struct Line:  # followed by a Run for each column, then the trends
    double step   # counts the bars that had no reading replaced
    double value  # the last good estimate
    double has_value


cdef struct Intake:
    Py_ssize_t columns, inputs, slopes, lines, width
    const Validity* validity
    const Column* column
    const Origin* origin
    const Py_ssize_t* sloped  # [slope]: which input
    const double* smoothing   # [trend]
    double* ring              # [line][width]


cdef inline Line* line_of(const Intake* intake, Py_ssize_t row) noexcept nogil:
    """Rows count from 1, and line 0 starts empty."""
    return <Line*>(intake.ring + row % intake.lines * intake.width)


cdef inline Run* runs_of(const Line* line) noexcept nogil:
    return <Run*>(line + 1)


cdef inline double* trends_of(const Intake* intake, const Line* line) noexcept nogil:
    return <double*>(runs_of(line) + intake.columns)


cdef inline double screen(
    const Intake* intake, const double* readings, Line* line, unsigned char* faults
) noexcept nogil:
    """Take the good readings into `line`. Returns how far the worst is outside its range."""
    cdef Py_ssize_t q
    cdef const Column* column
    cdef Run* run
    cdef double x, excess, worst = 0.0
    cdef int fault
    for q in range(intake.columns):
        column, run, x = intake.column + q, runs_of(line) + q, readings[q]
        fault = fault_of(intake.validity, q, x)
        if fault:
            faults[q] = (MISSING if fault == NOT_A_NUMBER else IMPLAUSIBLE) | fault << FAULT_SHIFT
        elif x < column.least or x > column.most or (x == 0 and column.zero_is_bad):
            faults[q] = IMPLAUSIBLE
        else:
            extend_run(run, x)
            excess = larger(column.low - x, x - column.high) / column.span
            worst = larger(worst, excess)
            faults[q] = OUTSIDE * (excess > 0.05) | STUCK_INPUT * is_stuck(run, column.patience)
        if not run.length:
            run.value = column.stand_in
            faults[q] |= NEVER_GOOD
    return worst


cdef inline void encode(
    const Intake* intake, Py_ssize_t row, const Line* line, double* inputs
) noexcept nogil:
    """Before the first row, the process is taken to have stood still."""
    cdef Py_ssize_t q
    cdef const Origin* origin
    cdef const Line* source
    cdef double x
    for q in range(intake.inputs):
        origin, source = intake.origin + q, line
        if origin.lag and row > 1:
            source = line_of(intake, max(row - origin.lag, 1))
        x = runs_of(source)[origin.column].value
        inputs[q] = x if origin.category < 0 else x == origin.category


cdef inline void standardise(
    const Intake* intake, const double* inputs, double* scaled
) noexcept nogil:
    """The inputs that have slopes, with the training range as -2 to 2."""
    cdef Py_ssize_t j
    cdef const Column* column
    for j in range(intake.slopes):
        column = intake.column + intake.origin[intake.sloped[j]].column
        scaled[j] = 4 * (inputs[intake.sloped[j]] - column.low) / column.span - 2
        scaled[j] = clip(scaled[j], -10, 10)


cdef inline void advance_line(
    const Intake* intake, const double* scaled, Line* line
) noexcept nogil:
    """Count a step, and pass the inputs down a chain of lags, each smoother than the last."""
    cdef Py_ssize_t j, q, n = intake.slopes
    cdef double* trend = trends_of(intake, line)
    for j in range(TRENDS - 1, 0, -1):
        for q in range(n):
            trend[j * n + q] += intake.smoothing[j] * (trend[(j - 1) * n + q] - trend[j * n + q])
    for j in range(1 if line.step else TRENDS):
        for q in range(n):
            trend[j * n + q] = scaled[q]
    line.step += 1

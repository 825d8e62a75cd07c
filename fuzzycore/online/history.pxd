# The recent samples' screened readings, and the system's inputs that come from them.
#
# Each sample has a row in a ring, made from its readings and the row before. So estimating a sample
# again only rewrites its row, and an estimate without a key is a row outside the ring.

from fuzzycore.common.enums cimport TRENDS
from fuzzycore.common.lanes cimport clip, mad
from fuzzycore.online.running cimport Run
from fuzzycore.online.screen cimport ColumnRange


cdef struct InputSource:  # of one of the system's inputs
    Py_ssize_t column, lag
    Py_ssize_t category  # that it indicates, or -1 for a number
    Py_ssize_t first_tap, taps  # of its filter, which starts at that lag; none for a plain lag


cdef struct HistoryRow:  # the start of one; online/state.py adds the arrays
    double step   # counts the samples that had no reading replaced
    double value  # the last good estimate
    double has_value
    double time
    double restart  # the number of the first sample since a stop


cdef struct History:
    Py_ssize_t columns, inputs, slopes
    Py_ssize_t rows, width         # of the ring, in doubles, as are the next two
    Py_ssize_t runs_at, trends_at  # where a row's arrays start
    const ColumnRange* column
    const InputSource* source
    const Py_ssize_t* sloped  # [slope]: which input
    const double* smoothing   # [trend]
    const double* tap
    double longest_gap        # in seconds; no lag reaches across a longer one
    double* ring              # [row][width]


cdef inline HistoryRow* row_of(const History* h, Py_ssize_t number) noexcept nogil:
    """Samples are numbered from 1, and row 0 starts empty."""
    return <HistoryRow*>(h.ring + number % h.rows * h.width)


cdef inline Run* runs_of(const History* h, const HistoryRow* row) noexcept nogil:
    """[column]"""
    return <Run*>(<double*>row + h.runs_at)


cdef inline double* trends_of(const History* h, const HistoryRow* row) noexcept nogil:
    """[trend][slope]"""
    return <double*>row + h.trends_at


cdef inline void note_time(
    const History* h, Py_ssize_t number, double time, HistoryRow* row
) noexcept nogil:
    """`row` is a copy of the one before. A time of 0 is unknown, and shows no stop."""
    if time and row.time and time - row.time > h.longest_gap:
        row.restart = number
    row.time = time


cdef inline void encode(
    const History* h, Py_ssize_t number, const HistoryRow* row, double* inputs
) noexcept nogil:
    """Before the first sample, and before the first since a stop, the process stood still."""
    cdef Py_ssize_t q, k, first = max(<Py_ssize_t>row.restart, 1), back, at
    cdef const InputSource* source
    cdef const HistoryRow* lagged
    cdef double x
    for q in range(h.inputs):
        source, lagged = h.source + q, row
        back = min(source.lag, number - first)
        at = (number - back) % h.rows
        if back > 0:
            lagged = <HistoryRow*>(h.ring + at * h.width)
        x = runs_of(h, lagged)[source.column].value
        inputs[q] = 0.0 if source.taps else x if source.category < 0 else x == source.category
        for k in range(source.taps):
            inputs[q] = mad(h.tap[source.first_tap + k], x, inputs[q])
            if back + k < number - first:
                at = (at if at else h.rows) - 1
                x = runs_of(h, <HistoryRow*>(h.ring + at * h.width))[source.column].value


cdef inline void standardise(
    const History* h, const double* inputs, double edge, double limit, double* scaled
) noexcept nogil:
    """The inputs that have slopes, with the training range as -`edge` to `edge`."""
    cdef Py_ssize_t j
    cdef const ColumnRange* column
    for j in range(h.slopes):
        column = h.column + h.source[h.sloped[j]].column
        scaled[j] = 2 * edge * (inputs[h.sloped[j]] - column.low) / column.span - edge
        scaled[j] = clip(scaled[j], -limit, limit)


cdef inline void advance_row(
    const History* h, const double* scaled, HistoryRow* row
) noexcept nogil:
    """Count a step, and pass the inputs down a chain of lags, each smoother than the last."""
    cdef Py_ssize_t j, q, n = h.slopes
    cdef double* trend = trends_of(h, row)
    for j in range(TRENDS - 1, 0, -1):
        for q in range(n):
            trend[j * n + q] += h.smoothing[j] * (trend[(j - 1) * n + q] - trend[j * n + q])
    for j in range(1 if row.step else TRENDS):
        for q in range(n):
            trend[j * n + q] = scaled[q]
    row.step += 1

# The recent samples' screened readings, and the system's inputs that come from them.
#
# Each sample has a row in a ring, made from its readings and the row before. So estimating a sample
# again only rewrites its row, and an estimate without a key is a row outside the ring.

from fuzzycore.common.enums cimport TRENDS
from fuzzycore.common.lanes cimport clip
from fuzzycore.online.running cimport Run
from fuzzycore.online.screen cimport ColumnRange


cdef struct InputSource:  # of one of the system's inputs
    Py_ssize_t column, lag
    Py_ssize_t category  # that it indicates, or -1 for a number


cdef struct HistoryRow:  # the start of one; online/state.py adds the arrays
    double step   # counts the samples that had no reading replaced
    double value  # the last good estimate
    double has_value


cdef struct History:
    Py_ssize_t columns, inputs, slopes
    Py_ssize_t rows, width         # of the ring, in doubles, as are the next two
    Py_ssize_t runs_at, trends_at  # where a row's arrays start
    const ColumnRange* column
    const InputSource* source
    const Py_ssize_t* sloped  # [slope]: which input
    const double* smoothing   # [trend]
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


cdef inline void encode(
    const History* h, Py_ssize_t number, const HistoryRow* row, double* inputs
) noexcept nogil:
    """Before the first sample, the process is taken to have stood still."""
    cdef Py_ssize_t q
    cdef const InputSource* source
    cdef const HistoryRow* lagged
    cdef double x
    for q in range(h.inputs):
        source, lagged = h.source + q, row
        if source.lag and number > 1:
            lagged = row_of(h, max(number - source.lag, 1))
        x = runs_of(h, lagged)[source.column].value
        inputs[q] = x if source.category < 0 else x == source.category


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

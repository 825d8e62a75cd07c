# The recent samples' screened readings, and the system's inputs that come from them.
#
# Each sample has a row in a ring, made from its readings and the row before. So estimating a sample
# again only rewrites its row, and an estimate without a key is a row outside the ring.

from fuzzycore.common.enums cimport REACH, WINDOWS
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
    double restart   # the number of the first sample since a stop
    double replaced  # samples in a row, up to this one, that were unfit to learn from
    double trouble   # samples with a bad or stuck reading, less those without, within bounds
    double settled   # the number of the first sample that has warmed up again


cdef struct History:
    Py_ssize_t columns, inputs, slopes
    Py_ssize_t rows, width         # of the ring, in doubles, as are the next two
    Py_ssize_t runs_at, readings_at  # where a row's arrays start
    const ColumnRange* column
    const InputSource* source
    const Py_ssize_t* sloped  # [slope]: which column
    const double* origin      # [slope]
    const double* inverse_scale
    const double* tap
    double period             # in seconds, or 0 if the model has none
    double longest_gap        # in periods; no lag reaches across a longer one
    double warm_up            # in samples
    double* ring              # [row][width]


cdef inline HistoryRow* row_of(const History* h, Py_ssize_t number) noexcept nogil:
    """Samples are numbered from 1, and row 0 starts empty."""
    return <HistoryRow*>(h.ring + number % h.rows * h.width)


cdef inline Run* runs_of(const History* h, const HistoryRow* row) noexcept nogil:
    """[column]"""
    return <Run*>(<double*>row + h.runs_at)


cdef inline double* readings_of(const History* h, const HistoryRow* row) noexcept nogil:
    """[column]: the values in use, but with those that were refused only for being so far out."""
    return <double*>row + h.readings_at


cdef inline bint note_time(
    const History* h, Py_ssize_t number, double time, HistoryRow* row
) noexcept nogil:
    """Whether the sample is off the model's period. `row` is a copy of the one before."""
    cdef double periods = (time - row.time) / h.period if h.period and time and row.time else 1.0
    cdef bint is_stop = not -0.5 < periods <= h.longest_gap + 1.5
    if is_stop:
        row.restart, row.settled = number, number + h.warm_up
    row.time = time
    return not (is_stop or 0.5 < periods < 1.5)


cdef inline double value_of(
    const History* h, const HistoryRow* row, Py_ssize_t column, bint as_read
) noexcept nogil:
    return readings_of(h, row)[column] if as_read else runs_of(h, row)[column].value


cdef inline void encode(
    const History* h, Py_ssize_t number, const HistoryRow* row, bint as_read, double* inputs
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
        x = value_of(h, lagged, source.column, as_read)
        inputs[q] = 0.0 if source.taps else x if source.category < 0 else x == source.category
        for k in range(source.taps):
            inputs[q] = mad(h.tap[source.first_tap + k], x, inputs[q])
            if back + k < number - first:
                at = (at if at else h.rows) - 1
                x = value_of(h, <HistoryRow*>(h.ring + at * h.width), source.column, as_read)


cdef inline void window_means(
    const History* h, Py_ssize_t number, const HistoryRow* row, double limit, double* means
) noexcept nogil:
    """[window][slope]: of the standardised readings, passing over samples that had a bad one."""
    cdef Py_ssize_t j, window, taken, size, first = max(<Py_ssize_t>row.restart, number - REACH, 1)
    cdef const HistoryRow* older
    cdef const Run* runs
    cdef double x
    for window in range(WINDOWS):
        size = 1 << max(window - 1, 0)
        for j in range(h.slopes):
            means[j] = 0.0
        for taken in range(size):
            runs = runs_of(h, row)
            for j in range(h.slopes):
                x = (runs[h.sloped[j]].value - h.origin[j]) * h.inverse_scale[j]
                means[j] += clip(x, -limit, limit)
            while number > first:
                number -= 1
                older = row_of(h, number)
                if not older.replaced:
                    row = older
                    break
        for j in range(h.slopes):
            means[j] /= size
        means += h.slopes

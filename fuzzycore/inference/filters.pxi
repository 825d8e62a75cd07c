# Weighted sums of windows of a series: a filter's output, and a cross-correlation with its input.

from fuzzycore.common.lanes cimport BLOCK, Source, Target, mad


cdef inline void sum_windows(
    Source series, Py_ssize_t windows, const Py_ssize_t* start, Source weight, Py_ssize_t length,
    Target sums,
) noexcept nogil:
    """Each sum is added up in one order, so it does not depend on where a batch is cut."""
    cdef double block[2 * BLOCK]
    cdef Py_ssize_t first = 0, i, t
    cdef const double* window
    while first < length and length >= 2 * BLOCK:
        first = min(first, length - 2 * BLOCK)  # the last block overlaps the one before
        for t in range(2 * BLOCK):
            block[t] = 0.0
        for i in range(windows):
            window = series + start[i] + first
            for t in range(BLOCK):
                block[t] = mad(weight[i], window[t], block[t])
                block[BLOCK + t] = mad(weight[i], window[BLOCK + t], block[BLOCK + t])
        for t in range(2 * BLOCK):
            sums[first + t] = block[t]
        first += 2 * BLOCK
    if not first:
        for t in range(length):
            sums[t] = 0.0
        for i in range(windows):
            for t in range(length):
                sums[t] = mad(weight[i], series[start[i] + t], sums[t])


def window_sums(
    const double[::1] series, const Py_ssize_t[::1] starts, const double[::1] weights,
    double[::1] sums,
):
    """sums[t] becomes the sum over i of weights[i] * series[starts[i] + t]."""
    cdef Py_ssize_t i, windows = starts.shape[0], length = sums.shape[0]
    if weights.shape[0] != windows or not windows:
        raise ValueError("each window needs one weight")
    for i in range(windows if length else 0):
        if not 0 <= starts[i] <= series.shape[0] - length:
            raise ValueError("a window lies outside the series")
    if length:
        with nogil:
            sum_windows(&series[0], windows, &starts[0], &weights[0], length, &sums[0])

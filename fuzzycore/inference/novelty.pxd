# How unlike the training rows a row is. model/support.py describes the measure and its arrays.

from libc.math cimport INFINITY, fabs, sqrt

from fuzzycore.common.enums cimport BEYOND_RANGE, IN_GAP, NEW_COMBINATION
from fuzzycore.common.lanes cimport (
    BLOCK, ROW_WIDTH, Source, Target, Width, lanes, larger, mad, smaller,
)


cdef struct Support:
    Py_ssize_t inputs, gaps, axes, clusters
    const double* low        # [input], as are the next four
    const double* high
    const double* steepness  # of the score, beyond the range
    const double* origin
    const double* inverse_scale
    const Py_ssize_t* gap_input
    const double* gap        # [gap][3]: its start, its stop and one over its tolerance
    const double* axis       # [axis][input]
    const double* centre     # [cluster][axis]
    const double* precision  # [cluster][axis]
    double off_axes          # the precision of what the axes leave


cdef inline Py_ssize_t support_scratch(const Support* s) noexcept nogil:
    """For each lane."""
    return s.inputs + s.axes + 1


cdef inline double beyond_range(const Support* s, Py_ssize_t q, double x) noexcept nogil:
    cdef double excess = larger(s.low[q] - x, x - s.high[q])
    return mad(excess, s.steepness[q], 1.0) if excess > 0 else 0.0


cdef inline double gap_square(const double* gap, double x) noexcept nogil:
    return smaller(x - gap[0], gap[1] - x) * gap[2]


cdef inline void project(
    Width* width, const Support* s, Source x, Target scaled, Target along, Target left
) noexcept nogil:
    """The standardised row, its place on the axes, and the square of what they leave."""
    cdef Py_ssize_t n = lanes(width), q, j, r
    cdef double total[BLOCK]
    for r in range(n):
        left[r] = 0.0
    for q in range(s.inputs):
        for r in range(n):
            scaled[q * n + r] = (x[q * n + r] - s.origin[q]) * s.inverse_scale[q]
            left[r] = mad(scaled[q * n + r], scaled[q * n + r], left[r])
    for j in range(s.axes):
        for r in range(n):
            total[r] = 0.0
        for q in range(s.inputs):
            for r in range(n):
                total[r] = mad(s.axis[j * s.inputs + q], scaled[q * n + r], total[r])
        for r in range(n):
            along[j * n + r] = total[r]
            left[r] = mad(-total[r], total[r], left[r])


cdef inline void cluster_squares(
    Width* width, const Support* s, Py_ssize_t k, Source along, Source left, Target squares
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), j, r
    cdef double offset
    for r in range(n):
        squares[r] = larger(left[r], 0.0) * s.off_axes
    for j in range(s.axes):
        for r in range(n):
            offset = along[j * n + r] - s.centre[k * s.axes + j]
            squares[r] = mad(offset * s.precision[k * s.axes + j], offset, squares[r])


cdef inline void novelty_scores(
    Width* width, const Support* s, Source x, double* work, Target scores
) noexcept nogil:
    cdef Py_ssize_t n = lanes(width), q, k, r
    cdef double* along = work + s.inputs * n
    cdef double* left = along + s.axes * n
    cdef double squares[BLOCK]
    cdef double own[BLOCK]
    for r in range(n):
        squares[r] = INFINITY if s.clusters else 0.0
    if s.clusters:
        project(width, s, x, work, along, left)
    for k in range(s.clusters):
        cluster_squares(width, s, k, along, left, own)
        for r in range(n):
            squares[r] = smaller(own[r], squares[r])
    for k in range(s.gaps):
        q = s.gap_input[k]
        for r in range(n):
            squares[r] = larger(gap_square(s.gap + 3 * k, x[q * n + r]), squares[r])
    for r in range(n):
        scores[r] = sqrt(squares[r])
    for q in range(s.inputs):
        for r in range(n):
            scores[r] = larger(beyond_range(s, q, x[q * n + r]), scores[r])


cdef inline void novelty_terms(
    const Support* s, const double* x, double* work, double* terms
) noexcept nogil:
    """[cause][input], the greatest of which is one row's score.

    The distance to the nearest cluster goes to the input that could shorten it most by moving
    alone, and to the others in proportion (reconstruction-based contributions).
    """
    cdef double* along = work + s.inputs
    cdef double* joint = terms + <int>NEW_COMBINATION * s.inputs
    cdef double* in_gap = terms + <int>IN_GAP * s.inputs
    cdef double left, own, least = INFINITY, pull, stiffness, axis, most = 0.0
    cdef Py_ssize_t q, j, k, nearest = 0
    for q in range(s.inputs):
        terms[<int>BEYOND_RANGE * s.inputs + q] = beyond_range(s, q, x[q])
        in_gap[q] = joint[q] = 0.0
    for k in range(s.gaps):
        q = s.gap_input[k]
        in_gap[q] = larger(in_gap[q], sqrt(larger(gap_square(s.gap + 3 * k, x[q]), 0.0)))
    if not s.clusters:
        return
    project(ROW_WIDTH, s, x, work, along, &left)
    for k in range(s.clusters):
        cluster_squares(ROW_WIDTH, s, k, along, &left, &own)
        if own < least:
            least, nearest = own, k
    for q in range(s.inputs if least < INFINITY else 0):
        pull, stiffness = s.off_axes * work[q], s.off_axes
        for j in range(s.axes):
            k, axis = nearest * s.axes + j, s.axis[j * s.inputs + q]
            pull += axis * (s.precision[k] * (along[j] - s.centre[k]) - s.off_axes * along[j])
            stiffness += axis * axis * (s.precision[k] - s.off_axes)
        joint[q] = fabs(pull) / sqrt(stiffness) if s.inverse_scale[q] else 0.0
        most = larger(most, joint[q])
    for q in range(s.inputs if most > 0 else 0):
        joint[q] = joint[q] / most * sqrt(least)

# The Python face of Adam and its quick gradient. Arguments arrive checked: see learning/adam.py.

cimport cython
from libc.math cimport sqrtf
from libc.string cimport memcpy

from fuzzycore.common.lanes cimport padded
from fuzzycore.training.descent cimport CHUNK, backpropagate, exponentiate_rows, multiply, sum_rows

import numpy as np


@cython.final
@cython.auto_pickle(False)
cdef class Adam:
    """Moves `point`, which starts with `sets` each of means, their spreads and sharpnesses."""

    cdef float[::1] point, rates, floors, mean, square
    cdef Py_ssize_t sets
    cdef float least_sharpness, decay

    def __init__(self, point, rates, floors, sets, least_sharpness, decay):
        self.point, self.rates, self.floors = point, rates, floors
        self.sets, self.least_sharpness, self.decay = sets, least_sharpness, decay
        self.mean, self.square = np.zeros_like(point), np.zeros_like(point)

    def step(self, float[::1] gradient, float size):
        """`gradient` is used up."""
        cdef float* point = &self.point[0]
        cdef float* mean = &self.mean[0]
        cdef float* square = &self.square[0]
        cdef float* move = &gradient[0]
        cdef const float* rates = &self.rates[0]
        cdef const float* floors = &self.floors[0]
        cdef float found, least_sharpness = self.least_sharpness, decay = size * self.decay
        cdef Py_ssize_t count = self.point.shape[0], sets = self.sets, j
        for j in range(count):
            found = move[j] + <float>1e-15  # moments that decay into subnormal numbers are slow
            mean[j] += <float>0.1 * (found - mean[j])
            square[j] += <float>0.01 * (found * found - square[j])
            move[j] = size * rates[j] * mean[j] / (sqrtf(square[j]) + <float>1e-7)
        for j in range(sets):
            move[j] /= max(point[2 * sets + j], least_sharpness)
            # A narrow set narrows by a share of its width, or it could never get very narrow.
            move[2 * sets + j] *= max(point[2 * sets + j], <float>1)
        for j in range(2 * sets, count):
            move[j] += decay * point[j]
        for j in range(count):
            point[j] = max(point[j] - move[j], floors[j])


@cython.final
@cython.auto_pickle(False)
cdef class BatchGradient:
    """Of some rows' weighted Huber loss, by the coordinates in `point`.

    A row of `data` is -x**2 / 2, x, 1, the weight and the targets. `used` is [rule][input].
    """

    cdef float[:, ::1] data, used, chunk, quadratic, moments, firing, value, by_log
    cdef float[:, :, ::1] lines, by_lines
    cdef float[::1] point, total
    cdef Py_ssize_t rules, inputs, outputs, terms, wide
    cdef object result
    cdef float limit

    def __init__(self, data, point, used, bint linear, limit):
        self.limit = limit
        self.data, self.point, self.used = data, point, used
        self.total = self.result = np.zeros_like(point)
        self.rules, self.inputs = used.shape
        self.outputs, self.terms = data.shape[1] - 2 * self.inputs - 2, linear * self.inputs
        self.wide = padded(self.rules)
        self.chunk = aligned(CHUNK, data.shape[1])
        self.quadratic, self.moments = aligned(2, 2 * self.inputs + 2, self.wide)
        self.lines, self.by_lines = aligned(2, self.outputs, self.terms + 2, self.wide)
        self.firing, self.value, self.by_log = aligned(3, CHUNK, self.wide)
        self.quadratic[2 * self.inputs, :] = 1e30  # so that the padding never fires

    def __call__(self, const Py_ssize_t[::1] rows):
        """The array that is returned is the same each time."""
        cdef Py_ssize_t count = rows.shape[0], columns = self.data.shape[1], start = 0, r, row
        self.lay_tables()
        while start < count:
            for r in range(CHUNK):
                row = rows[min(start + r, count - 1)]
                memcpy(&self.chunk[r, 0], &self.data[row, 0], 4 * columns)
            for r in range(count - start, CHUNK):
                self.chunk[r, 2 * self.inputs + 1] = 0
            self.add_chunk(start > 0)
            start += CHUNK
        self.read_sums()
        return self.result

    cdef float* own(self, float* vector, Py_ssize_t output, Py_ssize_t term) noexcept:
        """Where a parameter vector has an output's slopes on an input, and lastly its constants."""
        cdef Py_ssize_t line = output * (self.terms + 2) + (term + 2 if term < self.terms else 0)
        return vector + self.rules * (3 * self.inputs + line)

    cdef void lay_tables(self) noexcept:
        cdef Py_ssize_t inputs = self.inputs, rules = self.rules, wide = self.wide, i, q, output
        cdef float* mean = &self.point[0]
        cdef const float* sharpness = mean + 2 * rules * inputs
        cdef const float* used = &self.used[0, 0]
        cdef float* table = &self.quadratic[0, 0]
        cdef float precision, constant
        for i in range(rules):
            constant = 1  # keeps the negative logs positive, whatever the rounding
            for q in range(inputs):
                precision = <float>1.442695 * used[q] * sharpness[q] * sharpness[q]  # log2(e)
                table[q * wide + i] = -precision
                table[(inputs + q) * wide + i] = -precision * mean[q]
                constant += <float>0.5 * precision * mean[q] * mean[q]
            table[2 * inputs * wide + i] = constant
            mean, sharpness, used = mean + inputs, sharpness + inputs, used + inputs
        for output in range(self.outputs):
            for q in range(self.terms + 1):
                memcpy(&self.lines[output, q, 0], self.own(&self.point[0], output, q), 4 * rules)

    cdef void add_chunk(self, bint add) noexcept:
        cdef float[CHUNK] mass, prediction, miss
        cdef Py_ssize_t one = 2 * self.inputs, wide = self.wide, columns = self.chunk.shape[1]
        cdef Py_ssize_t terms = self.terms + 1, output, r
        cdef const float* powers = &self.chunk[0, 0]
        cdef const float* linear = powers + one + 1 - terms
        cdef float* firing = &self.firing[0, 0]
        cdef float* value = &self.value[0, 0]
        cdef float* by_log = &self.by_log[0, 0]
        cdef float* lines
        cdef float* by_lines
        multiply(CHUNK, one + 1, wide, powers, columns, 1, &self.quadratic[0, 0], False, firing)
        exponentiate_rows(wide, firing)
        sum_rows(wide, firing, NULL, mass)
        for output in range(self.outputs):
            lines, by_lines = &self.lines[output, 0, 0], &self.by_lines[output, 0, 0]
            multiply(CHUNK, terms, wide, linear, columns, 1, lines, False, value)
            sum_rows(wide, firing, value, prediction)
            for r in range(CHUNK):
                prediction[r] /= mass[r]
                miss[r] = prediction[r] - powers[r * columns + one + 2 + output]
                miss[r] = max(min(miss[r], self.limit), -self.limit)
                miss[r] *= powers[r * columns + one + 1] / mass[r]
            backpropagate(wide, firing, prediction, miss, output > 0, value, by_log)
            multiply(terms, CHUNK, wide, linear, 1, columns, value, add, by_lines)
        multiply(one + 1, CHUNK, wide, powers, 1, columns, by_log, add, &self.moments[0, 0])

    cdef void read_sums(self) noexcept:
        cdef Py_ssize_t inputs = self.inputs, rules = self.rules, wide = self.wide, i, q, at, output
        cdef Py_ssize_t sharpnesses = 2 * rules * inputs
        cdef const float* point = &self.point[0]
        cdef const float* used = &self.used[0, 0]
        cdef const float* sums = &self.moments[0, 0]
        cdef float* total = &self.total[0]
        cdef float sharpness, first, offset
        for i in range(rules):
            for q in range(inputs):
                at, first = i * inputs + q, sums[(inputs + q) * wide + i]
                sharpness = used[at] * point[sharpnesses + at]
                offset = first - point[at] * sums[2 * inputs * wide + i]
                total[at] = sharpness * sharpness * offset
                total[sharpnesses + at] = sharpness * (
                    <float>2 * sums[q * wide + i] + point[at] * (first + offset)
                )
        for output in range(self.outputs):
            for q in range(self.terms + 1):
                memcpy(self.own(total, output, q), &self.by_lines[output, q, 0], 4 * rules)


def aligned(*shape):
    """Single-precision zeros that start on a line of the cache."""
    spare = np.zeros(np.prod(shape) + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + len(spare) - 16].reshape(shape)

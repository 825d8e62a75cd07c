# The Python face of curves.pxd. Arguments arrive checked: see model/sets.py.

from fuzzycore.common.buffers cimport address
from fuzzycore.common.lanes cimport BLOCK, BLOCK_WIDTH
from fuzzycore.common.powers cimport exp2_flushed
from fuzzycore.inference.curves cimport Curve, grade_curve


def grade(curves, const double[:, :] points, double[:, :, ::1] grades):
    """Fill `grades`, [set][lower, upper][point], from such `curves` and each set's `points`."""
    cdef double x[BLOCK]
    cdef double neg_log[BLOCK]
    cdef const Curve* curve = <Curve*>address(curves, sizeof(Curve))
    cdef Py_ssize_t count = points.shape[1], j, side, tile, r
    with nogil:
        for j in range(grades.shape[0]):
            for tile in range((count + BLOCK - 1) // BLOCK):
                for r in range(BLOCK):
                    x[r] = points[j, min(tile * BLOCK + r, count - 1)]
                for side in range(2):
                    grade_curve(BLOCK_WIDTH, curve[2 * j + side], side == 0, 0, x, neg_log)
                    for r in range(min(BLOCK, count - tile * BLOCK)):
                        grades[j, side, tile * BLOCK + r] = exp2_flushed(-neg_log[r])

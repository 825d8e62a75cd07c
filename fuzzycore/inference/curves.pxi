# The Python face of curves.pxd. Arguments arrive checked: see model/sets.py.

from fuzzycore.common.lanes cimport BLOCK, BLOCK_WIDTH
from fuzzycore.common.powers cimport exp2_flushed
from fuzzycore.inference.curves cimport Curve, curve_depths


def grade(const double[:, :, ::1] curves, const double[:, :] points, double[:, :, ::1] grades):
    """Fill `grades`, [set][lower, upper][point], from each set's own `points`."""
    cdef double x[BLOCK]
    cdef double depth[BLOCK]
    cdef Py_ssize_t count = points.shape[1], j, side, tile, r
    with nogil:
        for j in range(curves.shape[0]):
            for tile in range((count + BLOCK - 1) // BLOCK):
                for r in range(BLOCK):
                    x[r] = points[j, min(tile * BLOCK + r, count - 1)]
                for side in range(2):
                    curve_depths(BLOCK_WIDTH, (<const Curve*>&curves[j, side, 0])[0], side == 0, 0, x, depth)
                    for r in range(min(BLOCK, count - tile * BLOCK)):
                        grades[j, side, tile * BLOCK + r] = exp2_flushed(-depth[r])

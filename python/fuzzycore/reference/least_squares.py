"""Least squares by Givens rotations. A factor is a triangle with the right-hand side below it."""

import numpy as np

from ..model.checks import Array


def absorb(factor: Array, row: Array, y: float, forgetting: float = 1.0) -> None:
    """Rotate the equation row @ coef = y into `factor`, in place."""
    factor *= np.sqrt(forgetting)
    row, target = np.array(row, float), factor[-1]
    for j in range(len(row)):
        if row[j] == 0:
            continue
        length = np.hypot(factor[j, j], row[j])
        c, s = factor[j, j] / length, row[j] / length
        factor[j, j:], row[j:] = c * factor[j, j:] + s * row[j:], c * row[j:] - s * factor[j, j:]
        target[j], y = c * target[j] + s * y, c * y - s * target[j]


def solve(factor: Array) -> Array:
    return np.linalg.solve(factor[:-1], factor[-1])

"""Least squares by Givens rotations. A factor is a triangle with the right-hand side below it."""

import numpy as np

from ..model.checks import Array


def absorb(factor: Array, row: Array, y: float, forgetting: float = 1.0) -> None:
    """Rotate the equation `row @ coef = y` into a factor, in place.

    Parameters
    ----------
    factor : ndarray of shape (features + 1, features)
        An upper triangle, with the right-hand side below it.
    row : ndarray of shape (features,)
        The equation's left-hand side.
    y : float
        Its right-hand side.
    forgetting : float
        What the weight of the earlier equations is multiplied by.
    """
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
    """Find the least-squares coefficients of the equations in a factor.

    Parameters
    ----------
    factor : ndarray of shape (features + 1, features)
        As `absorb` leaves it.

    Returns
    -------
    ndarray of shape (features,)
        The coefficients.

    Raises
    ------
    numpy.linalg.LinAlgError
        If the equations do not determine them all.
    """
    return np.linalg.solve(factor[:-1], factor[-1])

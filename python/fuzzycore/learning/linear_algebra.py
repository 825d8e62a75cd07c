"""Normal equations, solved by LAPACK with little of Python's overhead."""

import numpy as np
from scipy.linalg import lapack

from ..model.checks import Array


def solve_positive(gram: Array, right: Array) -> Array:
    """`gram` is symmetric, and positive definite but for rounding."""
    _, solution, failed = lapack.dposv(gram, right)
    if not failed:
        return solution
    size = np.sqrt(gram.diagonal())
    return np.linalg.lstsq(gram / size / size[:, None], right / size, rcond=None)[0] / size

"""Errors on held-out rows, turned into a Calibration."""

from collections.abc import Callable

import numpy as np

from ..model.calibration import Calibration
from ..model.checks import Array
from ..model.system import FuzzySystem

FEWEST_ROWS = 10


def calibrate(fit: Callable[[Array], FuzzySystem], X: Array, Y: Array) -> Calibration | None:
    """`fit` learns from the rows with the given numbers; the last quarter is held out."""
    if len(X) < FEWEST_ROWS:
        return None
    kept = len(X) - len(X) // 4
    errors = fit(np.arange(kept)).predict(X[kept:]).reshape(-1, Y.shape[1]) - Y[kept:]
    return Calibration(np.abs(errors), time_order=True)

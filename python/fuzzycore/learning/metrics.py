"""The size of errors."""

import math
from typing import Any

import numpy as np

from ..model.checks import Array


def rmse(estimate: Any, measured: Any) -> float:
    return float(np.sqrt(np.mean((np.asarray(estimate) - np.asarray(measured)) ** 2)))


def rms(errors: Array, weights: Array) -> float:
    """Of (rows, outputs) errors, with a weight for each row."""
    return math.sqrt((weights @ errors**2).sum() / errors.shape[1] / weights.sum())


def r_squared(mse: float, measured: Array) -> float:
    """The share of variance explained, or NaN if there is none to explain."""
    return float(1 - mse / measured.var()) if np.ptp(measured) else np.nan

"""Rows as the solvers are given them."""

import numpy as np
import pandas as pd

from fuzzycore.learning.problem import HeldOut, Problem


def problem_of(X, y, weights=None, **fields):
    """The rows are taken to be in standard units, and by default in their original order."""
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    Y, fields = np.reshape(y, (len(X), -1)), {"times": np.arange(len(X)), **fields}
    return Problem(np.asarray(X), Y, weights, np.random.default_rng(0), 1, float, **fields)


def held_out(errors, weights=None, time_order=False):
    weights = np.ones(len(errors)) if weights is None else weights
    return HeldOut(np.arange(len(errors)), errors.reshape(len(errors), -1), weights, time_order)


def plant_rows(count, seed=0):
    """Three gauges of one load, and a valve that is only ever near 10 or near 50."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(count, 1)) + rng.normal(0, 0.1, (count, 3)), columns=[*"abc"])
    X["valve"] = rng.choice([10, 50], count) + rng.uniform(-2, 2, count)
    return X, np.tanh(X["a"]) + X["valve"] / 40 + rng.normal(0, 0.1, count) * (1 + (X["c"] > 0))

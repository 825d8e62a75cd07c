"""Rows as the solvers are given them."""

import numpy as np

from fuzzycore.learning.problem import HeldOut, Problem


def problem_of(X, y, weights=None, **fields):
    """The rows are taken to be in standard units, and by default in their original order."""
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    Y, fields = np.reshape(y, (len(X), -1)), {"times": np.arange(len(X)), **fields}
    return Problem(np.asarray(X), Y, weights, np.random.default_rng(0), 1, float, **fields)


def held_out(errors, weights=None, time_order=False):
    weights = np.ones(len(errors)) if weights is None else weights
    return HeldOut(np.arange(len(errors)), errors.reshape(len(errors), -1), weights, time_order)

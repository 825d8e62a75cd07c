"""Stacking: the weighted mean of several models that has the least error on held-out rows."""

import numpy as np
from scipy.optimize import nnls

from ...model.checks import Array
from ..problem import HeldOut

LEAST_WEIGHT = 0.05
REWEIGHTINGS = 40


def stack(models: list[HeldOut]) -> tuple[Array, HeldOut]:
    """The stacking weights, which sum to 1, and the errors of the mean that they give."""
    table = np.hstack([held.errors for held in models])
    weighted = table * np.sqrt(models[0].weights)[:, None]
    relative = weighted / (np.linalg.norm(weighted, axis=0).min() + 1e-12)
    # A few large errors would decide the weights, so they are averaged over a Bayesian bootstrap.
    rng, weights = np.random.default_rng(0), np.zeros(len(models))
    for _ in range(REWEIGHTINGS):
        rows = relative * np.sqrt(rng.exponential(size=(len(relative), 1)))
        # Scaled to sum to 1, this solution is the least-squares one among weights that do.
        found = nnls(np.vstack([rows, np.ones(len(weights))]), np.r_[np.zeros(len(rows)), 1])[0]
        weights += found / found.sum()
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    weights /= weights.sum()
    return weights, models[0]._replace(errors=table @ weights[:, None])

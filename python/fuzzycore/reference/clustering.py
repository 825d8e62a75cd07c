"""Fuzzy c-means, as Bezdek writes it."""

import numpy as np

from ..model.checks import Array


def memberships(X: Array, centres: Array, exponent: float) -> Array:
    """u[i, k] = 1 / sum over j of (d[i, k] / d[i, j]) ** (2 / (m - 1)), off the centres."""
    distances = np.linalg.norm(X[:, None] - centres, axis=2)
    return 1 / ((distances[:, :, None] / distances[:, None]) ** (2 / (exponent - 1))).sum(axis=2)


def cmeans_step(X: Array, weights: Array, centres: Array, exponent: float) -> tuple[Array, float]:
    """The next centres, and the objective at these."""
    mass = weights[:, None] * memberships(X, centres, exponent) ** exponent
    objective = (mass * ((X[:, None] - centres) ** 2).sum(axis=2)).sum()
    return mass.T @ X / mass.sum(axis=0)[:, None], float(objective)

"""How far a row belongs to each class, and the fuzzy error's targets."""

import numpy as np

from ..model.checks import Array
from .signals import blocks

MOST_NEIGHBOURS = 2000  # rows searched, so that the time stays linear in the rows


def neighbour_memberships(X: Array, crisp: Array, count: int, rng: np.random.Generator) -> Array:
    """0.51 for a row's own class, and 0.49 shared among those of its `count` nearest rows."""
    searched = rng.permutation(len(X))[:MOST_NEIGHBOURS]
    count = min(count, len(searched) - 1)
    if not count:
        return crisp
    X = X.astype(np.float32)
    others, memberships = X[searched], 0.51 * crisp
    halves, numbers = np.square(others).sum(axis=1) / 2, np.arange(len(X))
    for part in blocks(len(X), len(searched)):
        distances = halves - X[part] @ others.T
        distances[numbers[part, None] == searched] = np.inf
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        memberships[part] += 0.49 * crisp[searched[nearest]].mean(axis=1)
    return memberships


def fuzzy_targets(memberships: Array, q: float) -> tuple[Array, Array]:
    """The targets and row weights at which the squared error is the fuzzy error, less a constant.

    The fuzzy error's slope in output k is o_k * sum_c mu_c**q - mu_k**q.
    """
    powers = memberships**q
    weights = powers.sum(axis=1)
    return powers / weights[:, None], weights


def nearest_memberships(outputs: Array) -> Array:
    """For each row, the nearest one that is not negative and sums to 1."""
    outputs = outputs - outputs.max(axis=1, keepdims=True)
    sums = np.cumsum(-np.sort(-outputs, axis=1), axis=1)
    shift = ((sums - 1) / np.arange(1, outputs.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(outputs - shift, 0)

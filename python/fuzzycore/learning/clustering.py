"""Fuzzy c-means and subtractive clustering."""

import numpy as np

from .. import kernels
from ..model.checks import Array
from .linear_algebra import squared_distances

SEEDING_ROWS = 1000
# Chiu's constants, as in MATLAB's subclust.
SQUASH, ACCEPT, REJECT = 1.25, 0.5, 0.15


def distinct_rows(X: Array, weights: Array) -> tuple[Array, Array]:
    """The number of each distinct row's first appearance, and its weight summed over its copies.

    They are in order of their values, so that neither the rows' order nor copies of them matter.
    """
    order = np.argsort(X[:, 0], kind="stable")
    if (np.diff(X[order, 0]) > 0).all():
        return order, weights[order]
    order = np.lexsort(X.T[::-1])
    ordered = X[order]
    starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    return order[starts], np.add.reduceat(weights[order], starts)


def cmeans(
    X: Array,
    weights: Array,
    count: int,
    rng: np.random.Generator,
    exponent: float = 2.0,
    iterations: int = 100,
    tolerance: float = 1e-5,
) -> tuple[Array, list[float]]:
    """The centres for distinct rows of about unit size, and the objective at each iteration."""
    from sklearn.cluster import kmeans_plusplus

    some = rng.permutation(len(X))[: max(SEEDING_ROWS, 3 * count)]
    seed = int(rng.integers(2**31))
    centres = kmeans_plusplus(X[some], count, sample_weight=weights[some], random_state=seed)[0]
    curve: list[float] = []
    for _ in range(iterations):
        sums = np.zeros((count, X.shape[1] + 1))
        curve.append(kernels.active.cmeans_pass(X, weights, centres, exponent, sums, None))
        np.divide(sums[:, :-1], sums[:, -1:], out=centres, where=sums[:, -1:] > 0)
        if tolerance and len(curve) > 1 and curve[-2] - curve[-1] <= tolerance * curve[-1]:
            break
    return centres, curve


def memberships(X: Array, centres: Array, exponent: float = 2.0) -> Array:
    found = np.empty((len(X), len(centres)))
    kernels.active.cmeans_pass(X, None, np.ascontiguousarray(centres), exponent, None, found)
    return found


def subtractive(X: Array, weights: Array, radius: float, count: int | None = None) -> Array:
    """Which rows, scaled to 0..1, are centres: `count` of them, or as many as stand out."""
    sharpness, blocks = 4 / radius**2, np.array_split(X, len(X) // 64 + 1)
    potential = np.concatenate(
        [np.exp(-sharpness * squared_distances(block, X)) @ weights for block in blocks]
    )
    highest, nearest = potential.max(), np.full(len(X), np.inf)
    centres: list[int] = []
    while len(centres) < min(count or len(X), len(X)):
        row = int(potential.argmax())
        ratio = potential[row] / highest
        if count is None and ratio <= REJECT:
            break
        if count or ratio > ACCEPT or ratio + np.sqrt(nearest[row]) / radius >= 1:
            centres.append(row)
            squares = ((X - X[row]) ** 2).sum(axis=1)
            nearest = np.minimum(nearest, squares)
            potential -= max(potential[row], 0) * np.exp(-sharpness / SQUASH**2 * squares)
        potential[row] = -np.inf
    return np.array(centres)

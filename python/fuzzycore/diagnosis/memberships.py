"""How far a row belongs to each class, and the fuzzy error's targets."""

from itertools import product

import numpy as np

from ..model.checks import Array

MOST_NEIGHBOURS = 2000  # rows searched, so that the time stays linear in the rows
FLOORS, POWERS = np.geomspace(0.003, 1, 12), np.geomspace(0.5, 8, 17)


def neighbour_memberships(X: Array, crisp: Array, count: int, rng: np.random.Generator) -> Array:
    """0.51 for a row's own class, and 0.49 shared among those of its `count` nearest rows."""
    from sklearn.neighbors import NearestNeighbors

    searched = rng.permutation(len(X))[:MOST_NEIGHBOURS]
    count = min(count, len(searched) - 1)
    if not count:
        return crisp
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(X[searched])
    nearest, others = np.empty((len(X), count), np.intp), np.delete(np.arange(len(X)), searched)
    nearest[searched] = search.kneighbors(return_distance=False)  # without the row itself
    if len(others):
        nearest[others] = search.kneighbors(X[others], return_distance=False)
    return 0.51 * crisp + 0.49 * sum(crisp[searched[column]] for column in nearest.T) / count


def fuzzy_targets(memberships: Array, q: float) -> tuple[Array, Array]:
    """The targets and row weights at which the squared error is the fuzzy error, less a constant.

    The fuzzy error's slope in output k is o_k * sum_c mu_c**q - mu_k**q.
    """
    powers = memberships**q
    weights = powers.sum(axis=1)
    return powers / weights[:, None], weights


def calibrated(memberships: Array, calibration: Array) -> Array:
    """Probabilities in proportion to (membership + floor) ** power."""
    floor, power = calibration
    powers = (memberships + floor) ** power
    return powers / powers.sum(axis=1, keepdims=True)


def fit_calibration(memberships: Array, crisp: Array) -> Array:
    """The floor and the power with the least log loss on rows that were held out.

    As in Platt's method, one more row is taken to be of no known class, so that even a perfect
    record gives no certainty.
    """
    rows, classes = crisp.shape
    targets = (rows * crisp + 2 / classes) / (rows + 2)
    return min(
        map(np.array, product(FLOORS, POWERS)),
        key=lambda own: -np.sum(targets * np.log(calibrated(memberships, own))),
    )


def nearest_memberships(outputs: Array) -> Array:
    """For each row, the nearest one that is not negative and sums to 1."""
    outputs = outputs - outputs.max(axis=1, keepdims=True)
    sums = np.cumsum(-np.sort(-outputs, axis=1), axis=1)
    shift = ((sums - 1) / np.arange(1, outputs.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(outputs - shift, 0)

"""How much each input matters to a system."""

import numpy as np

from ..model.checks import Array
from ..model.system import FuzzySystem
from .mamdani import centre_of_sets
from .problem import PENALTY, outputs_of
from .scaling import Scaler

ROWS = 300
STEP = 0.02  # of an input's range
MOST_VALUES = 20_000_000


def mean_slopes(system: FuzzySystem, X: Array) -> Array:
    """(inputs, outputs): by central differences, averaged over the rows."""
    system, slopes = centre_of_sets(system), np.zeros((X.shape[1], system.n_outputs))
    X = X[: int(np.clip(MOST_VALUES // X.shape[1] ** 2, 10, ROWS))]
    for at in np.flatnonzero(sizes := np.ptp(X, axis=0)):
        step = STEP * sizes[at] * (np.arange(X.shape[1]) == at)
        change = outputs_of(system, X + step) - outputs_of(system, X - step)
        slopes[at] = np.where(np.abs(change) < PENALTY / 2, change, 0).mean(axis=0) / (2 * step[at])
    return slopes


def importances(system: FuzzySystem, X: Array, groups: Array) -> Array:
    """For each group of inputs, its share of the mean squared change when it is taken from
    another row. `X` is in no order, and `groups` numbers each input's group from 0.
    """
    system, count = centre_of_sets(system), int(groups.max()) + 1
    X = X[: int(np.clip(MOST_VALUES // (count * X.shape[1]), 10, ROWS))]
    others, usual = np.roll(X, 1, axis=0), outputs_of(system, X)
    size = Scaler.min_max(usual).scale
    changes = np.zeros(count)
    for group in range(count):
        mixed = outputs_of(system, np.where(groups == group, others, X))
        changes[group] = np.mean(((mixed - usual) / size) ** 2)
    return changes / (changes.sum() or 1)

"""Shapley values: how much of the difference between two rows' outputs each input accounts for."""

import math
from collections.abc import Callable

import numpy as np

from .checks import Array

MOST_EXACT = 10  # groups, for which every subset is tried
MOST_ORDERS, MOST_VALUES = 64, 4_000_000


def shapley_values(
    predict: Callable[[Array], Array], row: Array, reference: Array, groups: Array
) -> Array:
    """(groups, outputs), which add up to the row's outputs minus the reference's.

    A group's value is what it adds when it changes from the reference to the row, averaged over
    the orders in which the groups might change. `groups` numbers each input's group from 0.
    """
    count = int(groups.max()) + 1

    def outputs(changed: Array) -> Array:
        return predict(np.where(changed[:, groups], row, reference)).reshape(len(changed), -1)

    if count <= MOST_EXACT:
        subsets = np.arange(2**count)[:, None] >> np.arange(count) & 1
        others = subsets.sum(axis=1, keepdims=True) - subsets
        ways = np.array([count * math.comb(count - 1, size) for size in range(count)])
        return ((2 * subsets - 1) / ways[others]).T @ outputs(subsets > 0)
    rng, found = np.random.default_rng(0), []
    for _ in range(int(np.clip(MOST_VALUES // (count * len(row)), 2, MOST_ORDERS)) // 2):
        turns = rng.permutation(count)
        for own in (turns, count - 1 - turns):  # with its reverse, an order is exact for pairs
            found.append(np.diff(outputs(own < np.arange(count + 1)[:, None]), axis=0)[own])
    return np.mean(found, axis=0)

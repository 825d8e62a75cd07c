"""Which rows to train on and which to test on."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit
from sklearn.utils import check_random_state

from ..model.checks import Array

FEWEST_ROWS = 10  # of which some can be held out
LATER_SHARES = (0.4, 0.6, 0.8, 1.0)  # each block of later rows runs from one of these to the next


class Fold(NamedTuple):
    """The numbers of the rows, as scikit-learn's splitters give them."""

    train: Array
    test: Array

    def among(self, rows: Array) -> "Fold":
        """This fold of `range(len(rows))`, as one of `rows`."""
        return Fold(rows[self.train], rows[self.test])

    def with_known(self, categories: Array) -> "Fold":
        """Without the test rows that have a category that the training rows lack.

        `categories` is (rows, columns of categories), each as a number.
        """
        test = self.test
        for codes in categories.T:
            test = test[np.isin(codes[test], codes[self.train])]
        return Fold(self.train, test)


def k_folds(
    rows: Array, count: int, *, time_order: bool, seed: int, groups: Array | None = None
) -> list[Fold]:
    """Shuffled folds of whole `groups`, or in time order blocks that follow their training rows."""
    if len(rows) < 2 * (count + 1):
        raise ValueError(f"{count} folds need at least {2 * (count + 1)} rows, not {len(rows)}")
    if not time_order and groups is not None and groups.max() >= count:
        testable = np.ones(groups.max() + 1, bool)
        return [fold.among(rows) for fold in group_folds(groups, testable, count, seed)]
    cutter = TimeSeriesSplit(count) if time_order else KFold(count, shuffle=True, random_state=seed)
    return [Fold(*fold).among(rows) for fold in cutter.split(rows)]


def holdout_fold(rows: Array, *, time_order: bool, seed: int, groups: Array | None = None) -> Fold:
    """A fifth of `rows` to test on: any whole `groups` of them, or in time order the last."""
    tested = np.arange(len(rows)) >= len(rows) - len(rows) // 5
    if not time_order and groups is not None:
        tested = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % 5 == 0
    elif not time_order:
        tested = np.random.default_rng(seed).permutation(tested)
    return Fold(rows[~tested], rows[tested])


def leading_folds(
    rows: int, enough: int, count: int = 5, groups: Array | None = None
) -> list[Fold]:
    """The first of `count` folds of shuffled rows, until `enough` rows have been tested.

    Where rows are very many, the test rows beyond 2,000 or `enough` are trained on instead. The
    rows of each of the `groups` stand together, and no fold parts them.
    """
    every, longest = np.arange(rows), max(enough, 2000)
    starts = every if groups is None else np.flatnonzero(np.diff(groups, prepend=-1))
    starts = np.r_[starts if len(starts) > 1 else every, rows]
    sizes = [len(part) for part in np.array_split(every, min(count, rows))]
    edges = np.unique(np.r_[starts[np.searchsorted(starts, np.cumsum([0, *sizes]))], rows])
    edges = edges if len(edges) > 2 else starts[[0, -2, -1]]
    folds: list[Fold] = []
    for start, stop in pairwise(edges):
        if start < enough or not folds:
            test = every[start : starts[np.searchsorted(starts, min(stop, start + longest))]]
            folds.append(Fold(np.delete(every, test), test))
    return folds


def later_folds(times: Array) -> list[Fold]:
    """Blocks of neighbouring rows, each with only the rows before it to learn from.

    Unlike `TimeSeriesSplit`, it takes the rows in any order.
    """
    return [
        Fold(np.flatnonzero(times <= start), np.flatnonzero((times > start) & (times <= stop)))
        for start, stop in pairwise(np.quantile(times, LATER_SHARES))
    ]


def group_folds(groups: Array, testable: Array, count: int, random_state: Any) -> list[Fold]:
    """Folds that keep each group's rows together. `groups` numbers them from 0.

    A group that is not `testable` is trained on in every fold, which `GroupKFold` cannot do.
    """
    fold_of = np.full(len(testable), -1)
    fold_of[testable] = check_random_state(random_state).permutation(testable.sum()) % count
    return [Fold(*fold) for fold in PredefinedSplit(fold_of[groups]).split()]


def stratified_mask(labels: Array, rng: np.random.Generator) -> Array:
    """True for a quarter of each class's rows. A class of one row is all kept for training."""
    tested = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        tested[members[: (len(members) + 2) // 4]] = True
    return tested

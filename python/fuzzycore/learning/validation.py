"""Which rows to hold out, and whether the rows are in time order."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..model.checks import Array
from .problem import HeldOut, Problem

FEWEST_ROWS = 10
FEWEST_TIMED_ROWS = 50
WANDERING_ROWS = 5000
LATER_SHARES = (0.4, 0.6, 0.8, 1.0)  # each block of later rows runs from one of these to the next


class Fold(NamedTuple):
    kept: Array
    held: Array


def shuffled_folds(rows: int, enough: int, folds: int = 5) -> list[Fold]:
    """Equal blocks of rows that are in no order, until `enough` rows have been held out."""
    every = np.arange(rows)
    blocks = np.array_split(every, folds)[: -(-enough * folds // rows)]
    blocks = [block[: max(enough, 2000)] for block in blocks]
    return [Fold(np.delete(every, block), block) for block in blocks]


def later_folds(times: Array) -> list[Fold]:
    """Blocks of neighbouring rows, each with only the rows before it to learn from."""
    edges = np.quantile(times, LATER_SHARES)
    return [
        Fold(np.flatnonzero(times <= start), np.flatnonzero((times > start) & (times <= stop)))
        for start, stop in pairwise(edges)
    ]


def hold_out(
    fit: Callable[[Problem], Callable[[Array], Array]], problem: Problem, folds: Iterable[Fold]
) -> tuple[HeldOut, list[Callable[[Array], Array]]]:
    """The errors on each fold's held rows of what `fit` makes of its other rows, and those fits."""
    rows, errors, fits = [], [], []
    for kept, held in folds:
        fits.append(fit(problem.take(kept)))
        rows.append(held)
        errors.append(fits[-1](problem.X[held]).reshape(len(held), -1) - problem.Y[held])
    every = np.concatenate(rows)
    return HeldOut(every, np.concatenate(errors), problem.weights[every]), fits


def in_time_order(problem: Problem, found: HeldOut) -> bool:
    """Whether neighbouring rows have like errors, unless the user has said.

    A designed experiment also has them, as it sweeps one input at a time; but there the likeness
    is gone within three rows, and most inputs repeat exactly from row to row.
    """
    if problem.time_order is not None or len(found.rows) < FEWEST_TIMED_ROWS:
        return bool(problem.time_order)
    order = np.argsort(problem.times[found.rows])
    next_row, *_, third, fourth, fifth = likeness(found.errors[order], range(1, 6))
    X = problem.X[found.rows[order]]
    swept = np.mean(X[1:] == X[:-1]) > 1 / 3
    chance = 2 / np.sqrt(len(order))
    lasting = (third + fourth + fifth) / 3 > max(0.3 if swept else 0.12, chance)
    return bool(lasting or (not swept and (next_row > max(0.3, 2 * chance) or _wander(problem))))


def _wander(problem: Problem) -> bool:
    """Whether most inputs move smoothly up and down, which sorting the rows would not make them.

    A flexible model then takes a row's error from its neighbours in time, and leaves no likeness.
    """
    from scipy.stats import rankdata

    X = problem.X[np.argsort(problem.times)[:WANDERING_ROWS]]
    ranks = rankdata(np.c_[np.arange(len(X)), X[:, np.ptp(X, axis=0) > 0]], axis=0)
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    time, ranks = ranks[:, :1], ranks[:, 1:]
    smooth, trend = (ranks[1:] * ranks[:-1]).mean(axis=0), (time * ranks).mean(axis=0)
    return 2 * np.sum((smooth > 0.9) & (trend**2 < 0.8)) > len(smooth)


def likeness(errors: Array, lags: Iterable[int]) -> list[float]:
    """The rank correlation of errors that many rows apart, for the output where it is greatest."""
    from scipy.stats import rankdata

    ranks = rankdata(errors.round(9), axis=0) - (len(errors) + 1) / 2
    total = (ranks**2).sum(axis=0) + 1e-9
    return [float(((ranks[lag:] * ranks[:-lag]).sum(axis=0) / total).max()) for lag in lags]

"""Whether the rows are in time order."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import rankdata

from ..model.checks import Array
from .problem import HeldOut, Problem

FEWEST_TIMED_ROWS = 50
SMOOTHNESS_ROWS = 5000


def in_time_order(problem: Problem, held: HeldOut) -> bool:
    """Whether neighbouring rows have like errors, unless the user has said.

    A designed experiment also has them, as it sweeps one input at a time; but there their
    autocorrelation is gone within three rows, and most inputs repeat exactly from row to row.
    """
    if problem.time_order is not None or len(held.rows) < FEWEST_TIMED_ROWS:
        return bool(problem.time_order)
    order = np.argsort(problem.times[held.rows])
    next_row, *_, third, fourth, fifth = autocorrelation(held.errors[order], range(1, 6))
    X = problem.X[held.rows[order]]
    swept = np.mean(X[1:] == X[:-1]) > 1 / 3
    chance = 2 / np.sqrt(len(order))
    lasting = (third + fourth + fifth) / 3 > max(0.3 if swept else 0.12, chance)
    if lasting or swept:
        return bool(lasting)
    return bool(next_row > max(0.3, 2 * chance) or _has_smooth_inputs(problem))


def _has_smooth_inputs(problem: Problem) -> bool:
    """Whether most inputs move smoothly up and down, which sorting the rows would not make them.

    A flexible model then takes a row's error from its neighbours in time, which hides their order.
    """
    X = problem.X[np.argsort(problem.times)[:SMOOTHNESS_ROWS]]
    ranks = rankdata(np.c_[np.arange(len(X)), X[:, np.ptp(X, axis=0) > 0]], axis=0)
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    time, ranks = ranks[:, :1], ranks[:, 1:]
    smooth, trend = (ranks[1:] * ranks[:-1]).mean(axis=0), (time * ranks).mean(axis=0)
    return 2 * np.sum((smooth > 0.9) & (trend**2 < 0.8)) > len(smooth)


def autocorrelation(errors: Array, lags: Iterable[int]) -> list[float]:
    """The rank correlation of errors that many rows apart, for the output where it is greatest."""
    ranks = rankdata(errors.round(9), axis=0) - (len(errors) + 1) / 2
    total = (ranks**2).sum(axis=0) + 1e-9
    return [float(((ranks[lag:] * ranks[:-lag]).sum(axis=0) / total).max()) for lag in lags]

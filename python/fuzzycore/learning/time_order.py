"""Whether the rows are in time order."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import rankdata

from ..model.checks import Array
from .groups import first_rows
from .problem import HeldOut, Problem

FEWEST_TIMED_ROWS = 50
SMOOTHNESS_ROWS = 5000
MOST_ROWS = 12_000  # that are cross-validated in blocks
SMOOTH = 0.6  # the autocorrelation of an input that wanders
WANDERING = 0.4  # of a process's inputs do, at least
SWEPT = 1 / 3  # of the readings repeat the one before


def in_time_order(problem: Problem, held: HeldOut) -> bool:
    """Whether neighbouring rows have like errors, unless the user has said.

    A designed experiment also has them, as it sweeps one input at a time; but there their
    autocorrelation is gone within three rows, and most inputs repeat exactly from row to row.
    """
    if looks_like_a_process(problem):
        return True
    order = first_rows(problem.take(held.rows).groups, len(held.rows))  # replicates err alike
    if problem.time_order is not None or len(order) < FEWEST_TIMED_ROWS:
        return False
    order = order[np.argsort(problem.times[held.rows[order]])]
    next_row, *_, third, fourth, fifth = autocorrelation(held.errors[order], range(1, 6))
    X = problem.X[held.rows[order]]
    swept = np.mean(X[1:] == X[:-1]) > SWEPT
    chance = 2 / np.sqrt(len(order))
    lasting = (third + fourth + fifth) / 3 > max(0.3 if swept else 0.12, chance)
    if lasting or swept:
        return bool(lasting)
    return bool(next_row > max(0.3, 2 * chance))


def looks_like_a_process(problem: Problem) -> bool:
    """Whether many inputs wander up and down, which neither sorting nor a design would make them.

    A flexible model then takes a row's error from its neighbours in time, which hides their order.
    What the user has said of the order comes first.
    """
    if problem.time_order is not None or len(problem.X) < FEWEST_TIMED_ROWS:
        return bool(problem.time_order)
    return has_wandering_inputs(problem.X[np.argsort(problem.times)[:SMOOTHNESS_ROWS]])


def has_wandering_inputs(X: Array) -> bool:
    """For rows in their order, which may have gaps."""
    columns = (x[~np.isnan(x)] for x in X[:SMOOTHNESS_ROWS].T)
    wanders = [_wanders(x) for x in columns if len(x) and np.ptp(x)]
    return bool(wanders) and bool(np.mean(wanders) >= WANDERING)


def _wanders(x: Array) -> bool:
    """A designed sweep has few levels, and sorting leaves a trend with no correlation around it."""
    changes = rankdata(x[np.diff(x, prepend=np.nan) != 0])
    if len(np.unique(changes)) <= max(2 * np.sqrt(len(x)), 10):
        return False
    time = np.linspace(-1, 1, len(changes))
    left = changes - np.polyval(np.polyfit(time, changes, 3), time)
    return bool(left.var() > 0.05 * changes.var() and left[1:] @ left[:-1] > SMOOTH * left @ left)


def thinned(rows: Array, most: int = MOST_ROWS) -> Array:
    """At most so many of the rows, evenly spread."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def autocorrelation(errors: Array, lags: Iterable[int]) -> list[float]:
    """The rank correlation of errors that many rows apart, for the output where it is greatest."""
    ranks = rankdata(errors.round(9), axis=0) - (len(errors) + 1) / 2
    total = (ranks**2).sum(axis=0) + 1e-9
    return [float(((ranks[lag:] * ranks[:-lag]).sum(axis=0) / total).max()) for lag in lags]

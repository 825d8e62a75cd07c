"""Levels, type reduction and output."""

from typing import Any

import numpy as np

from ..model.checks import Array
from ..model.engine import relative_below
from ..model.rows import Rows
from ..model.system import FuzzySystem
from .firings import from_logs, log_firings, log_scale
from .mamdani import aggregate, concluded_grades, defuzzify
from .reduction import karnik_mendel

CELLS = 200_000  # rows x levels x rules handled at once


def level_table(system: FuzzySystem) -> tuple[Array, Array]:
    levels = system.levels
    return (np.ones(1), np.ones(1)) if levels is None else (levels.shrink, levels.weights)


def level_intervals(lower: Array, upper: Array, shrink: Array) -> tuple[Array, Array]:
    """Shrink firing intervals about their middles, to those of each level.

    Parameters
    ----------
    lower, upper : ndarray of shape (..., rules)
        The widest intervals.
    shrink : ndarray of shape (levels,)
        Each level's share of their width, from 0 to 1.

    Returns
    -------
    lower, upper : ndarray of shape (..., levels, rules)
        The levels' intervals.
    """
    lower, upper = lower[..., None, :], upper[..., None, :]
    inset = (1 - shrink[:, None]) * (upper - lower) / 2
    return lower + inset, upper - inset


def centres(system: FuzzySystem, X: Array, output: int) -> Array:
    """The middle of each rule's consequent, (rows, rules)."""
    constant = np.tile(system.consequents[:, output], (len(X), 1))
    return constant if system.slopes is None else constant + X @ system.slopes[:, output].T


def firing(system: FuzzySystem, X: Any) -> tuple[Array, Array]:
    """Find each rule's firing interval, as `FuzzySystem.firing` does.

    Parameters
    ----------
    system : FuzzySystem
        Of any type.
    X : array_like of shape (rows, inputs)
        Named columns are matched by name.

    Returns
    -------
    lower, upper : ndarray of shape (rows, rules)
        They are equal for a type-1 system.

    Raises
    ------
    ValueError
        If `X` has the wrong shape or columns, or is not finite.
    """
    lower, upper = from_logs(log_firings(system, _checked(system, X)))
    return lower, upper


def type_reduce(system: FuzzySystem, X: Any) -> tuple[Array, Array]:
    """Find the output interval, as `FuzzySystem.type_reduce` does.

    Parameters
    ----------
    system : FuzzySystem
        Of any type.
    X : array_like of shape (rows, inputs)
        Named columns are matched by name.

    Returns
    -------
    left, right : ndarray of shape (rows,) or (rows, outputs)
        The end points. Where no rule fires, both are the system's fallback, or NaN.

    Raises
    ------
    ValueError
        If `X` has the wrong shape or columns, or is not finite.
    """
    left, right = _finished(system, _ends(system, _checked(system, X)))
    return left, right


def _ends(system: FuzzySystem, X: Array) -> Array:
    """(2, rows, outputs), with NaN where no rule fires."""
    ends = np.empty((2, len(X), system.n_outputs))
    points = system.output_sets.points if system.on_grid and system.output_sets else 1
    cells = system.n_rules * max(len(level_table(system)[0]) * points, system.n_inputs)
    step = max(1, CELLS // cells)
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        logs = log_firings(system, X[rows])
        for output in range(system.n_outputs):
            omitted = False if system.omitted is None else system.omitted[:, output]
            own = np.where(omitted, -np.inf, logs)
            found = np.array(_output_ends(system, output, X[rows], own))
            no_rule = np.isneginf(own[1]).all(axis=1) | ~np.isfinite(found[0])
            ends[:, rows, output] = np.where(no_rule, np.nan, found)
    return ends


def _finished(system: FuzzySystem, outputs: Array) -> Array:
    """Within the bounds, with any fallback, and without the axis of a single output."""
    outputs = np.clip(outputs, *system.bounds)
    if system.fallback is not None:
        outputs = np.where(np.isnan(outputs), system.fallback, outputs)
    return outputs[..., 0] if system.n_outputs == 1 else outputs


@np.errstate(invalid="ignore")  # of rows that fire no rule
def _output_ends(system: FuzzySystem, output: int, X: Array, logs: Array) -> tuple[Array, Array]:
    shrink, weights = level_table(system)
    scale = log_scale(logs, relative_below(system))
    lower, upper = from_logs(logs - scale)
    c = centres(system, X, output)
    if system.defuzzifier == "average" and not system.is_interval:
        return ((upper * c).sum(axis=1) / upper.sum(axis=1),) * 2
    lower, upper = level_intervals(lower, upper, shrink)
    e = shrink[:, None] * system.consequent_spreads[:, output]
    left, right = c[:, None] - e, c[:, None] + e
    if system.on_grid and system.output_sets and system.output_ranges is not None:
        sets = system.output_sets
        first, last = system.output_ranges[output]
        grid = np.linspace(first, last, sets.points)
        low, up = concluded_grades(sets, output, grid)
        low, up = level_intervals(low, up, shrink)
        gain = np.exp(np.minimum(-scale, 700))[..., None]
        sides = ((lower, low), (upper, up))
        shapes = (aggregate(sets, f, g.swapaxes(0, 1), gain) for f, g in sides)
        left, right = defuzzify(system.defuzzifier, grid, *shapes)
    elif system.defuzzifier == "sum":
        left = np.minimum(lower * left, upper * left).sum(axis=-1)
        right = np.maximum(lower * right, upper * right).sum(axis=-1)
    else:
        left, right = karnik_mendel(lower, upper, left, right)
    return left @ weights, right @ weights


def predict(system: FuzzySystem, X: Any) -> Array:
    """Find the middle of the output interval, as `FuzzySystem.predict` does.

    Parameters
    ----------
    system : FuzzySystem
        Of any type.
    X : array_like of shape (rows, inputs)
        Named columns are matched by name.

    Returns
    -------
    ndarray of shape (rows,) or (rows, outputs)
        Where no rule fires, it is the system's fallback, or NaN.

    Raises
    ------
    ValueError
        If `X` has the wrong shape or columns, or is not finite.
    """
    return _finished(system, _ends(system, _checked(system, X)).mean(axis=0))


def _checked(system: FuzzySystem, X: Any) -> Array:
    rows = Rows(X, system.n_inputs, system.input_names)
    rows.require_finite(0, rows.count)
    return rows.take(0, rows.count)

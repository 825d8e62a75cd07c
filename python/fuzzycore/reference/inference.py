"""Firing, levels, type reduction and output."""

from typing import Any

import numpy as np

from ..model.checks import Array
from ..model.rows import Rows
from ..model.system import FuzzySystem
from .reduction import karnik_mendel

CELLS = 200_000  # rows x levels x rules handled at once


def set_squares(system: FuzzySystem, X: Array) -> tuple[Array, Array]:
    """z**2 of each set's lower and upper grade, exp(-z**2 / 2); each is (rows, sets)."""
    sets = system.sets
    h, sigma, noise = sets.mean_spreads, sets.sigmas, system.input_noise[sets.inputs]
    d = np.abs(X[:, sets.inputs] - sets.means)
    near = np.maximum(d - h, 0)
    with np.errstate(all="ignore"):
        if system.tnorm == "min":
            upper = near / (sigma + noise)
            lower = np.maximum(h / sigma, (d + h) / (sigma + noise))
        else:
            upper = near / np.hypot(sigma, noise)
            lower = (d + h) / np.hypot(sigma, noise)
            if noise.any():
                inner = d < h * (noise / sigma) ** 2
                lower = np.where(inner, np.hypot(h / sigma, d / noise), lower)
    return np.minimum(lower, 1e100) ** 2, np.minimum(upper, 1e100) ** 2


def per_rule(system: FuzzySystem, squares: Array) -> Array:
    """(rows, rules, inputs), with 0 where a rule omits an input."""
    return np.where(system.rules >= 0, squares[:, system.rules], 0)


def strengths(system: FuzzySystem, X: Array, relative: bool = True) -> tuple[Array, Array]:
    """Lower and upper firings, (rows, rules); if `relative`, over each row's largest upper."""
    join = np.max if system.tnorm == "min" else np.sum
    lower, upper = (
        -np.minimum(join(per_rule(system, squares), axis=2), 1e200) / 2
        for squares in set_squares(system, X)
    )
    peak = upper.max(axis=1, keepdims=True) if relative else 0
    return _flushed_exp(lower - peak), _flushed_exp(upper - peak)


def level_table(system: FuzzySystem) -> tuple[Array, Array]:
    levels = system.levels
    return (np.ones(1), np.ones(1)) if levels is None else (levels.shrink, levels.weights)


def level_intervals(lower: Array, upper: Array, shrink: Array) -> tuple[Array, Array]:
    """Each level's firings: (..., rules) becomes (..., levels, rules)."""
    lower, upper = lower[..., None, :], upper[..., None, :]
    inset = (1 - shrink[:, None]) * (upper - lower) / 2
    return lower + inset, upper - inset


def centres(system: FuzzySystem, X: Array, output: int) -> Array:
    """The middle of each rule's consequent, (rows, rules)."""
    constant = np.tile(system.consequents[:, output], (len(X), 1))
    return constant if system.slopes is None else constant + X @ system.slopes[:, output].T


def firing(system: FuzzySystem, X: Any) -> tuple[Array, Array]:
    return strengths(system, _checked(system, X), relative=False)


def type_reduce(system: FuzzySystem, X: Any) -> tuple[Array, Array]:
    X = _checked(system, X)
    shrink, weights = level_table(system)
    left, right = np.empty((2, len(X), system.n_outputs))
    step = max(1, CELLS // (system.n_rules * max(len(shrink), system.n_inputs)))
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        lower, upper = strengths(system, X[rows])
        for output in range(system.n_outputs):
            c = centres(system, X[rows], output)
            if not system.is_interval:
                left[rows, output] = right[rows, output] = np.average(c, axis=1, weights=upper)
                continue
            e = shrink[:, None] * system.consequent_spreads[:, output]
            ends = karnik_mendel(
                *level_intervals(lower, upper, shrink), c[:, None] - e, c[:, None] + e
            )
            left[rows, output], right[rows, output] = ends[0] @ weights, ends[1] @ weights
    return (left[:, 0], right[:, 0]) if system.n_outputs == 1 else (left, right)


def predict(system: FuzzySystem, X: Any) -> Array:
    left, right = type_reduce(system, X)
    return (left + right) / 2


def _checked(system: FuzzySystem, X: Any) -> Array:
    rows = Rows(X, system.n_inputs, system.input_names)
    rows.require_finite(0, rows.count)
    return rows.take(0, rows.count)


def _flushed_exp(power: Array) -> Array:
    return np.where(power < -700, 0, np.exp(np.maximum(power, -700)))

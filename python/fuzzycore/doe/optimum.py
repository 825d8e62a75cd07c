"""The settings at which a model's response is greatest, least or on target."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from ..model import checks
from ..model.checks import Array
from .factors import read_factors

SAMPLES = 4096
POPULATION = 48
ON_TARGET = 1e-4  # of the response's range


class Optimum(NamedTuple):
    """What `best_settings` returns.

    Attributes
    ----------
    settings : dict
        Each factor's number or category, by name.
    response : float
        As predicted, so confirm it with a run.
    reached : bool
        False for a target that the model reaches nowhere within the ranges.
    """

    settings: dict[str, float | str]
    response: float
    reached: bool


def best_settings(model: Any, X: Any, goal: str | float = "max") -> Optimum:
    """Search the factors' ranges for the greatest or least response, or for a target.

    Parameters
    ----------
    model : estimator
        Anything fitted that has `predict` and one output.
    X : array-like or data frame of shape (rows, factors)
        Gives the ranges: the runs, or just a row of lows and one of highs.
    goal : "max", "min" or float
        A target is usually met at many settings, of which this finds one.

    Returns
    -------
    Optimum
        The `settings`, the `response` there, and whether a target was `reached`.

    Raises
    ------
    ValueError
        If `goal` is none of these, or the model does not predict one finite response.

    Examples
    --------
    >>> from fuzzycore.doe import ResponseSurface
    >>> X = [[10], [20], [30]]
    >>> best = best_settings(ResponseSurface().fit(X, [2, 1, 4]), X, "min")
    >>> round(best.settings["x1"], 2), round(best.response, 3)
    (17.5, 0.875)
    """
    if isinstance(goal, str):
        checks.choice("goal", goal, ("max", "min"))
    else:
        checks.real("goal", goal, -np.inf)
    factors, runs = read_factors(X)
    span = factors.high - factors.low + factors.is_category

    def values(shares: Array) -> Array:
        found = factors.low + span * shares
        return np.minimum(np.where(factors.is_category, np.floor(found), found), factors.high)

    # Optima often lie on faces and corners, so the samples overshoot the box and are pulled back.
    samples = np.random.default_rng(0).uniform(-0.15, 1.15, (SAMPLES, len(span))).clip(0, 1)
    known = (runs[:SAMPLES] - factors.low + factors.is_category / 2) / np.where(span, span, 1)
    samples = np.unique(np.vstack([samples, known]), axis=0)
    responses = factors.respond(model, values(samples))
    middle, unit = responses.mean(), np.ptp(responses) or 1.0

    def loss(found: Array) -> Array:
        if isinstance(goal, str):
            return (found - middle) / (unit if goal == "min" else -unit)
        nearest = np.clip(goal, middle - 2 * unit, middle + 2 * unit)
        return ((found - nearest) / unit) ** 2

    def objective(shares: Array) -> Array:
        rows = np.atleast_2d(shares.T)
        return loss(factors.respond(model, values(rows))).reshape(shares.shape[1:])

    best = differential_evolution(
        objective,
        [(0, 1)] * len(span),
        init=samples[np.argsort(loss(responses), kind="stable")[:POPULATION]],
        maxiter=100,
        tol=0,
        atol=1e-13,
        seed=0,
        vectorized=True,
        updating="deferred",
    )
    row = values(best.x[None])
    response = float(factors.respond(model, row)[0])
    return Optimum(
        {name: factors.setting(at, row[0, at]) for at, name in enumerate(factors.columns)},
        response,
        isinstance(goal, str) or bool(abs(response - goal) <= ON_TARGET * unit),
    )

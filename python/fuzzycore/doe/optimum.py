"""The settings at which a model's response is greatest, least or on target."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from ..model import checks
from ..model.checks import Array
from ..model.validity import read_limits
from .factors import read_factors
from .space import Space, linear_form
from .support import novelty_of

SAMPLES = 4096
POPULATION, FEWEST_SAMPLES, GENERATIONS = 96, 5, 200
FAR = 10  # ranges of the response; a target beyond that is as good as any other there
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
        False for a target that is met nowhere within the limits. The settings then come nearest.
    """

    settings: dict[str, float | str]
    response: float
    reached: bool


def best_settings(
    model: Any,
    X: Any,
    goal: Any = "max",
    *,
    cost: Any = None,
    constraints: Any = (),
    fixed: Any = None,
    coverage: float | None = None,
    extrapolate: bool = False,
) -> Optimum:
    """Search for the greatest or least response, or for a target, where the data supports a model.

    Parameters
    ----------
    model : estimator
        Anything fitted that has `predict` and one output.
    X : array-like or data frame of shape (rows, factors)
        The runs, which show where the data lies; or just a row of lows and one of highs.
    goal : "max", "min", float or (low, high)
        A target is usually met at many settings, of which this finds one. In a pair, None leaves an
        end open, so (50, None) is at least 50.
    cost : dict, optional
        The price of a unit of each factor. Of the settings that meet a target, the cheapest wins.
    constraints : list of (dict, low, high)
        Each keeps a weighted sum of factors within limits, of which either may be None.
    fixed : dict, optional
        Values, by name, for the factors that are not to be chosen.
    coverage : float, optional
        Judge by the model's prediction interval of this coverage. Its lower end is then maximised
        or reaches a target, its upper end is minimised, and both must lie within a pair.
    extrapolate : bool
        Whether to search all of the factors' ranges, even where there is no data.

    Returns
    -------
    Optimum
        The `settings`, the `response` there, and whether a target was `reached`.

    Raises
    ------
    ValueError
        If an argument is none of these, the model does not predict one finite response, or no
        settings that the data supports meet `constraints` and `fixed`.

    Examples
    --------
    >>> from fuzzycore.doe import ResponseSurface
    >>> X = [[10], [20], [30]]
    >>> best = best_settings(ResponseSurface().fit(X, [2, 1, 4]), X, "min")
    >>> round(best.settings["x1"], 2), round(best.response, 3)
    (17.5, 0.875)
    """
    factors, runs = read_factors(X)
    space, aim = Space(factors, fixed, constraints), _read_goal(goal, cost, coverage, model)
    prices = None if cost is None else linear_form("cost", cost, factors)
    novelty = (
        (lambda rows: np.zeros(len(rows))) if extrapolate else novelty_of(model, factors, runs)
    )

    # Optima often lie on faces and corners, so the samples overshoot the box and are pulled back.
    rng, known = np.random.default_rng(0), space.shares_of(runs)
    known = known[rng.permutation(len(known))[:SAMPLES]]
    samples = rng.uniform(-0.15, 1.15, (SAMPLES, known.shape[1])).clip(0, 1)
    samples = np.unique(np.vstack([samples, known]), axis=0)
    responses = factors.respond(model, space.values(samples))
    middle, unit = responses.mean(), np.ptp(responses) or 1.0

    def shortfall(rows: Array) -> Array:
        """Of the goal, in units of the responses' range. It is 0 where a target is met."""
        if coverage is None:
            low = high = factors.respond(model, rows)
        else:
            low, high = model.predict_interval(factors.rows(rows), coverage)
        if isinstance(goal, str):
            return (high - middle) / unit if goal == "min" else (middle - low) / unit
        least, most = np.clip(aim, middle - FAR * unit, middle + FAR * unit)
        return np.maximum(least - low, (low if least == most else high) - most).clip(0) / unit

    def excess(rows: Array) -> Array:
        return (novelty(rows) - 1).clip(0, 1e3) + space.violation(rows)

    def loss(shares: Array) -> Array:
        """Whatever breaks a limit is worse than all that keeps them, and then a missed target."""
        rows = space.values(np.atleast_2d(shares.T))
        own, beyond = shortfall(rows), excess(rows)
        if prices is not None:
            spent = np.arctan((rows - factors.low) @ prices / (np.abs(prices) @ space.span or 1))
            own = np.where(own > ON_TARGET / 2 * (aim[0] == aim[1]), 2 + own, spent)
        return np.where(beyond > 0, 10 + beyond, np.arcsinh(own).clip(max=9)).reshape(
            shares.shape[1:]
        )

    first = samples[np.argsort(loss(samples.T), kind="stable")[:POPULATION]]
    best = first[0]
    if len(first) >= FEWEST_SAMPLES:
        best = differential_evolution(
            loss,
            [(0, 1)] * len(best),
            init=first,
            maxiter=GENERATIONS,
            tol=0,
            atol=1e-13,
            seed=0,
            vectorized=True,
            updating="deferred",
        ).x
    row = space.values(best[None])
    if space.violation(row)[0] > 0:
        raise ValueError("no settings within the factors' ranges meet the constraints")
    if excess(row)[0] > 0:
        raise ValueError(
            "the data supports no settings that meet fixed and the constraints; "
            "extrapolate=True searches beyond it"
        )
    return Optimum(
        {name: factors.setting(at, row[0, at]) for at, name in enumerate(factors.columns)},
        float(factors.respond(model, row)[0]),
        isinstance(goal, str) or bool(shortfall(row)[0] <= ON_TARGET * (aim[0] == aim[1])),
    )


def _read_goal(goal: Any, cost: Any, coverage: float | None, model: Any) -> tuple[float, float]:
    """The least and the greatest response that are wanted."""
    if coverage is not None and not hasattr(model, "predict_interval"):
        raise ValueError(
            f"coverage needs prediction intervals, and {type(model).__name__} has none"
        )
    if isinstance(goal, str):
        if cost is not None:
            raise ValueError("cost needs a target to meet, such as goal=(50, None)")
        checks.choice("goal", goal, ("max", "min"))
        return -np.inf, np.inf
    if isinstance(goal, tuple | list):
        return read_limits("goal", goal)
    return checks.real("goal", goal, -np.inf), float(goal)

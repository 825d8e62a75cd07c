"""Methods ranked by their error on runs that had no part in fitting or choosing them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ..learning.metrics import r_squared, rmse
from ..learning.problem import Progress
from ..model import checks
from ..model.checks import Array
from .anfis import FactorialAnfis, GridAnfis
from .factors import Runs, read_held, read_runs
from .layout import folds_of
from .network import TanhNetwork
from .surface import ResponseSurface

MOST_OVERSHOOT = 0.2  # a parabola through three even levels overshoots by 0.125 at most
PROBES = 2000


class Ranking(NamedTuple):
    """What `rank` returns.

    Attributes
    ----------
    table : DataFrame
        Best first: `rmse`, its `std_error`, `mae`, `r2` and `squared_correlation` on unseen runs,
        the `validation_rmse` by which a searched model chose itself, and its `overshoot`: how far
        it leaves the measured range between runs, as a share of that range.
    models : dict
        By name, fitted on all but the test runs, in the table's order.
    measured : array
        The response of the unseen runs.
    predictions : dict of arrays
        By name, each model's for those runs.
    failures : dict of str
        Why each method that is not in the table could not be fitted.
    trusted : list of str
        The names in order, with those last that overshoot by over a fifth.
    """

    table: pd.DataFrame
    models: dict[str, Any]
    measured: Array
    predictions: dict[str, Array]
    failures: dict[str, str]

    @property
    def trusted(self) -> list[str]:
        """The names in order, with those last that overshoot far between runs.

        Held-out runs lie on the design's levels, so their errors cannot show that.
        """
        return sorted(self.models, key=lambda name: self.table["overshoot"][name] > MOST_OVERSHOOT)


def methods(random_state: Any = 0) -> dict[str, Any]:
    """Make the models that `rank` compares by default.

    Parameters
    ----------
    random_state : int or RandomState
        Given to each model that takes one.

    Returns
    -------
    dict
        Unfitted estimators by name.
    """
    seed = {"random_state": random_state}
    return {
        "factorial-anfis": FactorialAnfis(**seed),
        "surface": ResponseSurface(),
        "reduced-surface": ResponseSurface("adjusted_r2"),
        **{f"grid-anfis-{count}": GridAnfis(count, **seed) for count in (2, 3)},
        **{
            f"network-{'-'.join(map(str, hidden))}": TanhNetwork(hidden, **seed)
            for hidden in [(1,), (2,), (8,), (4, 2)]
        },
    }


def scores(predicted: Array, measured: Array) -> dict[str, float]:
    """`r2` is the share of variance explained. The squared correlation forgives bias and scale."""
    squares, error = (predicted - measured) ** 2, rmse(predicted, measured)
    spread = squares.std() / np.sqrt(max(len(squares) - 1, 1))
    both_vary = np.ptp(predicted) and np.ptp(measured)
    return {
        "rmse": error,
        "std_error": spread / (2 * error) if error else 0.0,
        "mae": np.abs(predicted - measured).mean(),
        "r2": r_squared(error**2, measured),
        "squared_correlation": np.corrcoef(predicted, measured)[0, 1] ** 2 if both_vary else np.nan,
    }


def overshoot(model: Any, runs: Runs) -> float:
    """Probes lie on lines between runs, so none is an extrapolation."""
    random = np.random.default_rng(0)
    first, second = runs.values[random.integers(len(runs.y), size=(2, PROBES))]
    shares = random.random((PROBES, 1)) * ~runs.factors.is_category
    found = runs.factors.respond(model, first + shares * (second - first))
    beyond = max(found.max() - runs.y.max(), runs.y.min() - found.min(), 0)
    return float(beyond / np.ptp(runs.y)) if np.ptp(runs.y) else 0.0


def fit_copy(model: Any, runs: Runs, validation: Runs | None) -> Any:
    """A model that takes no validation runs learns from them, so that all see the same data."""
    rows, values, y, held = runs.factors.rows, runs.values, runs.y, {}
    if validation and has_fit_parameter(model, "X_val"):
        held = {"X_val": rows(validation.values), "y_val": validation.y}
    elif validation:
        values, y = np.vstack([values, validation.values]), np.r_[y, validation.y]
    return clone(model).fit(rows(values), pd.Series(y, name=runs.target), **held)


def rank(
    X: Any,
    y: Any,
    models: Mapping[str, Any] | None = None,
    *,
    X_val: Any = None,
    y_val: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    folds: int = 5,
    random_state: Any = 0,
    progress: Progress | None = None,
) -> Ranking:
    """Fit models, and rank them by their error on unseen runs.

    Those are the test runs, if given. Otherwise each part of the design is predicted by a model
    whose whole search was repeated without it.

    Parameters
    ----------
    X : array-like or data frame of shape (runs, factors)
        The settings, in natural units. Text columns are categories.
    y : array-like of shape (runs,)
        The response.
    models : dict, optional
        Any scikit-learn regressors by name; `methods()` if omitted.
    X_val, y_val : array-like, optional
        Validation runs. A model that takes none learns from them, so that all see the same data.
    X_test, y_test : array-like, optional
        The runs to rank on.
    folds : int
        Without test runs, the parts that are held out in turn.
    random_state : int or RandomState
        Deals the runs into folds, and seeds the default models.
    progress : callable, optional
        Called with the share of the work that is done.

    Returns
    -------
    Ranking
        The `table` of errors, the fitted `models`, their `predictions` and any `failures`.

    Raises
    ------
    ValueError
        If the runs are misshapen, not finite or too few to hold some out, or no model can be
        fitted.
    """
    models = methods(random_state) if models is None else models
    if not models:
        raise ValueError("models must hold at least one model")
    runs = read_runs(X, y)
    validation = read_held(runs.factors, X_val, y_val)
    test = read_held(runs.factors, X_test, y_test, "test")
    splits = [] if test else folds_of(runs.values, checks.whole("folds", folds, 2), random_state)
    unseen = slice(None) if test else np.sort(np.concatenate([fold.test for fold in splits]))
    measured = (test or runs).y[unseen]
    fitted, predictions, failures, lines = {}, {}, {}, {}
    for done, (name, model) in enumerate(models.items()):
        try:
            fitted[name] = fit_copy(model, runs, validation)
            found = runs.factors.respond(fitted[name], (test or runs).values).copy()
            for fold, (train, out) in enumerate(splits):
                if progress:
                    progress((done + (fold + 1) / (len(splits) + 1)) / len(models))
                rest = runs._replace(values=runs.values[train], y=runs.y[train])
                found[out] = runs.factors.respond(
                    fit_copy(model, rest, validation), runs.values[out]
                )
        except ValueError as error:
            failures[name] = str(error)
            continue
        own = np.sqrt(getattr(fitted[name], "validation_mse_", np.nan))
        extras = {"validation_rmse": own, "overshoot": overshoot(fitted[name], runs)}
        predictions[name], lines[name] = found[unseen], scores(found[unseen], measured) | extras
    if not lines:
        raise ValueError(f"no model could be fitted: {next(iter(failures.values()))}")
    table = pd.DataFrame.from_dict(lines, orient="index").sort_values("rmse", kind="stable")
    ranked = {name: fitted[name] for name in table.index}
    return Ranking(table, ranked, measured, predictions, failures)

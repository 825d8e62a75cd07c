"""Fitting models on some rows and timing them on others, for comparisons and studies."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.base import clone

from ..estimators import zoo
from ..estimators.grey_box import GreyBoxRegressor
from ..estimators.regressor import FuzzyRegressor
from ..learning.problem import Progress
from ..learning.thread_limit import one_thread
from ..model.checks import Array
from .metrics import error_figures, parameter_count
from .parallel import run_in_rounds
from .rivals import LaggedRidge

DEFAULT = "default"


class Case(NamedTuple):
    """An unfitted model, its data, and the numbers of the rows to fit it on and to test it on."""

    model: Any
    X: Any
    y: Array
    train: Array
    test: Array


class CaseResult(NamedTuple):
    """On the test rows. `costs` are the number of parameters and the times."""

    measured: Array
    predicted: Array
    costs: dict[str, float]


def timed_model(name: str, seed: int, **overrides: Any) -> Any:
    """A zoo system or the default, without calibration or threads, so that times are comparable."""
    settings = {"random_state": seed, "calibrate": False, "n_jobs": 1, **overrides}
    return FuzzyRegressor(**settings) if name == DEFAULT else zoo.make(name, **settings)


def fuzzy_part(model: Any) -> FuzzyRegressor | None:
    own = model.estimator if isinstance(model, GreyBoxRegressor) else model
    return own if isinstance(own, FuzzyRegressor) else None


def has_lags(model: Any) -> bool:
    return isinstance(model, LaggedRidge) or getattr(fuzzy_part(model), "lags", None) is not None


def run_cases(
    cases: Mapping[Any, Case], progress: Progress | None, n_jobs: int | None = None
) -> dict[Any, CaseResult]:
    jobs = [delayed(_run_case)(*case) for case in cases.values()]
    return dict(zip(cases, run_in_rounds(jobs, n_jobs, progress), strict=True))


def figures_of(
    results: Mapping[Any, CaseResult], levels: list[str], tolerance: float = 0
) -> pd.DataFrame:
    """The errors and costs of each case, indexed by its key, whose parts `levels` names."""
    lines = [
        error_figures(predicted, measured, tolerance) | costs
        for measured, predicted, costs in results.values()
    ]
    return pd.DataFrame(lines, pd.MultiIndex.from_tuples(results, names=levels))


def _run_case(model: Any, X: Any, y: Array, train: Array, test: Array) -> CaseResult:
    model, rows = clone(model), getattr(X, "iloc", X)
    lagged = has_lags(model)
    # With lags the rows must stay in step, so they are held out by weight.
    data = (X, y, np.isin(np.arange(len(y)), train) * 1.0) if lagged else (rows[train], y[train])
    asked = X if lagged else rows[test]
    with one_thread():
        start = perf_counter()
        model.fit(*data)
        fitted = perf_counter()
        model.predict(asked[:1])  # a first call lays the model out, which is no cost per row
        middle = perf_counter()
        found = np.ravel(model.predict(asked))
        end = perf_counter()
    costs = {
        "parameters": parameter_count(model),
        "fit s": fitted - start,
        "predict µs/row": 1e6 * (end - middle) / len(found),
    }
    return CaseResult(y[test], found[test] if lagged else found, costs)

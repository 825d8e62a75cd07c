"""Cross-validation of several models on the same folds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..estimators import zoo
from ..estimators.grey_box import GreyBoxRegressor
from ..estimators.regressor import FuzzyRegressor
from ..estimators.screening import Screen
from ..estimators.training_rows import (
    InputTable,
    column_name,
    is_auto,
    read_lags,
    read_rows,
    target_labels,
)
from ..learning.groups import groups_of
from ..learning.problem import Progress
from ..learning.randomness import read_seed
from ..learning.splits import Fold, k_folds
from ..learning.time_order import has_wandering_inputs
from ..model import checks
from ..model.checks import Array
from .cases import DEFAULT, Case, CaseResult, figures_of, fuzzy_part, run_cases, timed_model
from .metrics import paired
from .rivals import rivals_for

TOLERANCE = 0.25  # of the target's standard deviation, where none is given


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Error is estimate minus measurement.

    Attributes
    ----------
    folds : DataFrame
        By model and fold: the mean error, its standard deviation, MAE, RMSE, the percentage of rows
        within the tolerance, the number of parameters, and the times to fit and to predict.
    predictions : DataFrame
        A column for each model, with each row's estimate when it was held out, or NaN.
    tolerance : float
        The error that counts as within.
    overlap : float
        The test rows over the training rows, by which `paired` widens its intervals.
    """

    folds: pd.DataFrame
    predictions: pd.DataFrame
    tolerance: float
    overlap: float

    @property
    def summary(self) -> pd.DataFrame:
        """The mean of each figure over the folds, with the least RMSE first."""
        return self.folds.groupby(level="model", sort=False).mean().sort_values("RMSE")

    def paired(self, reference: str | None = None) -> pd.DataFrame:
        """Each model's RMSE minus that of another, fold by fold.

        Parameters
        ----------
        reference : str, optional
            The other model; the best if omitted.

        Returns
        -------
        DataFrame
            By model: the mean difference, its 95% interval, and the folds in which it did better.

        Raises
        ------
        ValueError
            If no model has that name.
        """
        errors, names = self.folds["RMSE"].unstack("model"), list(self.summary.index)
        reference = checks.choice("reference", names[0] if reference is None else reference, names)
        gaps = {name: errors[name] - errors[reference] for name in names if name != reference}
        lines = [
            {**paired(gap, self.overlap), "folds won": (gap < 0).sum()} for gap in gaps.values()
        ]
        return pd.DataFrame(lines, pd.Index(gaps, name=f"RMSE minus that of {reference}"))

    def __repr__(self) -> str:
        tables = (self.summary, self.paired())
        return "\n\n".join(table.to_string(float_format="{:.4g}".format) for table in tables)


def compare(
    models: Any,
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    time_order: bool = False,
    tolerance: float | None = None,
    baseline: str | int | None = None,
    lags: Any = None,
    rivals: bool = True,
    screen: bool = True,
    missing_codes: Any = None,
    valid_ranges: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Cross-validate models on the same folds, beside ridge, PLS and gradient boosting.

    A row is not scored if the training rows of its fold lack its category.

    Parameters
    ----------
    models : str, estimator, list or dict
        Names from `zoo`, "default" and scikit-learn regressors. A dict gives each a label.
    X : array or data frame of shape (rows, columns)
        Text and categorical columns of a data frame are categories.
    y : array of shape (rows,)
        If a model has lags, NaN marks a row that was not measured.
    folds : int
    time_order : bool
        Whether to predict each block of rows from those before it, and not to shuffle.
    tolerance : float, optional
        The error that counts as within; a quarter of the standard deviation of `y` if omitted.
    baseline : str or int, optional
        The column with a physical model's estimate, which is scored too. "default" and the zoo's
        grey boxes correct it, the zoo's other systems do without it, and the rest take it as an
        input.
    lags : "auto", int, list or dict, optional
        Of the named models, as in FuzzyRegressor.
    rivals : bool
        Whether to add ridge, PLS and gradient boosting. Ridge on lagged inputs joins them with
        `time_order`, with lags, or if the rows look like those of a process.
    screen : bool
        Whether to look for failed readings. The same rows are left out for every model.
    missing_codes : list, optional
    valid_ranges : dict, optional
        Both as in FuzzyRegressor.
    random_state : int, RandomState or None
        Of the folds, the named models and the rivals.
    n_jobs : int, optional
        How many fits run at once, on whichever backend joblib is set to.
    progress : callable, optional
        Called with the share of the fits that are done.

    Returns
    -------
    Comparison

    Raises
    ------
    ValueError
        If the data holds NaN or has too few rows for the folds, a name is unknown, or a grey box
        has no baseline.
    TypeError
        If a model is neither a name nor an estimator.
    """
    models = _labelled(models)
    every_lags = [
        lags,
        *(own.lags for _, model in models if (own := fuzzy_part(model)) is not None),
    ]
    given = [own for own in every_lags if own is not None]
    table, measured, targets = read_rows(X, y, next(filter(is_auto, given), [*given, None][0]))
    if measured.shape[1] != 1:
        raise ValueError(f"compare takes one target, but y has {measured.shape[1]} columns")
    table, measured, _ = Screen(screen, missing_codes, valid_ranges).apply(
        table, measured, target_labels(targets, 1), np.ones(len(measured), bool)
    )
    gaps, is_measured = np.isnan(table.values.min(axis=1)), ~np.isnan(measured[:, 0])
    if gaps.all() or not is_measured.any():
        raise ValueError("every row needs a reading that is a code or outside its valid range")
    # Rows stay in step for the models with lags. What fills their gaps is never learned or scored.
    table = table._replace(values=_filled(table.values))
    y, seed = _filled(measured)[:, 0], read_seed(random_state)
    if tolerance is None:
        tolerance = float(f"{TOLERANCE * y[is_measured].std():.2g}")
    checks.real("tolerance", tolerance, 0, closed=True)
    baseline = None if baseline is None else column_name("baseline", baseline, table.columns)
    X = _frame(table) if table.names or baseline or table.seconds is not None else table.values
    entries = _entries(models, X, baseline, seed, lags)
    usable = is_measured & ~_reaching_a_gap(gaps, [model for model, _ in entries.values()], table)
    if rivals:
        is_ordered = time_order or bool(given) or has_wandering_inputs(table.values)
        others = rivals_for(table, seed, in_time_order=is_ordered)
        entries |= {name: (own, X) for name, own in others.items() if name not in entries}
    splits = _splits(
        table, np.flatnonzero(usable), checks.whole("folds", folds, 2), time_order, seed
    )

    cases = {
        (name, fold): Case(*entry, y, *split)
        for name, entry in entries.items()
        for fold, split in enumerate(splits)
    }
    results = run_cases(cases, progress, n_jobs)
    for fold, (_, test) in enumerate(splits if baseline else ()):
        estimates = X[baseline].to_numpy()[test]
        results[f"{baseline} itself", fold] = CaseResult(y[test], estimates, {"parameters": 0})
    predictions = {name: np.full(len(y), np.nan) for name, _ in results}
    for (name, fold), result in results.items():
        predictions[name][splits[fold][1]] = result.predicted
    return Comparison(
        figures_of(results, ["model", "fold"], tolerance),
        pd.DataFrame(predictions),
        tolerance,
        float(np.mean([len(test) / len(train) for train, test in splits])),
    )


def fit_named(name: str, X: InputTable, y: Any, baseline: str | None, seed: int, lags: Any) -> Any:
    """The model that `compare` knows by that name, fitted on all rows, which are not screened."""
    _, model = _named(name, baseline, seed, lags)
    if baseline and not isinstance(model, GreyBoxRegressor):
        X = X.without(baseline)
    return _unscreened(model).fit(X, y)


def _frame(table: InputTable) -> pd.DataFrame:
    times = None if table.seconds is None else pd.to_datetime(table.seconds, unit="s")
    frame = pd.DataFrame(table.values, times, table.columns)
    for name, texts in table.categories.items():
        frame[name] = pd.Categorical.from_codes(frame[name].astype(int), texts)
    return frame


def _filled(values: Array) -> Array:
    return pd.DataFrame(values).ffill().bfill().to_numpy() if np.isnan(values).any() else values


def _reaching_a_gap(gaps: Array, models: list[Any], table: InputTable) -> Array:
    """The rows with a gap, and those whose lags reach one in any of the models."""
    fuzzy = [own for own in map(fuzzy_part, models) if own is not None]
    lags = {lag for own in fuzzy for steps in read_lags(own.lags, table).values() for lag in steps}
    reached = gaps.copy()
    for lag in lags - {0}:
        reached[lag:] |= gaps[:-lag]
    return reached


def _unscreened(model: Any) -> Any:
    """A copy that does not screen the rows again, which each fold would do differently."""
    model = clone(model)
    if isinstance(model, GreyBoxRegressor) and model.estimator is None:
        model.estimator = FuzzyRegressor()
    if (own := fuzzy_part(model)) is not None:
        own.screen = False
    return model


def _labelled(models: Any) -> list[tuple[Any, Any]]:
    """Each model after its label, which is None unless the user gave one."""
    if isinstance(models, str) or hasattr(models, "fit") or not isinstance(models, Iterable):
        models = [models]
    return list(models.items()) if isinstance(models, Mapping) else [(None, own) for own in models]


def _entries(
    pairs: list[tuple[Any, Any]], X: Any, baseline: str | None, seed: int, lags: Any
) -> dict[str, tuple[Any, Any]]:
    """By label, each estimator and the columns that it is given."""
    entries: dict[str, tuple[Any, Any]] = {}
    for label, model in pairs:
        name, columns = type(model).__name__, X
        if isinstance(model, str):
            name, model = _named(model, baseline, seed, lags)
            if baseline and not isinstance(model, GreyBoxRegressor):
                columns = X.drop(columns=baseline)
        elif not hasattr(model, "fit"):
            raise TypeError(f"a model must be a zoo name or an estimator, not {model!r}")
        name = name if label is None else str(label)
        name = f"{name} {len(entries) + 1}" if name in entries else name
        entries[name] = _unscreened(model), columns
    if not entries:
        raise ValueError("models is empty")
    return entries


def _named(name: str, baseline: str | None, seed: int, lags: Any) -> tuple[str, Any]:
    name = DEFAULT if name.casefold() == DEFAULT else zoo.find(name)
    model = timed_model(name, seed, lags=lags)
    if name == DEFAULT and baseline:
        model = GreyBoxRegressor(model)
    if isinstance(model, GreyBoxRegressor):
        if baseline is None:
            raise ValueError(f"{name} corrects an estimate; give its column as the baseline")
        model.set_params(baseline=baseline)
    return name, model


def _splits(
    table: InputTable, usable: Array, folds: int, time_order: bool, seed: int
) -> list[Fold]:
    categories = table.values[:, np.isin(table.columns, list(table.categories))]
    groups = None if time_order else groups_of(np.nan_to_num(table.values[usable]), None)
    every = k_folds(usable, folds, time_order=time_order, seed=seed, groups=groups)
    splits = [fold for own in every if len((fold := own.with_known(categories)).test)]
    if not splits:
        raise ValueError("every held-out row has a category that the training rows lack")
    return splits

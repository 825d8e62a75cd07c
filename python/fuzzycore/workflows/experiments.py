"""Ranking models of a designed experiment, and finding its best settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import pandas as pd

from .. import doe
from ..doe.columns import SPLITS, not_factors, split_of
from ..doe.factors import read_factors
from ..doe.layout import require_factorial
from ..doe.optimum import Optimum
from ..doe.ranking import MOST_OVERSHOOT, Ranking
from ..formats.atomic import PathLike
from ..formats.model_file import save
from ..formats.tables import ColumnChoice, Table, TrainingRows, training_rows
from ..model import checks
from ..reporting.html import Report
from ..reporting.sections import add_errors
from .arguments import MAX_SEED, Progress, read_for_training

HEADINGS = {
    "rmse": "RMSE",
    "std_error": "+/-",
    "mae": "MAE",
    "r2": "R2",
    "squared_correlation": "r^2",
    "validation_rmse": "own RMSE",
}
LEGEND = (
    "R2 is the share of variance explained, and r^2 the squared correlation.",
    "The own RMSE is the one by which a model was chosen, so it flatters.",
)


@dataclass(frozen=True)
class ExperimentResult:
    """What `analyse_experiment` found.

    Attributes
    ----------
    ranking : Ranking
        Every method's fitted model, errors and predictions, as `doe.rank` gives them.
    chosen : str
        The method behind `optima` and the plots: the one asked for, or else the best.
    chosen_to_save : str
        The method that `save_model` writes: the one asked for, or else the best fuzzy system.
    optima : dict of Optimum
        By goal, the best settings and the response that is predicted there.
    title : str
        Says which runs the errors were measured on.
    rows : TrainingRows
        The runs, as `X` and `y`. Its `summary()` says which columns are the factors.
    """

    ranking: Ranking
    chosen: str
    chosen_to_save: str
    optima: dict[str | float, Optimum]
    title: str
    rows: TrainingRows

    @property
    def errors(self) -> pd.DataFrame:
        """Each method's errors on unseen runs, with the best first."""
        return self.ranking.table[list(HEADINGS)].rename(columns=HEADINGS)

    @property
    def notes(self) -> list[str]:
        """What the columns of `errors` mean, and which methods failed or are not to be trusted."""
        return [*LEGEND, *_remarks(self.ranking)]

    @property
    def advice(self) -> list[str]:
        """A line for each of `optima`."""
        return [_describe(best, goal, str(self.rows.y.name)) for goal, best in self.optima.items()]

    def save_model(self, path: PathLike) -> None:
        """Write the model of `chosen_to_save` as a model file.

        Parameters
        ----------
        path : str or path
        """
        model = self.ranking.models[self.chosen_to_save]
        save(model.predictor_ if isinstance(model, doe.GridAnfis) else model, path)

    def save_report(self, path: PathLike) -> None:
        """Write the errors, the settings, the plots and the analysis of variance as one HTML page.

        Parameters
        ----------
        path : str or path
        """
        ranking, chosen, X, target = self.ranking, self.chosen, self.rows.X, str(self.rows.y.name)
        page = Report(f"Designed experiment: {target}")
        page.text(*self.rows.summary())
        page.frames({self.title: self.errors.rename_axis("method")})
        page.text(*self.notes)
        page.heading(f"Best settings and effects by {chosen}")
        page.text(*self.advice)
        varied = X.loc[:, X.nunique() > 1]
        for plot, caption, possible in (
            (doe.plot_main_effects, "Main effects", True),
            (doe.plot_interactions, "Interactions", varied.shape[1] > 1),
            (doe.plot_surfaces, "Surfaces", varied.select_dtypes("number").shape[1] > 1),
        ):
            if possible:
                page.add_figure(plot(ranking.models[chosen], X, target), caption)
        add_errors(page, ranking.measured, ranking.predictions[chosen], target, "unseen runs")
        if surface := ranking.models.get("surface"):
            anova = surface.anova().rename_axis("source")
            page.frames({"Analysis of variance of the full response surface": anova})
        page.save(path)


def analyse_experiment(
    data: Any,
    target: str,
    *,
    goal: str | float | None = None,
    model: str | None = None,
    split: str | None = None,
    folds: int = 5,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> ExperimentResult:
    """Rank models of a factorial experiment by their error on unseen runs, and find best settings.

    Unless `inputs` lists the factors, run numbers, blocks and other responses are left out.

    Parameters
    ----------
    data : path, data frame or Table
        A path names a CSV, Excel or Parquet file, or a folder of Parquet files.
    target : str
        The column of the response.
    goal : "max", "min" or float, optional
        The response to look for; both the greatest and the least if omitted.
    model : str, optional
        A key of `doe.methods()`, to use in place of the best method.
    split : str, optional
        The column that marks each run as train, validation or test.
    folds : int
        Without test runs, the parts of the design that are held out in turn.
    seed : int
    progress : callable, optional
        Called with the share of the fits that are done.
    **options
        `inputs`, `exclude` and `categorical`, which are lists of columns, and how the table is
        read: the fields of `formats.tables.ReadOptions`.

    Returns
    -------
    ExperimentResult

    Raises
    ------
    ValueError
        If the runs are not a factorial design, a column or the method is unknown, or the method
        cannot be fitted.
    OSError
        If a file cannot be read.
    """
    checks.whole("seed", seed, 0, MAX_SEED)
    if goal not in (None, "max", "min") and not (isinstance(goal, Real) and math.isfinite(goal)):
        raise ValueError(f'goal must be "max", "min" or a finite number, not {goal!r}')
    if model:
        checks.choice("--model", model, doe.methods())
    table, choice = read_for_training(data, target, **options)
    rows = _design(table, choice, split and table.find(split))
    parts = _parts(table, rows, split)
    require_factorial(read_factors(rows.X)[1], list(rows.X))
    ranking = doe.rank(**parts, folds=folds, random_state=seed, progress=progress)
    if model in ranking.failures:
        raise ValueError(f"{model} could not be fitted: {ranking.failures[model]}")

    names = [model] if model else ranking.trusted
    fuzzy = [name for name in names if hasattr(ranking.models[name], "predictor_")]
    goals: list[str | float] = ["max", "min"] if goal is None else [goal]
    optima = {own: doe.best_settings(ranking.models[names[0]], rows.X, own) for own in goals}
    title = f"Error on {len(ranking.measured)} runs, each held out of the fit and of every choice"
    if "X_test" in parts:
        title = f"Error on the {len(ranking.measured)} test runs"
    return ExperimentResult(ranking, names[0], (fuzzy or names)[0], optima, title, rows)


def _design(table: Table, columns: ColumnChoice, split: str | None) -> TrainingRows:
    """The factors are chosen first, so that a gap in another column costs no run."""
    columns = replace(columns, exclude=(*columns.exclude, *filter(None, [split])))
    rows = training_rows(table, columns)
    if columns.inputs:
        return rows
    asked = set(map(table.find, columns.categorical))
    others = {name: why for name, why in not_factors(rows.X).items() if name not in asked}
    rows = training_rows(table, replace(columns, exclude=(*columns.exclude, *others)))
    return replace(rows, left_out=rows.left_out | others)


def _parts(table: Table, rows: TrainingRows, split: str | None) -> dict[str, Any]:
    """The data arguments of `rank`."""
    if not split:
        return {"X": rows.X, "y": rows.y}
    words = split_of(pd.Series(table.labels(table.find(split))[rows.X.index]))
    if words is None or "train" not in words:
        raise ValueError(
            f"--split needs train, validation or test for every run in {split!r}, and some train"
        )
    return {
        f"{letter}{suffix}": values[words == word]
        for word, suffix in zip(SPLITS, ("", "_val", "_test"), strict=True)
        if word in words
        for letter, values in (("X", rows.X), ("y", rows.y))
    }


def _remarks(ranking: Ranking) -> Iterator[str]:
    for name, share in ranking.table["overshoot"].items():
        if share > MOST_OVERSHOOT:
            yield f"Distrust {name}: between runs it overshoots the measured range by {share:.0%}."
    for name, why in ranking.failures.items():
        yield f"Not ranked: {name}, as {why}."
    if not ranking.table["r2"].max() > 0:
        yield "No model predicts unseen runs better than their mean, so the settings are a guess."


def _describe(best: Optimum, goal: str | float, target: str) -> str:
    label = {"max": "Greatest", "min": "Least"}.get(str(goal), "On target")
    if not best.reached:
        label = f"{goal:g} is out of reach; nearest"
    where = ", ".join(
        f"{name} = {value if isinstance(value, str) else format(value, '.6g')}"
        for name, value in best.settings.items()
    )
    return f"{label}: {target} = {best.response:.5g} at {where}"

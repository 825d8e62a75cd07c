"""Cross-validating named systems on a table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..estimators.training_rows import InputTable, read_inputs
from ..formats.atomic import PathLike
from ..formats.tables import TrainingRows
from ..formats.tables.times import require_oldest_first
from ..model import checks
from ..reporting import comparison, sections
from ..reporting.comparison import Comparison, fit_named
from ..reporting.html import Report
from ..reporting.model_sections import add_model
from .arguments import MAX_SEED, Progress, as_names, read_for_training
from .cluster import on_cluster
from .defaults import COMPARED_MODELS
from .process_rows import process_rows

SERIAL_ROWS = 300  # fewer do not repay starting worker processes


@dataclass(frozen=True)
class CompareResult:
    """What `compare` found.

    Attributes
    ----------
    comparison : Comparison
        The figures and the held-out predictions, as `fuzzycore.compare` gives them.
    notes : list of str
        Which columns and rows were used, and how they were scored.
    rows : TrainingRows
        The rows that could be learned from, as `X` and `y`.
    models : tuple of str
    baseline : str or None
    seed : int
    lags : str, dict or None
        These four are the settings.
    data : tuple
        The inputs and the measurements that every model was given. With lags, they have every row.
    """

    comparison: Comparison
    notes: list[str]
    rows: TrainingRows
    models: tuple[str, ...]
    baseline: str | None
    seed: int
    lags: Any
    data: tuple[InputTable, pd.Series]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By title, the means over the folds and the differences from the best model."""
        found = self.comparison
        return {"Means over the folds": found.summary, "Paired differences": found.paired()}

    def save_report(self, path: PathLike) -> None:
        """Write the tables, the three best models' errors and the best rules as one HTML page.

        For its rules, the best fuzzy system is first fitted on all the rows.

        Parameters
        ----------
        path : str or path
        """
        (X, y), predictions = self.data, self.comparison.predictions
        ranked = self.comparison.summary.index
        page = Report(f"Models of {y.name}, compared")
        page.text(*self.notes)
        page.frames(self.tables)
        for name in ranked[:3]:
            page.heading(name)
            sections.add_errors(page, y, predictions[name], str(y.name), "held-out rows")
        fuzzy = dict(zip(predictions, self.models, strict=False))
        best = next(name for name in ranked if name in fuzzy)
        page.heading(f"The best fuzzy system, fitted on all rows: {best}")
        model = fit_named(fuzzy[best], X, y, self.baseline, self.seed, self.lags)
        add_model(page, model)
        page.save(path)


def compare(
    data: Any,
    target: str,
    *,
    models: Any = (),
    baseline: str | None = None,
    lags: Any = None,
    time: str | None = None,
    lab: Any = None,
    lab_time: str | None = None,
    folds: int = 5,
    time_order: bool = False,
    tolerance: float | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> CompareResult:
    """Cross-validate fuzzy systems on a table, beside ridge, lagged ridge, PLS and boosting.

    For arrays, or for regressors of your own, use `fuzzycore.compare`.

    Parameters
    ----------
    data : path, data frame or Table
        A path names a CSV, Excel or Parquet file, or a folder of Parquet files.
    target : str
        The column to predict.
    models : str or list of str, optional
        Names from `zoo`, and "default". If omitted: "default", "T1 ANFIS", "IT2 SFLS" and
        "EWH IT3 NSFLS-1 (OLS-BP)".
    baseline : str, optional
        The column with a physical model's estimate, which is scored too. Grey boxes correct it.
    lags, time, lab, lab_time : optional
        As for `fit`. The fuzzy systems take "auto" by themselves for lab samples, and for evenly
        time-stamped rows.
    folds : int
    time_order : bool
        Whether to predict each block of rows from those before it, and not to shuffle.
    tolerance : float, optional
        The error that counts as within; a quarter of the target's standard deviation if omitted.
    seed : int
    scheduler : str, optional
        The address of a Dask cluster to run the fits on. Otherwise, with over 300 rows, they run in
        a process for each processor.
    progress : callable, optional
        Called with the share of the fits that are done.
    **options
        `inputs`, `exclude` and `categorical`, which are lists of columns, and how the table is
        read: the fields of `formats.tables.ReadOptions`.

    Returns
    -------
    CompareResult

    Raises
    ------
    ValueError
        If a column or a model's name is unknown, the rows are too few for the folds, a grey box has
        no baseline, or `time_order` is asked of rows whose time stamps run backwards.
    OSError
        If a file cannot be read.
    """
    checks.whole("seed", seed, 0, MAX_SEED)
    table, choice = read_for_training(data, target, baseline, **options)
    own = process_rows(table, choice, lags, by_itself=True, time=time, lab=lab, lab_time=lab_time)
    if time_order and not own.stamps:
        require_oldest_first(table)
    rows, baseline, models = own.rows, own.baseline, as_names(models) or COMPARED_MODELS
    X, y = own.every_row() if own.lags else (rows.X, rows.y)
    X = read_inputs(X, gaps=True)._replace(seconds=own.stamps and own.stamps.seconds)
    with on_cluster(scheduler):
        found = comparison.compare(
            models,
            X,
            y,
            folds=folds,
            time_order=time_order,
            tolerance=tolerance,
            baseline=baseline,
            lags=own.lags,
            screen=False,  # done above, for the rivals too and with the user's ranges
            random_state=seed,
            n_jobs=-1 if len(rows.y) > SERIAL_ROWS or scheduler else None,
            progress=progress,
        )
    scored = int(found.predictions.notna().any(axis=1).sum())
    how = "in time order" if time_order else "drawn at random, which flatters data in time order"
    notes = [
        *own.notes,
        f"Scored {scored:,} of {len(rows.y):,} rows in folds {how}.",
        f"Error is estimate minus measurement, and within means ±{found.tolerance:g}.",
    ]
    return CompareResult(found, notes, rows, models, baseline, seed, own.lags, (X, y))

"""Learning a model from a table, with its error on rows held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..estimators import zoo
from ..estimators.grey_box import GreyBoxRegressor
from ..estimators.regressor import FuzzyRegressor
from ..formats.atomic import PathLike
from ..formats.tables import training_rows
from ..learning.splits import FEWEST_ROWS, holdout_fold
from ..model import checks
from ..reporting import sections
from ..reporting.holdout import Holdout, holdout
from ..reporting.html import Report
from ..reporting.metrics import error_figures
from ..reporting.parallel import run_in_threads
from .arguments import MAX_SEED, Progress, read_for_training
from .lags import Lags, consecutive_rows, lags_by_input


@dataclass(frozen=True)
class FitResult:
    """What `fit` learned, and how well that does on rows held out.

    Attributes
    ----------
    model : FuzzyRegressor or GreyBoxRegressor
        Fitted on all the rows. `fuzzycore.save` writes it.
    name : str or None
        Of the named system, if it is one.
    n_rows : int
        How many rows it learned from.
    notes : list of str
        Which columns were used, why the others were left, and how many rows were dropped.
    holdouts : list of Holdout
        The measurements and the estimates of each split. There are none with fewer than 10 rows.
    """

    model: Any
    name: str | None
    n_rows: int
    notes: list[str]
    holdouts: list[Holdout]

    @property
    def description(self) -> str:
        """The rows learned from, and the type and size of the system."""
        return f"fitted on all {self.n_rows:,} rows: {self.model.system_.headline}"

    @property
    def errors(self) -> pd.DataFrame:
        """By split, the held-out errors of the model, of a linear fit and of any baseline."""
        lines = [
            {"split": split, "model": name, "rows": len(y), **error_figures(own, y, 0)}
            for split, y, estimates in self.holdouts
            for name, own in estimates.items()
        ]
        return pd.DataFrame(lines, columns=["split", "model", "rows", "mean error", "MAE", "RMSE"])

    def save_report(self, path: PathLike) -> None:
        """Write the errors, the residuals, the sets and the rules as one HTML page.

        Parameters
        ----------
        path : str or path
        """
        target = self.model.predictor_.targets[0]
        page = Report(f"A model of {target}")
        page.text(f"{self.name or 'The default model'}, {self.description}", *self.notes)
        if self.holdouts:
            page.heading("Error on rows held out")
            page.text(
                "Each split holds a fifth of the rows out of a model of its own. Shuffling "
                "flatters data in time order, so for such data trust the last rows."
            )
            page.table(list(self.errors), self.errors.itertuples(index=False))
        for split, measured, estimates in self.holdouts:
            sections.add_errors(page, measured, estimates["fuzzy"], target, f"the {split}")
        sections.add_model(page, self.model.predictor_)
        page.save(path)


def fit(
    data: Any,
    target: str,
    *,
    model: str | None = None,
    baseline: str | None = None,
    lags: Any = None,
    seed: int = 0,
    on_start: Callable[[list[str]], object] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> FitResult:
    """Learn a model from a table, and measure its error on a shuffled fifth and the last fifth.

    Parameters
    ----------
    data : path, data frame or Table
        A path names a CSV, Excel or Parquet file, or a folder of Parquet files.
    target : str
        The column to predict.
    model : str, optional
        A name from `zoo`; the default learner if omitted.
    baseline : str, optional
        The column with a physical model's estimate, whose error is learned and corrected.
    lags : int, list or dict, optional
        A number n adds each input of numbers at the n rows before, and a list gives the lags
        exactly, 0 being the row itself. A dict gives either by column, with "" for all other inputs
        of numbers. A row whose lags reach a missing value is dropped.
    seed : int
    on_start : callable, optional
        Called with the result's `notes` once the table has been read, before training starts.
    progress : callable, optional
        Called with the share of the training that is done, from one thread at a time.
    **options
        `inputs`, `exclude` and `categorical`, which are lists of columns, and how the table is
        read: the fields of `formats.tables.ReadOptions`.

    Returns
    -------
    FitResult

    Raises
    ------
    ValueError
        If a column or the model's name is unknown, the table leaves nothing to learn from or can be
        read in two ways, or lags are asked of rows whose time stamps run backwards.
    OSError
        If a file cannot be read.
    """
    checks.whole("seed", seed, 0, MAX_SEED)
    table, choice = read_for_training(data, target, baseline, **options)
    rows = training_rows(table, choice)
    baseline = baseline and table.find(baseline)
    X, y, usable, notes = rows.X, rows.y, np.ones(len(rows.y), bool), rows.summary()
    if lags := lags_by_input(lags, table, rows, baseline):
        X, y, usable = consecutive_rows(rows, lags)
        if lacking := int((~usable[rows.X.index]).sum()):
            notes.append(f"Dropped {lacking:,} row{'s' * (lacking > 1)} whose lags lack a value")
    validity = rows.validity
    del table, rows
    make = partial(_estimator, model, seed, baseline, lags, screen=False)  # the table is screened
    final = make()
    if on_start:
        on_start(notes)

    def fit_final(progress: Progress) -> None:
        final.fit(X, y, None if usable.all() else usable * 1.0, progress=progress)

    def fit_without(split: str, time_order: bool, progress: Progress) -> Holdout:
        fold = holdout_fold(np.flatnonzero(usable), time_order=time_order, seed=seed)
        # Rows are held out by weight, so that the lags of the others stay in step.
        weights = np.isin(np.arange(len(y)), fold.train) * 1.0
        own = make(calibrate=False).fit(X, y, weights, progress=progress)
        return holdout(split, own.predictor_, X, y.to_numpy(), fold)

    splits = {"shuffled rows": False, "last rows": True} if usable.sum() >= FEWEST_ROWS else {}
    others = [partial(fit_without, *split) for split in splits.items()]
    _, *holdouts = run_in_threads([fit_final, *others], progress)
    final.predictor_ = replace(final.predictor_, validity=validity)
    (final.estimator if baseline else final).set_params(screen=True)
    holdouts = [own for own in holdouts if own.estimates]
    return FitResult(final, model, int(usable.sum()), notes, holdouts)


def _estimator(name: str | None, seed: int, baseline: str | None, lags: Lags, **more: Any) -> Any:
    model: Any = zoo.make(name) if name else FuzzyRegressor()
    if isinstance(model, GreyBoxRegressor):
        if not baseline:
            raise ValueError(f"{name} corrects an estimate; name its column with --baseline")
        model = model.estimator
    model.set_params(random_state=seed, lags=lags or None, **more)
    return GreyBoxRegressor(model, baseline) if baseline else model

"""Learning a model from a table, with its error on rows held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..estimators import zoo
from ..estimators.grey_box import GreyBoxRegressor
from ..estimators.predictor_fit import find_dynamics
from ..estimators.regressor import FuzzyRegressor
from ..estimators.time_rows import TimeRows
from ..estimators.training_rows import InputTable, read_groups, read_inputs
from ..formats.atomic import PathLike
from ..formats.spellings import as_names, as_strings
from ..learning.effects import Effects
from ..learning.groups import groups_of
from ..learning.metrics import rmse
from ..learning.splits import FEWEST_ROWS, holdout_fold
from ..learning.time_order import has_wandering_inputs
from ..model import checks
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.history import inputs_of
from ..model.predictor import Predictor
from ..model.sampling import Sampling, is_rising
from ..reporting import sections, verdict
from ..reporting.holdout import LAST_ROWS, Holdout, holdout
from ..reporting.html import Report
from ..reporting.metrics import error_figures
from ..reporting.model_sections import add_model
from ..reporting.parallel import run_in_threads
from .arguments import MAX_SEED, Progress, read_for_training
from .process_rows import ProcessRows, process_rows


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
    advice : str or None
        For rows that look ordered and were fitted without lags, what `lags="auto"` would gain.
    """

    model: Any
    name: str | None
    n_rows: int
    notes: list[str]
    holdouts: list[Holdout]
    advice: str | None = None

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

    @property
    def cost(self) -> str | None:
        """For readable rules, their held-out error beside the default learner's, in a sentence."""
        if not (self.holdouts and "default" in self.holdouts[0].estimates):
            return None
        return verdict.cost_of_readability(self.holdouts, self.model.predictor_)

    def save_report(self, path: PathLike) -> None:
        """Write one HTML page for sign-off: a verdict, each input's effect, rules and errors.

        Parameters
        ----------
        path : str or path
        """
        predictor = self.model.predictor_
        target = predictor.targets[0]
        page = Report(f"A model of {target}")
        page.heading("Verdict")
        first, *others = verdict.error_to_expect(self.holdouts, predictor)
        page.text(first)
        page.bullets([*others, *verdict.constraints(predictor)])
        page.text("The data says nothing of these cases, so do not rely on the model where:")
        page.bullets(verdict.where_not_to_use(predictor, Effects.of(self.model).importances()))
        add_model(page, self.model)
        page.heading("The data")
        page.text(f"{self.name or 'The model'} was {self.description}", *self.notes)
        if self.holdouts:
            page.heading("Error on rows held out")
            page.text(
                "Each split holds a fifth of the rows out of a model of its own. Shuffling "
                "flatters data in time order, so for such data trust the last rows."
            )
            page.table(list(self.errors), self.errors.itertuples(index=False))
        if self.advice:
            page.text(self.advice)
        is_timed = bool(predictor.calibration and predictor.calibration.time_order)
        for split, measured, estimates in self.holdouts[:: -1 if is_timed else 1]:
            sections.add_errors(page, measured, estimates["fuzzy"], target, f"the {split}")
        page.save(path)


def fit(
    data: Any,
    target: str,
    *,
    model: str | None = None,
    baseline: str | None = None,
    lags: Any = None,
    n_rules: int | None = None,
    readable: bool = False,
    increasing: Any = (),
    decreasing: Any = (),
    bounds: Any = None,
    groups: str | None = None,
    time: str | None = None,
    lab: Any = None,
    lab_time: str | None = None,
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
    lags : "auto", int, list or dict, optional
        "auto" finds which inputs matter and how each acts over time. The default learner takes it
        by itself for evenly time-stamped rows and for lab samples, and 0 turns that off. A number
        n adds each input of numbers at the n rows before, and a list gives the lags exactly, 0
        being the row itself. A dict gives either by column, with "" for all other inputs of
        numbers. A row whose given lags reach a missing value is dropped.
    n_rules : int, optional
        So many rules, in place of the number that the learner would choose.
    readable : bool
        Whether to learn at most ten rules in words. The default learner is then measured as well.
    increasing, decreasing : list of str
        The inputs with which the prediction may only rise, and those with which it may only fall.
    bounds : (low, high), optional
        No prediction passes them. None leaves an end open.
    groups : str, optional
        The column, such as a batch number, whose rows are held out together. It is no input.
    time : str, optional
        The column of time stamps, if it is not found by itself.
    lab : path, data frame or Table, optional
        Samples of the target, which are joined to the rows by the time at which they were taken.
    lab_time : str, optional
        That column of `lab`. If omitted, it is the one with the earliest times.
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
        read in two ways, lags are given for rows whose time stamps run backwards, or no lab sample
        has a row.
    OSError
        If a file cannot be read.
    """
    checks.whole("seed", seed, 0, MAX_SEED)
    if groups:
        options["exclude"] = (*as_names(options.get("exclude", ())), groups)
    read = read_for_training(data, target, baseline, **options)
    monotonic = _monotonic(increasing, decreasing, read[0].find)
    if model and (readable or monotonic):
        raise ValueError(f"{model} can be neither readable nor monotonic; leave --model out")
    found = process_rows(
        *read,
        lags,
        by_itself=model is None and not groups,
        time=time,
        lab=lab,
        lab_time=lab_time,
    )
    asked = {"readable": readable, "bounds": bounds, "lags": found.lags, "random_state": seed}
    make = partial(
        _estimator, model, found.baseline, n_rules=n_rules, monotonic_cst=monotonic, **asked
    )
    final, (X, y, usable, notes) = make(), _training_data(found)
    validity, is_counted = found.rows.validity, bool(found.stamps and found.stamps.is_count)
    times = found.unused_stamps and found.unused_stamps.seconds[found.rows.y.index]
    labels = read[0].labels(groups)[found.rows.y.index] if groups else None
    if groups and found.lags:
        raise ValueError("rows with lags are held out in blocks, so leave --groups out")
    given = read_groups(labels, np.ones(len(y)))
    together = None if found.lags else groups_of(X.values, given)
    may_gain = (
        not groups
        and found.lags is None
        and lags in (None, {})
        and (times is None or is_rising(times))
    )
    del found, read
    pa.default_memory_pool().release_unused()  # the file's text, which Arrow would keep
    if on_start:
        on_start(notes)

    def fit_final(progress: Progress) -> None:
        final.fit(X, y, groups=given, progress=progress)

    def fit_without(split: str, progress: Progress, **settings: Any) -> Holdout:
        fold = holdout_fold(usable, time_order=split == LAST_ROWS, seed=seed, groups=together)
        # Rows are held out by weight, so that the lags of the others stay in step.
        weights = np.isin(np.arange(len(y)), fold.train) * 1.0
        own = make(calibrate=False, **settings).fit(X, y, weights, groups=given, progress=progress)
        return holdout(split, own.predictor_, X, y.to_numpy(), fold)

    splits = ("shuffled rows", LAST_ROWS) if len(usable) >= FEWEST_ROWS else ()
    jobs: list[Any] = [fit_final, *(partial(fit_without, split) for split in splits)]
    jobs += [partial(fit_without, s, readable=False, n_rules=None) for s in splits if readable]
    _, *holdouts = run_in_threads(jobs, progress)
    holdouts, defaults = holdouts[: len(splits)], holdouts[len(splits) :]
    for own, default in zip(holdouts, defaults, strict=False):
        own.estimates.update({"default": default.estimates["fuzzy"]} if default.estimates else {})
    holdouts, advice = [own for own in holdouts if own.estimates], None
    if may_gain and holdouts and _looks_ordered(final.predictor_, X):
        X, dynamic = X._replace(seconds=times), None
        if find_dynamics(TimeRows(X, y.to_numpy()[:, None], np.ones(len(y))), _ignore)[1]:
            dynamic = fit_without(LAST_ROWS, _ignore, lags="auto")
        advice = _advice(holdouts[-1], dynamic)

    predictor = replace(final.predictor_, validity=validity)
    final.predictor_ = _counted_in_rows(predictor) if is_counted else predictor
    getattr(final, "estimator", final).set_params(screen=True)
    return FitResult(final, model, predictor.provenance["rows"], notes, holdouts, advice)


def _monotonic(
    increasing: Any, decreasing: Any, find: Callable[[str], str]
) -> dict[str, int] | None:
    found: dict[str, int] = {}
    for names, sign in ((increasing, 1), (decreasing, -1)):
        for name in map(find, as_strings(names)):
            if found.setdefault(name, sign) != sign:
                raise ValueError(f"{name!r} cannot be both increasing and decreasing")
    return found or None


def _estimator(name: str | None, baseline: str | None, n_rules: int | None, **settings: Any) -> Any:
    model: Any = zoo.make(name) if name else FuzzyRegressor()
    if isinstance(model, GreyBoxRegressor):
        if not baseline:
            raise ValueError(f"{name} corrects an estimate; name its column with --baseline")
        model = model.estimator
    if n_rules is not None:
        settings["n_rules"] = checks.whole("n_rules", n_rules, 1)
    model.set_params(screen=False, **settings)  # the table is screened already
    return GreyBoxRegressor(model, baseline) if baseline else model


def _training_data(found: ProcessRows) -> tuple[InputTable, pd.Series, Array, list[str]]:
    """X and y, the numbers of the rows that can be learned from, and the notes."""
    X, y = found.every_row() if found.lags else (found.rows.X, found.rows.y)
    seconds, notes = found.stamps and found.stamps.seconds, list(found.notes)
    table, usable = read_inputs(X, gaps=True)._replace(seconds=seconds), y.notna().to_numpy()
    if held := int(np.sum(~usable[found.rows.y.index])) if found.lags else 0:
        notes.append(
            f"{y.name} holds each of its {usable.sum():,} values; {held:,} rows repeat one"
        )
    if isinstance(found.lags, dict):
        encoding = Encoding(table.columns, table.categories, found.lags)
        sampling = None if seconds is None else Sampling.of(seconds)
        complete = ~np.isnan(inputs_of(encoding, sampling, table.values, seconds)).any(axis=1)
        if lacking := int((usable & ~complete)[found.rows.y.index].sum()):
            notes.append(f"Dropped {lacking:,} row{'s' * (lacking > 1)} whose lags lack a value")
        if (usable := usable & complete).sum() < 2:
            raise ValueError("fewer than two rows have all the earlier values that --lags asks for")
    return table, y, np.flatnonzero(usable), notes


def _looks_ordered(predictor: Predictor, X: InputTable) -> bool:
    calibration = predictor.calibration
    return bool(calibration and calibration.time_order) or has_wandering_inputs(X.values)


def _advice(static: Holdout, dynamic: Holdout | None) -> str:
    start = "The rows look ordered in time"
    if dynamic is None or not dynamic.estimates:
        return f"{start}, but --lags auto finds no dynamics in them."
    now, then = (rmse(own.estimates["fuzzy"], own.measured) for own in (static, dynamic))
    if then > 0.98 * now:
        return f"{start}, but --lags auto gains nothing on the last rows: its RMSE is {then:.4g}."
    return (
        f"{start}. If they are evenly spaced, --lags auto would lower the RMSE on the last rows "
        f"from {now:.4g} to {then:.4g}."
    )


def _counted_in_rows(predictor: Predictor) -> Predictor:
    """For times that are plain numbers, and so have no unit."""
    dynamics = predictor.dynamics
    dynamics = None if dynamics is None else replace(dynamics, period=None)
    return replace(predictor, sampling=None, dynamics=dynamics)


def _ignore(done: float) -> None:
    pass

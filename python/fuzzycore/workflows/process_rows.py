"""The rows that `fit` and `compare` learn from, in time order and with their lags decided."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data.held_values import without_repeats
from ..estimators.training_rows import is_auto
from ..formats.tables import ColumnChoice, Table, TrainingRows, training_rows
from ..formats.tables.stamps import Stamps, readable_stamps, require_shared_times
from ..formats.tables.times import require_oldest_first
from ..model.checks import Array
from ..model.dynamics import FEWEST_MEASUREMENTS
from ..model.sampling import Sampling, duration, is_rising, time_order
from .lab import with_lab_samples
from .lags import Lags, lags_by_input

ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


class ProcessRows(NamedTuple):
    rows: TrainingRows
    lags: Lags | str | None
    baseline: str | None
    stamps: Stamps | None
    """Those of the grid on which lags are counted, if there is one."""
    notes: list[str]
    unused_stamps: Stamps | None
    """Those that the table has otherwise."""

    def every_row(self) -> tuple[pd.DataFrame, pd.Series]:
        """X and y with their gaps, as to close those would shift the lags."""
        X, y = self.rows.every_row[list(self.rows.X)], self.rows.every_row[self.rows.y.name]
        for name in self.rows.categorical:
            known = self.rows.X[name].dtype
            X = X.assign(**{name: X[name].where(X[name].isin(known.categories)).astype(known)})
        return X, pd.Series(without_repeats(y.to_numpy()), name=y.name)


def process_rows(
    table: Table,
    choice: ColumnChoice,
    lags: Any,
    *,
    by_itself: bool,
    time: str | None,
    lab: Any,
    lab_time: str | None,
) -> ProcessRows:
    """With no `lags`, they are "auto" for lab samples, and `by_itself` for even time stamps."""
    lags, notes = None if isinstance(lags, dict) and not lags else lags, list[str]()
    require_shared_times(table)
    stamps = row_stamps(table, time)
    if lab is not None or lab_time:
        table, notes = with_lab_samples(table, stamps, lab, choice.target, lab_time)
    grid = stamps and _even_grid(stamps.seconds)
    is_long = len(table) >= 2 * FEWEST_MEASUREMENTS
    if lags is None and by_itself and stamps and (lab is not None or (grid and is_long)):
        lags, why = "auto", "there are lab samples"
        if grid:
            step = f"{grid.period:g}" if stamps.is_count else duration(grid.period)
            why = f"the rows are {step} apart in {stamps.name}"
        notes.append(f"Using --lags auto, as {why}; --lags 0 turns it off")

    if is_auto(lags) and stamps and (np.diff(order := time_order(stamps.seconds)) < 0).any():
        table, stamps = table.rows(order), stamps._replace(seconds=stamps.seconds[order])
        notes.append(f"The rows were put in the order of {stamps.name}")
    rows = training_rows(table, _without(choice, stamps if time else None), gaps=is_auto(lags))
    baseline = choice.baseline and table.find(choice.baseline)
    if not is_auto(lags) and (lags := lags_by_input(lags, table, rows, baseline) or None):
        require_oldest_first(table)
    is_oldest_first, unused = stamps is None or is_rising(stamps.seconds), None
    if is_auto(lags) and stamps and Sampling.of(stamps.seconds) is None:
        notes.append(f"Note: many rows share a time in {stamps.name}, so lags count rows")
    elif lags is None and stamps and not is_oldest_first and by_itself:
        notes.append(
            f"Note: the rows are not in the order of {stamps.name}; --lags auto sorts them"
        )
    if not (is_auto(lags) or (lags and grid and is_oldest_first)):
        stamps, unused = None, stamps
    if stamps and stamps.date_order:
        notes.append(f"Read {stamps.name} as {ORDERS[stamps.date_order]}; see --date-order")
    return ProcessRows(rows, lags, baseline, stamps, [*rows.summary(), *notes], unused)


def row_stamps(table: Table, time: str | None) -> Stamps | None:
    """The first that are even, or else those that tell the most rows apart."""
    others = []
    for stamps in readable_stamps(table, time):
        if _even_grid(stamps.seconds) and not stamps.is_count:
            return stamps
        others += [stamps] * (Sampling.of(np.unique(stamps.seconds)) is not None)
    return max(others, key=lambda own: len(np.unique(own.seconds)), default=None)


def _even_grid(seconds: Array) -> Sampling | None:
    """That of rows that come from a clock, the oldest or the newest first."""
    seconds = seconds if is_rising(seconds) else seconds[::-1]
    grid = Sampling.of(seconds) if is_rising(seconds) else None
    return grid if grid and grid.is_even(seconds) else None


def _without(choice: ColumnChoice, stamps: Stamps | None) -> ColumnChoice:
    """A column that the user has named as the time is no input, whatever it looks like."""
    if stamps is None or not stamps.is_count or choice.inputs:
        return choice
    return replace(choice, exclude=(*choice.exclude, *stamps.columns))

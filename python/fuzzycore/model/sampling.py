"""Putting time-stamped rows on an even grid, so that a lag of so many rows is a fixed time."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

import numpy as np

from . import checks
from .checks import Array
from .record import Record

TOLERANCE = 0.25  # of the period, by which the usual step between stamps may differ from it
EVEN = 0.9  # of the rows keep to the period, where stamps are evenly spaced
STEP_JITTER, GRID_JITTER = 0.1, 0.3  # of the period
DISTINCT = 0.6  # of the rows have a time of their own, unless the stamps are too coarse for a grid
FEWEST_STEPS = 5  # from which a period can be told
UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


@dataclass(frozen=True, eq=False)
class Sampling(Record):
    """The grid on which a model's lags are counted.

    Parameters
    ----------
    period : float
        In seconds.
    phase : float
        The seconds from the start of 1970 to a point of the grid.
    """

    period: float
    phase: float = 0.0

    def __post_init__(self) -> None:
        self._settle(period=checks.real("period", self.period, 0), phase=float(self.phase))

    @classmethod
    def of(cls, seconds: Array) -> Self | None:
        """The grid that suits these times, or None if too few of them differ."""
        if len(steps := _steps(seconds)) < max(FEWEST_STEPS, DISTINCT * np.isfinite(seconds).sum()):
            return None
        period = float(np.median(steps))
        period = float(steps[np.abs(steps / period - 1) <= 0.5].mean()) if np.ptp(steps) else period
        # Clocks are set to round numbers, which jitter hides.
        for unit in (3600, 60, 1, 1e-3):
            if abs(np.rint(period / unit) * unit / period - 1) < 0.02 and period < 200 * unit:
                period = float(np.rint(period / unit) * unit)
                break
        turns = np.exp(2j * np.pi * (seconds[~np.isnan(seconds)] % period) / period)
        return cls(period, float(np.angle(turns.mean())) * period / (2 * np.pi))

    def is_even(self, seconds: Array) -> bool:
        """Whether the rows come from a clock, even if it jitters or some rows are missing."""
        points = (seconds[~np.isnan(seconds)] - self.phase) / self.period
        steps = np.diff(points)
        keeps_step = np.abs(steps - np.rint(steps)) <= STEP_JITTER  # though the clock drifts
        keeps_grid = np.abs(points - np.rint(points))[1:] <= GRID_JITTER
        share = max(np.mean(own & (steps > 0.4)) for own in (keeps_step, keeps_grid))
        return bool(share >= EVEN and np.mean(steps < 1.5) > 0.5)

    def suits(self, seconds: Array) -> bool:
        """Whether the usual step is the period, or there are too few steps to tell."""
        steps = _steps(seconds)
        return len(steps) < FEWEST_STEPS or abs(np.median(steps) / self.period - 1) <= TOLERANCE

    def require_period(self, seconds: Array, what: str) -> None:
        if not self.suits(seconds):
            raise ValueError(
                f"the rows of {what} are {duration(float(np.median(_steps(seconds))))} apart, but "
                f"the model learned from rows {duration(self.period)} apart; resample them, or "
                "fit again"
            )

    def places(self, seconds: Array, last: float, longest: int) -> tuple[Array, float]:
        """Where rows lie on the grid, and the last one's point, which the next rows need as `last`.

        Place 0 follows the point `last`, which is NaN at the start. A step of more than `longest`
        points is cut to that, and so is one backwards. A row with no time follows the one before.
        """
        points = np.r_[last, np.floor((seconds - self.phase) / self.period + 0.5)]
        rows = np.arange(len(points))
        known = np.maximum.accumulate(np.where(np.isnan(points), 0, rows))
        points = points[known] + rows - known
        steps = np.nan_to_num(np.diff(points), nan=1)
        steps = np.where(steps < 0, longest, np.minimum(steps, longest))
        return np.cumsum(steps, dtype=np.intp) - 1, float(points[-1])


def on_grid(table: Array, places: Array) -> Array:
    """The first row at each place from 0 on, and NaN where there is none."""
    first = np.flatnonzero(np.diff(places, prepend=-1))
    if len(first) == len(table) == places[-1:].sum() + 1:
        return table
    grid = np.full((places[-1:].sum() + bool(len(places)), table.shape[1]), np.nan)
    grid[places[first]] = table[first]
    return grid


def is_rising(seconds: Array) -> bool:
    """A step back now and then, as when clocks change, is taken for a stop."""
    steps = np.diff(seconds[~np.isnan(seconds)])
    return bool(np.count_nonzero(steps < 0) <= max(len(steps) / 100, len(steps) > 10))


def time_order(seconds: Array) -> Array:
    """The rows from the oldest on. One that has no time stays behind the row before it.

    Times that are gone through twice, as when clocks are put back, are not shuffled together.
    """
    rows = np.arange(len(seconds))
    known = seconds[np.maximum.accumulate(np.where(np.isnan(seconds), 0, rows))]
    order = np.argsort(np.nan_to_num(known, nan=-np.inf), kind="stable")
    if np.sum(np.diff(known[order]) == 0) > np.sum(np.diff(known) == 0):
        return next((own for own in (rows, rows[::-1].copy()) if is_rising(seconds[own])), order)
    return order


def require_rising(seconds: Array, what: str) -> None:
    if not is_rising(seconds):
        raise ValueError(
            f"the times of {what} run backwards or are out of order; put the oldest row first"
        )


def seconds_of(X: Any, what: str) -> Array | None:
    """The times in a data frame's index, if it holds any. Those with a zone are in UTC."""
    index: Any = getattr(X, "index", None)
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if getattr(getattr(index, "dtype", None), "kind", "O") not in "mM":
        return None
    stamps = np.asarray(index.tz_convert(None) if getattr(index, "tz", None) else index)
    require_rising(seconds := as_seconds(stamps), what)
    return seconds


def as_seconds(stamps: Array) -> Array:
    """Since 1970, with NaN for NaT."""
    return (stamps - np.zeros((), stamps.dtype)) / np.timedelta64(1, "s")


def duration(time: float | timedelta) -> str:
    """Seconds as a person would say them: "90 s", "15 min" or "2.5 h"."""
    seconds = time.total_seconds() if isinstance(time, timedelta) else time
    for size, unit in UNITS:
        if seconds >= size and (seconds % size == 0 or seconds >= 3 * size):
            return f"{seconds / size:.4g} {unit}"
    return f"{seconds:.4g} s"


def unit_of(seconds: float) -> tuple[int, str]:
    """The seconds in, and the name of, the unit in which to draw so long a time."""
    return next((unit for unit in UNITS if seconds >= 3 * unit[0]), (1, "s"))


def _steps(seconds: Array) -> Array:
    steps = np.diff(seconds[~np.isnan(seconds)])
    return steps[steps > 0]

"""Inputs that are weighted sums of a column's recent readings, and what they do about gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .record import Record

MAX_GAP = 10  # rows, for which a missing reading is taken to be the last valid one


@dataclass(frozen=True, eq=False)
class Filter(Record):
    """A finite impulse response filter, whose output is one of a system's inputs.

    A reading is held over a gap for up to 10 rows, and a longer gap is a stop. Before the first
    reading, and before the first one after a stop, the process is taken to have stood still.

    Parameters
    ----------
    name : str
        Of the system's input.
    column : str
        What is filtered.
    taps : array
        The weight of each reading, from the row's own backwards.
    reading_range : (low, high), optional
        Of the column in training, which is wider than that of the filter's output.
    """

    name: str
    column: str
    taps: Array
    reading_range: Array | None = None

    def __post_init__(self) -> None:
        taps = checks.finite("taps", self.taps)
        if taps.ndim != 1 or not taps.any():
            raise ValueError(f"the taps of {self.name!r} must be a list of numbers, not all 0")
        self._settle(taps=checks.frozen(np.trim_zeros(taps, "b")))
        if self.reading_range is not None:
            self._settle(reading_range=checks.parameter("reading_range", self.reading_range, (2,)))

    @cached_property
    def lags(self) -> Array:
        """Those that have a weight."""
        return np.flatnonzero(self.taps)

    def apply(self, readings: Array, out: Array) -> None:
        """Fill `out` with the output for the last of the `readings`, or NaN within a stop."""
        reach, first = len(self.taps) - 1, len(readings) - len(out)
        starts, weights = reach - self.lags, self.taps[self.lags]
        readings = np.ascontiguousarray(bridged(readings))
        out[:] = np.nan
        for start, stop in runs(~np.isnan(readings)).tolist():
            if stop > (begin := max(start, first)):
                series = readings[max(begin - reach, start) : stop]
                if (lacking := reach - (begin - start)) > 0:
                    series = np.concatenate([np.full(lacking, series[0]), series])
                sums = out[begin - first : stop - first]
                kernels.active.window_sums(series, starts, weights, sums)


def bridged(readings: Array) -> Array:
    """With the first MAX_GAP rows of each gap filled by the reading before it."""
    missing = np.isnan(readings)
    if not missing.any():
        return readings
    rows = np.arange(len(readings))
    last = np.maximum.accumulate(np.where(missing, 0, rows))
    return np.where(rows - last <= MAX_GAP, readings[last], np.nan)


def runs(mask: Array) -> Array:
    """(runs, 2): where each run of True starts and stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def ages(running: Array) -> Array:
    """For each row, how many rows lie between it and the start or the last that is not running."""
    rows = np.arange(len(running))
    return rows - 1 - np.maximum.accumulate(np.where(running, -1, rows))

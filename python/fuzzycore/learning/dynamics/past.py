"""The inputs' readings at and before each row that has a measurement."""

from copy import copy
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ... import kernels
from ...model.checks import Array
from ...model.filters import ages, bridged, runs
from ..scaling import Scaler

SPECTRUM_ROWS = 50_000


class Past:
    """The series are standardised and reversed, so that a window of one lists lags from 0 up.

    Each stretch between stops is led by the readings that its first one makes likely. To take the
    process to have stood still would give slow filters a vast step that never happened.
    """

    def __init__(self, X: Array, running: Array, rows: Array, horizon: int) -> None:
        """`X` is (rows, inputs), with NaN in its gaps. Lags run from 0 to `horizon - 1`."""
        stretches = runs(running)
        used, owner = np.unique(stretches[:, 1].searchsorted(rows, "right"), return_inverse=True)
        parts = [np.arange(a - horizon + 1, b) for a, b in stretches[used]]
        lengths = [len(part) for part in parts]
        wanted, firsts = np.concatenate(parts), np.repeat(stretches[used, 0], lengths)
        order, before = np.maximum(wanted, firsts)[::-1], np.maximum(firsts - wanted, 0)[::-1]
        self.horizon, self.ages = horizon, ages(running)[rows]
        self.starts = len(order) - 1 - np.cumsum(lengths)[owner] + stretches[used, 1][owner] - rows
        self.stretches = owner
        self.series = np.empty((X.shape[1], len(order)))
        self.autocovariances = np.empty((X.shape[1], horizon + 1))
        self.origins, self.scales = np.empty((2, X.shape[1]))
        for at, x in enumerate(X.T):
            x = _filled(bridged(x))[order]
            scaler = Scaler.standard(x[before == 0])
            x, (self.origins[at], self.scales[at]) = scaler.transform(x), scaler
            self.autocovariances[at] = own = _autocovariance(x[before == 0], horizon)
            self.series[at] = x * np.minimum.accumulate(np.r_[1, own[1:].clip(0)])[before]

    def take(self, rows: Array | slice = slice(None), inputs: Array | None = None) -> Self:
        """`inputs` are in rising order."""
        part = copy(self)
        part.starts, part.ages = self.starts[rows], self.ages[rows]
        part.stretches = self.stretches[rows]
        if inputs is not None and len(inputs) < len(self.series):
            for name in ("series", "autocovariances", "origins", "scales"):
                setattr(part, name, getattr(self, name)[inputs])
        return part

    @property
    def breaks(self) -> Array:
        """The rows that have a stop between them and the row before."""
        return np.flatnonzero(np.diff(self.stretches)) + 1

    def filtered(self, at: int, taps: Array) -> Array:
        """One input at each row, through `taps` of shape (lags,) or (lags, filters)."""
        used = np.flatnonzero(taps.reshape(len(taps), -1).any(axis=1))
        first, stop = (used[0], used[-1] + 1) if len(used) else (0, 1)
        windows = sliding_window_view(self.series[at], stop - first)
        return windows[self.starts + first] @ taps[first:stop]

    def correlate(self, values: Array) -> Array:
        """(inputs, lags): the sum over the rows of each value times that earlier reading."""
        sums, values = np.empty((len(self.series), self.horizon)), np.ascontiguousarray(values)
        for series, own in zip(self.series, sums, strict=True):
            kernels.active.window_sums(series, self.starts, values, own)
        return sums


def _autocovariance(x: Array, horizon: int) -> Array:
    x = x[:SPECTRUM_ROWS] - x[:SPECTRUM_ROWS].mean()
    size = fft.next_fast_len(len(x) + 2 * horizon, real=True)
    return fft.irfft(np.abs(fft.rfft(x, size)) ** 2, size)[: horizon + 1] / len(x)


def _filled(x: Array) -> Array:
    """Each gap takes the reading after it, and one at the end the reading before."""
    known = np.flatnonzero(~np.isnan(x))
    if len(known) in (0, len(x)):
        return np.nan_to_num(x)
    return x[known[known.searchsorted(np.arange(len(x))).clip(max=len(known) - 1)]]

"""SignalCleaner: finds, repairs and reports what sensors and their links get wrong."""

from dataclasses import KW_ONLY
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from ..estimators.hyperparameters import hyperparameters
from ..model import checks, readings
from ..model.checks import Array
from ..model.validity import NOT_A_NUMBER, ColumnValidity, with_usual_codes
from . import detection
from .repair import fill
from .signals import WindowEstimator, blocks

KINDS = ("good", "missing", "out_of_range", "stuck", "repeated", "spike")
GOOD, MISSING, OUT_OF_RANGE, STUCK, REPEATED, SPIKE = range(len(KINDS))
HARD_MARGIN = 100  # ranges beyond the usual one; no fault of the machine goes so far
SHORTEST_STUCK = 6
MOST_STUDIED = 2**22  # readings of a channel that its statistics are taken from


@hyperparameters
class SignalCleaner(TransformerMixin, WindowEstimator):
    """Replaces bad readings in (count, channels, samples), and leaves the others exactly alone.

    Parameters
    ----------
    limits : (low, high), optional
        The sensors' range; each a number, or one per channel. If omitted it is the range in
        training with its width added on each side, which a louder machine or an impact may exceed.
    stuck_run : int, optional
        So many equal readings in a row mean a stuck sensor. Learned for each channel if omitted,
        since a coarse converter repeats itself in good health.
    spike_height : float or None
        How far a lone reading must pass its neighbours, in multiples of their range.
        None keeps all spikes.

    Attributes
    ----------
    limits_ : array of shape (2, channels)
        A lone, one-sided excursion beyond these is out of range.
    hard_limits_ : array of shape (2, channels)
        Any reading beyond these is.
    centers_, resolutions_, stuck_runs_ : arrays of shape (channels,)
        The median, the smallest step, and the number of equal readings that count as stuck.
    window_shape_ : (int, int)
        The channels and samples of a training window.

    Examples
    --------
    >>> signal = np.sin(0.3 * np.arange(200.0))[None]
    >>> cleaner = SignalCleaner().fit(signal)
    >>> signal[0, 50:53] = np.nan
    >>> cleaner.report(signal)["missing"]
    array([[3]])
    """

    _: KW_ONLY
    limits: Any = None
    stuck_run: int | None = None
    spike_height: float | None = 1.25

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each channel's range, resolution and usual runs of equal readings.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Signals, which may themselves be damaged. A 2-D array has one channel.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If `X` is misshapen, a channel has no reading, or a setting is impossible.
        """
        windows = self._windows(X, fitting=True)
        if self.spike_height is not None:
            checks.real("spike_height", self.spike_height, 0)
        if self.stuck_run is not None:
            checks.whole("stuck_run", self.stuck_run, 2)
        studied = windows[:: -(-windows[:, 0].size // MOST_STUDIED)]
        statistics = [
            _channel_statistics(studied[:, channel], channel) for channel in range(windows.shape[1])
        ]
        low, self.centers_, high, self.resolutions_, runs = np.array(statistics).T
        self.stuck_runs_ = np.full(len(runs), self.stuck_run or runs).astype(int)
        if self.limits is not None:
            self.limits_ = self.hard_limits_ = self._given_limits(len(runs))
            return self
        self.limits_ = self.hard_limits_ = np.array(readings.widened(low, high, HARD_MARGIN))
        for part in blocks(len(windows), windows[0].size):
            good = self._screen(windows[part])[0]
            low = np.fmin(low, np.fmin.reduce(good, axis=(0, 2)))
            high = np.fmax(high, np.fmax.reduce(good, axis=(0, 2)))
        self.limits_ = np.array(readings.widened(low, high, 1))
        self.hard_limits_ = np.array(readings.widened(low, high, HARD_MARGIN))
        return self

    def transform(self, X: Any) -> Array:
        """Repair the signals.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Signals of any length, which may hold NaN.

        Returns
        -------
        array
            Shaped as `X`. A channel with no good reading in a window is its usual value.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the channels are not those of training.
        """
        return self.clean(X)[0]

    def clean(self, X: Any) -> tuple[Array, Array]:
        """Repair the signals, and flag each reading.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Signals of any length, which may hold NaN.

        Returns
        -------
        repaired : array
            As from `transform`.
        flags : uint8 array
            Shaped as `X`: 0 good, 1 missing, 2 out of range, 3 stuck, 4 repeated and 5 a spike.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the channels are not those of training.
        """
        windows = self._windows(X, any_length=True)
        repaired, flags = np.empty(windows.shape), np.empty(windows.shape, np.uint8)
        for part in blocks(len(windows), windows[0].size):
            good, flags[part] = self._screen(windows[part])
            for window, channel in np.argwhere(flags[part].any(axis=2)):
                dead = flags[part][window, channel].all()
                signal = good[window, channel]
                signal[:] = self.centers_[channel] if dead else fill(signal)
            repaired[part] = good
        if np.asarray(X).ndim == 2:
            return repaired[:, 0], flags[:, 0]
        return repaired, flags

    def report(self, X: Any) -> dict[str, Array]:
        """Count the bad readings.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Signals of any length, which may hold NaN.

        Returns
        -------
        dict of arrays of shape (count, channels)
            By "missing", "out_of_range", "stuck", "repeated" and "spike".

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the channels are not those of training.
        """
        flags = self.clean(X)[1]
        return count_kinds(flags.reshape(len(flags), -1, flags.shape[-1]))

    def _screen(self, windows: Array) -> tuple[Array, Array]:
        """The windows with NaN at each bad reading, and its kind."""
        series = np.array(windows, np.float64, order="C").reshape(-1, windows.shape[2])
        flags = np.zeros(series.shape, np.uint8)

        def each(per_channel: Array) -> Array:
            return np.tile(per_channel, len(windows))

        def mark(found: Array, kind: int) -> None:
            flags[found], series[found] = kind, np.nan

        faults = _faults(series, self.hard_limits_)
        mark(faults > 0, OUT_OF_RANGE)
        flags[faults == NOT_A_NUMBER] = MISSING
        beyond = _faults(series, self.limits_) > NOT_A_NUMBER
        rows = beyond.any(axis=1)
        beyond[rows] &= detection.excursions(series[rows])
        mark(beyond, OUT_OF_RANGE)
        runs = each(self.stuck_runs_)
        held = readings.stuck(series, runs)
        held[:, :-1] |= held[:, 1:]  # a dropout to zero is wrong from its first reading
        mark(held, STUCK)
        packets = np.maximum(runs, detection.SHORTEST_PACKET)
        mark(detection.repeated_packets(series, packets), REPEATED)
        if self.spike_height is not None:
            mark(detection.spikes(series, self.spike_height, each(self.resolutions_)), SPIKE)
        return series.reshape(windows.shape), flags.reshape(windows.shape)

    def _given_limits(self, channels: int) -> Array:
        if not hasattr(self.limits, "__len__") or len(self.limits) != 2:
            raise ValueError(f"limits must be a pair (low, high), not {self.limits!r}")
        low, high = (checks.parameter("limits", end, (channels,)) for end in self.limits)
        checks.require("limits", high, high > low, "(low, high) with high above low")
        return np.array([low, high])


def count_kinds(flags: Array) -> dict[str, Array]:
    return {name: (flags == kind).sum(axis=-1) for kind, name in enumerate(KINDS) if kind != GOOD}


def _faults(series: Array, limits: Array) -> Array:
    """For series that take each channel in turn, under the channels' (2, channels) limits."""
    faults, channels = np.empty(series.shape, np.uint8), limits.shape[1]
    for channel, (low, high) in enumerate(limits.T.tolist()):
        own = faults[channel::channels]
        own[:] = _validity(low, high).faults(series[channel::channels].ravel()).reshape(own.shape)
    return faults


@lru_cache(256)
def _validity(low: float, high: float) -> ColumnValidity:
    return ColumnValidity((low, high))


def _channel_statistics(series: Array, channel: int) -> tuple[float, ...]:
    """A channel's low, middle and high values, its smallest step, and a suspiciously long run."""
    flat = series.astype(np.float64).ravel()
    faults = with_usual_codes(ColumnValidity(), flat).faults(flat)
    series = np.where(faults, np.nan, flat).reshape(series.shape)
    if np.isnan(series).all():
        raise ValueError(f"channel {channel} of X has no reading to learn from; leave it out")
    with np.errstate(over="ignore"):
        steps = np.abs(np.diff(series, prepend=np.nan))
    starts = np.flatnonzero(steps != 0)
    values, runs = series.reshape(-1)[starts], np.diff(starts, append=series.size)
    # A held value counts once, so that a long dropout does not pass for normal.
    present = ~np.isnan(values)
    values, runs = values[present], runs[present & (runs < series.shape[1])]
    low, center, high = np.quantile(values, [0.01, 0.5, 0.99], method="nearest")
    usual_run = np.quantile(runs, 0.95, method="lower") if len(runs) else 1
    resolution = steps[steps > 0].min() if (steps > 0).any() else 0
    return low, center, high, resolution, SHORTEST_STUCK * usual_run

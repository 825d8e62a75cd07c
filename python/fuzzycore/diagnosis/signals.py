"""Recordings and their windows: arrays with time along the last axis."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from ..learning.budget import require_room
from ..model import checks
from ..model.checks import Array

BLOCK = 2**17  # values worked on at once, which stay in the cache


def blocks(count: int, values_each: int) -> Iterator[slice]:
    """Slices over `count` items, so that working memory does not grow with their number."""
    step = max(BLOCK // values_each, 1)
    return (slice(start, start + step) for start in range(0, count, step))


class WindowEstimator(BaseEstimator):
    """An estimator whose rows are windows."""

    window_shape_: tuple[int, ...]

    def _windows(self, X: Any, *, fitting: bool = False, any_length: bool = False) -> Array:
        """`X` as (count, channels, samples), shaped as in the fit. 2-D input is one channel."""
        if not fitting:
            check_is_fitted(self)
        if isinstance(X, np.ma.MaskedArray):
            X = checks.as_numbers("X", X)
        X = check_array(X, dtype=[np.float64, np.float32], allow_nd=True, ensure_all_finite=False)
        if X.ndim > 3 or not X.size:
            raise ValueError(f"X must have shape (count, channels, samples), not {X.shape}")
        windows = X if X.ndim == 3 else X[:, None]
        if fitting:
            self.window_shape_, self.n_features_in_ = windows.shape[1:], windows[0].size
        channels, samples = self.window_shape_
        if windows.shape[1:] != (channels, samples):
            demand = f"X must have shape (count, {channels}, {samples}), as in fit, not {X.shape}"
            if X.ndim == 2 and channels == 1:
                raise ValueError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{samples} features as input: {demand}"
                )
            if not any_length or windows.shape[1] != channels:
                raise ValueError(demand)
        return windows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


def cut_windows(recordings: Any, length: int, step: int | None = None) -> tuple[Array, Array]:
    """Cut recordings into windows. A shorter remainder is left out.

    Parameters
    ----------
    recordings : list of array-like
        Each is (channels, samples) or (samples,), and their lengths may differ.
    length : int
        The samples in a window.
    step : int, optional
        The samples from the start of one window to the next; `length` if omitted.

    Returns
    -------
    windows : array of shape (count, channels, length)
        Recording after recording.
    source : int array of shape (count,)
        The number of the recording that each came from.

    Raises
    ------
    ValueError
        If there is no recording, one is shorter than `length` or has other channels than the
        first, or overlapping windows would need over 1 GB.

    Examples
    --------
    >>> windows, source = cut_windows([np.arange(9), np.arange(4)], 4)
    >>> windows.shape, source
    ((3, 1, 4), array([0, 0, 1]))
    """
    length = checks.whole("length", length, 1)
    step = length if step is None else checks.whole("step", step, 1)
    parts: list[Array] = []
    for number, recording in enumerate(recordings):
        name = f"recordings[{number}]"
        signal = checks.as_numbers(name, recording)
        if signal.ndim not in (1, 2) or signal.shape[-1] < length:
            raise ValueError(
                f"{name} must have shape (channels, samples) with at least {length:,} samples, "
                f"not {signal.shape}"
            )
        signal = np.atleast_2d(signal)
        if parts and len(signal) != parts[0].shape[1]:
            raise ValueError(f"{name} has {len(signal)} channels, the first {parts[0].shape[1]}")
        parts.append(sliding_window_view(signal, length, axis=1)[:, ::step].swapaxes(0, 1))
    if not parts:
        raise ValueError("recordings is empty")
    if step < length:
        require_room(sum(part.size for part in parts), "overlapping windows", "use a longer step")
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


class RegularSignals(NamedTuple):
    """What `regular_grid` returns.

    Attributes
    ----------
    signals : array
        The readings at equal steps, with NaN where none arrived.
    period : float
        The time between them.
    gaps : int
        How many readings never arrived.
    repeats : int
        How many arrived again, and were dropped.
    """

    signals: Array
    period: float
    gaps: int
    repeats: int


def regular_grid(times: Any, signals: Any, period: float | None = None) -> RegularSignals:
    """Put readings in the order of their times, at equal steps.

    Parameters
    ----------
    times : array-like of shape (samples,)
        Time stamps or sequence numbers.
    signals : array-like of shape (..., samples)
        The readings.
    period : float, optional
        The time between readings; the usual step of `times` if omitted.

    Returns
    -------
    RegularSignals
        The `signals`, their `period`, and the numbers of `gaps` and `repeats`.

    Raises
    ------
    ValueError
        If the shapes differ, the times are too few or too coarse to order the readings, or
        filling a gap would need over 1 GB.

    Examples
    --------
    >>> regular_grid([0, 1, 1, 2, 4], [5, 6, 6, 7, 9])
    RegularSignals(signals=array([ 5.,  6.,  7., nan,  9.]), period=1.0, gaps=1, repeats=1)
    """
    times, signals = checks.finite("times", times), checks.as_numbers("signals", signals)
    if times.ndim != 1 or signals.shape[-1:] != times.shape:
        raise ValueError(f"times must have shape {signals.shape[-1:]}, not {times.shape}")
    distinct, first = np.unique(times, return_index=True)
    if len(distinct) < 2:
        raise ValueError("times must hold at least two different times")
    kept = signals[..., first[np.searchsorted(distinct, times)]]
    differing = (kept != signals) & np.isfinite(kept) & np.isfinite(signals)
    if differing.reshape(-1, len(times)).any(axis=0).mean() > 0.001:
        raise ValueError(
            "many different readings share a time, so the times are too coarse to order them"
        )
    steps = np.diff(distinct)
    single = steps <= 1.5 * np.quantile(steps, 0.5, method="lower")
    # Rounded stamps take an occasional double step, but never depart from a straight line.
    departure = np.abs(distinct - np.linspace(distinct[0], distinct[-1], len(distinct))).max()
    rounded = period is None and (~single).sum() > 5 and departure <= 1.01 * steps.min()
    period = steps[single | rounded].mean() if period is None else period
    period = checks.real("period", period, 0)
    strides = np.ones(len(steps)) if rounded else np.maximum(np.rint(steps / period), 1)
    places = np.concatenate([[0], np.cumsum(strides)])
    require_room(
        int(places[-1]) * (signals.size // len(times)),
        f"filling the gap after time {distinct[steps.argmax()]:g}",
        "split the recording there",
    )
    regular = np.full((*signals.shape[:-1], int(places[-1]) + 1), np.nan)
    regular[..., places.astype(np.intp)] = signals[..., first]
    return RegularSignals(regular, period, regular.shape[-1] - len(first), len(times) - len(first))

"""Telling a sensor's or a link's faults from the machine's own impulses.

Each function takes (series, samples), with NaN at the readings already known to be bad.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..model import readings
from ..model.checks import Array

REACH = 8  # the neighbours on each side that a reading is compared with
SHORTEST_PACKET = 8


def middle(series: Array) -> Array:
    """Each series' median, as a column; NaN if it has no reading."""
    count = np.isfinite(series).sum(axis=1, keepdims=True)
    return np.take_along_axis(np.sort(series, axis=1), np.maximum(count - 1, 0) // 2, axis=1)


def spikes(series: Array, height: float, resolution: Array) -> Array:
    """Single readings that pass all their neighbours by `height` times the neighbours' range.

    An impact rings, so its neighbours are nearly as large as it is. One too short to ring still
    recurs with each turn of the shaft, and such a train is left alone too.
    """
    samples = series.shape[1]
    if samples <= 2 * REACH:
        return np.zeros(series.shape, bool)
    padded = np.pad(series, ((0, 0), (REACH, REACH)), constant_values=np.nan)
    ends = []
    for extreme in (np.fmin, np.fmax):
        side, width = padded, 1
        while width < REACH:
            side, width = extreme(side[:, :-width], side[:, width:]), 2 * width
        ends.append(extreme(side[:, :samples], side[:, REACH + 1 :]))
    low, high = ends
    usual = np.fmax(middle((high - low)[:, ::4]), 2 * resolution[:, None])
    found = np.maximum(series - high, low - series) > height * np.maximum(high - low, usual)
    found[:, -REACH // 2 :] = False  # an impact here would ring in the next window
    for row in np.flatnonzero(found.any(axis=1)):
        size = np.abs(series[row] - middle(series[row, None])[0])
        typical = np.median(size[found[row]])
        peaks = np.flatnonzero(size > 0.6 * typical)
        intervals = np.diff(peaks[np.diff(peaks, prepend=-samples) > REACH])
        if len(intervals) >= 2:
            period = np.median(intervals)
            regular = np.mean(np.abs(intervals - period) <= 0.05 * period + 1) >= 0.7
            if regular and (len(intervals) + 3) * period > samples:
                found[row] &= size > 3 * typical
    return found


def excursions(series: Array) -> Array:
    """Readings far from their series' others, with no swing the other way such as an impact has."""
    swing = series - middle(series)
    far = np.abs(swing) > 6 * middle(np.abs(swing))
    swing = np.nan_to_num(swing)
    reach = 8 * REACH + 1
    opposite = np.where(swing > 0, -minimum_filter1d(swing, reach), maximum_filter1d(swing, reach))
    return far & (opposite < 0.25 * np.abs(swing))


def repeated_packets(series: Array, shortest: Array) -> Array:
    """Stretches of at least `shortest` readings that are exact copies of the stretch before."""
    found = np.zeros(series.shape, bool)
    if series.shape[1] < 2 * SHORTEST_PACKET:
        return found
    # Equal stretches have equal digests, so one sort clears nearly every series.
    digests = series
    for width, weight in ((1, np.pi), (2, np.e), (4, np.euler_gamma)):
        digests = digests[:, :-width] + weight * digests[:, width:]
    ordered = np.sort(digests, axis=1)
    for row in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1)):
        order = np.argsort(digests[row], kind="stable")
        lags = np.diff(order)[np.diff(digests[row, order]) == 0]
        lags, counts = np.unique(lags[lags >= shortest[row]], return_counts=True)
        for lag in lags[np.argsort(-counts)[:16]]:
            copies = series[row, lag:] == series[row, :-lag]
            found[row, lag:] |= readings.in_long_runs(copies, lag)
    # What is mostly copies is an exactly periodic signal.
    return found & (found.mean(axis=1, keepdims=True) <= 0.5)

"""The simple ways to use late measurements, which `replay` sets beside the soft sensor.

A measurement arrives just before the row `delay` later is estimated. None is seen before then.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from ..learning.blocks import Blocks
from ..model.checks import Array
from ..model.pi_control import PICompensator
from .rivals import LAG_SETS, LaggedRidge, blocked_ridge

FEWEST, MOST = 30, 5000  # measurements in a fit; before the first, the last measurement stands in
LONGEST_USE = 50_000  # rows, of one fit
GAINS = (0.05, 0.15, 0.4, 0.7, 1)
ARX_LAGS, ARX_ORDER = (0, 1, 2, 4, 8, 14), 3
UNPENALISED = 30  # times the measurements' scale, which leaves their weights all but free


class Stream(NamedTuple):
    """Rows in time order, of which the first `start` are history to learn from."""

    X: Array
    """Without gaps."""
    y: Array
    """NaN where no measurement arrives."""
    start: int
    delay: int
    every: int

    def last_measurement(self) -> Array:
        rows = np.arange(len(self.y))
        return np.append(self.y, np.nan)[self._latest(rows - self.delay)]

    def lagged_ridge_with_bias(self) -> Array:
        """The bias follows the errors, at the gain that would have done best so far."""
        found, reach = self.last_measurement(), max(map(max, LAG_SETS))
        for known, rows in self._fits():
            first = max(known[0] - reach, 0)
            X, y = self.X[first : rows[-1] + 1], self.y[first : rows[-1] + 1]
            weights, seen = np.isin(np.arange(len(y)), known - first) * 1.0, known[-1] - first + 1
            own = LaggedRidge().fit(X[:seen], y[:seen], weights[:seen]).predict(X)
            measured = np.flatnonzero(~np.isnan(y))
            turns = (measured + first - self.start) // self.every  # the history has more
            measured = measured[np.diff(turns, prepend=-np.inf) > 0]
            arrived = measured.searchsorted(np.arange(len(y)) - self.delay, "right")
            biases = (lfilter([gain], [1, gain - 1], (y - own)[measured]) for gain in GAINS)
            trials = own + np.array([np.r_[0, bias][arrived] for bias in biases])
            best = np.argmin(np.sum((trials - y)[:, known - first] ** 2, axis=1))
            found[rows] = trials[best, rows - first]
        return found

    def arx(self) -> Array:
        """Ridge regression on the last measurements, and the inputs now and at the last one."""
        found = self.last_measurement()
        for known, rows in self._fits():
            features = self._arx_features(known)
            stretch = np.where(np.arange(features.shape[1]) < ARX_ORDER, UNPENALISED, 1)
            blocks = Blocks(self.y[known], np.ones(len(known)))
            _, slopes, level = blocked_ridge(features, blocks, stretch)
            found[rows] = self._arx_features(rows) @ slopes + level
        return found

    def _arx_features(self, rows: Array) -> Array:
        """Rows of the history are given measurements as rarely as the later rows will be."""
        waits = np.random.default_rng(0).integers(self.every, size=len(rows)) * (rows < self.start)
        first, last = np.argmax(~np.isnan(self.y)), [self._latest(rows - self.delay - waits)]
        for _ in range(ARX_ORDER - 1):
            last.append(self._latest(last[-1] - self.every))
        past = np.maximum(np.transpose(last), first)
        inputs = (self.X[(rows - lag).clip(0)] for lag in ARX_LAGS)
        return np.hstack([self.y[past], *inputs, self.X[past[:, 0]]])

    def _latest(self, rows: Array) -> Array:
        """The last measured row up to each of these, or -1."""
        measured = np.flatnonzero(~np.isnan(self.y))
        return np.r_[-1, measured][measured.searchsorted(rows, "right")]

    def _fits(self) -> Iterator[tuple[Array, Array]]:
        """The rows to fit on and those to estimate, anew each time that the measurements double."""
        measured = np.flatnonzero(~np.isnan(self.y))
        arrivals = np.r_[measured + self.delay, len(self.y)].clip(max=len(self.y))
        row = max(self.start, arrivals[min(FEWEST - 1, len(measured))])
        while row < len(self.y):
            count = arrivals.searchsorted(row, "right")
            stop = min(arrivals[min(2 * count, len(measured))], row + LONGEST_USE)
            yield measured[:count][-MOST:], np.arange(row, row := stop)


def with_pi(estimates: Array, measured: Array, delay: int) -> Array:
    """As the sensor's own PI method, but with no guards."""
    pi, own, values, corrected = PICompensator(), estimates.tolist(), measured.tolist(), []
    for t, estimate in enumerate(own):
        if t >= delay and abs(error := own[t - delay] - values[t - delay]) < np.inf:
            pi.observe(error - pi.correction)
        corrected.append(estimate - pi.correction)
    return np.array(corrected)

"""Errors that drift, and the prewhitening that keeps such drift from passing for signal."""

from typing import NamedTuple, Self

import numpy as np
from scipy.signal import lfilter

from ..model.checks import Array

POLES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
ZEROS = (0, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)
NO_BREAKS = np.zeros(0, np.intp)


class Drift(NamedTuple):
    """e[t] = pole * e[t-1] + w[t] - zero * w[t-1] for white w: a slow drift under white noise.

    `breaks` are the rows that follow a stop, where a jump from the row before is no innovation.
    """

    pole: float = 0
    zero: float = 0

    @classmethod
    def of(cls, errors: Array, breaks: Array = NO_BREAKS) -> Self:
        """The one that leaves the least innovations, by the Bayesian information criterion."""
        errors, count = errors - errors.mean(), len(errors)

        def criterion(drift: Drift) -> float:
            volume = np.log(np.mean(drift.whiten(errors, breaks) ** 2) + 1e-300)
            return count * volume + np.count_nonzero(drift) * np.log(count)

        others = (cls(pole, zero) for pole in POLES for zero in ZEROS if zero < pole)
        return min(cls(), *others, key=criterion)

    def whiten(self, values: Array, breaks: Array = NO_BREAKS) -> Array:
        """The innovations of consecutive rows on the first axis, which stood still before."""
        if not self.pole:
            return values
        before = np.concatenate([values[:1], values[:-1]])
        before[breaks] = values[breaks]
        changes = values - self.pole * before
        return lfilter([1], [1, -self.zero], changes - changes[0], axis=0) + changes[0] / (
            1 - self.zero
        )

    def whiten_transposed(self, values: Array, breaks: Array = NO_BREAKS) -> Array:
        """The transpose of the matrix that `whiten` applies, times `values`."""
        changes = lfilter([1], [1, -self.zero], values[::-1])[::-1]
        changes[0] += values.sum() / (1 - self.zero) - changes.sum()
        before = np.arange(-1, len(values) - 1).clip(0)
        before[breaks] = breaks
        return changes - self.pole * np.bincount(before, changes, len(values))

    def power_gain(self, frequencies: Array) -> Array:
        """Of `whiten`, at frequencies in radians a row."""
        turn = np.exp(1j * frequencies)
        return np.abs((1 - self.pole * turn) / (1 - self.zero * turn)) ** 2

"""Errors that drift, and the prewhitening that keeps such drift from passing for signal."""

from typing import NamedTuple, Self

import numpy as np
from scipy.signal import lfilter

from ..model.checks import Array

POLES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
ZEROS = (0, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)


class Drift(NamedTuple):
    """e[t] = pole * e[t-1] + w[t] - zero * w[t-1] for white w: a slow drift under white noise."""

    pole: float = 0
    zero: float = 0

    @classmethod
    def of(cls, errors: Array) -> Self:
        """The one that leaves the least innovations, by the Bayesian information criterion."""
        errors, count = errors - errors.mean(), len(errors)

        def criterion(drift: Drift) -> float:
            volume = np.log(np.mean(drift.whiten(errors) ** 2) + 1e-300)
            return count * volume + np.count_nonzero(drift) * np.log(count)

        others = (cls(pole, zero) for pole in POLES for zero in ZEROS if zero < pole)
        return min(cls(), *others, key=criterion)

    def whiten(self, values: Array) -> Array:
        """The innovations of consecutive rows on the first axis, which stood still before."""
        if not self.pole:
            return values
        changes = lfilter([1, -self.pole], [1, -self.zero], values - values[0], axis=0)
        return changes + values[0] * (1 - self.pole) / (1 - self.zero)

    def whiten_transposed(self, values: Array) -> Array:
        """The transpose of the matrix that `whiten` applies, times `values`."""
        found = lfilter([1, -self.pole], [1, -self.zero], values[::-1])[::-1]
        found[0] += values.sum() * (1 - self.pole) / (1 - self.zero) - found.sum()
        return found

    def power_gain(self, frequencies: Array) -> Array:
        """Of `whiten`, at frequencies in radians a row."""
        turn = np.exp(1j * frequencies)
        return np.abs((1 - self.pole * turn) / (1 - self.zero * turn)) ** 2

"""Training data in standard units, and the way back to the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ..model.checks import Array
from ..model.system import FuzzySystem

Progress: TypeAlias = Callable[[float], object]
"""Called with the share of the work that is done."""


class Units(NamedTuple):
    """value = origin + scale * standard value, for each column."""

    origin: Array
    scale: Array

    @classmethod
    def of(cls, columns: Array, weights: Array) -> Self:
        """The mean and the deviation. A constant column keeps its own unit."""
        low, high = columns.min(axis=0), columns.max(axis=0)
        span = np.where(high > low, high - low, 1)
        unit = (columns - low) / span  # so that no square overflows or vanishes
        mean = np.average(unit, axis=0, weights=weights)
        deviation = np.sqrt(np.average((unit - mean) ** 2, axis=0, weights=weights))
        return cls(low + span * mean, span * np.where(deviation > 0, deviation, 1))

    def standardise(self, columns: Array) -> Array:
        return np.ascontiguousarray((columns - self.origin) / self.scale)

    def inverse(self) -> Self:
        return type(self)(-self.origin / self.scale, 1 / self.scale)


def convert(system: FuzzySystem, inputs: Units, outputs: Units) -> FuzzySystem:
    """A system that works in standard units, as one that works in these."""
    sets = system.sets
    origin, scale = inputs.origin[sets.inputs], inputs.scale[sets.inputs]
    consequents, slopes = outputs.origin + outputs.scale * system.consequents, None
    if system.slopes is not None:
        slopes = system.slopes * outputs.scale[:, None] / inputs.scale
        consequents = consequents - slopes @ inputs.origin
    return replace(
        system,
        sets=replace(
            sets,
            means=origin + scale * sets.means,
            mean_spreads=scale * sets.mean_spreads,
            sigmas=scale * sets.sigmas,
        ),
        consequents=consequents,
        consequent_spreads=outputs.scale * system.consequent_spreads,
        slopes=slopes,
        input_noise=inputs.scale * system.input_noise,
    )


@dataclass(frozen=True)
class Problem:
    """What a solver is given. Its data is standardised, so its settings need no units."""

    X: Array  # (rows, inputs)
    Y: Array  # (rows, outputs)
    weights: Array  # (rows,), positive, with a mean of 1
    rng: np.random.Generator
    n_threads: int
    progress: Progress

    def error(self, system: FuzzySystem) -> float:
        """The weighted root mean square error."""
        errors = system.predict(self.X, self.n_threads).reshape(self.Y.shape) - self.Y
        return float(np.sqrt(np.average(errors**2, axis=0, weights=self.weights).mean()))


class Solution(NamedTuple):
    system: FuzzySystem
    curve: list[float]  # the training error at the start and after each epoch

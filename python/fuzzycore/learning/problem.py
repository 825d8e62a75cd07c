"""What a solver is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ..model.checks import Array
from ..model.system import FuzzySystem
from .groups import first_rows
from .metrics import rms

Progress: TypeAlias = Callable[[float], object]
"""Called with the share of the work that is done."""

PENALTY = 1e30  # the output where no rule fires, while a system is trained


@dataclass(frozen=True)
class Problem:
    """What a solver is given. Its data is standardised, so its settings need no units."""

    X: Array  # (rows, inputs)
    Y: Array  # (rows, outputs)
    weights: Array  # (rows,), positive, with a mean of 1
    rng: np.random.Generator
    n_threads: int
    progress: Progress
    times: Array  # (rows,): where each row stood in the user's data
    time_order: bool | None = None  # whether that was an order in time, if the user has said
    groups: Array | None = None  # (rows,). A group's rows stand together, and are held out together

    def take(self, rows: Array | slice) -> Self:
        """Some of the rows, for work whose progress is not reported."""
        weights = self.weights[rows]
        return replace(
            self,
            X=self.X[rows],
            Y=self.Y[rows],
            weights=weights / weights.mean(),
            progress=lambda done: None,
            times=self.times[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def one_of_each_group(self) -> Array:
        """The inputs of each group's first row."""
        return self.X if self.groups is None else self.X[first_rows(self.groups, len(self.X))]

    def stage(self, start: float, stop: float) -> Self:
        """For a part of the work, which takes the progress from `start` to `stop`."""
        return replace(self, progress=lambda done: self.progress(start + done * (stop - start)))

    def error(self, system: FuzzySystem) -> float:
        """The weighted root mean square error."""
        return rms(self.residuals(system), self.weights)

    def residuals(self, system: FuzzySystem) -> Array:
        """(rows, outputs): the predictions minus the targets."""
        return outputs_of(system, self.X, self.n_threads) - self.Y

    def target_std(self) -> float:
        """The error of predicting the mean."""
        return rms(self.Y - np.average(self.Y, axis=0, weights=self.weights), self.weights)

    def unfired_rows(self, system: FuzzySystem) -> Array:
        """The numbers of the rows that fire no rule."""
        return np.flatnonzero((outputs_of(system, self.X, self.n_threads) == PENALTY).any(axis=1))


def outputs_of(system: FuzzySystem, X: Array, n_threads: int | None = 1) -> Array:
    """(rows, outputs), with PENALTY where no rule fires."""
    return with_penalty(system).predict(X, n_threads).reshape(len(X), system.n_outputs)


def with_penalty(system: FuzzySystem) -> FuzzySystem:
    """The system with PENALTY, and not NaN, as its output where no rule fires."""
    if system.has_gaussian_rules and not system.on_grid:
        return system
    return replace(system, fallback=np.full(system.n_outputs, PENALTY))


class HeldOut(NamedTuple):
    """Errors on rows that a fit had not seen."""

    rows: Array  # their numbers in the problem
    errors: Array  # (rows, outputs)
    weights: Array
    time_order: bool = False

    def mean_square(self) -> float:
        return rms(self.errors, self.weights) ** 2


class Solution(NamedTuple):
    system: FuzzySystem
    curve: list[float]  # the training error at the start and after each epoch
    held: HeldOut | None = None  # if the solver came by them on its way

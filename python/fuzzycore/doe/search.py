"""The search for the starting widths: sigma_j = k ** (j - 1) * (max - min) / N for level j."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..model.checks import Array
from ..model.sets import Sets
from ..model.system import FuzzySystem
from .layout import layout_of
from .tuning import Start, Tuner, TuningScore

# Both are stated for four levels and rescaled for other counts, so that the widest set keeps its
# ratio to the narrowest, and the sets their overlap.
RATIOS = (1.0, 0.9, 1.1, 0.8, 1.2)
DIVISORS = (1.0, 1.5, 2.2, 3.3, 5.0, 9.0)
BOUNDS = np.log([[0.5, 2.0], [0.3, 60.0]])  # of k and N
FIRST_MOVES = (0.05, 0.15)  # of their logarithms, about half the grid's steps
TRIALS_PER_UNKNOWN = 15
MOST_REFINEMENTS = 150
PATIENCE = 12  # epochs
FINALISTS = 3


class WidthTrial(NamedTuple):
    widths: Array
    """(2, inputs): k and N."""
    ridge: float
    score: TuningScore


class WidthSearch:
    """`goal` is the R² on the training and the validation runs at which to stop looking."""

    def __init__(self, tuner: Tuner, epochs: int, goal: tuple[float, float] | None) -> None:
        self.tuner, self.epochs, self.goal = tuner, epochs, goal
        self.layout = layout_of(tuner.X)
        self.counts = np.array([len(own) for own in self.layout.levels])
        self.trials: list[WidthTrial] = []

    def start(self, widths: Array) -> Start:
        """One set for each level, and one rule for each setting that was run."""
        levels, settings, setting_of = self.layout
        inputs = np.repeat(np.arange(len(levels)), self.counts)
        first = np.cumsum(self.counts) - self.counts
        ratios, divisors = widths[:, inputs]
        sigmas = ratios ** (np.arange(len(inputs)) - first[inputs]) * 2 / divisors
        sets = Sets(inputs, np.concatenate(levels), np.zeros(len(inputs)), sigmas)

        def system(rows: Array) -> FuzzySystem:
            rules = settings[np.unique(setting_of[rows])] + first
            return FuzzySystem(sets, rules, np.zeros((len(rules), 1)))

        return system

    def best(self) -> WidthTrial:
        """The trial that met the goal, or the least error among those that met its first part."""
        if self._reached():
            return self.trials[-1]
        least = self.goal[0] if self.goal else -np.inf
        return min(self.trials, key=lambda one: (one.score.train_r2 < least, one.score.mse))

    def try_all(self, candidates: Iterable[Array], ridge: float) -> None:
        """The published loops: every candidate is trained for every epoch."""
        for widths in candidates:
            self._try(widths, ridge, self.epochs)
            if self._reached():
                return

    def explore(self, given: Array, free: Array, own: Array, ridges: Iterable[float]) -> None:
        """A coarse grid, then Nelder-Mead from its best point, then the leaders in full.

        `free` says which rows of `given`, k and N, are searched for, and `own` which may then
        differ between inputs. Cross-validation costs a fit for each fold, so until the last stage
        it scores the widths by their first epoch.
        """
        brief = (1, None) if self.tuner.cross_validates else (self.epochs, PATIENCE)
        gaps = max(self.counts.max() - 1, 3)
        ratios = np.power(RATIOS, 3 / gaps) if free[0] else [given[0]]
        divisors = np.multiply(DIVISORS, gaps / 3) if free[1] else [given[1]]
        for ridge, ratio, divisor in product(ridges, ratios, divisors):
            widths = np.empty_like(given)
            widths[0], widths[1] = ratio, divisor
            self._try(widths, ridge, *brief)
            if self._reached():
                return
        leaders = sorted(self.trials, key=lambda one: one.score.mse)[:FINALISTS]
        inputs = np.eye(len(self.counts))
        self._refine(free, inputs.sum(axis=0, keepdims=True), brief)
        if (free & own).any():
            self._refine(free & own, inputs, brief)
        for widths, ridge, _ in [self.best(), *leaders]:
            if not self._reached():
                self._try(widths, ridge, self.epochs)

    def _refine(self, free: Array, moves: Array, brief: tuple[int, int | None]) -> None:
        """Each line of `moves` marks inputs whose widths change together."""
        origin, ridge, _ = self.best()

        def error(steps: Array) -> float:
            if self._reached():
                return 0.0
            widths = origin.copy()
            logs = np.log(origin[free]) + sizes * steps.reshape(-1, len(moves)) @ moves
            widths[free] = np.exp(logs.clip(BOUNDS[free, :1], BOUNDS[free, 1:]))
            return self._try(widths, ridge, *brief).mse

        sizes, unknowns = np.array(FIRST_MOVES)[free, None], free.sum() * len(moves)
        options = {
            "initial_simplex": np.eye(unknowns + 1, unknowns, -1),
            "maxfev": min(TRIALS_PER_UNKNOWN * unknowns, MOST_REFINEMENTS),
            "xatol": 0.02,
            "fatol": np.inf,
        }
        minimize(error, np.zeros(unknowns), method="Nelder-Mead", options=options)

    def _try(
        self, widths: Array, ridge: float, epochs: int, patience: int | None = None
    ) -> TuningScore:
        score = self.tuner.validate(self.start(widths), ridge, epochs, patience)
        self.trials.append(WidthTrial(widths, ridge, score))
        return score

    def _reached(self) -> bool:
        if not (self.goal and self.trials):
            return False
        last = self.trials[-1].score
        return last.train_r2 >= self.goal[0] and last.validation_r2 >= self.goal[1]

"""ANFIS from a given start, with its epoch chosen on validation runs or by cross-validation."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..learning.anfis import anfis
from ..learning.metrics import r_squared
from ..learning.scaling import Scaler
from ..model.checks import Array
from ..model.system import FuzzySystem
from .factors import Runs
from .layout import folds_of

Start = Callable[[Array], FuzzySystem]
"""From the numbers of the training runs to the untrained system, in coded units."""


class TuningScore(NamedTuple):
    mse: float
    """On the runs held out, at the best epoch, in the units of `Tuner.y`."""
    epoch: int
    train_r2: float
    validation_r2: float


class Tuner:
    """Works on coded inputs, and on the response as a share of its range."""

    def __init__(self, runs: Runs, held: Runs | None, folds: int, random_state: Any) -> None:
        # The ridge pulls consequents to zero, so zero must not depend on the response's origin.
        # The least response keeps the published errors within 0.3%; the mean moves one by over 1%.
        self.response = Scaler.min_max(runs.y[:, None])
        self.mse_unit = float(self.response.scale[0]) ** 2
        self.X, self.y = self._scaled(runs)
        self.everything = np.arange(len(self.y))
        self.cross_validates = held is None
        if held is None:
            splits = folds_of(runs.values, folds, random_state)
            self._splits = [(train, (self.X[test], self.y[test])) for train, test in splits]
        else:
            self._splits = [(self.everything, self._scaled(held))]
        self._held_y = np.concatenate([y for _, (_, y) in self._splits])

    def validate(
        self, start: Start, ridge: float, epochs: int, patience: int | None = None
    ) -> TuningScore:
        train, held = np.zeros(epochs), np.zeros(epochs)
        for rows, validation in self._splits:
            fit = anfis(
                start(rows),
                self.X[rows],
                self.y[rows],
                epochs=epochs,
                validation=validation,
                patience=patience,
                ridge=ridge,
            )
            share = len(validation[1]) / len(self._held_y)
            last = np.minimum(np.arange(epochs), len(fit.errors) - 1)  # a fit may stop early
            train += share * fit.errors[last] ** 2
            held += share * fit.validation_errors[last] ** 2
        best = int(held.argmin())
        return TuningScore(
            float(held[best]),
            best + 1,
            r_squared(train[best], self.y),
            r_squared(held[best], self._held_y),
        )

    def train(self, start: Start, ridge: float, epoch: int) -> FuzzySystem:
        """On all the training runs, up to the epoch that `validate` chose."""
        return anfis(
            start(self.everything),
            self.X,
            self.y,
            epochs=epoch,
            validation=None if self.cross_validates else self._splits[0][1],
            ridge=ridge,
        ).system

    def _scaled(self, runs: Runs) -> tuple[Array, Array]:
        return runs.factors.coded(runs.values), self.response.transform(runs.y)

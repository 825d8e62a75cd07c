"""Derivatives of a system's predictions, for solvers that work on many rows at once."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from .. import kernels
from ..model import parameters
from ..model.checks import Array
from ..model.engine import build_engine
from ..model.system import FuzzySystem
from ..model.threads import over_rows
from .coordinates import join_outputs
from .metrics import rms
from .problem import Problem, with_penalty

BLOCK_VALUES = 1 << 17  # of a Jacobian: 1 MB, which stays in the cache


class TrainableSystem:
    """A system laid out once for several passes. Only consequents may change without `move`."""

    def __init__(self, system: FuzzySystem) -> None:
        self.system, self.engine = system, build_engine(with_penalty(system), trainable=True)
        self.parameters: Array = self.engine.parameters

    def move(self, vector: Array) -> Self:
        """Take these parameters, unchecked, which is far quicker than making a system of them."""
        self.parameters[:] = vector
        self.engine.refresh()
        return self

    def error(self, problem: Problem) -> float:
        """As `problem.error`, or infinity if a prediction overflows."""
        found = np.full(problem.Y.shape, np.inf)

        def predict(start: int, stop: int) -> None:
            part = found[start:stop]
            self.engine.run(kernels.active.PREDICTION, problem.X[start:stop], part, part)

        over_rows(predict, len(found), 1, len(self.parameters), problem.n_threads)
        return rms(found - problem.Y, problem.weights)

    def jacobian(self, X: Array) -> tuple[Array, Array]:
        """Predictions, (rows, outputs), and their gradients, (outputs, rows, parameters).

        A gradient is laid out as in model/parameters.py. `X` is not checked.
        """
        return next(self.jacobians(X, len(X)))[1:]

    def jacobians(self, X: Array, least_rows: int = 1) -> Iterator[tuple[slice, Array, Array]]:
        """`jacobian` for a slice of the rows at a time. Each overwrites the one before."""
        outputs, size = self.system.n_outputs, parameters.gradient_size(self.system)
        step = min(len(X), max(least_rows, BLOCK_VALUES // (outputs * size)))
        memory = np.empty(outputs * step * size)
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            part = np.ascontiguousarray(X[rows])
            predictions = np.empty((len(part), outputs))
            gradients = memory[: predictions.size * size].reshape(outputs, -1, size)
            kernels.active.jacobian(self.engine, part, predictions, gradients)
            yield rows, predictions, gradients

    def descent(self, X: Array, Y: Array, weights: Array) -> tuple[float, Array]:
        """The RMSE, and the direction among the parameters in which it falls fastest."""
        residuals = np.empty_like(Y)
        total = np.zeros((Y.shape[1], parameters.gradient_size(self.system)))
        for rows, predictions, gradients in self.jacobians(X):
            residuals[rows] = Y[rows] - predictions
            total += ((residuals[rows].T * weights[rows])[:, None] @ gradients)[:, 0]
        return rms(residuals, weights), join_outputs(self.system, total)

"""Conformal calibration: how large the errors were on rows that the model had not seen."""

import math
from dataclasses import dataclass

import numpy as np

from . import checks
from .checks import Array
from .record import Record
from .system import FuzzySystem

FOOTPRINT_COVERAGE = 0.9  # of `type_reduce`, for a learned footprint of uncertainty


@dataclass(frozen=True, eq=False)
class Calibration(Record):
    """An interval is the prediction, plus or minus `quantile(coverage) * scale(inputs)`."""

    scores: Array
    """(rows, outputs): each held-out row's absolute error over its scale, in rising order."""
    spread: FuzzySystem | None = None
    """A system on the model's inputs that gives the scale, which is positive. None means 1."""
    time_order: bool = False
    """Whether the rows held out were blocks of neighbouring rows, as data in time order needs."""

    def __post_init__(self) -> None:
        scores = checks.finite("scores", self.scores)
        if scores.ndim != 2 or not scores.size:
            raise ValueError(f"scores must have shape (rows, outputs), not {scores.shape}")
        if not isinstance(self.spread, FuzzySystem | None):
            raise ValueError(f"spread must be a FuzzySystem, not {type(self.spread).__name__}")
        self._settle(
            scores=checks.parameter("scores", np.sort(scores, axis=0), scores.shape, ">= 0")
        )

    def quantile(self, coverage: float) -> Array:
        """(outputs,). Infinite where too few rows were held out to vouch for that coverage."""
        if checks.real("coverage", coverage, 0, 1) == 1:
            raise ValueError("coverage must be below 1, as in 0.9 for 90%")
        rank = max(1, math.ceil((len(self.scores) + 1) * coverage - 1e-9))
        if rank > len(self.scores):
            return np.full(self.scores.shape[1], np.inf)
        return self.scores[rank - 1]

    def footprint_quantile(self) -> Array:
        """As `quantile`, for a learned footprint. It is never more than the greatest score."""
        return np.minimum(self.quantile(FOOTPRINT_COVERAGE), self.scores[-1])

    def scale(self, inputs: Array) -> Array:
        """(rows, outputs), for rows of the system's inputs."""
        shape = (len(inputs), self.scores.shape[1])
        return np.ones(shape) if self.spread is None else self.spread.predict(inputs).reshape(shape)

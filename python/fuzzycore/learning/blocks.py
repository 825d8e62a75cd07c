"""Judging models of rows in time order by their errors on held-out blocks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..model.checks import Array
from .drift import NO_BREAKS, Drift

BLOCKS = 5
SHARPNESS = 8  # a model's weight falls with this power of its error
EVIDENCE = 5  # the log of the likelihood ratio by which a larger model must win
MARGIN = 0.02  # or the share of the error


class Blocks:
    """Each block of the rows is held out of one fit, and a last fit has them all.

    *Estimates* are (fits, rows): what each of those fits says of every row.
    """

    def __init__(self, y: Array, weights: Array, breaks: Array = NO_BREAKS) -> None:
        """`breaks` are as for `Drift`."""
        self.y, self.weights, self.breaks = y, weights, breaks
        edges = np.linspace(0, len(y), BLOCKS + 1).astype(int)
        self.held = [slice(*ends) for ends in pairwise(edges)]
        self.training = np.tile(weights, (BLOCKS + 1, 1))  # each fit's weights
        for own, held in zip(self.training, self.held, strict=False):
            own[held] = 0

    def errors(self, estimates: Array) -> Array:
        """(rows,): of the fit that held each row out."""
        return np.concatenate([estimates[k, held] for k, held in enumerate(self.held)]) - self.y

    def errors_by_block(self, estimates: Array) -> Array:
        """The RMSE of each, which is never far below that of the others."""
        squares = self.errors(estimates) ** 2
        means = np.array([np.average(squares[own], weights=self.weights[own]) for own in self.held])
        return np.sqrt(means + 1e-3 * means.mean() + 1e-24)

    def error(self, estimates: Array) -> float:
        """The geometric mean over the blocks, so that one upset does not decide it."""
        return float(np.exp(np.log(self.errors_by_block(estimates)).mean()))

    def shares(self, models: Sequence[Array]) -> Array:
        """The weights of a mean of models. Errors in time order are too few to stack them by."""
        errors = np.array([self.error(estimates) for estimates in models])
        shares = (errors.min() / errors) ** SHARPNESS
        return shares / shares.sum()

    def wins(self, larger: Array, smaller: Array) -> bool:
        """Whether the larger model is the better, by its errors and by their innovations."""
        errors = np.column_stack([self.errors(larger), self.errors(smaller)])
        innovations = Drift.of(errors[:, 0], self.breaks).whiten(errors, self.breaks)
        own, other = np.average(innovations**2, axis=0, weights=self.weights) + 1e-12
        whitened = np.log(other / own) / 2
        raw = np.log((self.error(smaller) + 1e-6) / (self.error(larger) + 1e-6))
        return bool(whitened > min(EVIDENCE / len(errors), MARGIN) or raw + whitened > MARGIN)

    def levelled(self, estimates: Array) -> Array:
        """With the constant that leaves each fit no mean error on its training rows."""
        errors = np.average(estimates - self.y, axis=1, weights=self.training)
        return estimates - errors[:, None]

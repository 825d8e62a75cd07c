"""Ridge regression on rows in time order, with its penalty chosen on held-out blocks."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from ..model.checks import Array
from .blocks import Blocks
from .drift import Drift

PENALTIES = np.logspace(-8, 1.5, 20)  # as shares of a feature's sum of squares
EVIDENCE_PENALTIES = 4.0 ** np.arange(5)  # times the one that the evidence asks for
RELEVANCE_ROUNDS = 8


class LinearFit(NamedTuple):
    coefficients: Array
    """Of the fit to every row."""
    estimates: Array
    """As `Blocks` describes them."""

    @classmethod
    def mean_of(cls, fits: Sequence[Self], blocks: Blocks) -> Self:
        shares = blocks.shares([fit.estimates for fit in fits])
        return cls(*(np.tensordot(shares, parts, 1) for parts in zip(*fits, strict=True)))


class Ridge:
    """The features' sums of products, from which any set of them can be fitted."""

    def __init__(self, features: Array, blocks: Blocks, drift: Drift) -> None:
        self.features, self.blocks = features, blocks
        table = drift.whiten(
            np.column_stack([features, blocks.y, np.ones(len(features))]), blocks.breaks
        )
        table = table * np.sqrt(blocks.weights)[:, None]
        parts = [table[held].T @ table[held] for held in blocks.held]
        sums = np.sum(parts, axis=0) - np.array([*parts, 0 * parts[0]])
        self.sums = [(own - np.outer(own[-1], own[-1]) / own[-1, -1])[:-1, :-1] for own in sums]

    def fit(
        self, used: Sequence[Array], groups: Sequence[Array] = (), margin: float = 0
    ) -> LinearFit:
        """`used` are the numbers of the features that each of the blocks' fits may use.

        Each of `groups` labels the features, and gives each label a prior variance of its own.
        The penalty is the greatest whose error is within `margin` of the least.
        """
        penalties = EVIDENCE_PENALTIES if groups else PENALTIES
        counts = np.count_nonzero(self.blocks.training, axis=1)
        slopes = np.zeros((len(used), self.features.shape[1], len(penalties)))
        for fit, sums, own, rows in zip(slopes, self.sums, used, counts, strict=True):
            gram, right = sums[np.ix_(own, own)], sums[own, -1]
            if gram.trace() <= 1e-12 or sums[-1, -1] <= 1e-12:
                continue
            prior = np.full(len(own), len(own) / gram.trace())
            if groups:
                prior = _relevance(gram, right, sums[-1, -1], rows, [g[own] for g in groups])
            root = np.sqrt(prior)
            values, vectors = np.linalg.eigh(gram * root * root[:, None])
            parts = (vectors.T @ (root * right))[:, None] / (values.clip(0)[:, None] + penalties)
            fit[own] = root[:, None] * (vectors @ parts)
        paths = np.moveaxis(self.features @ slopes, -1, 0)
        estimates = [self.blocks.levelled(path) for path in paths]
        errors = np.array([self.blocks.error(own) for own in estimates])
        best = np.flatnonzero(errors <= (1 + margin) * errors.min())[-1]
        return LinearFit(slopes[-1, :, best], estimates[best])


def _relevance(gram: Array, right: Array, total: float, rows: int, groups: list[Array]) -> Array:
    """Each slope's prior variance over that of the noise, by MacKay's updates of the evidence.

    It is a product of one factor for each of its labels. A prior worth one slope steadies them.
    """
    variances, noise = np.full(len(gram), total / gram.trace() / 2), total / rows / 2
    for _ in range(RELEVANCE_ROUNDS):
        root = np.sqrt(variances / noise)
        factor = lapack.dpotrf(gram * root * root[:, None] + np.eye(len(gram)), lower=True)[0]
        scaled = lapack.dpotrs(factor, root * right, lower=True)[0]
        determined = (1 - (lapack.dtrtri(factor, lower=True)[0] ** 2).sum(axis=0)).clip(0)
        squares, slopes = scaled**2 / noise, root * scaled
        left = max(total - 2 * slopes @ right + slopes @ gram @ slopes, 1e-9 * total)
        noise = left / max(rows - determined.sum(), 1)
        for labels in groups:
            change = (np.bincount(labels, squares) + 1) / (np.bincount(labels, determined) + 1)
            variances, squares = variances * change[labels], squares / change[labels]
    return variances / noise

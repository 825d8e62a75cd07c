"""A Gaussian process, as one of the default solver's teachers.

Its covariance is a smooth term, Matern 3/2, and optionally a rough one that falls off with the
city-block distance. The rough term holds what rows share because they share a set value or a day.
scikit-learn's process has no such term, cannot warp its inputs, and holds an (n, n, inputs) array.
"""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from ... import kernels
from ...model.checks import Array
from ..problem import Problem
from ..validation import Predict

TUNING_ROWS = 700
EVALUATIONS = 30
MOST_ROWS = 2500
QUANTILES = np.linspace(0, 1, 17)
RANKED_ROWS = 20_000


class GaussianProcess:
    """Each input has a length scale in each term, and a warp from 0 (none) to 1 (even by rank).

    All are tuned once, by the marginal likelihood of the first rows, which must be in no order.
    """

    def __init__(self, problem: Problem, *, rough: bool) -> None:
        self.knots = []
        for x in np.sort(problem.X[:RANKED_ROWS].T):
            # Knots are at real values: one between two set values would be a kink that no row sees.
            values = np.unique(np.quantile(x, QUANTILES, method="nearest"))
            ranks = (x.searchsorted(values) + x.searchsorted(values, "right")) / (2 * len(x))
            self.knots.append((values, np.sqrt(12) * (ranks - 0.5)))  # of unit variance
        inputs, part = len(self.knots), problem.take(slice(TUNING_ROWS))
        logs = np.repeat([-0.5, 1] if rough else [0], inputs) - 0.5 * np.log(inputs)
        found = minimize(
            _cost,
            np.r_[logs, np.full(inputs, 0.5), -2.5, -3.5 if rough else -3],
            args=(part.X, self._shift(part.X), part.Y[:, 0], part.weights),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-8, 4)] * len(logs) + [(0, 1)] * inputs + [(-20, 3)] * 2,
            options={"maxfun": EVALUATIONS, "ftol": 1e-4},
        )
        self.rough, self.theta = rough, found.x
        self.akaike = found.fun + len(found.x)  # half of his criterion: the lower, the better

    def fit(self, problem: Problem) -> Predict:
        part = problem.take(slice(MOST_ROWS))
        known, (share, noise) = self._place(part.X), np.exp(self.theta[-2:])
        factor = _factor(_covariance(known, known, share), noise / part.weights)
        dual = lapack.dpotrs(factor, part.Y[:, 0], lower=True)[0]

        def predict(X: Array) -> Array:
            placed = self._place(X)
            blocks = (placed[:, start : start + 50] for start in range(0, len(X), 50))
            return np.concatenate([_covariance(block, known, share) @ dual for block in blocks])

        return predict

    def _shift(self, X: Array) -> Array:
        ranked = [np.interp(x, *own) for x, own in zip(X.T, self.knots, strict=True)]
        return np.column_stack(ranked) - X

    def _place(self, X: Array) -> Array:
        return _placed(self.theta, X, self._shift(X))


def _placed(theta: Array, X: Array, shift: Array) -> Array:
    """(terms, rows, inputs). `theta` is each term's log scales, the warps, and two more logs."""
    *logs, warps = theta[:-2].reshape(-1, X.shape[1])
    return np.ascontiguousarray(np.exp(logs)[:, None] * (X + warps * shift))


def _covariance(A: Array, B: Array, share: float, rates: Array | None = None) -> Array:
    """`share` is the rough term's size. `rates` gets each term's exp(-distance)."""
    sums = np.zeros((A.shape[1], B.shape[1]))
    for rough in range(len(A)):
        own = None if rates is None else rates[rough]
        kernels.active.add_covariance(A[rough], B[rough], rough, share if rough else 1, sums, own)
    return sums


def _factor(covariance: Array, noise: Array) -> Array:
    for jitter in (0, 1e-6, 1e-2, 1):
        matrix = covariance.copy()
        matrix.flat[:: len(matrix) + 1] += noise + jitter
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed:
            break
    return factor


def _cost(theta: Array, X: Array, shift: Array, y: Array, weights: Array) -> tuple[float, Array]:
    """Minus the log marginal likelihood, at the best amplitude, and its gradient."""
    table, (share, noise) = theta[:-2].reshape(-1, X.shape[1]), np.exp(theta[-2:])
    logs, warps, placed = table[:-1], table[-1], _placed(theta, X, shift)
    rates = np.empty((len(placed), len(y), len(y)))
    factor = _factor(_covariance(placed, placed, share, rates), noise / weights)
    volume = np.log(factor.diagonal()).sum()
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    dual = blas.dsymv(1, inverse, y, lower=True)
    variance = y @ dual / len(y) + 1e-30
    inverse = blas.dsyr(-1 / variance, dual, lower=True, a=inverse, overwrite_a=True)
    by_noise = 0.5 * inverse.diagonal() @ (noise / weights)
    inverse = inverse + inverse.T  # it was a triangle
    inverse.flat[:: len(y) + 1] /= 2
    rates *= inverse
    by_place = np.zeros_like(placed)
    by_place[0] = rates[0] @ placed[0] - rates[0].sum(axis=1, keepdims=True) * placed[0]
    if len(placed) > 1:
        sums = np.zeros(X.shape[::-1])
        kernels.active.signed_sums(rates[1], placed[1].T.copy(), sums)
        by_place[1] = share * sums.T
    # Faint priors keep the scales alike and the warps in the middle where the rows say little.
    spread, bend = logs - logs.mean(axis=1, keepdims=True), warps - 0.5
    by_logs = (by_place * placed).sum(axis=1) + spread / 4
    by_warps = (np.exp(logs) * (by_place * shift).sum(axis=1)).sum(axis=0) + 2 * bend
    cost = 0.5 * len(y) * np.log(variance) + volume + (spread**2).sum() / 8 + bend @ bend
    return cost, np.r_[by_logs.ravel(), by_warps, 0.5 * share * rates[1:].sum(), by_noise]

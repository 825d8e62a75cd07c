"""A Gaussian process with a Matern 3/2 kernel, as one of the default solver's teachers.

scikit-learn's holds an (n, n, inputs) array to tune its length scales, and cannot warp its inputs.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from ..model.checks import Array
from .linear_algebra import squared_distances
from .problem import Problem

TUNING_ROWS = 700
EVALUATIONS = 30
MOST_ROWS = 2500
QUANTILES = np.linspace(0, 1, 17)
UNIFORM = np.sqrt(12) * (QUANTILES - 0.5)  # the quantiles of a uniform input of unit deviation


class GaussianProcess:
    """Each input has a length scale, and a warp from 0 (as it is) to 1 (spread evenly by rank).

    Both are tuned once, by the marginal likelihood of the first rows, which must be in no order.
    """

    def __init__(self, problem: Problem) -> None:
        self.knots = []
        for knots in np.quantile(problem.X, QUANTILES, axis=0).T:
            values, which = np.unique(knots, return_inverse=True)
            self.knots.append((values, np.bincount(which, UNIFORM) / np.bincount(which)))
        inputs, part = len(self.knots), problem.take(slice(TUNING_ROWS))
        found = minimize(
            _cost,
            np.r_[np.full(inputs, -0.5 * np.log(inputs)), np.full(inputs, 0.5), -3],
            args=(part.X, self._ranked(part.X) - part.X, part.Y[:, 0], part.weights),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-8, 3)] * inputs + [(0, 1)] * inputs + [(-20, 3)],
            options={"maxfun": EVALUATIONS, "ftol": 1e-4},
        ).x
        self.scales, self.warps, self.noise = (
            np.exp(found[:inputs]),
            found[inputs:-1],
            np.exp(found[-1]),
        )

    def fit(self, problem: Problem) -> Callable[[Array], Array]:
        part = problem.take(slice(MOST_ROWS))
        known = self._place(part.X)
        factor = _factor(_kernel(known, known)[0], self.noise / part.weights)
        dual = lapack.dpotrs(factor, part.Y[:, 0], lower=True)[0]

        def predict(X: Array) -> Array:
            placed, step = self._place(X), max(32, 50_000 // len(known))
            blocks = (placed[start : start + step] for start in range(0, len(X), step))
            return np.concatenate([_kernel(block, known)[0] @ dual for block in blocks])

        return predict

    def _ranked(self, X: Array) -> Array:
        return np.column_stack([np.interp(x, *own) for x, own in zip(X.T, self.knots, strict=True)])

    def _place(self, X: Array) -> Array:
        return self.scales * (X + self.warps * (self._ranked(X) - X))


def _kernel(A: Array, B: Array) -> tuple[Array, Array]:
    """(1 + r) exp(-r), and its second factor."""
    distances = squared_distances(A, B)
    np.minimum(np.sqrt(distances, out=distances), 100, out=distances)
    decay = np.exp(-distances)
    distances += 1
    distances *= decay
    return distances, decay


def _factor(kernel: Array, noise: Array) -> Array:
    for jitter in (0, 1e-6, 1e-2, 1):
        matrix = kernel.copy()
        matrix.flat[:: len(kernel) + 1] += noise + jitter
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed:
            break
    return factor


def _cost(settings: Array, X: Array, shift: Array, y: Array, weights: Array) -> tuple[float, Array]:
    """Minus the log marginal likelihood, at the best amplitude, and its gradient."""
    inputs = X.shape[1]
    logs, warps, noise = settings[:inputs], settings[inputs:-1], np.exp(settings[-1]) / weights
    placed = np.exp(logs) * (X + warps * shift)
    kernel, decay = _kernel(placed, placed)
    factor = _factor(kernel, noise)
    volume = np.log(factor.diagonal()).sum()
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse += np.tril(inverse, -1).T
    dual = inverse @ y
    variance = y @ dual / len(y) + 1e-30
    inverse -= np.outer(dual, dual / variance)
    by_noise = 0.5 * inverse.diagonal() @ noise
    decay *= inverse.T
    by_place = decay @ placed - decay.sum(axis=1, keepdims=True) * placed
    # Faint priors keep the scales alike and the warps in the middle where the rows say little.
    spread, bend = logs - logs.mean(), warps - 0.5
    by_logs = (by_place * placed).sum(axis=0) + spread / 4
    by_warps = np.exp(logs) * (by_place * shift).sum(axis=0) + 2 * bend
    cost = 0.5 * len(y) * np.log(variance) + volume + spread @ spread / 8 + bend @ bend
    return cost, np.r_[by_logs, by_warps, by_noise]

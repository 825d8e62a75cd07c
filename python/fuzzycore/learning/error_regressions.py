"""Regressions with correlated residuals, by generalised least squares, for a sensor's warm start.

The rows are whitened as the sensor will do it: by kriging from the last few measurements.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from .. import kernels
from ..model.checks import Array
from ..model.warm_start import Covariance

COVARIANCES = (  # their lengths are in measurements
    Covariance(1, 0, 1),
    *(Covariance(length, 0, own) for length in (2, 6, 20, 200) for own in (1e-4, 0.05, 0.3, 0.7)),
    *(Covariance(length, 1, own) for length in (1, 2, 4, 8, 20) for own in (1e-5, 3e-3, 0.05)),
    *(Covariance(length, 2, own) for length in (0.7, 1.5, 3, 6) for own in (1e-6, 1e-4, 3e-3)),
)
PENALTIES = 10 ** np.arange(-1, 6.1, 0.5)
SURVEY_PENALTY = 30.0  # with which the covariances are compared
FINALISTS = 5
BLOCKS = 4
LEAST_PRIOR = 0.02  # of the innovations' variance, that each feature may yet prove to explain


class ErrorRegression(NamedTuple):
    """The fields are a row of those of a WarmStart."""

    error: float
    covariance: Covariance
    variance: float
    weights: Array
    priors: Array


def fit_error_regression(features: Array, y: Array, rows: Array, ahead: int) -> ErrorRegression:
    """The best at foreseeing `y` from measurements that are `ahead` apart. `rows` are their times.

    A quick fit ranks the covariances, and the best few are cross-validated on blocks.
    """
    count = int(np.clip(len(y) // (3 * ahead), 1, kernels.active.REMEMBERED))
    own = np.arange(count * ahead, len(y))
    earlier = own[:, None] - ahead * np.arange(1, count + 1)
    lags, pattern = np.unique(rows[own, None] - rows[earlier], axis=0, return_inverse=True)
    table, spacing = np.column_stack([features, y]), np.median(np.diff(rows))
    before = table[earlier]

    def sums_of(covariance: Covariance) -> tuple[Array, float]:
        """(blocks, columns, columns) of the whitened rows, and the variance that kriging leaves."""
        near = covariance.at(lags)
        weights = np.linalg.solve(covariance.at(lags[:, None] - lags[..., None]), near[..., None])
        left = np.maximum(1 - np.sum(weights[..., 0] * near, axis=1), 1e-9)[pattern.ravel()]
        whitened = table[own] - (weights[pattern.ravel()].swapaxes(1, 2) @ before)[:, 0]
        whitened /= np.sqrt(left * ahead)[:, None]  # neighbouring rows share their innovations
        sums = [part.T @ part for part in np.array_split(whitened, BLOCKS)]
        return np.array(sums), float(np.exp(np.log(left).mean()))

    found = []
    for covariance in COVARIANCES:
        covariance = covariance._replace(length=covariance.length * spacing)
        sums, left = sums_of(covariance)
        found.append((_survey(sums) * left, covariance, sums, left))
    found.sort(key=lambda own: own[0])
    fits = (_validated(*own[1:], len(earlier) / ahead) for own in found[:FINALISTS])
    return min(fits, key=lambda fit: fit.error)


def _survey(sums: Array) -> float:
    """The squared errors of each half of the rows, under a ridge regression on the other."""
    halves, total = (sums[: BLOCKS // 2].sum(axis=0), sums[BLOCKS // 2 :].sum(axis=0)), 0.0
    for fitted, held in (halves, halves[::-1]):
        gram = fitted[:-1, :-1] + SURVEY_PENALTY * np.eye(len(fitted) - 1)
        weights = np.r_[cho_solve(cho_factor(gram), fitted[:-1, -1]), -1]
        total += weights @ held @ weights
    return total


def _validated(covariance: Covariance, sums: Array, left: float, rows: float) -> ErrorRegression:
    whole, errors = sums.sum(axis=0), np.zeros(len(PENALTIES))
    for held in sums:
        fitted = whole - held
        values, vectors = np.linalg.eigh(fitted[:-1, :-1])
        path = vectors @ (
            (fitted[-1, :-1] @ vectors)[:, None] / (values.clip(0)[:, None] + PENALTIES)
        )
        path = np.vstack([path, -np.ones(len(PENALTIES))])
        errors += np.einsum("ij,ij->j", path, held @ path).clip(0)
    best = np.flatnonzero(errors <= 1.01 * errors.min())[-1]
    gram, penalty, variance = whole[:-1, :-1], PENALTIES[best], errors[best] / rows + 1e-12
    weights = np.linalg.solve(gram + penalty * np.eye(len(gram)), whole[:-1, -1])
    priors = 1 / penalty + LEAST_PRIOR / np.maximum(gram.diagonal() / rows, 1e-3)
    return ErrorRegression(variance * left, covariance, variance, weights, priors)

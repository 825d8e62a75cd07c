"""What rules may add to a linear model of rows in time order, as far as that wins on blocks.

Two kernel regressions learn the linear model's residuals. Their mean fades away from the training
rows, and is shrunk by the doubt that the held-out blocks leave about it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ...model.checks import Array
from ..blocks import Blocks
from ..linear_algebra import squared_distances
from ..problem import Problem
from ..ridge import LinearFit
from ..validation import Predict
from .gaussian_process import GaussianProcess

CENTRES = 300
LENGTHS = (0.5, 1, 2)  # as shares of the usual distance from the middle of the rows
PENALTIES = np.logspace(-5, -1, 5)  # for each row
TUNING_ROWS, PROCESS_ROWS = 400, 1200
LANDMARKS = 1500  # rows, from which nearness is measured
REACH = 2.0  # times the distance from the training rows that most held-out rows are within
FLOOR = 0.1  # added to the variance of each direction, so that no direction is vanishingly narrow
DOUBT = 2  # times the variance of the mean gain on the blocks, by which that gain is shrunk
LEAST_GAIN = 0.03  # of the error


class Correction(NamedTuple):
    predict: Predict
    """Of the fit to every row."""
    estimates: Array
    """As `Blocks` describes them."""


def fit_correction(problem: Problem, blocks: Blocks, line: LinearFit) -> Correction | None:
    """None if it does not win. `problem` has the rows of `blocks`, in order."""
    fading = _nearness(problem, blocks)
    members = [
        learn(problem, blocks, line.estimates, fading.estimates)
        for learn in (_kernel_ridge, _gaussian_process)
    ]
    shares = blocks.shares([line.estimates + own.estimates for own in members])
    estimates = np.tensordot(shares, [own.estimates for own in members], 1)
    gains = np.log(blocks.errors_by_block(line.estimates))
    gains -= np.log(blocks.errors_by_block(line.estimates + estimates))
    if gains.mean() < LEAST_GAIN:
        return None
    # As in James and Stein's estimator.
    if (trust := 1 - DOUBT * gains.var(ddof=1) / len(gains) / gains.mean() ** 2) <= 0:
        return None

    def predict(X: Array) -> Array:
        return trust * fading.predict(X) * (shares @ [own.predict(X) for own in members])

    return Correction(predict, trust * estimates)


def _nearness(problem: Problem, blocks: Blocks) -> Correction:
    """From 1 among the training rows to 0 far from them, by Mahalanobis's distance."""
    variances, axes = eigh(np.atleast_2d(np.cov(problem.X.T)))
    axes = axes / np.sqrt(variances.clip(0) + FLOOR)
    marks = np.sort(problem.rng.permutation(len(problem.X))[:LANDMARKS])
    landmarks = problem.X[marks] @ axes

    def squares(X: Array, known: Array) -> Array:
        parts = np.array_split(X @ axes, len(X) // 64 + 1)
        return np.concatenate([squared_distances(part, known).min(axis=1) for part in parts])

    held = np.zeros(len(problem.X))
    for rows, weights in zip(blocks.held, blocks.training, strict=False):
        held[rows] = squares(problem.X[rows], landmarks[weights[marks] > 0])
    reach = REACH**2 * np.quantile(held, 0.9) + 1e-9
    return Correction(
        lambda X: 1 / (1 + (squares(X, landmarks) / reach) ** 2),
        1 / (1 + (held * (blocks.training == 0) / reach) ** 2),
    )


def _kernel_ridge(problem: Problem, blocks: Blocks, line: Array, fading: Array) -> Correction:
    """Gaussian kernels at some of the rows. An input counts for more if its slope is steeper."""
    X, (rows, inputs) = problem.X, problem.X.shape
    slopes = np.linalg.solve(X.T @ X + 0.05 * rows * np.eye(inputs), X.T @ blocks.y)
    scale = np.sqrt((np.abs(slopes) + 1e-9) / (np.abs(slopes) + 1e-9).sum())
    centres = X[problem.rng.permutation(rows)[:CENTRES]] * scale
    pulls, found = blocks.training * (blocks.y - line), []

    def kernels(scaled: Array, length: float) -> Array:
        return np.exp(squared_distances(scaled, centres) / (-2 * length**2))

    for length in LENGTHS:
        values, axes = eigh(kernels(centres, length))
        axes = (axes / np.sqrt(values.clip(1e-300)))[:, values > 1e-6 * values[-1]]
        features = kernels(X * scale, length) @ axes
        parts = [(features[own].T * blocks.weights[own]) @ features[own] for own in blocks.held]
        paths = []
        for held, pull in zip([*parts, 0], pulls, strict=True):
            values, vectors = np.linalg.eigh(sum(parts) - held)
            shrunk = (pull @ features @ vectors)[:, None] / (values[:, None] + rows * PENALTIES)
            paths.append(vectors @ shrunk)
        for path in np.moveaxis(np.array(paths), -1, 0):
            estimates = fading * (path @ features.T)
            found.append((blocks.error(line + estimates), length, axes @ path[-1], estimates))
    _, length, weights, estimates = min(found, key=lambda own: own[0])
    return Correction(lambda new: kernels(new * scale, length) @ weights, estimates)


def _gaussian_process(problem: Problem, blocks: Blocks, line: Array, fading: Array) -> Correction:
    order = problem.rng.permutation(len(problem.X))
    residuals = [replace(problem, Y=(blocks.y - own)[:, None]) for own in line]
    process = GaussianProcess(residuals[-1].take(order[:TUNING_ROWS]), rough=False)
    estimates = np.zeros_like(line)
    for at, (own, weights) in enumerate(zip(residuals, blocks.training, strict=True)):
        predict = process.fit(own.take(order[weights[order] > 0][:PROCESS_ROWS]))
        if (held := weights == 0).any():
            estimates[at, held] = predict(problem.X[held])
    return Correction(predict, fading * estimates)

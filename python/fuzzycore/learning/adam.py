"""Adam: many cheap steps on small batches of rows. It places many rules well, but not precisely."""

from collections.abc import Callable

import numpy as np

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from . import coordinates
from .gradients import jacobian
from .problem import Problem, Solution

BATCH = 128
RATE = 0.04  # in standard units
CONSEQUENT_SHARE = 0.2  # of the rate
SPREAD_SHARE = 0.05
BLUNT = 0.5  # a mean moves in units of its set's deviation, down to this sharpness
EPOCH = 250  # steps
FAR = 6.0  # deviations; a row further out counts for less, or its gradient would drown the rest
SINGLE = np.float32

Gradient = Callable[[Array], Array]
"""From the numbers of some rows to the gradient of their squared errors, at the moving point."""


def adam(
    system: FuzzySystem,
    problem: Problem,
    steps: int,
    *,
    rate: float = RATE,
    batch: int = BATCH,
    judge: Problem | None = None,
) -> Solution:
    """The rate falls to 0 over the last half of the steps. The curve is the error on `judge`."""
    judge = judge or problem
    reach = np.maximum(np.abs(problem.X).max(axis=1) / FAR, 1)
    weights = problem.weights / reach**2
    make = _matrix_gradient if has_matrix_form(system) else _kernel_gradient
    point = coordinates.coordinates_of(system).astype(SINGLE)
    gradient = make(system, point, problem, weights)
    least = coordinates.floors(system).astype(SINGLE)
    rates = rate * coordinates.movable(system).astype(SINGLE)
    own = parameters.groups(system, rates)
    for group in (own.consequents, own.slopes):
        group *= CONSEQUENT_SHARE
    for group in (own.mean_spreads, own.consequent_spreads):
        group *= SPREAD_SHARE
    # Moments that decay into subnormal numbers would slow every step tenfold.
    mean, square, tiny = np.zeros_like(point), np.zeros_like(point), SINGLE(1e-15)
    sharpness = parameters.groups(system, point).sigmas
    curve = [judge.error(system)]
    for first in range(0, steps, EPOCH):
        batches = problem.rng.integers(len(problem.X), size=(min(EPOCH, steps - first), batch))
        for step, rows in enumerate(batches, first + 1):
            found = gradient(rows)
            found += tiny
            mean += 0.1 * (found - mean)
            square += 0.01 * (found * found - square)
            size = min(1, step / 50, 2 * (1 - step / (steps + 1))) * (1 - 0.99**step) ** 0.5
            move = size * rates * mean / (np.sqrt(square) + 1e-7)
            move[: len(sharpness)] /= np.maximum(sharpness, BLUNT)
            point -= move
            np.maximum(point, least, out=point)
        if not np.isfinite(point).all():
            break
        system = coordinates.system_at(system, point)
        curve.append(judge.error(system))
        problem.progress(min(1, (first + EPOCH) / steps))
    return Solution(system, curve)


def has_matrix_form(system: FuzzySystem) -> bool:
    """Whether the logarithms of the firings are one product of matrices."""
    plain = not (system.is_interval or system.input_noise.any()) and system.tnorm == "product"
    return plain and coordinates.has_own_sets(system)


def _kernel_gradient(
    system: FuzzySystem, point: Array, problem: Problem, weights: Array
) -> Gradient:
    def gradient(rows: Array) -> Array:
        now = coordinates.system_at(system, point)
        predictions, gradients = jacobian(now, problem.X[rows])
        misses = (predictions - problem.Y[rows]).T * weights[rows]
        total = np.nan_to_num(misses[:, None] @ gradients)[:, 0]
        coordinates.convert_gradients(now, total)
        return coordinates.join_outputs(now, total).astype(SINGLE)

    return gradient


def _matrix_gradient(
    system: FuzzySystem, point: Array, problem: Problem, weights: Array
) -> Gradient:
    """The same through BLAS in single precision, which is several times faster."""
    (rules, inputs), outputs, X = system.rules.shape, system.n_outputs, problem.X
    terms = 0 if system.slopes is None else inputs
    columns = [-0.5 * X * X, X, np.ones((len(X), 1)), weights[:, None], problem.Y]
    data = np.concatenate(columns, axis=1, dtype=SINGLE)
    one = 2 * inputs
    quadratic, lines = (
        np.empty((rules, one + 1), SINGLE),
        np.empty((outputs, terms + 1, rules), SINGLE),
    )
    total = np.zeros(len(parameters.pack(system)), SINGLE)
    by, used = parameters.groups(system, total), (system.rules >= 0).astype(SINGLE)
    own = parameters.groups(system, point)

    def gradient(rows: Array) -> Array:
        batch = data.take(rows, axis=0)
        powers, linear = batch[:, : one + 1], batch[:, one - terms : one + 1]
        means, sharp = own.means.reshape(rules, -1), own.sigmas.reshape(rules, -1) * used
        quadratic[:, :inputs] = precision = sharp * sharp
        quadratic[:, inputs:one] = pull = precision * means
        quadratic[:, one] = -0.5 * np.einsum("ij,ij->i", pull, means)
        lines[:, :terms], lines[:, terms] = own.slopes, own.consequents

        firing = quadratic @ powers.T  # (rules, rows), as are the values for each output
        firing -= firing.max(axis=0)
        np.exp(np.maximum(firing, -25, out=firing), out=firing)
        inverse = 1 / firing.sum(axis=0)
        values = lines.transpose(0, 2, 1) @ linear.T
        predictions = np.einsum("ij,kij->kj", firing, values) * inverse
        misses = (predictions - batch[:, one + 2 :].T) * (batch[:, one + 1] * inverse)

        by_lines = (misses[:, None] * linear.T) @ firing.T
        by.slopes[:], by.consequents[:] = by_lines[:, :terms], by_lines[:, terms]
        values -= predictions[:, None]
        values *= firing
        sums = (values @ (misses[:, :, None] * powers)).sum(axis=0)
        offsets = sums[:, inputs:one] - means * sums[:, one:]
        by.means[:] = (precision * offsets).ravel()
        by.sigmas[:] = (
            sharp * (2 * sums[:, :inputs] + means * (sums[:, inputs:one] + offsets))
        ).ravel()
        return total

    return gradient

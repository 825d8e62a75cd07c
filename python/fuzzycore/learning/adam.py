"""Adam: many cheap steps on small batches of rows. It places many rules well, but not precisely."""

from collections.abc import Callable

import numpy as np

from .. import kernels
from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from . import coordinates
from .gradients import TrainableSystem
from .problem import Problem, Solution

BATCH = 128
RATE = 0.04  # in standard units
CONSEQUENT_SHARE = 0.5  # of the rate
SPREAD_SHARE = 0.05
WIDE_SET = 0.5  # a mean moves in its set's standard deviations, down to this sharpness
EPOCH = 250  # steps
MOST_EPOCHS = 100  # in the curve; a long run has longer ones
FAR = 6.0  # standard deviations; a row further out counts for less, or it would drown the rest
WIDEST_LOCAL_SET = 10.0  # standard deviations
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
    limit: float = np.inf,
    decay: float = 0,
    monitor: Problem | None = None,
    background: bool = False,
) -> Solution:
    """The rate falls to 0 over the last half of the steps. The curve is the error on `monitor`.

    An error pulls no harder than one of size `limit`, which is Huber's loss. A step at the full
    rate takes the share `decay` off each sharpness, consequent and slope. With `background`, the
    first rule's consequent stays as it is, and no set grows wide enough to fire far from the rows.
    """
    monitor = monitor or problem
    reach = np.maximum(np.abs(problem.X).max(axis=1) / FAR, 1)
    weights = problem.weights / reach**2
    make = _matrix_gradient if has_matrix_form(system) else _kernel_gradient
    point = coordinates.coordinates_of(system).astype(SINGLE)
    gradient = make(system, point, problem, weights, limit)
    least = coordinates.floors(system).astype(SINGLE)
    rates = rate * coordinates.movable(system).astype(SINGLE)
    own = parameters.groups(system, rates)
    for group in (own.consequents, own.slopes):
        group *= CONSEQUENT_SHARE
    for group in (own.mean_spreads, own.consequent_spreads):
        group *= SPREAD_SHARE
    if background:
        own.consequents[:, 0] = own.slopes[..., 0] = 0
        parameters.groups(system, least).sigmas[:] = 1 / WIDEST_LOCAL_SET
    optimiser = kernels.active.Adam(point, rates, least, len(system.sets), WIDE_SET, decay)
    curve = [monitor.error(system)]
    counts = np.arange(1, steps + 1)
    sizes = np.minimum(counts / 50, 2 * (1 - counts / (steps + 1))).clip(max=1)
    sizes *= np.sqrt(1 - 0.99**counts)
    epoch = max(EPOCH, -(-steps // MOST_EPOCHS))
    for first in range(0, steps, epoch):
        own_sizes = sizes[first : first + epoch].tolist()
        batches = problem.rng.integers(len(problem.X), size=(len(own_sizes), batch), dtype=np.intp)
        for rows, size in zip(batches, own_sizes, strict=True):
            optimiser.step(gradient(rows), size)
        if not np.isfinite(point).all():
            break
        system = coordinates.system_at(system, point)
        curve.append(monitor.error(system))
        problem.progress(min(1, (first + epoch) / steps))
    return Solution(system, curve)


def has_matrix_form(system: FuzzySystem) -> bool:
    """Whether the logarithms of the firings are one product of matrices."""
    type1 = not (system.is_interval or system.input_noise.any()) and system.tnorm == "product"
    return type1 and coordinates.has_own_sets(system)


def _kernel_gradient(
    system: FuzzySystem, point: Array, problem: Problem, weights: Array, limit: float
) -> Gradient:
    trainable = TrainableSystem(system)

    def gradient(rows: Array) -> Array:
        trainable.move(coordinates.parameters_at(system, point))
        predictions, gradients = trainable.jacobian(problem.X[rows])
        residuals = (predictions - problem.Y[rows]).clip(-limit, limit).T * weights[rows]
        total = np.nan_to_num(residuals[:, None] @ gradients)[:, 0]
        coordinates.convert_gradients(system, trainable.parameters, total)
        return coordinates.join_outputs(system, total).astype(SINGLE)

    return gradient


def _matrix_gradient(
    system: FuzzySystem, point: Array, problem: Problem, weights: Array, limit: float
) -> Gradient:
    """The same in single precision and with no Jacobian.

    This second copy of the forward pass stays for its speed. Without it, Adam takes 9 times the
    processor time for 8 rules on 3 inputs, and 21 times for 64 rules on 8.
    """
    X = problem.X
    columns = [-0.5 * X * X, X, np.ones((len(X), 1)), weights[:, None], problem.Y]
    data = np.ascontiguousarray(np.concatenate(columns, axis=1, dtype=SINGLE))
    used = np.ascontiguousarray(system.rules >= 0, SINGLE)
    return kernels.active.BatchGradient(data, point, used, system.slopes is not None, limit)

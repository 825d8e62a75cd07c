"""Levenberg-Marquardt within linear limits, for any system.

Its derivatives are finite differences, since the kernels' own know a set only by its centre and
width, and know neither output sets nor sums. Hand-written systems are small enough for that.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from ...model.checks import Array
from ..budget import require_room
from ..metrics import rms
from ..problem import Problem, outputs_of
from .limits import Limits

EPOCHS = 30
ROWS = 4000  # at most, for the derivatives
STEP = 1e-4
FIRST_DAMPING, DAMPING_GROWTH, DAMPING_RELIEF, TRIES = 1e-3, 6, 4, 7
SETTLED = 1e-3  # of the cost


def constrained_marquardt(
    limits: Limits, point: Array, problem: Problem, scale: Array, epochs: int | None
) -> tuple[Array, list[float]]:
    """The best point, and the error after each epoch in units of the targets' `scale`.

    `problem` is in the system's own units. Each parameter has a unit Gaussian prior on its move.
    """
    part, free = problem.take(slice(ROWS)), np.flatnonzero(limits.least < limits.most)
    size = part.Y.size * len(free) + 6 * len(point) ** 2
    require_room(size, f"tuning {len(free):,} parameters within limits", "set max_shift=None")
    roots, (rows, ends) = np.sqrt(part.weights)[:, None] / scale, limits.inequalities()
    binding = rows[:, free].any(axis=1)
    rows, ends = rows[binding], ends[binding]

    def residuals(at: Array) -> Array:
        try:
            system = limits.system_at(at)
        except ValueError:  # a lower function has risen above its upper
            return np.full(part.Y.size, np.inf)
        smooth = replace(system, defuzzifier="centroid") if system.on_grid else system
        return ((part.Y - outputs_of(smooth, part.X)) * roots).ravel()

    def derivative(at: int) -> Array:
        for step in (STEP, -STEP):
            change = errors - residuals(point + step * (np.arange(len(point)) == at))
            if np.abs(change).max() < 1e6:  # and else a row has ceased to fire
                return change / step
        return 0 * errors

    errors, damping, curve = residuals(point), FIRST_DAMPING, list[float]()
    epochs = EPOCHS if epochs is None else epochs
    for epoch in range(epochs if len(free) else 0):
        jacobian = np.array([derivative(at) for at in free.tolist()])
        noise = max(float(np.mean(errors**2)), 1e-20)
        gram = jacobian @ jacobian.T + noise * np.eye(len(free))
        descent, cost = (
            jacobian @ errors - noise * point[free],
            errors @ errors + noise * point @ point,
        )
        for _ in range(TRIES):
            damped, trial = gram + damping * np.diag(gram.diagonal()), point.copy()
            trial[free] += _least_within(damped, descent, rows[:, free], ends - rows @ point)
            trial = trial.clip(limits.least, limits.most)
            found = residuals(trial)
            if (gain := cost - found @ found - noise * trial @ trial) > 0:
                point, errors, damping = trial, found, damping / DAMPING_RELIEF
                break
            damping *= DAMPING_GROWTH
        curve.append(rms(errors[:, None], np.ones(len(errors))))
        problem.progress((epoch + 1) / epochs)
        if not gain > SETTLED * cost:
            break
    return point, curve


def _least_within(gram: Array, descent: Array, rows: Array, ends: Array) -> Array:
    """The step that minimises step' gram step / 2 - descent' step, with rows @ step >= ends.

    This is Lawson and Hanson's least distance programming.
    """
    factor = cholesky(gram + 1e-12 * gram.trace() * np.eye(len(gram)), lower=True)
    whitened = solve_triangular(factor, descent, lower=True)
    normals = solve_triangular(factor, rows.T, lower=True)
    if (shortfalls := ends - whitened @ normals).max(initial=0) > 0:
        table, last = np.vstack([normals, shortfalls]), np.r_[0 * whitened, 1]
        table /= np.linalg.norm(table, axis=0)
        left = table @ nnls(table, last, maxiter=30 * len(ends))[0] - last
        whitened = whitened - left[:-1] / left[-1] if left[-1] else 0 * whitened
    return solve_triangular(factor, whitened, lower=True, trans="T")

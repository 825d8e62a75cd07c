"""Levenberg-Marquardt on every parameter, with Gaussian priors set by MacKay's evidence updates."""

import numpy as np
from scipy.linalg import lapack

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from . import coordinates
from .budget import require_room
from .gradients import TrainableSystem
from .marquardt import DampingRule, damped, marquardt_step
from .problem import Problem, Solution

EPOCHS = 40
FIRST_UPDATE = 6  # before this epoch the fit is too crude to say how strong the priors should be
UPDATE_EVERY = 3
# Of the priors at first, for the means, mean spreads, sharpnesses, consequents, their spreads and
# the slopes.
PRECISIONS = np.array([1.0, 100.0, 1.0, 10.0, 100.0, 10.0])
DAMPING = DampingRule(growth=5, relief=2.5, tries=6)
SETTLED = 2e-3  # of the error, over four epochs


def epoch_work(system: FuzzySystem, rows: int) -> float:
    """Roughly the floating-point operations of one epoch."""
    size = float(coordinates.movable(system).sum())
    return rows * (size**2 / system.n_outputs + 300 * size) + size**3


def levenberg_marquardt(
    system: FuzzySystem, problem: Problem, epochs: int | None, *, evidence: bool = True
) -> Solution:
    """The priors pull toward `system`. Without `evidence` they are faint, for exact rows."""
    epochs = EPOCHS if epochs is None else epochs
    free = coordinates.movable(system)
    require_room(
        4 * int(free.sum()) ** 2,
        f"Levenberg-Marquardt with {free.sum():,} parameters",
        "use fewer rules or solver='auto'",
    )
    kinds = np.empty(len(free), np.intp)
    for kind, group in enumerate(parameters.groups(system, kinds)):
        group[:] = kind
    kinds, least = kinds[free], coordinates.floors(system)
    point = coordinates.coordinates_of(system)
    centre, count = point[free], problem.Y.size
    trainable, best, curve = TrainableSystem(system), None, [problem.error(system)]
    # Everything is in units of the noise's variance, which is first guessed.
    noise = max(0.3 * curve[0] ** 2, 1e-20)
    precisions, damping = PRECISIONS * (1 if evidence else 0.01), 10 * np.sqrt([noise])

    def accept(_: Array, steps: Array) -> Array:
        nonlocal point
        trial = point.copy()
        trial[free] += steps[0]
        np.maximum(trial, least, out=trial)
        if np.abs(trial).max() < 1e30:
            error = trainable.move(coordinates.parameters_at(system, trial)).error(problem)
            if count * error**2 + prior @ (trial[free] - centre) ** 2 < cost:
                point = trial
                curve.append(error)
        return np.array([point is trial])

    for epoch in range(epochs):
        gram, descent = _normal_equations(trainable, problem, free)
        offset, squares = point[free] - centre, count * curve[-1] ** 2
        if evidence and epoch >= FIRST_UPDATE and epoch % UPDATE_EVERY == 0:
            known = _determined(gram, noise * precisions[kinds])
            known, moved = (
                np.bincount(kinds, part, len(PRECISIONS)) for part in (known, offset**2)
            )
            precisions = (known + 1) / (moved + 0.1 / PRECISIONS)
            noise = max(squares / max(count - known.sum(), 0.05 * count), 1e-20)
        prior = noise * precisions[kinds]
        cost, descent = squares + prior @ offset**2, descent - prior * offset
        if len(marquardt_step(gram[None], descent[None], damping, DAMPING, accept, prior)):
            break
        if curve[-1] <= curve[0]:
            best = point
        problem.progress((epoch + 1) / epochs)
        if epoch > 2 * FIRST_UPDATE and max(curve[-5:]) - min(curve[-5:]) < SETTLED * curve[-1]:
            break
    return Solution(system if best is None else coordinates.system_at(system, best), curve)


def _normal_equations(
    trainable: TrainableSystem, problem: Problem, free: Array
) -> tuple[Array, Array]:
    """J'J and J'(y - prediction) over the free coordinates, summed a block of rows at a time."""
    system = trainable.system
    (columns,) = free[: parameters.gradient_size(system)].nonzero()
    grams = np.zeros((system.n_outputs, len(columns), len(columns)))
    descents = np.zeros(grams.shape[:2])
    for rows, predictions, gradients in trainable.jacobians(problem.X, least_rows=512):
        roots = np.sqrt(problem.weights[rows])
        coordinates.convert_gradients(system, trainable.parameters, gradients)
        for output, design in enumerate(gradients.take(columns, axis=2)):
            design *= roots[:, None]
            design += 1e-100  # products of faint firings would be subnormal, and slow
            grams[output] += design.T @ design
            descents[output] += (roots * (problem.Y[rows] - predictions)[:, output]) @ design
    if system.n_outputs == 1:
        return grams[0], descents[0]
    gram, descent = np.zeros((free.sum(), free.sum())), np.zeros(free.sum())
    common = int(free[: 3 * len(system.sets)].sum())  # the sets' coordinates serve every output
    for output, own in enumerate(np.arange(common, len(gram)).reshape(system.n_outputs, -1)):
        at = np.r_[:common, own]
        gram[np.ix_(at, at)] += grams[output]
        descent[at] += descents[output]
    return gram, descent


def _determined(gram: Array, prior: Array) -> Array:
    """How far the rows, rather than the prior, settle each coordinate: from 0 to 1."""
    factor = lapack.dpotrf(damped(gram.copy(), prior).T, lower=True, overwrite_a=True)[0]
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return np.clip(np.nan_to_num(1 - prior * np.einsum("ij,ij->j", inverse, inverse)), 0, 1)

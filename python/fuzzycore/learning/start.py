"""The system that training starts from."""

from dataclasses import replace

import numpy as np

from ..model.checks import Array
from ..model.system import FuzzySystem
from .placement import Placement
from .problem import Problem

# At zero the spreads' gradients vanish, so they would stay there.
MEAN_SPREAD = 0.1  # of the set's deviation
CONSEQUENT_SPREAD = 0.05  # of the target's deviation


def linear_fit(problem: Problem) -> Array:
    """Slopes, (inputs, outputs), of a ridge regression; centred data needs no intercept."""
    weighted = problem.X.T * problem.weights
    gram = weighted @ problem.X
    return np.linalg.solve(gram + 0.1 * np.eye(len(gram)), weighted @ problem.Y)


def first_system(
    problem: Problem, placement: Placement, *, interval: bool, linear: bool
) -> FuzzySystem:
    """Rules where `placement` puts them, with consequents from one linear fit to all rows."""
    means, sigmas = placement
    slopes = linear_fit(problem)
    # Between rules that tie exactly, rounding would decide the first steps.
    spreads = CONSEQUENT_SPREAD * np.linspace(0.9, 1.1, len(means))[:, None]
    system = FuzzySystem.gaussian(
        means,
        sigmas,
        means @ slopes * (not linear),
        mean_spread=interval * MEAN_SPREAD * sigmas,
        consequent_spread=interval * spreads,
        slopes=np.tile(slopes.T, (len(means), 1, 1)) if linear else None,
    )
    # An input that never varied says nothing, so no rule should react when it does.
    return replace(system, rules=np.where(np.ptp(problem.X, axis=0) > 0, system.rules, -1))

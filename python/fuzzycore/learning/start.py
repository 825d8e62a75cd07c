"""The system that training starts from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..model.checks import Array
from ..model.levels import Levels
from ..model.system import FuzzySystem
from .placement import Placement
from .problem import Problem
from .ridge import LinearFit

# At zero the spreads' gradients vanish, so they would stay there.
MEAN_SPREAD = 0.1  # of the set's standard deviation
CONSEQUENT_SPREAD = 0.05  # of the target's standard deviation
NO_INPUTS = np.zeros(0)


def linear_fit(problem: Problem) -> tuple[Array, Array]:
    """The intercepts and the slopes, (inputs, outputs), of a ridge regression."""
    x, y = (np.average(part, axis=0, weights=problem.weights) for part in (problem.X, problem.Y))
    centred = problem.X - x
    weighted = centred.T * problem.weights
    slopes = np.linalg.solve(weighted @ centred + 0.1 * np.eye(len(x)), weighted @ problem.Y)
    return y - x @ slopes, slopes


def first_system(problem: Problem, placement: Placement, *, linear: bool) -> FuzzySystem:
    """Type-1 rules where `placement` puts them, with consequents from a linear fit."""
    means, sigmas, outputs = placement
    intercepts, slopes = linear_fit(problem)
    if linear or outputs is None:
        outputs = intercepts + means @ slopes * (not linear)
    lines = np.tile(slopes.T, (len(means), 1, 1)) if linear else None
    system = FuzzySystem.gaussian(means, sigmas, outputs, slopes=lines)
    # An input that never varied carries no information, so no rule should react to it.
    return replace(system, rules=np.where(np.ptp(problem.X, axis=0) > 0, system.rules, -1))


class Structure(NamedTuple):
    """The system that the user has asked for, in standard units."""

    n_rules: int | None
    placement: Placement | None
    """None leaves it to the solver."""
    linear: bool
    is_interval: bool
    tnorm: str
    input_noise: Array
    levels: Levels | None
    lines: Sequence[LinearFit] = ()
    """A linear model of each output, if the search for dynamics has found one."""
    readable: bool = False
    directions: Array = NO_INPUTS
    """By input: 1 where the output may not fall with it, -1 where it may not rise, and else 0."""
    is_flag: Array = NO_INPUTS
    """By input: whether it is only ever 0 or 1."""

    def start(self, problem: Problem, placement: Placement) -> FuzzySystem:
        return self.with_footprint(first_system(problem, placement, linear=self.linear), 1)

    def with_footprint(self, system: FuzzySystem, size: float) -> FuzzySystem:
        """Type-1 product rules as this kind, any footprint `size` times the usual."""
        if self.is_interval:
            # Between rules that tie exactly, rounding would decide the first steps.
            spreads = size * CONSEQUENT_SPREAD * np.linspace(0.9, 1.1, system.n_rules)[:, None]
            sets = replace(system.sets, mean_spreads=size * MEAN_SPREAD * system.sets.sigmas)
            system = replace(system, sets=sets, consequent_spreads=spreads)
        return replace(system, tnorm=self.tnorm, input_noise=self.input_noise, levels=self.levels)

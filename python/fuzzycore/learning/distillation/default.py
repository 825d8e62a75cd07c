"""The default solver, which goes one way for shuffled rows and another for rows in time order."""

from dataclasses import replace

import numpy as np

from ...model.checks import Array
from ...model.system import FuzzySystem
from ..adam import EPOCH, adam
from ..levenberg import epoch_work, levenberg_marquardt
from ..placement import overlapping
from ..problem import Problem, Solution
from ..splits import FEWEST_ROWS
from ..start import Structure
from ..time_order import in_time_order, looks_like_a_process
from .blocked import distil_in_time_order
from .committee import Committee, fit_committees
from .distiller import KERNEL_STEPS, Distiller

GRAIN = 2.0**-14  # in standard units
TIE = 0.0618  # of a grain; evenly spaced values would fall exactly between two
TUNING_WORK = 1e9  # in an epoch of Levenberg-Marquardt; beyond it Adam does as well, far sooner


def rounded(problem: Problem) -> Problem:
    """The solver's many steps would otherwise amplify the rounding errors of a change of unit."""

    def to(grain: Array | float, values: Array) -> Array:
        return np.rint(values / grain + TIE) * grain

    weights = to(np.spacing(problem.weights) * 2**30, problem.weights)
    return replace(problem, X=to(GRAIN, problem.X), Y=to(GRAIN, problem.Y), weights=weights)


def distil(structure: Structure, problem: Problem, epochs: int | None) -> Solution:
    """Rows that are too few to cross-validate, or constant, are fitted directly."""
    n_rules, placement = structure.n_rules or 1, structure.placement
    if len(problem.X) < FEWEST_ROWS or not (np.ptp(problem.X, axis=0).any() and problem.Y.any()):
        start = structure.start(problem, placement or overlapping(problem, n_rules))
        return tune(start, problem, epochs)

    if committees := shuffled_committees(problem):
        return Distiller(problem, committees, epochs).solve(structure)
    return distil_in_time_order(structure, problem, epochs)


def shuffled_committees(problem: Problem) -> list[Committee]:
    """One for each output, or none if the rows turn out to be in time order."""
    if looks_like_a_process(problem):
        return []
    committees = fit_committees(problem.stage(0, 0.3))
    return [] if any(in_time_order(problem, own.held) for own in committees) else committees


def tune(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """Improve a given system on the rows themselves, by the best solver that its size allows."""
    if epoch_work(system, len(problem.X)) <= TUNING_WORK:
        return levenberg_marquardt(system, problem, epochs)
    steps = min(KERNEL_STEPS, 4 * len(problem.X)) if epochs is None else EPOCH * epochs
    tuned, curve, _ = adam(system, problem, steps, rate=0.01)
    return Solution(tuned if curve[-1] <= curve[0] else system, curve)

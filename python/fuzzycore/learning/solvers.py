"""The registry of solvers. All that depends on which one is chosen stands in its entry."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ..model.checks import Array
from ..model.system import FuzzySystem
from . import placement
from .additive import learner, naming
from .backpropagation import bp_bp, ols_bp
from .distillation import default
from .hybrid import hybrid
from .levenberg import levenberg_marquardt
from .problem import Problem, Solution
from .rbf import rbf
from .start import Structure

Tune: TypeAlias = Callable[[FuzzySystem, Problem, int | None], Solution]


class Solver(NamedTuple):
    """Its functions work in standard units. `epochs` of None means the solver's own number."""

    tune: Tune
    """Improves a system for so many epochs."""
    consequent: str = "constant"
    """What consequent="auto" stands for."""
    place: Callable[[Problem, int | None], placement.Placement] = placement.automatic
    """What init="auto" stands for."""
    build: Callable[[Structure, Problem, int | None], Solution] | None = None
    """Takes the place of `place` and `tune`, for a solver that finds its own rules."""
    prepare: Callable[[Problem], Problem] = lambda problem: problem
    """Applied to the rows first, unless init is a system."""
    finish: Callable[[FuzzySystem, Array, Array], FuzzySystem] = lambda system, X, Y: system
    """Applied last, in the units of the data."""

    def solve(self, structure: Structure, problem: Problem, epochs: int | None) -> Solution:
        if self.build:
            return self.build(structure, problem, epochs)
        placed = structure.placement or self.place(problem, structure.n_rules)
        return self.tune(structure.start(problem, placed), problem, epochs)


SOLVERS = {
    "auto": Solver(default.tune, "linear", build=default.distil, prepare=default.rounded),
    "lm": Solver(levenberg_marquardt, "linear", placement.overlapping),
    "anfis": Solver(hybrid, "linear"),
    "rbf": Solver(rbf, place=placement.radial),
    "ols-bp": Solver(ols_bp),
    "bp-bp": Solver(bp_bp),
}
# What "auto" stands for with readable=True or monotonic_cst.
ADDITIVE = SOLVERS["auto"]._replace(build=learner.learn, finish=naming.with_short_numbers)

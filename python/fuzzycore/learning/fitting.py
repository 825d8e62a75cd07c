"""From data and settings to a trained system in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.levels import Levels
from ..model.system import TNORMS, FuzzySystem
from .backpropagation import bp_bp, ols_bp
from .budget import require_room
from .placement import PLACEMENTS
from .problem import Problem, Progress, Solution, Units, convert
from .start import first_system

KINDS = ("t1", "it2", "gt2", "it3")
CONSEQUENTS = ("constant", "linear")
SOLVERS: dict[str, Callable[[FuzzySystem, Problem, int | None], Solution]] = {
    "ols-bp": ols_bp,
    "bp-bp": bp_bp,
}
N_ALPHAS = 100  # the paper's best
AUTO_NOISE = 0.1  # of each input's deviation


@dataclass(frozen=True)
class Settings:
    """FuzzyRegressor's arguments, checked."""

    kind: str
    n_rules: int | None
    init: str | FuzzySystem
    consequent: str
    tnorm: str
    input_noise: Any
    levels: int | Levels | None
    weighting: str
    solver: str
    max_epochs: int | None

    def __post_init__(self) -> None:
        checks.choice("kind", self.kind, KINDS)
        checks.choice("consequent", self.consequent, CONSEQUENTS)
        checks.choice("tnorm", self.tnorm, TNORMS)
        checks.choice("solver", self.solver, SOLVERS)
        if not isinstance(self.init, FuzzySystem):
            checks.choice("init", self.init, PLACEMENTS)
        if self.n_rules is not None:
            checks.whole("n_rules", self.n_rules, 1, checks.MAX_RULES)
        if self.max_epochs is not None:
            checks.whole("max_epochs", self.max_epochs, 0)
        if not isinstance(self.levels, Levels | None):
            checks.whole("levels", self.levels, 1, checks.MAX_ALPHAS)

    def level_table(self) -> Levels | None:
        make = {"gt2": Levels.general, "it3": Levels.type3}.get(self.kind)
        if make is None:
            return None
        if isinstance(self.levels, Levels):
            return self.levels
        return make(self.levels or N_ALPHAS, self.weighting)

    def standard_noise(self, inputs: Units) -> Array:
        if isinstance(self.input_noise, str):
            checks.choice("input_noise", self.input_noise, ["auto"])
            return np.full_like(inputs.scale, AUTO_NOISE)
        noise = checks.parameter("input_noise", self.input_noise, inputs.scale.shape, ">= 0")
        return noise / inputs.scale


def fit_system(
    settings: Settings,
    X: Array,
    Y: Array,
    weights: Array,
    rng: np.random.Generator,
    n_threads: int,
    progress: Progress,
) -> Solution:
    """`X` and `Y` are finite and 2-D, and `weights` positive. The curve is in standard units."""
    checks.within_limits(1, X.shape[1])
    inputs, outputs = Units.of(X, weights), Units.of(Y, weights)
    problem = Problem(
        inputs.standardise(X),
        outputs.standardise(Y),
        weights / weights.mean(),
        rng,
        n_threads,
        progress,
    )
    start = _start(settings, problem, inputs, outputs)
    system, curve = SOLVERS[settings.solver](start, problem, settings.max_epochs)
    if min(curve) > np.sqrt(np.average(problem.Y**2, axis=0, weights=weights).mean()):
        system = _flat(system)
    return Solution(convert(system, inputs, outputs), curve)


def _start(settings: Settings, problem: Problem, inputs: Units, outputs: Units) -> FuzzySystem:
    init, shape = settings.init, (problem.X.shape[1], problem.Y.shape[1])
    if isinstance(init, FuzzySystem):
        if (init.n_inputs, init.n_outputs) != shape:
            raise ValueError(
                f"init has {init.n_inputs} inputs and {init.n_outputs} outputs, "
                f"but the data has {shape[0]} and {shape[1]}"
            )
        return convert(init, inputs.inverse(), outputs.inverse())
    levels, noise = settings.level_table(), settings.standard_noise(inputs)
    # Parameters, their copies, rates, gradients and the kernels' constants.
    require_room(40 * (settings.n_rules or 1) * shape[0], "that many rules", "lower n_rules")
    system = first_system(
        problem,
        PLACEMENTS[init](problem, settings.n_rules),
        interval=settings.kind != "t1",
        linear=settings.consequent == "linear",
    )
    return replace(system, tnorm=settings.tnorm, input_noise=noise, levels=levels)


def _flat(system: FuzzySystem) -> FuzzySystem:
    """The same rules, all predicting the mean: the last resort when training does worse."""
    slopes = None if system.slopes is None else 0 * system.slopes
    return replace(system, consequents=0 * system.consequents, consequent_spreads=0, slopes=slopes)

"""What is to be fitted, and how."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.levels import WEIGHTINGS, Levels
from ..model.system import FuzzySystem
from ..model.system_checks import TNORMS
from .placement import PLACEMENTS
from .problem import Units

KINDS = ("t1", "it2", "gt2", "it3")
CONSEQUENTS = ("auto", "constant", "linear", "mamdani")
SOLVERS = ("auto", "lm", "anfis", "rbf", "ols-bp", "bp-bp")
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
    radius: float
    calibrate: bool
    time_order: bool | None

    def __post_init__(self) -> None:
        checks.choice("kind", self.kind, KINDS)
        checks.choice("consequent", self.consequent, CONSEQUENTS)
        checks.choice("tnorm", self.tnorm, TNORMS)
        checks.choice("solver", self.solver, SOLVERS)
        checks.choice("weighting", self.weighting, WEIGHTINGS)
        checks.real("radius", self.radius, 1e-3)
        if self.time_order not in (None, True, False):
            raise ValueError(f"time_order must be True, False or None, not {self.time_order!r}")
        if not isinstance(self.init, FuzzySystem):
            checks.choice("init", self.init, PLACEMENTS)
        if self.n_rules is not None:
            checks.whole("n_rules", self.n_rules, 1, checks.MAX_RULES)
        if self.max_epochs is not None:
            checks.whole("max_epochs", self.max_epochs, 0)
        if not isinstance(self.levels, Levels | None):
            checks.whole("levels", self.levels, 1, checks.MAX_ALPHAS)

    @property
    def linear(self) -> bool:
        if self.consequent == "auto":
            return self.solver in ("auto", "lm", "anfis")
        return self.consequent == "linear"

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

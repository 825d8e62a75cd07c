"""What is to be fitted, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.levels import WEIGHTINGS, Levels
from ..model.system import FuzzySystem
from ..model.system_checks import TNORMS
from ..model.validity import read_limits
from .additive.learner import READABLE
from .placement import PLACEMENTS
from .scaling import Scaler
from .solvers import ADDITIVE, SOLVERS, Solver

KINDS = ("t1", "it2", "gt2", "it3")
CONSEQUENTS = ("auto", "constant", "linear", "mamdani")
N_ALPHAS = 100  # the paper's best
RADIUS = 0.5
MAX_SHIFT = 0.15
AUTO_NOISE = 0.1  # of each input's standard deviation


@dataclass(frozen=True)
class FitSettings:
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
    n_jobs: int | None
    random_state: Any
    readable: bool
    monotonic_cst: Any
    """As the user gave it, or by the time the solver has it, 1, -1 or 0 for each input."""
    bounds: Any
    locked: Any
    max_shift: float | None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        settings = cls(**{field.name: getattr(estimator, field.name) for field in fields(cls)})
        settings._refuse_conflicts()
        return settings

    def __post_init__(self) -> None:
        checks.choice("kind", self.kind, KINDS)
        checks.choice("consequent", self.consequent, CONSEQUENTS)
        checks.choice("tnorm", self.tnorm, TNORMS)
        checks.choice("solver", self.solver, SOLVERS)
        checks.choice("weighting", self.weighting, WEIGHTINGS)
        checks.real("radius", self.radius, 1e-3)
        if self.time_order not in (None, True, False):
            raise ValueError(f"time_order must be True, False or None, not {self.time_order!r}")
        if isinstance(self.init, str) and " then " in self.init:
            raise ValueError("init is the text of a system; give FuzzySystem.from_text(text)")
        if not isinstance(self.init, FuzzySystem):
            checks.choice("init", self.init, ["auto", *PLACEMENTS])
        if self.n_rules is not None:
            checks.whole("n_rules", self.n_rules, 1, checks.MAX_RULES)
        if self.max_epochs is not None:
            checks.whole("max_epochs", self.max_epochs, 0)
        if not isinstance(self.levels, Levels | None):
            checks.whole("levels", self.levels, 1, checks.MAX_ALPHAS)
        if self.readable not in (True, False):
            raise ValueError(f"readable must be True or False, not {self.readable!r}")
        if len({*read_limits("bounds", self.bounds)}) < 2:
            raise ValueError(f"bounds must be (low, high) with room between, not {self.bounds!r}")
        if self.max_shift is not None:
            checks.real("max_shift", self.max_shift, 0, 1, closed=True)

    def _refuse_conflicts(self) -> None:
        """A setting that another would silently overrule is a mistake."""
        has_levels = self.kind in ("gt2", "it3")
        if self.radius != RADIUS and self.init != "subtractive":
            raise ValueError("radius is for init='subtractive' alone; leave it out")
        if self.weighting != WEIGHTINGS[0] and isinstance(self.levels, Levels):
            raise ValueError("levels is a table with weights of its own, so leave weighting out")
        if self.is_additive:
            self._refuse_other_rules()
        is_tuned = isinstance(self.init, FuzzySystem)
        if not is_tuned and (self.locked is not None or self.max_shift not in (MAX_SHIFT, None)):
            raise ValueError("locked and max_shift are for tuning a system, so they need init")
        if isinstance(self.init, FuzzySystem):
            self._refuse_other_structure(self.init)
        elif not has_levels and (self.levels is not None or self.weighting != WEIGHTINGS[0]):
            raise ValueError(
                f"{'weighting' if self.levels is None else 'levels'} is for kind='gt2' or 'it3', "
                f"and kind={self.kind!r} has no levels"
            )

    def _refuse_other_rules(self) -> None:
        """Additive rules are of one form, which is what keeps them readable and monotonic."""
        agreed = {
            "solver": self.solver == "auto",
            "init": isinstance(self.init, str) and self.init == "auto",
            "consequent": self.consequent != "mamdani",
            "tnorm": self.tnorm == "product",
            "input_noise": not isinstance(self.input_noise, str) and not np.any(self.input_noise),
        }
        for name in (name for name, agrees in agreed.items() if not agrees):
            asked = "readable=True" if self.readable else "monotonic_cst"
            raise ValueError(
                f"{name}={getattr(self, name)!r} cannot keep {asked}; leave one of them out"
            )
        if self.readable and (self.n_rules or 1) > READABLE.rules:
            raise ValueError(f"readable rules are at most {READABLE.rules}, not {self.n_rules}")

    def _refuse_other_structure(self, init: FuzzySystem) -> None:
        """A setting that is not the default must say what `init` already has."""
        form = "mamdani" if init.output_sets else "constant" if init.slopes is None else "linear"
        kinds = ("t1",) if not init.is_interval else ("gt2", "it3") if init.levels else ("it2",)
        noise = self.input_noise
        agreed = {
            "kind": self.kind in ("t1", *kinds),
            "n_rules": self.n_rules in (None, init.n_rules),
            "consequent": self.consequent in ("auto", form),
            "tnorm": self.tnorm in ("product", init.tnorm),
            "input_noise": init.input_noise.any()
            if isinstance(noise, str)
            else not np.any(noise) or _same(noise, init.input_noise),
            "levels": (self.levels is None and self.weighting == WEIGHTINGS[0])
            or _same_levels(
                self.levels if isinstance(self.levels, Levels) else self.level_table(), init.levels
            ),
        }
        for name in (name for name, agrees in agreed.items() if not agrees):
            raise ValueError(
                f"{name} is {getattr(self, name)!r}, but init is {init!r}, which is tuned as it "
                f"is; leave {name} out, or build init as it should be"
            )

    @property
    def is_additive(self) -> bool:
        own = self.monotonic_cst
        signs = list(own.values()) if isinstance(own, Mapping) else own
        return bool(self.readable or (own is not None and np.any(np.asarray(signs, object) != 0)))

    @property
    def keeps_meaning(self) -> bool:
        """Whether a given system is tuned within limits that are measured from it."""
        is_limited = self.max_shift is not None or self.locked is not None
        return isinstance(self.init, FuzzySystem) and is_limited

    @property
    def learns_footprint(self) -> bool:
        """Whether type-1 rules are fitted, and then given spreads from their errors."""
        is_default = bool(self.method.build) and not isinstance(self.init, FuzzySystem)
        return is_default and self.kind != "t1" and self.consequent != "mamdani"

    @property
    def method(self) -> Solver:
        return ADDITIVE if self.is_additive else SOLVERS[self.solver]

    @property
    def linear(self) -> bool:
        usual = SOLVERS[self.solver].consequent
        return (usual if self.consequent == "auto" else self.consequent) == "linear"

    @property
    def corrects_a_line(self) -> bool:
        """Whether rows in time order get a linear model, and rules that correct it locally."""
        return bool(SOLVERS[self.solver].build) and self.linear and self.init == "auto"

    def level_table(self) -> Levels | None:
        make = {"gt2": Levels.general, "it3": Levels.type3}.get(self.kind)
        if make is None:
            return None
        if isinstance(self.levels, Levels):
            return self.levels
        return make(self.levels or N_ALPHAS, self.weighting)

    def standard_noise(self, inputs: Scaler) -> Array:
        if isinstance(self.input_noise, str):
            checks.choice("input_noise", self.input_noise, ["auto"])
            return np.full_like(inputs.scale, AUTO_NOISE)
        noise = checks.parameter("input_noise", self.input_noise, inputs.scale.shape, ">= 0")
        return noise / inputs.scale


def _same(given: Any, own: Array) -> bool:
    return np.size(given) in (1, own.size) and np.allclose(np.ravel(given), own, 1e-9, 0)


def _same_levels(given: Levels | None, own: Levels | None) -> bool:
    if given is None or own is None:
        return False
    return _same(given.shrink, own.shrink) and _same(given.weights, own.weights)

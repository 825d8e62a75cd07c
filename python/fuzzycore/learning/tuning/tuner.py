"""What `fit` does with an `init` system."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ...model.engine import obstacle_to_training, require_trainable
from ...model.rule_base import span
from ...model.system import FuzzySystem
from .. import mamdani
from ..hybrid import hybrid
from ..metrics import rms
from ..problem import Problem, Solution
from ..scaling import Scaler, convert
from ..settings import FitSettings
from ..solvers import Tune
from .constrained import constrained_marquardt
from .limits import Limits
from .locks import Locks, read_locks

MOST_DIFFERENCED = 400  # parameters; beyond that, only the consequents are fitted to limited sets


class Tuner(NamedTuple):
    """The scalers lead from the units of `init` to the standard ones of a problem."""

    settings: FitSettings
    init: FuzzySystem
    inputs: Scaler
    outputs: Scaler

    def solve(self, problem: Problem) -> tuple[FuzzySystem, list[float]]:
        """The tuned system in the units of `init`, and the curve."""
        init, shape = self.init, (problem.X.shape[1], problem.Y.shape[1])
        if (init.n_inputs, init.n_outputs) != shape:
            raise ValueError(
                f"init has {init.n_inputs} inputs and {init.n_outputs} outputs, "
                f"but the data has {shape[0]} and {shape[1]}"
            )
        X, Y = self.inputs.inverse_transform(problem.X), self.outputs.inverse_transform(problem.Y)
        rows, locks = replace(problem, X=X, Y=Y), read_locks(self.settings.locked, init)
        start = replace(init, at_least=None, at_most=None, coverage=None)
        if len(unfired := rows.unfired_rows(start)):
            raise ValueError(
                f"no rule of init fires for row {problem.times[unfired].min()} of X, "
                "so it cannot learn from that row; widen its sets or leave such rows out"
            )
        if init.input_ranges is not None and init.sets.names:
            _require_overlap(init, X)
        has_words = bool(start.output_sets and start.output_sets.sets.names)
        if self.settings.keeps_meaning or start.defuzzifier == "sum" or has_words:
            system, curve = self._within_limits(start, problem, rows, locks)
        else:
            system, curve, _ = self._freely(start, problem)
        return min(start, system, key=lambda own: self._error(own, rows)), curve

    def _error(self, system: FuzzySystem, rows: Problem) -> float:
        return rms(rows.residuals(system) / self.outputs.scale, rows.weights)

    def _freely(
        self, system: FuzzySystem, problem: Problem, solver: Tune | None = None
    ) -> Solution:
        require_trainable(mamdani.centre_of_sets(system))
        start = convert(system, self.inputs.inverse(), self.outputs.inverse())
        tune, epochs = (
            (solver, 1) if solver else (self.settings.method.tune, self.settings.max_epochs)
        )
        found = tune(mamdani.centre_of_sets(start), problem, epochs)
        moved = replace(found.system, consequent_names=None)
        tuned = mamdani.with_moved_outputs(moved, mamdani.reaching(start, problem.Y))
        return found._replace(system=convert(tuned, self.inputs, self.outputs))

    def _within_limits(
        self, start: FuzzySystem, problem: Problem, rows: Problem, locks: Locks
    ) -> tuple[FuzzySystem, list[float]]:
        """A solver that was asked for by name, or that suits the system, goes first."""
        settings, curve = self.settings, [self._error(start, rows)]
        if settings.max_epochs == 0:
            return start, curve
        if not locks.output_sets.any():
            start = mamdani.stretched(start, rows.Y)
        ranges = _ranges(start, rows.X)
        limits = Limits(start, ranges, (self.inputs, self.outputs), locks, settings.max_shift)
        point = np.zeros(len(limits.starts))
        is_plain = not (obstacle_to_training(start) or start.consequent_names)
        is_plain &= not any(mask.any() for mask in locks)
        if settings.solver not in ("auto", "lm") or (is_plain and start.has_gaussian_rules):
            free, curve, _ = self._freely(start, problem.stage(0, 0.5))
            nearest, is_within = limits.point_of(free)
            if is_within:
                return replace(free, consequent_names=start.consequent_names), curve
            rows = rows.stage(0.5, 1)
            if is_plain and len(point) > MOST_DIFFERENCED:
                found = self._freely(limits.system_at(nearest), problem.stage(1, 1), hybrid)
                return found.system, [*curve, found.curve[-1]]
            point = min(point, nearest, key=lambda own: self._error(limits.system_at(own), rows))
        point, more = constrained_marquardt(
            limits, point, rows, self.outputs.scale, settings.max_epochs
        )
        return limits.system_at(point), [*curve, *more]


def _require_overlap(system: FuzzySystem, X: Array) -> None:
    rows = zip(system.input_labels, system.plotted_ranges, X.T, strict=True)
    for name, (low, high), x in rows:
        if x.max() < low - 1e-9 * (high - low) or x.min() > high + 1e-9 * (high - low):
            raise ValueError(
                f"{name} runs from {x.min():.6g} to {x.max():.6g} in X, but init declares it from "
                f"{low:.6g} to {high:.6g}; check its units"
            )


def _ranges(system: FuzzySystem, X: Array) -> Array:
    """(inputs, 2): as declared, or else those of the rows."""
    return np.array(list(map(span, X.T))) if system.input_ranges is None else system.input_ranges

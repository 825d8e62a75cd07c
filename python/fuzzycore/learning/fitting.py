"""From data and settings to a trained system in the user's units."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..model import checks
from ..model.calibration import Calibration
from ..model.checks import Array
from ..model.support import Support
from ..model.system import FuzzySystem
from ..model.threads import thread_count
from ..model.validity import read_limits
from . import mamdani, placement
from .augmentation import Augmenter
from .budget import require_room
from .calibration import calibration_of, refit_and_hold_out
from .clustering import distinct_rows
from .footprint import with_footprint
from .groups import first_rows, groups_of, together
from .poor_fits import is_worse_than_mean, warn_if_poor, with_safe_consequents
from .problem import HeldOut, Problem, Progress, Solution, outputs_of
from .randomness import generator
from .ridge import LinearFit
from .scaling import Scaler, convert, flag_columns
from .selection import MOST_INPUTS, narrowed, select_inputs, widened
from .settings import FitSettings
from .solvers import Solver
from .splits import FEWEST_ROWS
from .start import Structure
from .support import support_of
from .thread_limit import one_thread
from .time_order import looks_like_a_process
from .tuning.tuner import Tuner
from .validation import Predict

SAMPLE_ROWS = 400


class Fit(NamedTuple):
    system: FuzzySystem
    curve: Array
    """In standard units."""
    calibration: Calibration | None
    sample: Array
    """Blends of the training rows' inputs, which show where they lay."""
    inputs: Array
    """The columns of X that the system takes. That is all of them, unless there were `groups`."""
    support: Support


def fit_system(
    settings: FitSettings,
    X: Array,
    Y: Array,
    weights: Array,
    progress: Progress | None = None,
    lines: Sequence[LinearFit] = (),
    groups: Array | None = None,
    *,
    row_groups: Array | None = None,
) -> Fit:
    """`X` and `Y` are finite and 2-D, and `weights` positive.

    `lines` are a linear model of each output, on rows in time order, for the solver to start from.
    `groups` label the inputs, and a group that no rule uses is left out of the system.
    `row_groups` label the rows that must be held out together.
    """
    rng, n_threads = generator(settings.random_state), thread_count(settings.n_jobs, "n_jobs")
    progress = progress or (lambda done: None)
    checks.within_limits(1, X.shape[1])
    if settings.is_additive and Y.shape[1] > 1:
        raise ValueError(
            f"readable=True and monotonic_cst take one target, but y has {Y.shape[1]}; "
            "fit a model for each"
        )
    first, weights = np.arange(len(X)), weights / weights.max()
    if not lines:  # copies of a row are merged, so that none is held out while its twin is learned
        first, weights = distinct_rows(np.hstack([X, Y]), weights)
    bunches = None
    if not (lines or settings.time_order):  # blocks of neighbouring rows serve those
        bunches = groups_of(X[first], None if row_groups is None else row_groups[first])
    order = together(rng.permutation(len(first)), bunches)
    times, weights = first[order], weights[order] / weights.mean()
    X, Y = X[times], Y[times]
    inputs, outputs = Scaler.standard(X, weights), Scaler.standard(Y, weights)
    x, y = (np.ascontiguousarray(part) for part in (inputs.transform(X), outputs.transform(Y)))
    problem = Problem(x, y, weights, rng, n_threads, progress, times, settings.time_order)
    problem = replace(problem, groups=None if bunches is None else bunches[order])
    lines = [
        LinearFit(line.coefficients * inputs.scale / scale, (line.estimates - origin) / scale)
        for line, origin, scale in zip(lines, *outputs, strict=False)
    ]
    is_flag = flag_columns(X)
    solver, init = settings.method, settings.init
    if isinstance(init, FuzzySystem):
        learn: Callable[[Problem], tuple[Solution, Predict]] = partial(
            _tune, Tuner(settings, init, inputs, outputs)
        )
    else:
        learner = _Learner(solver, settings, inputs, outputs, lines, is_flag)
        learn, problem = learner.learn, solver.prepare(problem)

    with one_thread():
        (system, curve, held), predict = learn(problem)
        warn_if_poor(predict, problem)
        kept, every = np.arange(X.shape[1]), problem
        if groups is not None:
            system, kept = narrowed(system, groups)
            problem, X = replace(problem, X=problem.X[:, kept]), X[:, kept]
            inputs = Scaler(inputs.origin[kept], inputs.scale[kept])
        calibration = None
        if settings.calibrate and len(X) >= FEWEST_ROWS:
            if held is None:
                held = refit_and_hold_out(lambda part: learn(part)[1], every, predict)
            calibration = calibration_of(problem, held, inputs, outputs)
        if settings.learns_footprint:
            own = (
                HeldOut(np.arange(len(X)), predict(every.X) - y, weights) if held is None else held
            )
            errors = calibration or calibration_of(problem, own, inputs, outputs)
            may_split = not (settings.n_rules or settings.is_additive or init != "auto")
            system = with_footprint(system, X, errors, may_split=may_split)
        is_timed = calibration.time_order if calibration else looks_like_a_process(every)
        rows = first_rows(problem.groups, len(X))
        rows = rows[np.argsort(times[rows])] if is_timed else rows
        support = support_of(X[rows], is_flag[kept], time_order=is_timed)
        likely = np.argsort(rng.exponential(size=len(X)) / weights)[:SAMPLE_ROWS]
        sample = Augmenter(problem.X[likely], rng).interpolate(min(SAMPLE_ROWS, 4 * len(X)))
    progress(1.0)
    sample = np.clip(inputs.inverse_transform(sample), X.min(axis=0), X.max(axis=0))
    system = solver.finish(system, X, Y)
    return Fit(_bounded(system, settings), np.array(curve), calibration, sample, kept, support)


def _bounded(system: FuzzySystem, settings: FitSettings) -> FuzzySystem:
    """Within the bounds that were asked for, or else within those of `init`."""
    own = settings.init if isinstance(settings.init, FuzzySystem) else system
    low, high = read_limits("bounds", settings.bounds)
    return replace(
        system,
        at_least=np.array(low) if np.isfinite(low) else own.at_least,
        at_most=np.array(high) if np.isfinite(high) else own.at_most,
    )


def _tune(tuner: Tuner, problem: Problem) -> tuple[Solution, Predict]:
    """The system in the user's units, and its predictions in standard ones."""
    system, curve = tuner.solve(problem)

    def predict(X: Array) -> Array:
        return tuner.outputs.transform(outputs_of(system, tuner.inputs.inverse_transform(X)))

    return Solution(system, curve), predict


class _Learner(NamedTuple):
    solver: Solver
    settings: FitSettings
    inputs: Scaler
    outputs: Scaler
    lines: Sequence[LinearFit]
    is_flag: Array

    def learn(self, problem: Problem) -> tuple[Solution, Predict]:
        """As `_tune`."""
        found = self._solve(problem)
        system = convert(found.system, self.inputs, self.outputs)
        return found._replace(system=system), partial(outputs_of, found.system)

    def _solve(self, problem: Problem) -> Solution:
        """In standard units."""
        settings = self.settings
        # Parameters, their copies, rates, gradients and the kernels' constants.
        size = 40 * (settings.n_rules or 1) * problem.X.shape[1]
        require_room(size, "that many rules", "lower n_rules")
        if settings.is_additive:
            return self.solver.solve(
                self._additive_structure(problem), problem, settings.max_epochs
            )
        found = self._solve_on_selected_inputs(problem)
        system = _ignoring_constant_inputs(found.system, problem)
        best = self._with_outputs(system, problem)
        if is_worse_than_mean(best, problem):
            others = (
                self._with_outputs(s, problem) for s in with_safe_consequents(system, problem)
            )
            best = min(best, *others, key=problem.error)
        return found._replace(system=best)

    def _solve_on_selected_inputs(self, problem: Problem) -> Solution:
        settings, noise = self.settings, self.settings.standard_noise(self.inputs)
        is_wide = problem.X.shape[1] > MOST_INPUTS and len(problem.X) >= FEWEST_ROWS
        drifts = is_wide and looks_like_a_process(problem)
        if not is_wide or (drifts and settings.corrects_a_line):  # that selects for itself
            return self.solver.solve(self._structure(problem, noise), problem, settings.max_epochs)
        inputs, slopes, narrow = select_inputs(problem, drifts=drifts, linear=settings.linear)
        narrow = replace(narrow, time_order=drifts or problem.time_order)
        found = self.solver.solve(
            self._structure(narrow, noise[inputs]), narrow, settings.max_epochs
        )
        return found._replace(system=widened(found.system, inputs, slopes, noise))

    def _with_outputs(self, system: FuzzySystem, problem: Problem) -> FuzzySystem:
        if self.settings.consequent != "mamdani":
            return system
        widths = mamdani.WIDTHS[: 1 if self.settings.max_epochs == 0 else None]
        systems = [mamdani.with_gaussian_outputs(system, width) for width in widths]
        return min(systems, key=problem.take(slice(2000)).error)

    def _structure(self, problem: Problem, noise: Array) -> Structure:
        own, placed = self.settings, None
        if own.init == "subtractive":
            placed = placement.subtractive(problem, own.n_rules, own.radius)
        elif own.init != "auto":
            placed = placement.PLACEMENTS[str(own.init)](problem, own.n_rules)
        is_interval = own.kind != "t1" and (own.is_additive or not own.learns_footprint)
        shape = own.n_rules, placed, own.linear, is_interval, own.tnorm
        return Structure(*shape, noise, own.level_table(), self.lines)

    def _additive_structure(self, problem: Problem) -> Structure:
        own, zeros = self.settings, np.zeros(problem.X.shape[1], int)
        return self._structure(problem, zeros)._replace(
            readable=own.readable,
            directions=zeros if own.monotonic_cst is None else np.asarray(own.monotonic_cst),
            is_flag=self.is_flag,
        )


def _ignoring_constant_inputs(system: FuzzySystem, problem: Problem) -> FuzzySystem:
    varies = np.ptp(problem.X, axis=0) > 0
    if system.slopes is None or varies.all():
        return system
    return replace(system, slopes=system.slopes * varies)

"""The default solver: the smallest rule base that imitates a committee of teachers closely.

Rules fitted straight to a few thousand noisy rows overfit long before they run out of freedom. The
committee can label any number of blended rows, without noise, so the rules are free to use it all.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.checks import Array
from ...model.system import FuzzySystem
from ..adam import BATCH, EPOCH, adam
from ..augmentation import Augmenter
from ..levenberg import epoch_work, levenberg_marquardt
from ..placement import overlapping
from ..problem import HeldOut, Problem, Solution
from ..splits import FEWEST_ROWS
from ..start import Structure, first_system
from .committee import Committee, fit_committees
from .pruning import pruned

GRAIN = 2.0**-14  # in standard units
TIE = 0.0618  # of a grain; evenly spaced values would fall exactly between two
MOST_RULES = 64
CLOSE = 0.02  # of the committee's squared error: a gap to it that is not worth more rules
CLOSEST = 1e-8  # of the target's variance
MANY_INPUTS = 30
BLENDS_PER_ROW = 60
MOST_BLENDS = 50_000
MOST_VALUES = 3_000_000  # in the rows that the rules learn from
FAR_BLENDS = 0.2  # fewer beyond 1,000 rows, which leave few gaps to fill
EXTRAPOLATED = 0.08  # rows beyond the data, as a share of the blends
EXTRAPOLATED_WEIGHT = 0.1
OUTLYING = 1.5  # of the committee's RMSE: a greater gap is not worth a rule
DECAY = 1e-4  # without it, a few narrow rules grow steep and extrapolate badly
SHORT_STEPS = 3000
STEPS = 45_000
KERNEL_STEPS = 1500
POLISH_WORK = 5e10  # floating-point operations
POLISH_EPOCHS = 25
TUNING_WORK = 1e9  # in an epoch of Levenberg-Marquardt; beyond it Adam does as well, far sooner
SPREADS = (1, 0.3, 0.1, 0.03)  # the sizes that are tried for an interval system's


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

    distiller = Distiller(problem, fit_committees(problem.stage(0, 0.4)), epochs)

    def begin(count: int) -> FuzzySystem:
        found = placement or overlapping(distiller.training, count)
        return first_system(distiller.training, found, linear=structure.linear)

    if structure.n_rules or placement:
        system, curve, _ = distiller.train(begin(n_rules), STEPS, 0.9)
    else:
        system, curve, _ = distiller.smallest(begin, min(MOST_RULES, len(problem.X) // 2))
    system = distiller.finish(distiller.polish(system), structure)
    return Solution(system, [*curve, problem.error(system)], distiller.held_out(system))


def tune(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """Improve a given system on the rows themselves, by the best solver that its size allows."""
    if epoch_work(system, len(problem.X)) <= TUNING_WORK:
        return levenberg_marquardt(system, problem, epochs)
    steps = min(KERNEL_STEPS, 4 * len(problem.X)) if epochs is None else EPOCH * epochs
    tuned, curve, _ = adam(system, problem, steps, rate=0.01)
    return Solution(tuned if curve[-1] <= curve[0] else system, curve)


class Distiller:
    """Fits rules to `training` rows and checks them on `validation` rows. Committees label both."""

    def __init__(self, problem: Problem, committees: list[Committee], epochs: int | None) -> None:
        self.problem, self.committees = problem, committees
        rows, most = len(problem.X), MOST_VALUES // problem.X.shape[1]
        # With many inputs, new rows are much further off than blends, so some are kept to validate.
        apart = min(max(rows // 8, 2), 500) if problem.X.shape[1] > MANY_INPUTS else 0
        augmenter, far = Augmenter(problem.X[apart:], problem.rng), FAR_BLENDS * min(1, 1000 / rows)
        blends = augmenter.interpolate(min(BLENDS_PER_ROW * rows, MOST_BLENDS, most), far)
        real, beyond = (
            problem.X[apart:][:most],
            augmenter.extrapolate(int(EXTRAPOLATED * len(blends))),
        )
        labelled = self._labelled(np.vstack([real, blends, beyond]))
        labelled.weights[len(real) + len(blends) :] = EXTRAPOLATED_WEIGHT
        again = np.arange(max(len(blends) // 2 - len(real), 0)) % len(real)
        order = problem.rng.permutation(np.r_[np.arange(len(labelled.X)), again])
        self.training = labelled.take(order)
        if apart:
            augmenter = Augmenter(problem.X[:apart], problem.rng)
        self.validation = self._labelled(augmenter.interpolate(min(10 * rows, 4000)))
        noise = np.mean([committee.shuffled.mean_square() for committee in committees])
        self.close = max(CLOSE * float(noise), CLOSEST)
        self.outlying = OUTLYING * np.sqrt(self.close / CLOSE)
        self.effort = min(1, rows / 300) ** 2
        self.limit = 10 * STEPS if epochs is None else EPOCH * epochs

    def gap(self, system: FuzzySystem) -> float:
        """The squared error on the validation rows, where 1 or less is close enough."""
        return self.validation.error(system) ** 2 / self.close

    def train(self, start: FuzzySystem, steps: float, done: float = 0.5) -> Solution:
        stage = replace(self.training, progress=self.problem.stage(0.5, done).progress)
        monitor = self.problem.take(slice(2000))
        if start.n_rules == 1:  # it starts as a linear fit, and only its ridge is left to undo
            if epoch_work(start, len(stage.X)) > POLISH_WORK / 10:
                return Solution(start, [monitor.error(start)])
            system = levenberg_marquardt(start, stage, min(3, self.limit), evidence=False).system
            return Solution(system, [monitor.error(start), monitor.error(system)])
        # Many rows earn larger batches, and wide systems get fewer steps to bound the work.
        steps *= self.effort
        growth = np.clip(len(self.problem.X) / 2000, 2, 4) if steps > SHORT_STEPS else 1
        steps *= min(1, 800 / (start.rules.size * start.n_outputs))
        return adam(
            start,
            stage,
            int(min(max(steps, EPOCH), self.limit)),
            batch=int(BATCH * growth),
            limit=self.outlying,
            decay=DECAY,
            monitor=monitor,
        )

    def smallest(self, begin: Callable[[int], FuzzySystem], most: int) -> Solution:
        """Double the rules until they are close, or double them twice while they are far."""
        tried, count = [], 1
        while count < most:
            start = begin(count)
            found = self.train(start, SHORT_STEPS)
            if count > 1 and 1 < self.gap(found.system) < 2:
                found = self.train(start, STEPS / 4)
            tried.append((self.gap(found.system), found))
            if tried[-1][0] <= 1:
                return found
            count *= 4 if tried[-1][0] > 10 and count > 1 else 2
        found = self.train(begin(most), STEPS, 0.9)
        tried.append((self.gap(found.system), found))
        best = min(gap for gap, _ in tried)
        return next(found for gap, found in tried if gap <= best + 1)

    def polish(self, system: FuzzySystem) -> FuzzySystem:
        """Where the noise is slight, Adam's steps are too coarse to come close."""
        rows = min(len(self.training.X), max(25 * system.rules.size, 2000))
        epochs = min(int(POLISH_WORK * self.effort / epoch_work(system, rows)), POLISH_EPOCHS)
        if min(epochs, self.limit) < 4 or self.gap(system) <= 3 or self.close > CLOSE * 0.01:
            return system
        found = levenberg_marquardt(system, self.training.take(slice(rows)), epochs, evidence=False)
        return min(system, found.system, key=self.gap)

    def finish(self, type1: FuzzySystem, structure: Structure) -> FuzzySystem:
        """The kind that is wanted, with the widest spreads and fewest terms that stay close."""
        allowed = 1.05 * self.gap(type1) + 0.5
        for size in SPREADS:
            system = structure.with_footprint(type1, size)
            if self.gap(system) <= allowed:
                break
        else:
            steps = min(KERNEL_STEPS * self.effort * min(1, 600 / system.rules.size), self.limit)
            start = structure.with_footprint(type1, SPREADS[1])
            tuned = adam(
                start, self.training, int(steps), rate=0.02, monitor=self.validation
            ).system
            system = min(system, tuned, key=self.gap)
        return pruned(
            system, self.validation, np.sqrt((1.01 * self.gap(system) + 0.1) * self.close)
        )

    def held_out(self, system: FuzzySystem) -> HeldOut:
        """The rules' errors on unseen rows: the committee's, plus the gap at a blend near by."""
        tests = [committee.later or committee.shuffled for committee in self.committees]
        gaps = self.validation.residuals(system)
        errors = np.hstack([test.errors for test in tests]) + gaps[tests[0].rows % len(gaps)]
        # Blends miss detail that the rules could not hold, but their errors on the rows show it.
        seen = np.abs(self.problem.take(tests[0].rows).residuals(system)).mean(axis=0)
        seen *= 1 + min(3 * system.rules.size / len(self.problem.X), 0.5) / 2
        errors *= np.maximum(seen / (np.abs(errors).mean(axis=0) + 1e-300), 1)
        return tests[0]._replace(errors=errors, time_order=self.committees[0].later is not None)

    def _labelled(self, X: Array) -> Problem:
        Y = np.column_stack([committee.predict(X) for committee in self.committees])
        return replace(self.problem, X=X, Y=Y, weights=np.ones(len(X)), times=np.arange(len(X)))

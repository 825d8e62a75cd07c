"""Distillation: the smallest rule base that imitates a committee of teachers closely.

Rules fitted straight to a few thousand noisy rows overfit long before they run out of freedom. The
committee can label any number of blended rows, without noise, so the rules are free to use it all.
"""

from dataclasses import replace

import numpy as np

from ...model.checks import Array
from ...model.system import FuzzySystem
from ..adam import BATCH, EPOCH, adam
from ..augmentation import Augmenter
from ..levenberg import epoch_work, levenberg_marquardt
from ..placement import overlapping
from ..problem import HeldOut, Problem, Solution
from ..start import Structure, first_system
from .committee import Committee
from .pruning import pruned

MOST_RULES = 64
CLOSE = 0.02  # of the committee's squared error: a gap to it that is not worth more rules
CLOSEST = 1e-8  # of the target's variance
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
SPREAD = 0.1  # of the usual size, for an interval system whose footprint is not learned


class Distiller:
    """Fits rules to `training` rows and checks them on `validation` rows. Committees label both."""

    background = False  # whether the first rule is left as it starts; see `adam`
    share_of_effort = 1.0

    def __init__(self, problem: Problem, committees: list[Committee], epochs: int | None) -> None:
        self.problem, self.committees = problem, committees
        rows, most = len(problem.X), MOST_VALUES // problem.X.shape[1]
        augmenter, far = (
            Augmenter(problem.one_of_each_group(), problem.rng),
            FAR_BLENDS * min(1, 1000 / rows),
        )
        count = min(BLENDS_PER_ROW * rows, int(MOST_BLENDS * self.share_of_effort), most)
        real, blends = problem.X[:most], augmenter.interpolate(count, far)
        beyond = augmenter.extrapolate(int(EXTRAPOLATED * len(blends)))
        labelled = self._labelled(np.vstack([real, blends, beyond]))
        labelled.weights[len(real) + len(blends) :] = EXTRAPOLATED_WEIGHT
        again = np.arange(max(len(blends) // 2 - len(real), 0)) % len(real)
        order = problem.rng.permutation(np.r_[np.arange(len(labelled.X)), again])
        self.training = labelled.take(order)
        self.validation = self._labelled(augmenter.interpolate(min(10 * rows, 4000)))
        noise = np.mean([committee.held.mean_square() for committee in committees])
        self.close = max(CLOSE * float(noise), CLOSEST)
        self.outlying = OUTLYING * np.sqrt(self.close / CLOSE)
        self.effort = min(1, rows / 300) ** 2
        self.limit = 10 * STEPS if epochs is None else EPOCH * epochs

    def solve(self, structure: Structure) -> Solution:
        if structure.n_rules or structure.placement:
            system, curve, _ = self.train(self.begin(structure, structure.n_rules or 1), STEPS, 0.9)
        else:
            most = int(MOST_RULES * self.share_of_effort**0.5)
            system, curve, _ = self.smallest(structure, min(most, len(self.problem.X) // 2))
        system = self.finish(self.polish(system), structure)
        return Solution(system, [*curve, self.problem.error(system)], self.held_out(system))

    def begin(self, structure: Structure, count: int) -> FuzzySystem:
        found = structure.placement or overlapping(self.training, count)
        return first_system(self.training, found, linear=structure.linear)

    def gap(self, system: FuzzySystem) -> float:
        """The squared error on the validation rows, where 1 or less is close enough."""
        return self.validation.error(system) ** 2 / self.close

    def train(self, start: FuzzySystem, steps: float, done: float = 0.5) -> Solution:
        stage = replace(self.training, progress=self.problem.stage(0.5, done).progress)
        monitor = self.problem.take(slice(2000))
        if start.n_rules == 1:  # it starts as a linear fit, and only its ridge is left to undo
            if self.background or epoch_work(start, len(stage.X)) > POLISH_WORK / 10:
                return Solution(start, [monitor.error(start)])
            system = levenberg_marquardt(start, stage, min(3, self.limit), evidence=False).system
            return Solution(system, [monitor.error(start), monitor.error(system)])
        # Many rows earn larger batches, and wide systems get fewer steps to bound the work.
        steps *= self.effort
        growth = np.clip(len(self.problem.X) / 2000, 2, 4) if steps > SHORT_STEPS else 1
        steps *= self.share_of_effort if steps > SHORT_STEPS else 1
        steps *= min(1, 800 / (start.rules.size * start.n_outputs))
        return adam(
            start,
            stage,
            int(min(max(steps, EPOCH), self.limit)),
            batch=int(BATCH * growth),
            limit=self.outlying,
            decay=DECAY,
            monitor=monitor,
            background=self.background,
        )

    def smallest(self, structure: Structure, most: int) -> Solution:
        """Double the rules until they are close, or double them twice while they are far."""
        tried, count = [], 1
        while count < most:
            start = self.begin(structure, count)
            found = self.train(start, SHORT_STEPS)
            if count > 1 and 1 < self.gap(found.system) < 2:
                found = self.train(start, STEPS / 4)
            tried.append((self.gap(found.system), found))
            if tried[-1][0] <= 1:
                return found
            count *= 4 if tried[-1][0] > 10 and count > 1 else 2
        found = self.train(self.begin(structure, most), STEPS, 0.9)
        tried.append((self.gap(found.system), found))
        best = min(gap for gap, _ in tried)
        return next(found for gap, found in tried if gap <= best + 1)

    def polish(self, system: FuzzySystem) -> FuzzySystem:
        """Where the noise is slight, Adam's steps are too coarse to come close."""
        rows = min(len(self.training.X), max(25 * system.rules.size, 2000))
        epochs = min(int(POLISH_WORK * self.effort / epoch_work(system, rows)), POLISH_EPOCHS)
        is_far = self.gap(system) > 3 and self.close <= CLOSE * 0.01
        if min(epochs, self.limit) < 4 or not is_far or self.background:
            return system
        found = levenberg_marquardt(system, self.training.take(slice(rows)), epochs, evidence=False)
        return min(system, found.system, key=self.gap)

    def finish(self, type1: FuzzySystem, structure: Structure) -> FuzzySystem:
        """The kind that is wanted, with the fewest terms that stay close."""
        system = structure.with_footprint(type1, SPREAD)
        if self.gap(system) > 1.05 * self.gap(type1) + 0.5:
            steps = min(KERNEL_STEPS * self.effort * min(1, 600 / system.rules.size), self.limit)
            tuned = adam(
                system,
                self.training,
                int(steps),
                rate=0.02,
                monitor=self.validation,
                background=self.background,
            ).system
            system = min(system, tuned, key=self.gap)
        return pruned(
            system, self.validation, np.sqrt((1.01 * self.gap(system) + 0.1) * self.close)
        )

    def held_out(self, system: FuzzySystem) -> HeldOut:
        """The rules' errors on unseen rows: the committee's, plus the gap at a blend near by."""
        tests = [committee.held for committee in self.committees]
        gaps = self.validation.residuals(system)
        errors = np.hstack([test.errors for test in tests]) + gaps[tests[0].rows % len(gaps)]
        # Blends miss detail that the rules could not hold, but their errors on the rows show it.
        seen = np.abs(self.problem.take(tests[0].rows).residuals(system)).mean(axis=0)
        seen *= 1 + min(3 * system.rules.size / len(self.problem.X), 0.5) / 2
        errors *= np.maximum(seen / (np.abs(errors).mean(axis=0) + 1e-300), 1)
        return tests[0]._replace(errors=errors)

    def _labelled(self, X: Array) -> Problem:
        Y = np.column_stack([committee.predict(X) for committee in self.committees])
        weights, times = np.ones(len(X)), np.arange(len(X))
        return replace(self.problem, X=X, Y=Y, weights=weights, times=times, groups=None)

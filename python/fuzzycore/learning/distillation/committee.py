"""The committee that the default solver's rules learn from: teachers, cross-validated and stacked.

On rows in time order, the teachers that best fill the gaps between rows are often the worst on
later ones. So there are two sets of stacking weights, one for places near the training rows and
one for elsewhere.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ..linear_algebra import squared_distances
from ..metrics import rms
from ..problem import HeldOut, Problem
from ..splits import later_folds, leading_folds
from ..time_order import in_time_order
from ..validation import Predict, cross_validate
from .stacking import stack
from .teachers import Teacher, teachers_for

HELD_ROWS = 4000
FEWEST_TO_REJECT = 100  # test rows, on which a teacher may be dropped
REJECTED = 1.3  # times the error of a teacher before it
LANDMARKS = 3000  # rows, from which nearness is measured
REACHES = (2, 1.4, 1)  # of the usual gap between rows: how far the near weights hold
TOLERATED = 1.05  # times the far weights' error on later rows, or the reach is shortened


class Committee(NamedTuple):
    """For one output."""

    predict: Predict
    shuffled: HeldOut
    later: HeldOut | None = None
    """Errors on blocks of later rows, if the rows are in time order."""


class Member(NamedTuple):
    """A teacher that has been cross-validated."""

    teacher: Teacher
    held: HeldOut
    fits: list[Predict]


def fit_committees(problem: Problem) -> list[Committee]:
    """A committee for each output. The rows must be in no order."""
    outputs, stacked = problem.Y.shape[1], []
    for output in range(outputs):
        own = replace(problem, Y=problem.Y[:, [output]])
        teachers = teachers_for(own)
        members: list[Member] = []
        for done, teacher in enumerate(teachers, 1):
            if member := validate_teacher(teacher, own, members):
                members.append(member)
            problem.progress((output + done / len(teachers)) / outputs)
        stacked.append((own, members, *stack([member.held for member in members])))
    if any(in_time_order(problem, held) for *_, held in stacked):
        return [_for_later_rows(*one) for one in stacked]
    return [
        Committee(_weighted_mean(own, members, weights), held)
        for own, members, weights, held in stacked
    ]


def validate_teacher(teacher: Teacher, problem: Problem, rivals: list[Member]) -> Member | None:
    """None if its first fold shows it to be far worse than one of `rivals`.

    Each repeat shuffles the rows afresh, and a row's errors are averaged as the fits will be.
    """
    folds = leading_folds(len(problem.X), HELD_ROWS, teacher.folds)
    parts = [cross_validate(teacher.fit, problem, folds[:1])]
    first = parts[0][0]
    rivals_errors = (rms(rival.held.errors[: len(first.rows)], first.weights) for rival in rivals)
    limit = REJECTED * min(rivals_errors, default=np.inf)
    if len(first.rows) >= FEWEST_TO_REJECT and first.mean_square() > limit**2:
        return None
    parts += [cross_validate(teacher.fit, problem, [fold]) for fold in folds[1:]]
    for _ in range(teacher.repeats - 1):
        order = problem.rng.permutation(len(problem.X))
        parts.append(cross_validate(teacher.fit, problem, [fold.among(order) for fold in folds]))
    errors, rows = np.zeros_like(problem.Y), np.concatenate([fold.test for fold in folds])
    for held, _ in parts:
        errors[held.rows] += held.errors * (1 + teacher.optimism) / teacher.repeats
    fits = [fit for _, own in parts for fit in own]
    return Member(teacher, HeldOut(rows, errors[rows], problem.weights[rows]), fits)


def _for_later_rows(
    problem: Problem, members: list[Member], weights: Array, shuffled: HeldOut
) -> Committee:
    folds = later_folds(problem.times)
    tests = [cross_validate(member.teacher.fit, problem, folds)[0] for member in members]
    # Often nothing foretells later rows better than the mean, which is 0 in standard units.
    far_weights, far = stack([*tests, cross_validate(_mean, problem, folds)[0]])
    near_errors = np.hstack([test.errors for test in tests]) @ weights[:, None]
    landmarks = problem.X[:LANDMARKS]
    gap = np.quantile(_distances(landmarks, landmarks, nearest=1), 0.9) + 1e-9
    distances = np.concatenate(
        [_distances(problem.X[test], landmarks[train[train < LANDMARKS]]) for train, test in folds]
    )
    for reach in gap * np.array(REACHES):
        nearness = _nearness(distances, reach)[:, None]
        later = far._replace(errors=far.errors + nearness * (near_errors - far.errors))
        if later.mean_square() <= TOLERATED**2 * far.mean_square():
            break
    both = _weighted_mean(problem, members, np.column_stack([weights, far_weights[:-1]]))

    def predict(X: Array) -> Array:
        near, elsewhere = both(X).T
        return elsewhere + _nearness(_distances(X, landmarks), reach) * (near - elsewhere)

    return Committee(predict, shuffled, later)


def _mean(problem: Problem) -> Predict:
    return lambda X: np.full(len(X), np.average(problem.Y[:, 0], weights=problem.weights))


def _distances(X: Array, landmarks: Array, nearest: int = 0) -> Array:
    """To the nearest landmark, or with `nearest=1` to the next.

    scikit-learn's search is about as fast, but rounds otherwise, which would change the fits.
    """
    blocks = (squared_distances(block, landmarks) for block in np.array_split(X, len(X) // 32 + 1))
    least = [np.partition(b, nearest)[:, nearest] if nearest else b.min(axis=1) for b in blocks]
    return np.sqrt(np.concatenate(least))


def _nearness(distances: Array, reach: float) -> Array:
    return 1 / (1 + (distances / reach) ** 4)


def _weighted_mean(problem: Problem, members: list[Member], weights: Array) -> Predict:
    """`weights` is (teachers,), or (teachers, sets of weights) for several at once."""
    terms = []
    for weight, (teacher, _, fits) in zip(weights, members, strict=True):
        if weight.any():
            models = fits if teacher.averaged else [teacher.fit(problem)]
            terms += [(weight / len(models), fit) for fit in models]
    return lambda X: sum(
        (np.multiply.outer(predict(X), weight) for weight, predict in terms),
        np.zeros((len(X), *weights.shape[1:])),
    )

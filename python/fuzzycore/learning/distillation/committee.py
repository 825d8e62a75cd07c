"""The committee that the rules learn from on shuffled rows: teachers, validated and stacked."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ..groups import together
from ..metrics import rms
from ..problem import HeldOut, Problem
from ..splits import leading_folds
from ..validation import Predict, cross_validate
from .stacking import stack
from .teachers import Teacher, teachers_for

HELD_ROWS = 4000
FEWEST_TO_REJECT = 100  # test rows, on which a teacher may be dropped
REJECTED = 1.3  # times the error of a teacher before it


class Committee(NamedTuple):
    """For one output."""

    predict: Predict
    held: HeldOut


class Member(NamedTuple):
    """A teacher that has been cross-validated."""

    teacher: Teacher
    held: HeldOut
    fits: list[Predict]


def fit_committees(problem: Problem) -> list[Committee]:
    """A committee for each output. The rows must be in no order."""
    outputs, committees = problem.Y.shape[1], []
    for output in range(outputs):
        own = replace(problem, Y=problem.Y[:, [output]])
        teachers = teachers_for(own)
        members: list[Member] = []
        for done, teacher in enumerate(teachers, 1):
            if member := validate_teacher(teacher, own, members):
                members.append(member)
            problem.progress((output + done / len(teachers)) / outputs)
        weights, held = stack([member.held for member in members])
        committees.append(Committee(_weighted_mean(own, members, weights), held))
    return committees


def validate_teacher(teacher: Teacher, problem: Problem, rivals: list[Member]) -> Member | None:
    """None if its first fold shows it to be far worse than one of `rivals`.

    Each repeat shuffles the rows afresh, and a row's errors are averaged as the fits will be.
    """
    folds = leading_folds(len(problem.X), HELD_ROWS, teacher.folds, problem.groups)
    parts = [cross_validate(teacher.fit, problem, folds[:1])]
    first = parts[0][0]
    rivals_errors = (rms(rival.held.errors[: len(first.rows)], first.weights) for rival in rivals)
    limit = REJECTED * min(rivals_errors, default=np.inf)
    if len(first.rows) >= FEWEST_TO_REJECT and first.mean_square() > limit**2:
        return None
    parts += [cross_validate(teacher.fit, problem, [fold]) for fold in folds[1:]]
    for _ in range(teacher.repeats - 1):
        order = together(problem.rng.permutation(len(problem.X)), problem.groups)
        again = leading_folds(len(order), HELD_ROWS, teacher.folds, problem.take(order).groups)
        parts.append(cross_validate(teacher.fit, problem, [fold.among(order) for fold in again]))
    errors, rows = np.zeros_like(problem.Y), np.concatenate([fold.test for fold in folds])
    for held, _ in parts:
        errors[held.rows] += held.errors * (1 + teacher.optimism) / teacher.repeats
    fits = [fit for _, own in parts for fit in own]
    return Member(teacher, HeldOut(rows, errors[rows], problem.weights[rows]), fits)


def _weighted_mean(problem: Problem, members: list[Member], weights: Array) -> Predict:
    terms = []
    for weight, (teacher, _, fits) in zip(weights, members, strict=True):
        if weight:
            models = fits if teacher.averaged else [teacher.fit(problem)]
            terms += [(weight / len(models), fit) for fit in models]
    return lambda X: sum((weight * predict(X) for weight, predict in terms), np.zeros(len(X)))

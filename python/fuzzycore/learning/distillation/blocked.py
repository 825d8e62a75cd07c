"""The default solver on rows in time order: a linear model, and rules that correct it locally.

The first rule always holds and gives the linear model. Each other rule gives that and more, so far
from the training rows, where none of them fires, the linear model answers alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ...model.system import FuzzySystem
from ..blocks import MARGIN, Blocks
from ..placement import overlapping
from ..problem import HeldOut, Problem, Solution
from ..ridge import LinearFit
from ..selection import Stepwise, static_fit, widened
from ..start import Structure, first_system
from ..time_order import thinned
from ..validation import Predict
from .committee import Committee
from .correction import Correction, fit_correction
from .distiller import Distiller

FEW_CONDITIONS, MOST_CONDITIONS = 12, 20  # in a rule, unless stepwise regression asks for more
OPTIMISM = 1.2  # the blocks chose the model and lie among its rows, so later rows err by more
EFFORT = 0.25  # of what shuffled rows are given; the errors of later rows leave less to gain


class CorrectedLines(NamedTuple):
    """A linear model of each output, and what may be added to it."""

    slopes: Array  # (inputs, outputs)
    levels: Array
    inputs: Array
    """Those that the corrections look at."""
    corrections: list[Committee]
    """Their held-out errors are those of the whole."""

    def committees(self) -> list[Committee]:
        def whole(slopes: Array, level: float, correct: Predict) -> Predict:
            return lambda X: X @ slopes + level + correct(X[:, self.inputs])

        parts = zip(self.slopes.T, self.levels, self.corrections, strict=True)
        return [
            Committee(whole(slopes, level, own.predict), own.held) for slopes, level, own in parts
        ]


def distil_in_time_order(structure: Structure, problem: Problem, epochs: int | None) -> Solution:
    is_local = structure.linear and not structure.placement
    teacher = _fit_teacher(problem, structure.lines, is_local, corrects=structure.n_rules != 1)
    if not is_local:
        return Distiller(problem, teacher.committees(), epochs).solve(structure)

    slopes, levels, inputs, corrections = teacher
    residuals = problem.Y - problem.X @ slopes - levels
    left = replace(problem, X=np.ascontiguousarray(problem.X[:, inputs]), Y=residuals)
    local = structure._replace(input_noise=structure.input_noise[inputs])
    system, curve, held = LocalDistiller(left, corrections, epochs).solve(local)
    system = widened(system, inputs, slopes, structure.input_noise)
    return Solution(replace(system, consequents=system.consequents + levels), curve, held)


def committees_in_time_order(problem: Problem, lines: Sequence[LinearFit]) -> list[Committee]:
    return _fit_teacher(problem, lines, is_local=True, corrects=True).committees()


def _fit_teacher(
    problem: Problem, known: Sequence[LinearFit], is_local: bool, *, corrects: bool
) -> CorrectedLines:
    order = thinned(np.argsort(problem.times))
    ordered = problem.take(order)
    blocks = [Blocks(y, ordered.weights) for y in ordered.Y.T]
    lines = list(known) or [static_fit(ordered.X, own) for own in blocks]
    slopes = np.column_stack([line.coefficients for line in lines])
    levels = np.array(
        [np.mean(line.estimates[-1] - ordered.X @ line.coefficients) for line in lines]
    )

    choices = _antecedents(ordered, lines) if is_local else [np.arange(len(slopes))]
    inputs, corrections = choices[0], list[Correction | None]([None] * len(lines))
    if corrects:
        inputs, corrections = _best_corrections(ordered, choices, blocks, lines)
    problem.progress(0.4)
    committees = []
    for own, line, found in zip(blocks, lines, corrections, strict=True):
        errors = OPTIMISM * own.errors(line.estimates + (found.estimates if found else 0))
        tested = HeldOut(order, errors[:, None], own.weights, time_order=True)
        committees.append(Committee(found.predict if found else _nothing, tested))
    return CorrectedLines(slopes, levels, inputs, committees)


class LocalDistiller(Distiller):
    """Its first rule always holds, and gives 0."""

    background = True
    share_of_effort = EFFORT

    def begin(self, structure: Structure, count: int) -> FuzzySystem:
        means, sigmas, _ = found = overlapping(self.training, max(count - 1, 1))
        rows = np.r_[0, np.arange(min(len(means), count - 1))]
        system = first_system(
            self.training, found._replace(means=means[rows], sigmas=sigmas[rows]), linear=True
        )
        rules = np.where(np.arange(len(rows))[:, None] > 0, system.rules, -1)
        assert system.slopes is not None
        return replace(
            system, rules=rules, consequents=0 * system.consequents, slopes=0 * system.slopes
        )


def _antecedents(problem: Problem, lines: list[LinearFit]) -> list[Array]:
    """Sets of inputs that the rules might look at, the smaller first.

    First come those that explain the linear models' residuals, then those with steep slopes, and in
    the larger set those that merely move with the targets.
    """
    found = [
        at
        for y, line in zip(problem.Y.T, lines, strict=True)
        for at in Stepwise(problem.X, y - line.estimates[-1], problem.weights, drifts=True).inputs
    ]
    sizes = np.abs([line.coefficients for line in lines]).max(axis=0)
    steep = np.argsort(-sizes)[: max(np.count_nonzero(sizes), 1)].tolist()
    alike = np.argsort(-np.abs(problem.Y.T @ problem.X).max(axis=0)).tolist()
    few = list(dict.fromkeys(found + steep))[: max(FEW_CONDITIONS, len(set(found)))]
    more = list(dict.fromkeys(few + alike))[:MOST_CONDITIONS]
    return [np.sort(few), np.sort(more)][: 1 + (len(more) > len(few))]


def _best_corrections(
    problem: Problem, choices: list[Array], blocks: list[Blocks], lines: list[LinearFit]
) -> tuple[Array, list[Correction | None]]:
    """The set of inputs that does best, where a later one must win by a margin."""
    tried = []
    for place, inputs in enumerate(choices):
        narrow = replace(problem, X=np.ascontiguousarray(problem.X[:, inputs]))
        found = [fit_correction(narrow, *own) for own in zip(blocks, lines, strict=True)]
        errors = [
            own.error(line.estimates + (more.estimates if more else 0))
            for own, line, more in zip(blocks, lines, found, strict=True)
        ]
        tried.append((np.mean(errors) * (1 + MARGIN) ** place, inputs, found))
    return min(tried, key=lambda own: own[0])[1:]


def _nothing(X: Array) -> Array:
    return np.zeros(len(X))

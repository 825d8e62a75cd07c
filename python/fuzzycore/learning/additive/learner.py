"""The solver for readable or monotonic rules: additive rules, distilled from the usual teachers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ...model.checks import Array
from ...model.system import FuzzySystem
from ..augmentation import Augmenter
from ..distillation.blocked import committees_in_time_order
from ..distillation.committee import Committee
from ..distillation.default import shuffled_committees
from ..groups import first_rows
from ..metrics import rms
from ..problem import HeldOut, Problem, Solution
from ..selection import MOST_INPUTS, select_inputs
from ..splits import FEWEST_ROWS
from ..start import Structure
from ..time_order import looks_like_a_process
from . import ramps
from .naming import as_exceptions, as_system
from .proposals import Size
from .rules import AdditiveRules, Objective, Rows, Rule
from .search import polished, search


class Effort(NamedTuple):
    rules: int
    terms: int
    rounds: int
    price: float
    """Of a term, as a share of what the Bayesian information criterion asks."""


READABLE = Effort(rules=10, terms=50, rounds=80, price=0.2)
ACCURATE = Effort(rules=48, terms=192, rounds=3, price=0.1)
SEARCH_ROWS, MOST_BLENDS, FINAL_ROWS = 3000, 2000, 10_000
FINAL_PRICE = 1.5  # more than the criterion's, as each term was chosen from many
ROWS_PER_TERM = 20  # that the rules need, to do without teachers
BLENDS_WEIGHT = 800  # all the blends count for so many rows
FAR_BLENDS = 0.4  # fewer beyond 300 rows
RIDGE = 8  # the prior precision of a coefficient, in standard units
LEAST_RIDGE, LEAST_NOISE = 2e-6, 1e-6  # that single precision can resolve
LEAST_GAIN = 2e-3  # of the squared error, however many rows there are
NOISE_PRICE = 4  # in terms, of a rule that is only there for its spread


def learn(structure: Structure, problem: Problem, epochs: int | None) -> Solution:
    """`epochs` are rounds of the search."""
    effort, columns = READABLE if structure.readable else ACCURATE, np.arange(problem.X.shape[1])
    own, lines = problem, structure.lines
    if len(columns) > MOST_INPUTS and len(problem.X) >= FEWEST_ROWS:
        drifts = looks_like_a_process(problem)
        columns, _, own = select_inputs(problem, drifts=drifts, linear=False)
        own, lines = replace(own, time_order=drifts or problem.time_order), ()
    teacher = None
    if len(own.X) >= FEWEST_ROWS and np.ptp(own.X, axis=0).any() and own.Y.any():
        (teacher,) = shuffled_committees(own) or committees_in_time_order(own, lines)
    rules = structure.n_rules or effort.rules
    size = Size(rules, effort.terms * max(rules, effort.rules) // effort.rules, structure.linear)
    noise = max(teacher.held.mean_square() if teacher else 0.01, LEAST_NOISE)
    count, directions = len(own.X), structure.directions[columns]

    ridge = max(RIDGE * noise / count, LEAST_RIDGE)
    objective = Objective(
        directions, ridge, effort.price * _criterion(count) * noise, structure.readable
    )
    rows, rounds = _labelled(own, teacher), effort.rounds if epochs is None else epochs
    start = AdditiveRules.constant(Rows(*rows, objective))
    model = search(start, size, rounds, own.rng, problem.stage(0.4, 1).progress)
    if structure.readable:
        taught, model = model, _finished(model, rows, objective)
        if not (teacher and teacher.held.time_order):
            direct = _without_teachers(taught, own, objective, noise, size, rounds // 3)
            model = direct if count >= ROWS_PER_TERM * direct.size or not teacher else model

    model = as_exceptions(model)
    system = as_system(model, columns, structure.is_flag)
    held = _held_out(system, model, problem, own, teacher)
    if structure.is_interval:
        model = _with_noise_rules(model, own.X[held.rows], np.abs(held.errors[:, 0]), size)
        system = replace(as_system(model, columns, structure.is_flag), levels=structure.levels)
    return Solution(system, [problem.target_std(), problem.error(system)], held)


def _criterion(rows: int) -> float:
    """The share of the squared error that a term must gain, by Schwarz's criterion."""
    return max(np.log(rows + 1) / rows, LEAST_GAIN)


def _without_teachers(
    model: AdditiveRules,
    problem: Problem,
    objective: Objective,
    noise: float,
    size: Size,
    rounds: int,
) -> AdditiveRules:
    """Only what the rows themselves bear out. `noise` is the teachers' squared error."""
    part, count = problem.take(slice(FINAL_ROWS)), len(problem.X)
    rows = part.X, part.Y[:, 0], part.weights
    model = AdditiveRules(Rows(*rows, objective), model.rules, model.inputs, model.ends)
    error = float(np.clip(model.error * _optimism(model, count), LEAST_NOISE, noise))
    model = _finished(
        model, rows, objective._replace(price=FINAL_PRICE * _criterion(count) * error)
    )
    if model.error * _optimism(model, count) < noise and count >= ROWS_PER_TERM * model.size:
        return search(model, size, rounds, problem.rng, lambda done: None)  # they had misled it
    return model


def _finished(
    model: AdditiveRules, rows: tuple[Array, Array, Array], objective: Objective
) -> AdditiveRules:
    """Tuned and pruned on these rows, with smooth ramps if those gain as much as a term must."""
    straight, smooth = (
        polished(AdditiveRules(Rows(*rows, own), model.rules, model.inputs, ends))
        for own, ends in (
            (objective, model.ends),
            (objective._replace(is_smooth=True), ramps.smoothed(model.ends)),
        )
    )
    return smooth if smooth.cost + objective.price < straight.cost else straight


def _optimism(model: AdditiveRules, rows: int) -> float:
    """The squared error on unseen rows over that on the training rows, by Akaike's formula.

    Each condition counts as a parameter, since it was chosen.
    """
    share = min((model.size + 2 * len(model.ends)) / rows, 0.5)
    return (1 + share) / (1 - share)


def _labelled(problem: Problem, teacher: Committee | None) -> tuple[Array, Array, Array]:
    """Some rows and blends of them, with their targets and weights.

    Rows in time order and a sample of many rows are labelled by the teacher too.
    """
    part = problem.take(slice(SEARCH_ROWS))
    X, y, weights = part.X, part.Y[:, 0], part.weights
    if teacher and (teacher.held.time_order or len(problem.X) > SEARCH_ROWS):
        y = teacher.predict(X)
    if not teacher or not (count := min(MOST_BLENDS, SEARCH_ROWS - len(X))):
        return X, y, weights
    blends = Augmenter(part.one_of_each_group(), problem.rng).interpolate(
        count, FAR_BLENDS * min(1, 300 / len(X))
    )
    blends = blends.clip(X.min(axis=0), X.max(axis=0))
    shares = np.resize(weights[first_rows(part.groups, len(X))], count) * min(
        BLENDS_WEIGHT / count, 1
    )
    return np.vstack([X, blends]), np.r_[y, teacher.predict(blends)], np.r_[weights, shares]


def _held_out(
    system: FuzzySystem,
    model: AdditiveRules,
    problem: Problem,
    narrow: Problem,
    teacher: Committee | None,
) -> HeldOut:
    """The errors to expect on unseen rows, which are hardly ever less than the teacher's."""
    every = np.arange(len(problem.X))
    held = teacher.held if teacher else HeldOut(every, 0 * problem.Y, problem.weights)
    errors = problem.take(held.rows).residuals(system)
    if teacher and held.time_order:
        taught = teacher.predict(narrow.X[held.rows])[:, None] - problem.Y[held.rows]
        return held._replace(errors=held.errors + errors - taught)
    least = np.sqrt(held.mean_square()) / (rms(errors, held.weights) + 1e-300)
    return held._replace(errors=errors * max(_optimism(model, len(every)) ** 0.5, min(least, 2)))


def _with_noise_rules(model: AdditiveRules, X: Array, sizes: Array, size: Size) -> AdditiveRules:
    """With a rule for a region where the errors' `sizes` are greater, to bear a spread there."""
    if len(model.rules) >= size.rules or model.size + 2 > size.terms:
        return model
    rows = Rows(
        X,
        sizes,
        np.ones(len(X)),
        Objective(0 * model.rows.directions, 1e-6, 0, False, model.rows.is_smooth),
    )
    inputs, ends, _ = rows.first_ramps
    inputs, ends = np.r_[model.inputs, inputs], np.vstack([model.ends, ends])
    grades = ramps.grades(ramps.positions(rows.X[inputs], ends), smooth=rows.is_smooth) * rows.roots
    firings = AdditiveRules(rows, model.rules, model.inputs, model.ends).firings
    unexplained = nnls(firings.T, rows.y)[1]
    found = [
        (nnls(np.vstack([firings, own]).T, rows.y)[1], ramp, rises)
        for ramp, grade in enumerate(grades)
        for rises, own in ((False, rows.roots - grade), (True, grade))
    ]
    for error, ramp, rises in sorted(found):
        if error**2 < unexplained**2 * (1 - NOISE_PRICE * _criterion(len(X))):
            more = AdditiveRules(model.rows, [*model.rules, Rule(((ramp, rises),))], inputs, ends)
            if more.cost < np.inf:
                return more
    return model

"""The committee that the default solver's rules learn from: four unlike learners, stacked."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import nnls

from ..model.checks import Array
from .adam import adam
from .gaussian_process import GaussianProcess
from .levenberg import levenberg_marquardt
from .placement import few, overlapping
from .problem import HeldOut, Problem
from .start import first_system
from .validation import hold_out, in_time_order, later_folds, shuffled_folds

Predict: TypeAlias = Callable[[Array], Array]

HELD_ROWS = 4000
LEAST_SAY = 0.05
FEWEST_TREE_ROWS = 40
MOST_TREE_VALUES = 2_000_000
MOST_LM_ROWS = 4000


class Committee(NamedTuple):
    """For one output."""

    predict: Predict
    shuffled: HeldOut
    later: HeldOut | None
    """Errors on blocks of later rows, if the rows are in time order."""


def convene(problem: Problem) -> list[Committee]:
    """A committee for each output. The rows must be in no order."""
    outputs, folds = problem.Y.shape[1], shuffled_folds(len(problem.X), HELD_ROWS)
    trials = []
    for output in range(outputs):
        own = replace(problem, Y=problem.Y[:, [output]])
        teachers: list[Callable[[Problem], Predict]] = [_line, GaussianProcess(own).fit]
        teachers += [_trees, _rules] * (len(own.X) >= FEWEST_TREE_ROWS)
        found = []
        for teacher in teachers:
            found.append(hold_out(teacher, own, folds))
            problem.progress((output + len(found) / len(teachers)) / outputs)
        trials.append((own, teachers, found))
    stacked = [_stack([held for held, _ in found]) for *_, found in trials]
    timed = any(in_time_order(problem, held) for _, (held,) in stacked)

    committees = []
    for own, teachers, found in trials:
        tests = [[held for held, _ in found]]
        if timed:
            tests.append([hold_out(fit, own, later_folds(own.times))[0] for fit in teachers])
        says, errors = _stack(*tests)
        members = []
        for at in np.flatnonzero(says):
            # Trees and rules gain from the average over the folds, and the others from every row.
            fits = found[at][1] if teachers[at] in (_trees, _rules) else [teachers[at](own)]
            members += [(says[at] / len(fits), fit) for fit in fits]
        committees.append(Committee(_vote(members), errors[0], errors[1] if timed else None))
    return committees


def _vote(members: list[tuple[float, Predict]]) -> Predict:
    return lambda X: np.sum([say * predict(X) for say, predict in members], axis=0)


def _stack(*tests: list[HeldOut]) -> tuple[Array, list[HeldOut]]:
    """The teachers' shares of the vote, and the vote's errors in each test.

    They minimise the sum over the tests of the squared error, as a ratio to the best teacher's.
    """
    tables = [np.hstack([held.errors for held in test]) for test in tests]
    weighted = [
        table * np.sqrt(test[0].weights)[:, None] for table, test in zip(tables, tests, strict=True)
    ]
    relative = np.vstack([part / (np.linalg.norm(part, axis=0).min() + 1e-12) for part in weighted])
    # Scaled to sum to 1, this solution is the least-squares one among shares that do.
    says = nnls(np.vstack([relative, np.ones(relative.shape[1])]), np.r_[0 * relative[:, 0], 1])[0]
    says[says < LEAST_SAY * says.sum()] = 0
    says /= says.sum()
    return says, [
        test[0]._replace(errors=table @ says[:, None])
        for table, test in zip(tables, tests, strict=True)
    ]


def _line(problem: Problem) -> Predict:
    from sklearn.linear_model import RidgeCV

    part = problem.take(slice(MOST_TREE_VALUES // problem.X.shape[1]))
    line = RidgeCV(np.logspace(-7, 4, 23)).fit(part.X, part.Y[:, 0], part.weights)
    return lambda X: X @ line.coef_ + line.intercept_


def _trees(problem: Problem) -> Predict:
    from sklearn.ensemble import HistGradientBoostingRegressor

    part = problem.take(slice(MOST_TREE_VALUES // problem.X.shape[1]))
    trees = HistGradientBoostingRegressor(
        learning_rate=0.12,
        max_iter=min(100, len(part.X) // 2) if len(part.X) < 10_000 else 250,
        max_leaf_nodes=int(np.clip(len(part.X) // 60, 4, 31)),
        min_samples_leaf=5,
        max_features=0.5,
        early_stopping=False,
        random_state=int(problem.rng.integers(2**31)),
    )
    weights = part.weights if np.ptp(part.weights) else None
    return trees.fit(part.X, part.Y[:, 0], weights).predict


def _rules(problem: Problem) -> Predict:
    rows, inputs = problem.X.shape
    count = few(problem)
    precise = count >= 2 and rows <= MOST_LM_ROWS
    count = count if precise else int(np.clip(rows // (6 * inputs), 2, 64))
    start = first_system(problem, overlapping(problem, count), linear=True)
    if precise:
        system = levenberg_marquardt(start, problem, 30).system
    else:
        steps = int(np.clip(rows // 2, 250, 400_000 // max(inputs, 20)))
        system = adam(start, problem, steps, judge=problem.take(slice(1))).system
    # Where rows are few, the rules' lines can run wild.
    low, high = problem.Y.min(), problem.Y.max()
    return lambda X: system.predict(X, 1).clip(low - 0.1 * (high - low), high + 0.1 * (high - low))

"""The unlike learners that make up the default solver's committee."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ..adam import adam
from ..levenberg import levenberg_marquardt
from ..placement import overlapping, safe_rule_count
from ..problem import Problem
from ..scaling import Scaler
from ..start import first_system
from ..validation import Learn, Predict
from .gaussian_process import GaussianProcess

SMALL = 350  # rows
FEWEST_TREE_ROWS = 40
MOST_TREE_VALUES = 2_000_000
MOST_LM_ROWS = 4000
MOST_LOG_ROWS = 2000
SKEWED = 0.8
LOG_OFFSET = 0.7  # standard deviations below the least value


class Teacher(NamedTuple):
    fit: Learn
    folds: int = 5
    """More leave each fit nearer to one on every row, and are used where they are cheap."""
    averaged: bool = False
    """Whether it predicts by the mean of its fits to the folds, or by one fit to every row."""
    repeats: int = 1
    """Of the cross-validation, which must then hold out every row."""
    optimism: float = 0
    """The share by which its held-out errors are too small, as it was tuned on every row."""


def teachers_for(problem: Problem) -> list[Teacher]:
    rows = len(problem.X)
    smooth, rough = (GaussianProcess(problem, rough=form) for form in (False, True))
    teachers = [Teacher(_line), _process(smooth, rows)]
    if rough.akaike < smooth.akaike:  # it must earn its place, as following it takes many rules
        teachers.append(_process(rough, rows))
    if rows < FEWEST_TREE_ROWS:
        return teachers
    # Where rows are few, fits of rules differ most and their average gains most.
    rules = Teacher(_rules, averaged=True)
    if 150 < rows <= SMALL:
        rules = rules._replace(folds=10, repeats=3 if problem.X.size <= 2000 else 1)
    teachers += [Teacher(_trees, averaged=True), rules]
    if rows <= MOST_LOG_ROWS and abs(np.mean(problem.Y**3)) > SKEWED:
        scale = _LogScale(problem)
        logged = GaussianProcess(scale.of(problem), rough=False)
        for teacher in (_process(logged, rows), rules):
            teachers.append(teacher._replace(fit=scale.wrap(teacher.fit)))
    return teachers


def _process(tuned: GaussianProcess, rows: int) -> Teacher:
    """On few rows it is tuned afresh for each fold."""
    if rows <= SMALL:
        return Teacher(lambda part: GaussianProcess(part, rough=tuned.rough).fit(part), 10)
    optimism = min(len(tuned.theta) / rows / 2, 0.3)
    return Teacher(tuned.fit, 15 if rows <= 1300 else 5, optimism=optimism)


class _LogScale:
    """A skewed target is often a product of effects, and so is smoother on a logarithmic scale."""

    def __init__(self, problem: Problem) -> None:
        self.sign = np.sign(np.mean(problem.Y**3))
        self.origin = (self.sign * problem.Y).min() - LOG_OFFSET
        logs = np.log(self.sign * problem.Y - self.origin)
        self.scaler, self.most = Scaler(logs.mean(), logs.std()), logs.max() + 1

    def of(self, problem: Problem) -> Problem:
        logs = np.log(self.sign * problem.Y - self.origin)
        return replace(problem, Y=self.scaler.transform(logs))

    def wrap(self, fit: Learn) -> Learn:
        def wrapped(problem: Problem) -> Predict:
            predict = fit(self.of(problem))
            return lambda X: self._back(predict(X))

        return wrapped

    def _back(self, values: Array) -> Array:
        logs = np.minimum(self.scaler.inverse_transform(values), self.most)
        return self.sign * (self.origin + np.exp(logs))


def _line(problem: Problem) -> Predict:
    from sklearn.linear_model import RidgeCV

    part = problem.take(slice(MOST_TREE_VALUES // problem.X.shape[1]))
    line = RidgeCV(np.logspace(-7, 4, 23)).fit(part.X, part.Y[:, 0], part.weights)
    return lambda X: X @ line.coef_ + line.intercept_


def _trees(problem: Problem) -> Predict:
    from sklearn.ensemble import HistGradientBoostingRegressor

    part = problem.take(slice(MOST_TREE_VALUES // problem.X.shape[1]))
    rows = len(part.X)
    # Small trees need many rounds, and so do very many rows.
    trees = HistGradientBoostingRegressor(
        learning_rate=0.12,
        max_iter=100 if 1000 < rows < 10_000 else int(np.clip(rows * 0.4, 20, 250)),
        max_leaf_nodes=int(np.clip(rows // 60, 4, 31)),
        min_samples_leaf=5,
        max_features=0.5,
        early_stopping=False,
        random_state=int(problem.rng.integers(2**31)),
    )
    weights = part.weights if np.ptp(part.weights) else None
    return trees.fit(part.X, part.Y[:, 0], weights).predict


def _rules(problem: Problem) -> Predict:
    rows, inputs = problem.X.shape
    count = safe_rule_count(problem)
    precise = count >= 2 and rows <= MOST_LM_ROWS
    count = count if precise else int(np.clip(rows // (6 * inputs), 2, 64))
    start = first_system(problem, overlapping(problem, count), linear=True)
    if precise:
        system = levenberg_marquardt(start, problem, 40).system
    else:
        steps = int(np.clip(rows // 2, 250, 400_000 // max(inputs, 20)))
        system = adam(start, problem, steps, monitor=problem.take(slice(1))).system
    # Where rows are few, the rules' lines can extrapolate badly.
    low, high = problem.Y.min(), problem.Y.max()
    return lambda X: system.predict(X, 1).clip(low - 0.1 * (high - low), high + 0.1 * (high - low))

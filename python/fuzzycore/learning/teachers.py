"""The committee that the default solver's rules learn from: unlike learners, stacked."""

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
from .problem import HeldOut, Problem, rms
from .start import first_system
from .validation import Fold, hold_out, in_time_order, later_folds, shuffled_folds

Predict: TypeAlias = Callable[[Array], Array]

HELD_ROWS = 4000
SMALL = 350  # rows
FEWEST_TO_JUDGE = 100  # rows
HOPELESS = 1.3  # times the error of a teacher before it
LEAST_SAY = 0.05
REWEIGHTINGS = 40
FEWEST_TREE_ROWS = 40
MOST_TREE_VALUES = 2_000_000
MOST_LM_ROWS = 4000
MOST_LOG_ROWS = 2000
SKEWED = 0.8
LOG_OFFSET = 0.7  # deviations below the least value


class Committee(NamedTuple):
    """For one output."""

    predict: Predict
    shuffled: HeldOut
    later: HeldOut | None
    """Errors on blocks of later rows, if the rows are in time order."""


class Teacher(NamedTuple):
    fit: Callable[[Problem], Predict]
    folds: int = 5
    """More leave each fit nearer to one on every row, and are used where they are cheap."""
    averaged: bool = False
    """Whether it votes by its fits to the folds, which differ by chance, or by one to every row."""
    repeats: int = 1
    """Of the cross-validation, which must then hold out every row."""
    flattery: float = 0
    """The share by which its held-out errors are too small, as it was tuned on every row."""


class Trial(NamedTuple):
    teacher: Teacher
    held: HeldOut
    fits: list[Predict]


def convene(problem: Problem) -> list[Committee]:
    """A committee for each output. The rows must be in no order."""
    outputs, panels = problem.Y.shape[1], []
    for output in range(outputs):
        own = replace(problem, Y=problem.Y[:, [output]])
        teachers = _teachers(own)
        trials: list[Trial] = []
        for done, teacher in enumerate(teachers, 1):
            if trial := _cross_validate(teacher, own, trials):
                trials.append(trial)
            problem.progress((output + done / len(teachers)) / outputs)
        panels.append((own, trials))
    stacked = [_stack([trial.held for trial in trials]) for _, trials in panels]
    timed = any(in_time_order(problem, held) for _, (held,) in stacked)

    committees = []
    for own, trials in panels:
        tests = [[trial.held for trial in trials]]
        if timed:
            folds = later_folds(own.times)
            tests.append([hold_out(trial.teacher.fit, own, folds)[0] for trial in trials])
        says, errors = _stack(*tests)
        members = []
        for say, (teacher, _, fits) in zip(says, trials, strict=True):
            if say:
                voters = fits if teacher.averaged else [teacher.fit(own)]
                members += [(say / len(voters), fit) for fit in voters]
        committees.append(Committee(_vote(members), errors[0], errors[1] if timed else None))
    return committees


def _teachers(problem: Problem) -> list[Teacher]:
    rows = len(problem.X)
    smooth, rough = (GaussianProcess(problem, rough=form) for form in (False, True))
    teachers = [Teacher(_line), _process(smooth, rows)]
    if rough.akaike < smooth.akaike:  # it must earn its settings, as following it takes many rules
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
    return Teacher(tuned.fit, 15 if rows <= 1300 else 5, flattery=len(tuned.settings) / rows / 2)


def _cross_validate(teacher: Teacher, problem: Problem, rivals: list[Trial]) -> Trial | None:
    """None if its first fold shows it to be hopeless.

    Each repeat deals the rows out afresh, and a row's errors are averaged as the fits will be.
    """
    folds = shuffled_folds(len(problem.X), HELD_ROWS, teacher.folds)
    parts = [hold_out(teacher.fit, problem, folds[:1])]
    first = parts[0][0]
    bars = [HOPELESS * rms(rival.held.errors[: len(first.rows)], first.weights) for rival in rivals]
    if len(first.rows) >= FEWEST_TO_JUDGE and first.mean_square() > min(bars, default=np.inf) ** 2:
        return None
    parts += [hold_out(teacher.fit, problem, [fold]) for fold in folds[1:]]
    for _ in range(teacher.repeats - 1):
        order = problem.rng.permutation(len(problem.X))
        parts.append(hold_out(teacher.fit, problem, [Fold(order[a], order[b]) for a, b in folds]))
    errors, rows = np.zeros_like(problem.Y), np.concatenate([fold.held for fold in folds])
    for held, _ in parts:
        errors[held.rows] += held.errors * (1 + teacher.flattery) / teacher.repeats
    fits = [fit for _, own in parts for fit in own]
    return Trial(teacher, HeldOut(rows, errors[rows], problem.weights[rows]), fits)


class _LogScale:
    """A skewed target is often a product of effects, and so is smoother on a logarithmic scale."""

    def __init__(self, problem: Problem) -> None:
        self.sign = np.sign(np.mean(problem.Y**3))
        self.origin = (self.sign * problem.Y).min() - LOG_OFFSET
        logs = np.log(self.sign * problem.Y - self.origin)
        self.mean, self.deviation, self.most = logs.mean(), logs.std(), logs.max() + 1

    def of(self, problem: Problem) -> Problem:
        logs = np.log(self.sign * problem.Y - self.origin)
        return replace(problem, Y=(logs - self.mean) / self.deviation)

    def wrap(self, fit: Callable[[Problem], Predict]) -> Callable[[Problem], Predict]:
        def wrapped(problem: Problem) -> Predict:
            predict = fit(self.of(problem))
            return lambda X: self._back(predict(X))

        return wrapped

    def _back(self, values: Array) -> Array:
        logs = np.minimum(self.mean + self.deviation * values, self.most)
        return self.sign * (self.origin + np.exp(logs))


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
    # A few large errors would decide the shares, so they are averaged over random reweightings.
    rng, says = np.random.default_rng(0), np.zeros(relative.shape[1])
    for _ in range(REWEIGHTINGS):
        rows = relative * np.sqrt(rng.exponential(size=(len(relative), 1)))
        # Scaled to sum to 1, this solution is the least-squares one among shares that do.
        found = nnls(np.vstack([rows, np.ones(len(says))]), np.r_[np.zeros(len(rows)), 1])[0]
        says += found / found.sum()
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
    count = few(problem)
    precise = count >= 2 and rows <= MOST_LM_ROWS
    count = count if precise else int(np.clip(rows // (6 * inputs), 2, 64))
    start = first_system(problem, overlapping(problem, count), linear=True)
    if precise:
        system = levenberg_marquardt(start, problem, 40).system
    else:
        steps = int(np.clip(rows // 2, 250, 400_000 // max(inputs, 20)))
        system = adam(start, problem, steps, judge=problem.take(slice(1))).system
    # Where rows are few, the rules' lines can run wild.
    low, high = problem.Y.min(), problem.Y.max()
    return lambda X: system.predict(X, 1).clip(low - 0.1 * (high - low), high + 0.1 * (high - low))

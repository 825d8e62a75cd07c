"""ANFIS as a solver of FuzzyRegressor."""

from typing import Any

import numpy as np

from ..model.system import FuzzySystem
from .anfis import EPOCHS, RIDGE, AnfisFit, anfis
from .problem import Problem, Solution, with_penalty
from .splits import FEWEST_ROWS, leading_folds
from .validation import Predict, cross_validate

RIDGES = (10, 1, 0.1, 0.01, 1e-4, RIDGE)
RIDGE_ROWS = 2000
HELD_ROWS = 50


def hybrid(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """`anfis` in standard units, with a ridge toward the start that held-out rows choose.

    Under MATLAB's faint ridge, a rule that few rows fire follows their noise without bound.
    """
    curve = [problem.error(system)]
    if epochs == 0:
        return Solution(system, curve)

    def run(part: Problem, **options: Any) -> AnfisFit:
        return anfis(system, part.X, part.Y, toward_start=True, weights=part.weights, **options)

    def held_error(ridge: float) -> float:
        def fit(part: Problem) -> Predict:
            return with_penalty(run(part, epochs=1, ridge=ridge).system).predict

        folds = leading_folds(len(some.X), HELD_ROWS, groups=some.groups)
        return cross_validate(fit, some, folds)[0].mean_square()

    ridge, some = RIDGES[2], problem.take(slice(RIDGE_ROWS))
    if len(some.X) >= FEWEST_ROWS:
        errors = np.array(list(map(held_error, RIDGES)))
        ridge = RIDGES[np.argmax(errors <= 1.02 * errors.min())]  # a weak one must earn its place
    fit = run(problem, epochs=epochs or EPOCHS, ridge=ridge, progress=problem.progress)
    return Solution(fit.system if fit.errors.min() < curve[0] else system, [*curve, *fit.errors])

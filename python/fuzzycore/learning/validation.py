"""Cross-validation of any way to fit a problem."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from ..model.checks import Array
from .problem import HeldOut, Problem
from .splits import Fold

Predict: TypeAlias = Callable[[Array], Array]
Learn: TypeAlias = Callable[[Problem], Predict]


def cross_validate(
    learn: Learn, problem: Problem, folds: Iterable[Fold]
) -> tuple[HeldOut, list[Predict]]:
    """The errors on each fold's test rows of a fit to its training rows, and those fits."""
    rows, errors, fits = [], [], []
    for train, test in folds:
        fits.append(learn(problem.take(train)))
        rows.append(test)
        errors.append(fits[-1](problem.X[test]).reshape(len(test), -1) - problem.Y[test])
    every = np.concatenate(rows)
    return HeldOut(every, np.concatenate(errors), problem.weights[every]), fits

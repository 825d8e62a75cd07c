"""What is done when training ends no better than the mean of the target."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..model.system import FuzzySystem
from .metrics import rms
from .problem import Problem, with_penalty
from .start import linear_fit
from .validation import Predict

POOR, BETTER = 0.98, 0.9  # errors, as shares of the target's standard deviation


def is_worse_than_mean(system: FuzzySystem, problem: Problem) -> bool:
    return problem.error(system) > problem.target_std() + 1e-12


def with_safe_consequents(system: FuzzySystem, problem: Problem) -> Iterator[FuzzySystem]:
    """The same rules, each giving the mean of its own rows, or else all giving a linear fit.

    For type-1 rules, neither can be worse than the mean of all rows.
    """
    crisp = replace(system, consequent_spreads=0, consequent_names=None)
    totals = np.zeros((system.n_rules, 1 + system.n_outputs))
    for rows in np.array_split(
        np.arange(len(problem.X)), len(problem.X) * system.n_rules // 2**20 + 1
    ):
        shares = np.add(*with_penalty(system).firing(problem.X[rows], 1))
        shares *= (problem.weights[rows] / np.maximum(shares.sum(axis=1), 1e-300))[:, None]
        totals += shares.T @ np.c_[np.ones(len(rows)), problem.Y[rows]]
    means = totals[:, 1:] / np.maximum(totals[:, :1], 1e-300)
    yield replace(
        crisp, consequents=means, slopes=None if system.slopes is None else 0 * system.slopes
    )
    if system.slopes is not None:
        intercepts, slopes = linear_fit(problem)
        yield replace(
            crisp, consequents=0 * means + intercepts, slopes=0 * system.slopes + slopes.T
        )


def warn_if_poor(predict: Predict, problem: Problem) -> None:
    """If the rules explain next to nothing of a target that a linear fit does explain."""
    (rows, inputs), std = problem.X.shape, problem.target_std()
    error = rms(predict(problem.X) - problem.Y, problem.weights)
    if rows < 4 * (inputs + 2) or not std or error < POOR * std:
        return
    intercepts, slopes = linear_fit(problem)
    line = rms(intercepts + problem.X @ slopes - problem.Y, problem.weights)
    line *= np.sqrt((rows + inputs) / (rows - inputs))  # what it would be on other rows
    if line < BETTER * std:
        warnings.warn(
            f"the fitted rules are little better than a constant: their error is "
            f"{error / std:.0%} of the target's standard deviation, and a linear fit's is "
            f"{line / std:.0%}; try more epochs, linear consequents, the default solver, or for "
            "an init system, fewer limits",
            ConvergenceWarning,
            stacklevel=5,
        )

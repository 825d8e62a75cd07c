"""The firing interval of each rule."""

import numpy as np

from ..model.checks import Array
from ..model.system import FuzzySystem
from .grades import gaussian_squares, log_grades


def set_squares(system: FuzzySystem, X: Array) -> tuple[Array, Array]:
    """z**2 of each Gaussian set's lower and upper grade; each is (rows, sets)."""
    sets = system.sets
    d, noise = np.abs(X[:, sets.inputs] - sets.means), system.input_noise[sets.inputs]
    return gaussian_squares(d, sets.mean_spreads, sets.sigmas, noise, system.tnorm)


def per_rule(system: FuzzySystem, squares: Array) -> Array:
    """(rows, rules, inputs), with 0 where a rule omits an input."""
    return np.where(system.rules >= 0, squares[:, system.rules], 0)


def log_firings(system: FuzzySystem, X: Array) -> Array:
    """(2, rows, rules): the logarithms of the lower and the upper firings."""
    conjunction = np.min if system.tnorm == "min" else np.sum
    if system.has_gaussian_rules:
        both = [conjunction(-per_rule(system, z2) / 2, axis=2) for z2 in set_squares(system, X)]
        return np.maximum(both, -1e200 / 2)

    lower_noise = system.input_noise if system.lower_noise is None else system.lower_noise
    grades = [
        log_grades(system.sets[at], X[:, q], (lower_noise[q], system.input_noise[q]), system.tnorm)
        for at, q in enumerate(system.sets.inputs)
    ]
    terms: Array = np.transpose(grades, (1, 2, 0))[:, :, system.terms]
    with np.errstate(divide="ignore"):
        if system.negated is not None:
            terms = np.where(system.negated, np.log1p(-np.exp(terms[::-1])), terms)
        logs = conjunction(np.where(system.terms >= 0, terms, 0), axis=-1)
        if system.is_or is not None:
            unions = _disjunction(np.where(system.terms >= 0, terms, -np.inf), system.tconorm)
            logs = np.where(system.is_or, unions, logs)
        return logs if system.weights is None else logs + np.log(system.weights)


def _disjunction(logs: Array, tconorm: str) -> Array:
    if tconorm == "max":
        return logs.max(axis=-1)
    total = logs[..., 0]
    for term in np.moveaxis(logs[..., 1:], -1, 0):  # a + b, or a + b (1 - a)
        rest = np.log1p(-np.minimum(np.exp(total), 1)) if tconorm == "probor" else 0
        total = np.logaddexp(total, term + rest)
    return total


def log_scale(logs: Array, below: float = np.inf) -> Array:
    """(rows, 1): the logarithm of each row's largest upper if it is `below` that, or else 0."""
    peak = logs[1].max(axis=1, keepdims=True)
    return np.where((peak < below) & (peak > -np.inf), peak, 0)


def from_logs(logs: Array) -> Array:
    return np.where(logs < -700, 0, np.exp(np.maximum(logs, -700)))


def strengths(system: FuzzySystem, X: Array) -> Array:
    """Lower and upper firings, (2, rows, rules), over each row's largest upper."""
    logs = log_firings(system, X)
    return from_logs(logs - log_scale(logs))

"""BP-BP and OLS-BP, one row at a time."""

import numpy as np

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from .firings import strengths
from .gradients import gradient
from .inference import centres
from .least_squares import absorb, solve
from .reduction import least_average


def learn_rows(
    system: FuzzySystem,
    X: Array,
    Y: Array,
    weights: Array,
    order: Array,
    rates: Array,
    floors: Array,
    factors: Array | None,
) -> FuzzySystem:
    """Take one step of BP-BP or OLS-BP for each of some rows.

    Parameters
    ----------
    system : FuzzySystem
        The start, as for `gradient`.
    X, Y : ndarray of shape (rows, inputs) and (rows, outputs)
        The inputs and the targets.
    weights : ndarray of shape (rows,)
        Of the rows.
    order : ndarray of int
        The rows to step through.
    rates, floors : ndarray of shape (parameters,)
        Each parameter's learning rate and least value, laid out as by `gradient`.
    factors : ndarray of shape (outputs, unknowns + 1, unknowns), or None
        OLS-BP's factor for each output, which is updated in place. None takes BP-BP's steps.

    Returns
    -------
    FuzzySystem
        The system after those steps.
    """
    shared = 3 * len(system.sets)
    own = len(rates) - shared
    for r in order:
        vector = parameters.pack(system)
        for output in range(system.n_outputs):
            prediction, slope = gradient(system, X[r], output)
            at = np.r_[:shared, shared + output * own : shared + (output + 1) * own]
            if factors is not None:
                vector[at[shared:]] = _refit(
                    system, output, X[r], Y[r, output], weights[r], factors[output]
                )
            step = weights[r] * rates * slope
            moved = vector[at] + (Y[r, output] - prediction) * step / (1 + step @ slope)
            vector[at] = np.maximum(moved, floors)
        system = parameters.unpack(system, vector)
    return system


def _refit(
    system: FuzzySystem, output: int, x: Array, y: float, weight: float, factor: Array
) -> Array:
    """Consequents, spreads and slopes, from the unknowns: left ends, right ends and slopes."""
    (lower,), (upper,) = strengths(system, x[None])
    (c,), e = centres(system, x[None], output), system.consequent_spreads[:, output]
    ends = 2 if system.is_interval else 1
    for end, sign in enumerate((1, -1)[:ends]):
        f = np.where(least_average(lower, upper, sign * c - e)[1], upper, lower)
        lines = np.zeros((len(factor[0]) // system.n_rules, system.n_rules))
        lines[end] = f / f.sum()
        if system.slopes is not None:
            lines[ends:] = np.outer(x, lines[end])
        absorb(factor, np.sqrt(weight) * lines.ravel(), np.sqrt(weight) * y)
    lines = solve(factor).reshape(-1, system.n_rules)
    left, right = lines[0], lines[ends - 1]
    return np.concatenate([(left + right) / 2, np.abs(right - left) / 2, lines[ends:].ravel()])

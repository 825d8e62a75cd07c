"""The derivatives of one row's prediction, with each level's switch points held fixed."""

import numpy as np

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from .firings import per_rule, set_squares, strengths
from .inference import centres, level_intervals, level_table
from .reduction import least_average


def gradient(system: FuzzySystem, x: Array, output: int = 0) -> tuple[float, Array]:
    """Differentiate one row's prediction by every parameter.

    Parameters
    ----------
    system : FuzzySystem
        With Gaussian sets joined by "and", and a weighted average.
    x : ndarray of shape (inputs,)
        The row.
    output : int
        Which output.

    Returns
    -------
    prediction : float
        Of that output.
    gradient : ndarray of shape (parameters,)
        By the sets' means, mean spreads and sigmas, then by the output's consequents, their
        spreads, and their slopes on each input in turn.
    """
    result = np.zeros(parameters.gradient_size(system))
    by = parameters.groups(system, result)
    shrink, weights = level_table(system)
    (lower,), (upper,) = strengths(system, x[None])
    low, up = level_intervals(lower, upper, shrink)
    c, e = centres(system, x[None], output), system.consequent_spreads[:, output]
    s = shrink[:, None]

    prediction, by_log_lower, by_log_upper = 0.0, 0.0, 0.0
    for sign in (1, -1):  # the right end point is the left one of the mirrored consequents
        values = sign * c - s * e
        end, takes_upper = least_average(low, up, values)
        f = np.where(takes_upper, up, low)
        total = f.sum(axis=1, keepdims=True)
        prediction += sign * weights @ end / 2
        by.consequents[0] += weights @ (f / total) / 2
        by.consequent_spreads[0] -= sign * weights @ (s * f / total) / 2
        from_upper = np.where(takes_upper, 1 + s, 1 - s) / 2  # d f / d upper
        pull = sign * (values - end[:, None]) / 2
        by_log_upper += weights @ (from_upper * upper / total * pull)
        by_log_lower += weights @ ((1 - from_upper) * lower / total * pull)
    if system.slopes is not None:
        by.slopes[0] = np.outer(x, by.consequents[0])

    squares = set_squares(system, x[None])
    for by_log, square, derivatives in zip(
        (by_log_lower, by_log_upper), squares, _grade_derivatives(system, x), strict=True
    ):
        result[: 3 * len(system.sets)] += (_to_sets(system, by_log, square) * derivatives).ravel()
    if not system.is_interval:  # the two ends' derivatives cancel
        by.mean_spreads[:] = by.consequent_spreads[:] = 0
    return prediction, result


def _to_sets(system: FuzzySystem, by_log_firing: Array | float, squares: Array) -> Array:
    """Under the product every set of a rule counts; under min, the one with the least grade."""
    counts = system.rules >= 0
    if system.tnorm == "min":
        limiting = np.where(counts, per_rule(system, squares)[0], -1).argmax(axis=1)
        counts &= limiting[:, None] == np.arange(system.n_inputs)
    spread = counts * np.reshape(by_log_firing, (-1, 1))
    return np.bincount(system.rules[counts], spread[counts], len(system.sets))


def _grade_derivatives(system: FuzzySystem, x: Array) -> tuple[Array, Array]:
    """Of the logarithms of the lower and the upper grade, by mean, spread and sigma."""
    sets = system.sets
    h, sigma, noise = sets.mean_spreads, sets.sigmas, system.input_noise[sets.inputs]
    offset = x[sets.inputs] - sets.means
    d, side = np.abs(offset), np.sign(offset)
    near, far = np.maximum(d - h, 0), d + h
    inner_by_mean = np.zeros_like(d)
    if system.tnorm == "min":
        v, half_dv, inner = (sigma + noise) ** 2, sigma + noise, d * sigma < h * noise
    else:
        v, half_dv, inner = sigma**2 + noise**2, sigma, d * sigma**2 < h * noise**2
        np.divide(offset, noise**2, out=inner_by_mean, where=inner)
    upper = np.array([side * near / v, near / v, near**2 * half_dv / v**2])
    outer = np.array([side * far / v, -far / v, far**2 * half_dv / v**2])
    return np.where(inner, [inner_by_mean, -h / sigma**2, h**2 / sigma**3], outer), upper

"""Membership functions of every shape, as logarithms of the grade."""

from collections.abc import Callable

import numpy as np

from ..model.checks import Array
from ..model.sets import FuzzySet
from ..model.shapes import MembershipFunction


def _ramp(x: Array, a: float, b: float) -> Array:
    return np.clip((x - a) / (b - a), 0, 1) if b > a else (x >= b) * 1.0


def _s(x: Array, a: float, b: float) -> Array:
    t = _ramp(x, a, b)
    return np.where(t < 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


def _z(x: Array, a: float, b: float) -> Array:
    return _s(-x, -b, -a) if b > a else 1 - _s(x, a, b)


def _sigmoid(x: Array, centre: float, slope: float) -> Array:
    return -np.logaddexp(0, -slope * (x - centre))


def _sigmoid_difference(x: Array, c: float, a: float, d: float, b: float) -> Array:
    s, t = np.exp(_sigmoid(x, c, a)), np.exp(_sigmoid(x, d, b))
    from_above = np.exp(_sigmoid(x, c, -a)) - np.exp(_sigmoid(x, d, -b))  # (1 - s) - (1 - t)
    return np.log(np.abs(np.where(s + t > 1, from_above, s - t)))


LOG_GRADES: dict[str, Callable[..., Array]] = {
    "triangle": lambda x, a, b, c: np.log(np.minimum(_ramp(x, a, b), _ramp(-x, -c, -b))),
    "trapezoid": lambda x, a, b, c, d: np.log(np.minimum(_ramp(x, a, b), _ramp(-x, -d, -c))),
    "rising": lambda x, a, b: np.log(_ramp(x, a, b)),
    "falling": lambda x, a, b: np.log(_ramp(-x, -b, -a)),
    "s_curve": lambda x, a, b: np.log(_s(x, a, b)),
    "z_curve": lambda x, a, b: np.log(_z(x, a, b)),
    "pi_curve": lambda x, a, b, c, d: np.log(_s(x, a, b) * _z(x, c, d)),
    "two_gaussians": lambda x, a, s, b, t: (
        -((np.maximum(a - x, 0) / s) ** 2 + (np.maximum(x - b, 0) / t) ** 2) / 2
    ),
    "bell": lambda x, c, a, b: -np.logaddexp(0, 2 * b * np.log(np.abs(x - c) / a)),
    "sigmoid": _sigmoid,
    "sigmoid_product": lambda x, c, a, d, b: _sigmoid(x, c, a) + _sigmoid(x, d, b),
    "sigmoid_difference": _sigmoid_difference,
}


def gaussian_squares(
    d: Array, h: Array | float, sigma: Array | float, noise: Array | float, tnorm: str
) -> tuple[Array, Array]:
    """z**2 of the lower and the upper grade, exp(-z**2 / 2), at a distance `d` from the mean."""
    near = np.maximum(d - h, 0)
    with np.errstate(all="ignore"):
        if tnorm == "min":
            upper = near / (sigma + noise)
            lower = np.maximum(h / sigma, (d + h) / (sigma + noise))
        else:
            upper = near / np.hypot(sigma, noise)
            lower = (d + h) / np.hypot(sigma, noise)
            if np.any(noise):
                inner = d < h * np.square(noise / sigma)
                lower = np.where(inner, np.hypot(h / sigma, d / noise), lower)
    return np.minimum(lower, 1e100) ** 2, np.minimum(upper, 1e100) ** 2


def log_grades(
    member: FuzzySet, x: Array, noise: tuple[float, float] = (0, 0), tnorm: str = "product"
) -> tuple[Array, Array]:
    """The lower and the upper grade of readings `x`, whose sigma is in the interval `noise`."""
    with np.errstate(all="ignore"):
        lower = _log_grade(member.lower, 0, member.height, member.mean_spread, x, noise[0], tnorm)
        upper = _log_grade(member.upper, 1, 1, member.mean_spread, x, noise[1], tnorm)
    return np.minimum(lower, upper), upper


def _log_grade(
    function: MembershipFunction,
    side: int,
    height: float,
    h: float,
    x: Array,
    noise: float,
    tnorm: str,
) -> Array:
    name, values = function.shape.name, function.parameters
    if name == "gaussian" and not (noise and tnorm == "min" and height < 1):
        squares = gaussian_squares(np.abs(x - values[0]), h, values[1], noise, tnorm)
        return np.log(height) - squares[side] / 2
    if not noise:
        return np.log(height) + LOG_GRADES[name](x, *values)

    # The supremum lies between the reading and the nearest point at which the set is highest.
    if name == "gaussian":
        peak = np.full_like(x, values[0])
    else:
        a, b, c, d = function.shape.curve(*values)
        peak = np.clip(x, b, c)
    if tnorm == "product":  # where the derivative vanishes, if that is on the side
        foot = np.where(x < peak, a, np.where(x > peak, d, x))
        best = (x + foot + np.sign(peak - x) * np.hypot(x - foot, 2 * noise)) / 2
        best = np.clip(best, np.minimum(x, peak), np.maximum(x, peak))
        return _log_grade(function, side, height, h, best, 0, tnorm) - ((best - x) / noise) ** 2 / 2
    near, far = x, peak
    for _ in range(80):  # where the two cross
        middle = (near + far) / 2
        grade = _log_grade(function, side, height, h, middle, 0, tnorm)
        below = grade < -(((middle - x) / noise) ** 2) / 2
        near, far = np.where(below, middle, near), np.where(below, far, middle)
    highest = _log_grade(function, side, height, h, peak, 0, tnorm)
    return np.minimum(-(((far - x) / noise) ** 2) / 2, highest)

"""Fuzzy sets, and linear consequents, for hand-written rules.

>>> warm = interval(triangle(15, 20, 25), trapezoid(10, 18, 22, 30), height=0.8)
>>> str(warm.upper)
'trapezoid(10, 18, 22, 30)'
"""

from collections.abc import Mapping

from .model import checks
from .model.rule_base import Linear
from .model.sets import FuzzySet, interval_set, make_set


def gaussian(mean: float, sigma: float, mean_spread: float = 0) -> FuzzySet:
    """A Gaussian, whose mean may be uncertain.

    Parameters
    ----------
    mean, sigma : float
        Its centre and its standard deviation.
    mean_spread : float
        The mean is anywhere within so much of `mean`, which makes the set interval type-2.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If `sigma` is not above 0, or `mean_spread` is negative.
    """
    return make_set("gaussian", mean, sigma, mean_spread)


def triangle(left: float, peak: float, right: float) -> FuzzySet:
    """A triangle. A side may be vertical; the point on it has grade 1.

    Parameters
    ----------
    left, peak, right : float
        Its corners.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the corners are not in rising order.
    """
    return make_set("triangle", left, peak, right)


def trapezoid(left: float, left_top: float, right_top: float, right: float) -> FuzzySet:
    """The lesser of a `rising` and a `falling` ramp, which may cross before they reach 1.

    Parameters
    ----------
    left, left_top : float
        The foot and the top of the rising side.
    right_top, right : float
        The top and the foot of the falling side.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a side's foot and top are the wrong way round.
    """
    return make_set("trapezoid", left, left_top, right_top, right)


def rising(foot: float, top: float) -> FuzzySet:
    """A straight ramp that stays at 1 above `top`.

    Parameters
    ----------
    foot, top : float
        Where the grade leaves 0, and where it reaches 1.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the corners are not in rising order.
    """
    return make_set("rising", foot, top)


def falling(top: float, foot: float) -> FuzzySet:
    """A straight ramp that stays at 1 below `top`.

    Parameters
    ----------
    top, foot : float
        Where the grade leaves 1, and where it reaches 0.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the corners are not in rising order.
    """
    return make_set("falling", top, foot)


def s_curve(foot: float, top: float) -> FuzzySet:
    """`rising`, made smooth by two parabolas.

    Parameters
    ----------
    foot, top : float
        Where the grade leaves 0, and where it reaches 1.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the corners are not in rising order.
    """
    return make_set("s_curve", foot, top)


def z_curve(top: float, foot: float) -> FuzzySet:
    """`falling`, made smooth by two parabolas.

    Parameters
    ----------
    top, foot : float
        Where the grade leaves 1, and where it reaches 0.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the corners are not in rising order.
    """
    return make_set("z_curve", top, foot)


def pi_curve(left: float, left_top: float, right_top: float, right: float) -> FuzzySet:
    """An `s_curve` times a `z_curve`.

    Parameters
    ----------
    left, left_top : float
        The foot and the top of the rising side.
    right_top, right : float
        The top and the foot of the falling side.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a side's foot and top are the wrong way round.
    """
    return make_set("pi_curve", left, left_top, right_top, right)


def two_gaussians(left: float, left_sigma: float, right: float, right_sigma: float) -> FuzzySet:
    """A Gaussian flank below `left` times one above `right`.

    Parameters
    ----------
    left, left_sigma : float
        The mean and the standard deviation of the rising flank.
    right, right_sigma : float
        Those of the falling flank.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a width is not above 0.
    """
    return make_set("two_gaussians", left, left_sigma, right, right_sigma)


def bell(centre: float, half_width: float, slope: float = 2) -> FuzzySet:
    """The generalised bell, 1 / (1 + |(x - centre) / half_width| ** (2 * slope)).

    Parameters
    ----------
    centre, half_width : float
        The grade is one half at `centre` plus or minus `half_width`.
    slope : float
        How steep the sides are.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If `half_width` is not above 0, or `slope` is 0.
    """
    return make_set("bell", centre, half_width, slope)


def sigmoid(centre: float, slope: float) -> FuzzySet:
    """1 / (1 + exp(-slope * (x - centre))).

    Parameters
    ----------
    centre : float
        Where the grade is one half.
    slope : float
        Negative for a falling set.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a parameter is not finite.
    """
    return make_set("sigmoid", centre, slope)


def sigmoid_product(centre: float, slope: float, centre2: float, slope2: float) -> FuzzySet:
    """The product of two sigmoids.

    Parameters
    ----------
    centre, slope : float
        Of the first `sigmoid`.
    centre2, slope2 : float
        Of the second.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a parameter is not finite.
    """
    return make_set("sigmoid_product", centre, slope, centre2, slope2)


def sigmoid_difference(centre: float, slope: float, centre2: float, slope2: float) -> FuzzySet:
    """The absolute difference of two sigmoids.

    Parameters
    ----------
    centre, slope : float
        Of the first `sigmoid`.
    centre2, slope2 : float
        Of the second.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If a parameter is not finite.
    """
    return make_set("sigmoid_difference", centre, slope, centre2, slope2)


def interval(lower: FuzzySet, upper: FuzzySet, height: float = 1) -> FuzzySet:
    """The interval type-2 set between `height` * `lower` and `upper`.

    Parameters
    ----------
    lower, upper : FuzzySet
        Two Gaussians with one mean make a set with an uncertain standard deviation.
    height : float
        From 0 to 1.

    Returns
    -------
    FuzzySet

    Raises
    ------
    ValueError
        If the lower function is anywhere above the upper.
    """
    return interval_set(lower, upper, height)


def linear(constant: float, slopes: Mapping[str, float] | None = None, spread: float = 0) -> Linear:
    """A Sugeno consequent: a constant plus slopes times the inputs.

    Parameters
    ----------
    constant : float
    slopes : dict, optional
        By the name of the input.
    spread : float
        Half the width of an interval consequent.

    Returns
    -------
    Linear

    Raises
    ------
    ValueError
        If a number is not finite, or `spread` is negative.
    """
    names = list(slopes or {})
    constant, *values = checks.finite("linear", [constant, *(slopes or {}).values()]).tolist()
    spread = checks.real("spread", spread, 0, closed=True)
    return Linear(constant, tuple(zip(names, values, strict=True)), spread)

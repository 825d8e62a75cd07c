"""Triangular partitions: fuzzified inputs, and the look-up system with its bound on the error."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.sets import Sets
from ..model.system import FuzzySystem
from ..shapes import falling, rising, triangle


def triangular_sets(peaks: Sequence[Array]) -> Sets:
    """For each input, sets that peak at its `peaks` and end at the neighbouring ones.

    The grades sum to 1 everywhere, as the first and last sets stay at 1 beyond their peaks.
    """
    members = []
    for points in (list(map(float, own)) for own in peaks):
        inner = map(triangle, points, points[1:], points[2:])
        members += [falling(*points[:2]), *inner, rising(*points[-2:])]
    return Sets.of([at for at, own in enumerate(peaks) for _ in own], members)


@cache
def _even_sets(count: int) -> Sets:
    return triangular_sets([np.linspace(0, 1, count)])


def fuzzify(X: Array, low: Array, high: Array, count: int) -> Array:
    """The grades (count, rows, inputs) of sets spaced evenly from `low` to `high`."""
    points = ((X - low) / (high - low)).reshape(-1)
    return _even_sets(count).grades(points)[1].reshape(count, *X.shape)


def lookup_system(
    function: Callable[..., Any] | Any,
    peaks: Sequence[Any],
    *,
    tnorm: str = "min",
    input_names: Sequence[str] | None = None,
) -> FuzzySystem:
    """Copy a function by a rule at each point of a grid of triangular sets.

    Parameters
    ----------
    function : callable or array-like
        It takes an array for each input, or is the table of values itself.
    peaks : list of array-like
        Each input's points, two or more in rising order.
    tnorm : "min" or "product"
        With "product" the system interpolates multilinearly.
    input_names : list of str, optional
        One for each input.

    Returns
    -------
    FuzzySystem
        Outside the grid it keeps its value at the edge.

    Raises
    ------
    ValueError
        If the peaks do not rise, the values are misshapen or not finite, or the grid has over
        100,000 points.

    Examples
    --------
    >>> system = lookup_system(lambda a, b: a * b, [[0, 1, 2], [0, 10]])
    >>> round(system.predict_one([1.5, 10]), 9)
    15.0
    """
    axes = _axes(peaks)
    shape = tuple(map(len, axes))
    _require_few(shape)
    if callable(function):
        function = function(*np.meshgrid(*axes, indexing="ij"))
    values = checks.finite("function", function)
    if values.shape not in (shape, ()):
        raise ValueError(f"function must give a table of shape {shape}, not {values.shape}")
    return FuzzySystem(
        triangular_sets(axes),
        np.indices(shape).reshape(len(shape), -1).T + np.cumsum([0, *shape[:-1]]),
        np.broadcast_to(values, shape).reshape(-1, 1),
        tnorm=tnorm,
        input_names=checks.names("input_names", input_names, len(axes)),
        input_ranges=np.array([axis[[0, -1]] for axis in axes]),
    )


def lookup_error_bound(peaks: Sequence[Any], max_slopes: Any) -> float:
    """Give the most that `lookup_system` can be wrong by within its grid.

    Parameters
    ----------
    peaks : list of array-like
        Each input's points, two or more in rising order.
    max_slopes : float or array-like of shape (inputs,)
        The function's steepest slope along each input, in size.

    Returns
    -------
    float
        The sum over the inputs of the steepest slope times the widest step.

    Raises
    ------
    ValueError
        If the peaks do not rise, or a slope is negative.
    """
    steps = [np.diff(axis).max() for axis in _axes(peaks)]
    return float(checks.parameter("max_slopes", max_slopes, (len(steps),), ">= 0") @ steps)


def lookup_peaks(ranges: Any, max_slopes: Any, error: float) -> list[Array]:
    """Space peaks evenly, and so closely that `lookup_system` keeps within an error.

    Parameters
    ----------
    ranges : array-like of shape (inputs, 2)
        Each input's low and high end.
    max_slopes : float or array-like of shape (inputs,)
        The function's steepest slope along each input, in size.
    error : float
        The most that `lookup_error_bound` may be.

    Returns
    -------
    list of arrays
        Each input's peaks.

    Raises
    ------
    ValueError
        If a range is empty, a slope is negative, or the grid would have over 100,000 points.
    """
    ranges = checks.finite("ranges", ranges)
    if ranges.shape[1:] != (2,) or not (ranges[:, 1] > ranges[:, 0]).all():
        raise ValueError("ranges must be a (low, high) for each input, with high above low")
    slopes = checks.parameter("max_slopes", max_slopes, (len(ranges),), ">= 0")
    # Equal shares of the error need the fewest rules.
    share = checks.real("error", error, 0) / max(int(np.count_nonzero(slopes)), 1)
    steps = np.clip(np.ceil(slopes * np.ptp(ranges, axis=1) / share), 1, 1e18)
    counts = [int(count) + 1 for count in steps]
    _require_few(counts)
    return list(map(np.linspace, ranges[:, 0], ranges[:, 1], counts))


def _axes(peaks: Sequence[Any]) -> list[Array]:
    axes = [checks.finite(f"peaks[{at}]", own) for at, own in enumerate(peaks)]
    for at, axis in enumerate(axes):
        if axis.ndim != 1 or len(axis) < 2 or (np.diff(axis) <= 0).any():
            raise ValueError(f"peaks[{at}] must be two or more numbers in rising order")
    checks.within_limits(1, len(axes))
    return axes


def _require_few(counts: Sequence[int]) -> None:
    if (rules := math.prod(counts)) > checks.MAX_RULES:
        raise ValueError(
            f"the grid has {rules:,} rules, above the limit of {checks.MAX_RULES:,}; use fewer "
            "peaks, or learn the function with FuzzyRegressor"
        )

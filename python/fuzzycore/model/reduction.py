"""Karnik-Mendel type reduction on its own."""

from typing import Any

import numpy as np

from .. import kernels
from . import checks

NAMES = ("lower", "upper", "left_ends", "right_ends")


def karnik_mendel(lower: Any, upper: Any, left_ends: Any, right_ends: Any) -> tuple[Any, Any]:
    """Find the least and greatest weighted average, over all weights within their intervals.

    Each argument is of shape (rules,) or (rows, rules), and the two may be mixed.

    Parameters
    ----------
    lower, upper : array_like
        The interval of each rule's firing.
    left_ends, right_ends : array_like
        The interval of each rule's consequent. The rules may come in any order.

    Returns
    -------
    left, right : float or ndarray of shape (rows,)
        The end points of the output interval. They are floats if no argument has rows.

    Raises
    ------
    ValueError
        If the shapes do not match, a value is not finite, a firing is negative, an interval is
        upside down, or no rule fires in some row.

    Examples
    --------
    >>> left, right = karnik_mendel([0.2, 0.4], [0.8, 0.6], [0, 2], [1, 3])
    >>> round(left, 6), round(right, 6)
    (0.666667, 2.5)
    """
    answer = kernels.active.karnik_mendel_row(lower, upper, left_ends, right_ends)
    if answer is not None:
        return answer
    arrays = [
        np.require(checks.as_numbers(name, value), np.float64, "A")
        for name, value in zip(NAMES, (lower, upper, left_ends, right_ends), strict=True)
    ]
    shape = max((array.shape for array in arrays), key=len)
    if len(shape) not in (1, 2) or not shape[-1]:
        raise ValueError(f"lower must have shape (rules,) or (rows, rules), not {arrays[0].shape}")
    for name, array in zip(NAMES, arrays, strict=True):
        if array.shape not in (shape, shape[-1:]):
            raise ValueError(f"{name} has shape {array.shape}, which does not match {shape}")
    checks.within_limits(shape[-1], 1)
    arrays = [array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays]
    result = np.empty((2, shape[0] if len(shape) == 2 else 1))
    if not kernels.active.karnik_mendel(*map(np.atleast_2d, arrays), result):
        _explain(*arrays)
    return (result[0], result[1]) if len(shape) == 2 else (result.item(0), result.item(1))


def _explain(*arrays: checks.Array) -> None:
    lower, upper, left, right = map(checks.finite, NAMES, arrays)
    checks.require("lower", lower, lower >= 0, ">= 0")
    checks.require("lower", lower, lower <= upper, "at most upper")
    checks.require("left_ends", left, left <= right, "at most right_ends")
    place = f" in row {np.argmin(upper.any(axis=1))}" if upper.ndim == 2 else ""
    raise ValueError(f"upper is all 0{place}: no rule fires, so there is no average")

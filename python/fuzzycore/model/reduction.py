"""Karnik-Mendel type reduction on its own."""

from typing import Any

import numpy as np

from .. import kernels
from . import checks

NAMES = ("lower", "upper", "left_ends", "right_ends")


def karnik_mendel(lower: Any, upper: Any, left_ends: Any, right_ends: Any) -> tuple[Any, Any]:
    """The least and greatest weighted average, over all weights between `lower` and `upper`.

    Arguments are (rules,), which gives two floats, or (rows, rules), which gives two (rows,)
    arrays; the two may be mixed. The consequents' ends may come in any order.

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

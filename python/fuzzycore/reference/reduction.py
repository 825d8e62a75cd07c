"""Karnik-Mendel type reduction, by trying every switch point. Rules are the last axis."""

from typing import Any

import numpy as np

from ..model.checks import Array


def karnik_mendel(lower: Any, upper: Any, left_ends: Any, right_ends: Any) -> tuple[Array, Array]:
    """Find the least and the greatest weighted average, by trying every switch point.

    Parameters
    ----------
    lower, upper : array_like of shape (..., rules)
        The interval of each weight.
    left_ends, right_ends : array_like of shape (..., rules)
        The interval of each consequent, in any order.

    Returns
    -------
    left, right : ndarray of shape (...)
        The end points of the output interval.

    Raises
    ------
    ValueError
        If the shapes cannot be broadcast together. The values are not checked.
    """
    lower, upper, left, right = np.broadcast_arrays(lower, upper, left_ends, right_ends)
    return least_average(lower, upper, left)[0], -least_average(lower, upper, -right)[0]


def least_average(lower: Array, upper: Array, values: Array) -> tuple[Array, Array]:
    """The least weighted average of `values`, and which rules take their upper firing for it."""
    order = np.argsort(values, axis=-1)
    lower, upper, values = (np.take_along_axis(a, order, -1) for a in (lower, upper, values))
    top = _up_to(upper * values) + _after(lower * values)
    bottom = _up_to(upper) + _after(lower)
    averages = np.divide(top, bottom, out=np.full(top.shape, np.inf), where=bottom > 0)
    switch = averages.argmin(axis=-1, keepdims=True)
    return averages.min(axis=-1), np.argsort(order, axis=-1) <= switch


def _up_to(terms: Array) -> Array:
    return np.cumsum(terms, axis=-1)


def _after(terms: Array) -> Array:
    sums = np.zeros(terms.shape)
    sums[..., :-1] = np.cumsum(terms[..., :0:-1], axis=-1)[..., ::-1]
    return sums

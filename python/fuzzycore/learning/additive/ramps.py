"""The sets of additive rules. Each is a ramp, straight or smooth, taken as rising or as falling.

`ends` are (ramps, 2): where each starts and stops, in standard units. To bear the names in `LOW`
and `HIGH`, the ramps of one input must be few, in order and distinct.
"""

from itertools import pairwise

import numpy as np

from ...model.checks import Array

LOW, HIGH = ("very_low", "low"), ("high", "very_high")  # the falling sets, and the rising ones
MOST_ALIKE = 0.75  # Jaccard's similarity of two sets, over the input's range
NARROWEST = 0.1
SMOOTH_WIDENING = 0.2  # at each end
# The ramps that are tried first run between these sixths of the rows.
SIXTHS = ((0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (0, 3), (3, 6), (1, 5), (0, 6))


def positions(x: Array, ends: Array) -> Array:
    """(ramps, rows): 0 at a ramp's start and 1 at its stop. `x` has a line for each ramp."""
    start, stop = ends.astype(x.dtype).T[..., None]
    return (x - start) / (stop - start)


def grades(positions: Array, *, smooth: bool) -> Array:
    """Of the rising sets. The smooth ones are `shapes.s_curve`."""
    centred = 2 * positions.clip(0, 1) - 1
    return 0.5 + (centred - 0.5 * centred * np.abs(centred) if smooth else 0.5 * centred)


def steepness(positions: Array, *, smooth: bool) -> Array:
    """The derivatives of `grades`."""
    inside = 2 - np.abs(4 * positions - 2)
    return inside.clip(0) if smooth else inside > 0


def smoothed(ends: Array) -> Array:
    """The ends of the smooth ramps that are most like these straight ones."""
    return ends + SMOOTH_WIDENING * np.diff(ends) * np.array([-1, 1])


def first_ramps(X: Array) -> tuple[Array, Array]:
    """The inputs and the ends of the ramps from which a new set may start."""
    sixths = np.quantile(X, np.linspace(0, 1, 7), axis=0, method="nearest").T.tolist()
    found = [
        (at, *ends)
        for at, own in enumerate(sixths)
        for ends in sorted({(own[a], own[b]) for a, b in SIXTHS})
        if ends[1] - ends[0] > NARROWEST
    ]
    table = np.array(found).reshape(-1, 3)
    return table[:, 0].astype(np.intp), table[:, 1:]


def within(ends: Array, ranges: Array) -> Array:
    """The nearest ramps that lie in their `ranges`, (ramps, 2), and are not too narrow."""
    low, high = ranges.T[..., None]
    ends, half = ends.clip(low, high), NARROWEST / 2
    middles = ends.mean(axis=1, keepdims=True).clip(low + half, high - half)
    return np.where(np.diff(ends) < NARROWEST, middles + np.array([-half, half]), ends)


def falling_counts(ends: list[list[float]], low: float, high: float) -> list[int]:
    """How many of one input's ramps may be the falling sets, in the order of their middles."""
    ends = sorted(ends, key=sum)
    if any(a[0] > b[0] or a[1] > b[1] for a, b in pairwise(ends)):
        return []

    def is_distinct(pair: list[list[float]], edge: float) -> bool:
        if len(pair) < 2:
            return True
        areas = sorted(abs(sum(own) / 2 - edge) for own in pair)
        return areas[0] <= MOST_ALIKE * areas[1]

    counts = range(max(len(ends) - len(HIGH), 0), min(len(ends), len(LOW)) + 1)
    return [k for k in counts if is_distinct(ends[:k], low) and is_distinct(ends[k:], high)]

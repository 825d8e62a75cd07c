"""A table of levels, laid out for the kernels' sweep (fuzzycore/sweep.pxd)."""

from typing import NamedTuple

import numpy as np

from .checks import Array
from .levels import Levels

MOMENTS = 32  # as in fuzzycore/levels.pxd
# The sweep loses about 1e-16 / (1 - s) of accuracy, so levels nearer to 1 are reduced one by one.
LAST_SWEPT = 1 - 1e-3
# A piece's pole lies at s >= 1 or s <= -1. If 1 - s changes by at most this factor within a zone,
# the series about its centre falls by 0.385 a term, to 3e-12 after the 28 terms that are kept.
ZONE_RATIO = 2.25


class LevelPlan(NamedTuple):
    shrink: Array
    weights: Array
    swept: int
    zones: list[tuple[int, int, float]]
    moments: Array
    below: Array
    most_crossing: int


def plan_levels(levels: Levels | None, n_rules: int, presorted: bool) -> LevelPlan:
    """`presorted` says that the consequents' order is known, which makes single levels cheap."""
    shrink, weights = _merged(levels)
    swept = int(np.searchsorted(shrink[:-1], LAST_SWEPT, side="right"))
    # Level by level costs `direct` rule visits. A sweep costs a fixed few levels' worth, and then
    # the square of the number of rules that cross.
    visits = 1 if presorted else 5
    direct = visits * swept * n_rules
    if direct <= 4 * n_rules + 200:
        return LevelPlan(shrink, weights, 0, [], np.zeros((1, MOMENTS)), np.zeros(1, np.intc), 0)
    zones = _zones(shrink[:swept])
    moments = np.zeros((swept + len(zones), MOMENTS))
    for z, (start, stop, centre) in enumerate(zones):
        terms = np.vander(shrink[start:stop] - centre, MOMENTS - 2, increasing=True)
        terms *= weights[start:stop, None]
        np.cumsum(terms, axis=0, out=terms)
        lines = moments[start + z + 1 : stop + z + 1]
        lines[:, :2], lines[:, 4:] = terms[:, :2], terms[:, 2:]
    bins = 8 << swept.bit_length()
    below = np.searchsorted(shrink, np.arange(bins) / bins).astype(np.intc)
    most_crossing = min(n_rules, int(np.sqrt(direct)), 4096)
    return LevelPlan(shrink, weights, swept, zones, moments, below, most_crossing)


def _merged(levels: Levels | None) -> tuple[Array, Array]:
    """Rising shrink factors, with those that differ only by rounding made one."""
    if levels is None:
        return np.ones(1), np.ones(1)
    used = np.flatnonzero(levels.weights)
    used = used[np.argsort(levels.shrink[used], kind="stable")]
    shrink = levels.shrink[used]
    starts = np.flatnonzero(np.r_[True, np.diff(shrink) > 1e-14 * (1 - shrink[1:])])
    return shrink[starts], np.add.reduceat(levels.weights[used], starts)


def _zones(shrink: Array) -> list[tuple[int, int, float]]:
    zones, start = [], 0
    while start < len(shrink):
        stop = int(np.searchsorted(shrink, 1 - (1 - shrink[start]) / ZONE_RATIO, side="right"))
        zones.append((start, stop, float(shrink[start] + shrink[stop - 1]) / 2))
        start = stop
    return zones

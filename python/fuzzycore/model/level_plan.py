"""A table of levels, laid out for the kernels (fuzzycore/walk.pxd and sweep.pxd)."""

from typing import NamedTuple

import numpy as np

from .. import kernels
from .checks import Array
from .levels import Levels

MOMENTS = 32  # as in fuzzycore/levels.pxd
MOST_PRESORTED = 2_000_000  # levels x rules x outputs; 16 MB of orders
SWAP = 0.2  # nanoseconds a row in a batch
MOST_SWAPS = 16  # for each rule, as a row on its own pays ten times that
MOST_CROSSING = 4096  # the sweep has 13 bits for a rule's slot
# The walk and the sweep lose about 1e-16 / (1 - s) of accuracy, so higher levels go one by one.
LAST_SWEPT = 1 - 1e-3
# A series that falls by this much a term is down to 3e-12 after the 28 terms that are kept.
FALL = 0.385


class Zone(NamedTuple):
    start: int
    stop: int
    line: int
    centre: float


class Lines(NamedTuple):
    """Constant consequents that will not change, (outputs, rules). Their ends are lines in s."""

    centres: Array
    spreads: Array

    def order(self, shrink: Array) -> Array:
        """(outputs, levels and then s = 0, ends, rules): the rules from each end inward."""
        mirrored = np.stack([self.centres, -self.centres], axis=1)[:, None]
        ends = mirrored - np.append(shrink, 0)[:, None, None] * self.spreads[:, None, None]
        return np.argsort(ends, kind="stable").astype(np.intc, order="C")


class LevelPlan(NamedTuple):
    shrink: Array
    weights: Array
    order: Array | None
    swept: int = 0
    swaps: tuple[Array, ...] = ()  # for the walk; the rest are for the sweep
    zones: tuple[Zone, ...] = ()
    gentle_tilt: float = 0
    moments: Array = np.zeros((1, MOMENTS))
    below: Array = np.zeros(1, np.intc)
    most_crossing: int = 0


def plan_levels(
    levels: Levels | None, n_rules: int, lines: Lines | None, averaged: bool
) -> LevelPlan:
    """Level by level, by the walk or by the sweep, whichever should be quickest."""
    shrink, weights = merged_levels(levels)
    swept = int(np.searchsorted(shrink[:-1], LAST_SWEPT, side="right")) if averaged else 0
    order = None
    if lines and len(shrink) * lines.centres.size <= MOST_PRESORTED:
        order = lines.order(shrink)
    plain = LevelPlan(shrink, weights, order)
    # Nanoseconds a row, roughly, as measured. In a large system a larger share of the rules cross.
    unsorted = min(2.2 * n_rules + 16, 0.45 * n_rules**2 + 2)
    direct = swept * (unsorted if order is None else 0.65 * n_rules + 4)
    sweep = 90 + n_rules * min(4 + n_rules / 8, 20)
    walk = 15 + n_rules + 1.5 * swept
    if lines and order is not None and walk < min(direct, sweep):
        room = swept + int(min((min(direct, sweep) - walk) / SWAP, MOST_SWAPS * n_rules))
        swaps = tuple(
            kernels.active.line_swaps(centres, spreads, start, shrink[:swept], room)
            for centres, spreads, start in zip(*lines, order[:, -1], strict=True)
        )
        if all(own is not None for own in swaps):
            return plain._replace(swept=swept, swaps=swaps)
    if direct < sweep:
        return plain
    zones = _zones(shrink[:swept])
    # The series falls by |tilt| * reach / (1 + tilt * centre), and tilt is at most 1.
    centre = zones[0].centre
    gentle_tilt = -FALL / max(centre - shrink[0] + FALL * centre, FALL)
    bins = 8 << swept.bit_length()
    below = np.searchsorted(shrink, np.arange(bins) / bins).astype(np.intc)
    # A crossing takes about 40 ns, and up to a nanosecond for each other rule that may cross.
    most_crossing = min(n_rules, int(3 * np.sqrt(direct)), MOST_CROSSING)
    moments = _moments(shrink, weights, zones)
    return LevelPlan(
        shrink, weights, order, swept, (), zones, gentle_tilt, moments, below, most_crossing
    )


def merged_levels(levels: Levels | None) -> tuple[Array, Array]:
    """Rising shrink factors, with those that differ only by rounding made one."""
    if levels is None:
        return np.ones(1), np.ones(1)
    used = np.flatnonzero(levels.weights)
    used = used[np.argsort(levels.shrink[used], kind="stable")]
    shrink = levels.shrink[used]
    starts = np.flatnonzero(np.r_[True, np.diff(shrink) > 1e-14 * (1 - shrink[1:])])
    return shrink[starts], np.add.reduceat(levels.weights[used], starts)


def _zones(shrink: Array) -> tuple[Zone, ...]:
    """All the levels, and then runs so short that a pole at s = 1 leaves the series fast enough."""
    zones, start = [Zone(0, len(shrink), 0, (shrink[0] + shrink[-1]) / 2)], 0
    while start < len(shrink):
        last = 1 - (1 - shrink[start]) * (1 - FALL) / (1 + FALL)
        stop = int(np.searchsorted(shrink, last, side="right"))
        centre = (shrink[start] + shrink[stop - 1]) / 2
        zones.append(Zone(start, stop, len(shrink) + len(zones), centre))
        start = stop
    return tuple(zones)


def _moments(shrink: Array, weights: Array, zones: tuple[Zone, ...]) -> Array:
    moments = np.zeros((zones[-1].stop + zones[-1].line + 1, MOMENTS))
    for start, stop, line, centre in zones:
        terms = np.vander(shrink[start:stop] - centre, MOMENTS - 2, increasing=True)
        terms *= weights[start:stop, None]
        np.cumsum(terms, axis=0, out=terms)
        lines = moments[line + start + 1 : line + stop + 1]
        lines[:, :2], lines[:, 4:] = terms[:, :2], terms[:, 2:]
    return moments

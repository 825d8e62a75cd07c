"""A table of levels, laid out for the kernels (fuzzycore/reduction/levels.pxd)."""

from types import SimpleNamespace

import numpy as np

from .. import kernels
from .checks import Array
from .levels import Levels
from .lines import Lines

MOMENTS = kernels.active.MOMENTS
MOST_PRESORTED = 2_000_000  # levels x rules x outputs; 16 MB of orders
MOST_PASSING = 4_000_000  # 16 MB
MOST_CROSSING = 2**kernels.active.SLOT_BITS // 2  # leaves slots for the padding
# The walk and the sweep lose about 1e-16 / (1 - s) of accuracy, so higher levels go one by one.
LAST_SWEPT = 1 - 1e-3
# A series that falls by this much a term is down to 3e-12 after the 28 terms that are kept.
FALL = 0.385


def plan_levels(
    levels: Levels | None, n_rules: int, lines: Lines | None, averaged: bool
) -> SimpleNamespace:
    """Level by level, by the walk or by the sweep, whichever should be quickest."""
    shrink, weights = merged_levels(levels)
    swept = int(np.searchsorted(shrink[:-1], LAST_SWEPT, side="right")) if averaged else 0
    order = None
    if lines and len(shrink) * lines.centres.size <= MOST_PRESORTED:
        order = lines.order(shrink)
    plan = SimpleNamespace(shrink=shrink, weights=weights, order=order, swept=0, walks=(), zones=())
    # Nanoseconds a row, roughly, as measured. In a large system a larger share of the rules cross.
    unsorted = min(2.2 * n_rules + 16, 0.33 * n_rules**2 + 3)
    direct = (swept - 0.7) * unsorted if order is None else swept * (0.65 * n_rules + 4)
    sweep = 100 + n_rules * min(4 + n_rules / 8, 20)
    if lines and order is not None and 15 + n_rules + 1.5 * swept < min(direct, sweep):
        walks = [
            lines.plan_walk(output, own[np.r_[-1, :swept]], MOST_PASSING / len(order))
            for output, own in enumerate(order)
        ]
        if all(walks):
            plan.swept, plan.walks = swept, walks
            return plan
    if direct < sweep:
        return plan
    plan.swept, plan.zones = swept, _zones(shrink[:swept])
    # The series falls by |tilt| * reach / (1 + tilt * centre), and tilt is at most 1.
    centre = plan.zones[0].centre
    plan.gentle_tilt = -FALL / max(centre - shrink[0] + FALL * centre, FALL)
    bins = 8 << swept.bit_length()
    plan.below = np.searchsorted(shrink, np.arange(bins) / bins).astype(np.intc)
    # A crossing takes about 40 ns, and up to a nanosecond for each other rule that may cross.
    plan.most_crossing = min(n_rules, int(3 * np.sqrt(direct)), MOST_CROSSING)
    plan.moments = _moments(shrink, weights, plan.zones)
    return plan


def merged_levels(levels: Levels | None) -> tuple[Array, Array]:
    """Rising shrink factors, with those that differ only by rounding made one."""
    if levels is None:
        return np.ones(1), np.ones(1)
    used = np.flatnonzero(levels.weights)
    used = used[np.argsort(levels.shrink[used], kind="stable")]
    shrink = levels.shrink[used]
    starts = np.flatnonzero(np.r_[True, np.diff(shrink) > 1e-14 * (1 - shrink[1:])])
    return shrink[starts], np.add.reduceat(levels.weights[used], starts)


def _zones(shrink: Array) -> list[SimpleNamespace]:
    """All the levels, and then runs so short that a pole at s = 1 leaves the series fast enough."""

    def zone(start: int, stop: int, line: int) -> SimpleNamespace:
        centre = (shrink[start] + shrink[stop - 1]) / 2
        return SimpleNamespace(start=start, stop=stop, line=line, centre=centre)

    zones, start = [zone(0, len(shrink), 0)], 0
    while start < len(shrink):
        last = 1 - (1 - shrink[start]) * (1 - FALL) / (1 + FALL)
        stop = int(np.searchsorted(shrink, last, side="right"))
        zones.append(zone(start, stop, len(shrink) + len(zones)))
        start = stop
    return zones


def _moments(shrink: Array, weights: Array, zones: list[SimpleNamespace]) -> Array:
    moments = np.zeros((zones[-1].stop + zones[-1].line + 1, MOMENTS))
    for zone in zones:
        own = slice(zone.start, zone.stop)
        terms = np.vander(shrink[own] - zone.centre, MOMENTS - 2, increasing=True)
        terms *= weights[own, None]
        np.cumsum(terms, axis=0, out=terms)
        lines = moments[zone.line + 1 :][own]
        lines[:, :2], lines[:, 4:] = terms[:, :2], terms[:, 2:]
    return moments

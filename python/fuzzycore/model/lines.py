"""Constant consequents as lines in s, whose order is known before any row (fuzzycore/walk.pxd)."""

from typing import NamedTuple

import numpy as np

from .checks import Array

LINE = np.dtype([("centre", float), ("spread", float), ("rule", np.intp)], align=True)


class WalkPlan(NamedTuple):
    """For one output. The fields are described in fuzzycore/consequents.pxd."""

    lines: Array
    places: Array
    passing: Array


class Lines(NamedTuple):
    centres: Array  # (outputs, rules), as is the next
    spreads: Array

    def order(self, shrink: Array) -> Array:
        """(outputs, levels and then s = 0, ends, rules): the rules from each end inward."""
        mirrored = np.stack([self.centres, -self.centres], axis=1)[:, None]
        ends = mirrored - np.append(shrink, 0)[:, None, None] * self.spreads[:, None, None]
        return np.argsort(ends, kind="stable").astype(np.intc, order="C")

    def plan_walk(self, output: int, order: Array, most: float) -> WalkPlan | None:
        """`order` is (s = 0 and then the levels, ends, rules). None if over `most` lines pass."""
        levels, _, rules = order.shape
        wide = rules + 2
        # Each end's lines are numbered from a sentinel below them all to one above.
        numbers = np.pad(order + 1, [(0, 0), (0, 0), (1, 1)])
        numbers[:, :, -1] = rules + 1
        numbers[:, 1] += wide
        numbers = numbers.reshape(levels, -1)
        ranks = np.empty_like(numbers)
        np.put_along_axis(ranks, numbers, np.arange(2 * wide, dtype=np.intc), axis=1)

        level, line = np.nonzero(ranks[1:] != ranks[:-1])
        before, after = ranks[level, line], ranks[level + 1, line]
        spans = np.abs(after - before)
        if spans.sum() > most:
            return None
        lowest = (level + 1) * 2 * wide + np.minimum(before, after) + 1
        passed = np.repeat(lowest - (spans.cumsum() - spans), spans) + np.arange(spans.sum())
        passing = np.repeat(2 * line + (after > before), spans)[np.argsort(passed, kind="stable")]
        counts = np.bincount(passed, minlength=numbers.size).reshape(numbers.shape)

        # A line that changes beside a place has passed it or the next one.
        changes = counts[1:] > 0
        changes = changes | np.roll(changes, 1, axis=1) | np.roll(changes, -1, axis=1)
        places = np.full((*numbers.shape, 3), levels, np.intc)
        places[..., 0], places[..., 1] = numbers, counts.cumsum().reshape(counts.shape) - counts
        last = np.where(changes, np.arange(-1, levels - 2, dtype=np.intc)[:, None], levels)
        places[:-1, :, 2] = np.minimum.accumulate(last[::-1])[::-1]

        lines = np.zeros((2, wide), LINE)
        lines["centre"][:, [0, -1]] = -np.inf, np.inf
        inner = lines[:, 1:-1]
        inner["centre"] = self.centres[output], -self.centres[output]
        inner["spread"], inner["rule"] = self.spreads[output], np.arange(rules)
        places = np.vstack([places.reshape(-1, 3), np.array([[0, len(passing), 0]], np.intc)])
        return WalkPlan(lines.view(np.uint8), places, passing.astype(np.intc))

"""Constant consequents as lines in s, whose order is known before any row, for the walk."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from .. import kernels
from .checks import Array


class Lines(NamedTuple):
    centres: Array  # (outputs, rules), as is the next
    spreads: Array

    def order(self, shrink: Array) -> Array:
        """(outputs, levels and then s = 0, ends, rules): the rules from each end inward."""
        mirrored = np.stack([self.centres, -self.centres], axis=1)[:, None]
        ends = mirrored - np.append(shrink, 0)[:, None, None] * self.spreads[:, None, None]
        return np.argsort(ends, kind="stable").astype(np.intc, order="C")

    def plan_walk(self, output: int, order: Array, most: float) -> SimpleNamespace | None:
        """`order` is (s = 0 and then the levels, ends, rules). None if over `most` lines pass.

        The fields of the plan are described in fuzzycore/inference/consequents.pxd.
        """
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
        places = kernels.struct_array("Place", numbers.size + 1, until=levels)  # and a sentinel
        places["line"][:-1], places["passing"][1:] = numbers.ravel(), counts.cumsum()
        last = np.where(changes, np.arange(-1, levels - 2, dtype=np.intc)[:, None], levels)
        places["until"][: last.size] = np.minimum.accumulate(last[::-1])[::-1].ravel()

        lines = kernels.struct_array("RuleEnd", (2, wide))
        lines["centre"][:, [0, -1]] = -np.inf, np.inf
        inner = lines[:, 1:-1]
        inner["centre"] = self.centres[output], -self.centres[output]
        inner["spread"], inner["rule"] = self.spreads[output], np.arange(rules)
        return SimpleNamespace(lines=lines, places=places, passing=passing.astype(np.intc))

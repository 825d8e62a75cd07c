"""Which numbers of a system may be tuned, and the linear limits that keep its meaning.

Along each variable, the sets' corners and centres keep their order, and those that coincide move
as one. So sets keep their order, their overlaps and the range that they cover. A *point* gives
each parameter's move from the start, in units of its usual size.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...model.checks import Array
from ...model.sets import Sets
from ...model.shapes import MembershipFunction
from ...model.system import FuzzySystem
from ..scaling import Scaler
from .locks import Locks

USUAL_MOVE = 0.1  # of a variable's range
MOST_STRETCH = 2.0  # a width is multiplied or divided by no more
LEAST_GAP = 0.25  # of the distance that two corners or named numbers started at
MOST_ORDERED = 12  # different sets without names on one variable; more have no order to a reader
SET_NUMBERS = 9  # four for the lower function, four for the upper, and the spread of the mean


class Limits:
    def __init__(
        self,
        system: FuzzySystem,
        ranges: Array,
        scalers: tuple[Scaler, Scaler],
        locks: Locks,
        max_shift: float | None,
    ) -> None:
        """`ranges` are (inputs, 2). With no `max_shift`, sets only keep their order and range."""
        self.system, self.max_shift = system, max_shift
        self.numbers = _numbers_of(system)
        self.owners = np.full(len(self.numbers), -1)  # the parameter that moves each number
        self._keys: dict[Hashable, int] = {}
        self._entries: list[list[float]] = []  # each parameter's start, unit, least and greatest
        self._chains: dict[Hashable, set[int]] = {}
        first = self._add_sets(0, system.sets, ranges, locks.input_sets)
        if (own := system.output_sets) and system.output_ranges is not None:
            # Output sets without names are only numbers, and may go anywhere in their range.
            ranges, locked = system.output_ranges, locks.output_sets
            self._add_sets(first, own.sets, ranges, locked, is_free=not own.sets.names)
        else:
            self._add_consequents(first, *scalers, locks.consequents)
        self.starts, self.units, least, most = np.array(self._entries).reshape(-1, 4).T
        self.least, self.most = ((end - self.starts) / self.units for end in (least, most))
        chains = (sorted(own, key=self.starts.__getitem__) for own in self._chains.values())
        pairs = np.array([pair for own in chains for pair in pairwise(own)], np.intp).reshape(-1, 2)
        self.below, self.above = pairs.T
        self.slack = (1 - LEAST_GAP) * np.diff(self.starts[pairs]).ravel() / self.units[self.below]

    def _add(self, at: int, key: Hashable, unit: float, least: float, most: float) -> int:
        own = self.owners[at] = self._keys.setdefault(key, len(self._keys))
        if own == len(self._entries):
            self._entries.append([self.numbers[at], unit, least, most])
        entry = self._entries[own]
        entry[2:] = max(entry[2], least), min(entry[3], most)
        return own

    def _add_size(self, at: int, key: Hashable, shift: float) -> None:
        if value := self.numbers[at]:
            stretch = 1 if not shift else MOST_STRETCH if shift < np.inf else 100
            self._add(at, key, abs(value) / 2, *sorted([value / stretch, value * stretch]))

    def _add_sets(
        self, first: int, sets: Sets, ranges: Array, locked: Array, *, is_free: bool = False
    ) -> int:
        members = [(int(variable), sets[at]) for at, variable in enumerate(sets.inputs)]
        counts = np.bincount([variable for variable, _ in {*members}])
        for at, (variable, member) in enumerate(members):
            low, high = ranges[variable]
            is_ordered = bool(sets.names) or (counts[variable] <= MOST_ORDERED and not is_free)
            chain, place = (first, variable, None if is_ordered else at), first + SET_NUMBERS * at
            shift = (
                0 if locked[at] else np.inf if is_free or self.max_shift is None else self.max_shift
            )
            self._add_size(place + 8, (chain, member), shift)
            for side, function in enumerate(member[:2]):
                for k, role in enumerate(function.shape.roles):
                    value, own = function.parameters[k], place + 4 * side + k
                    if role == "P":
                        reach = _reach(function, k, low, high, shift)
                        moved = self._add(own, (chain, value), USUAL_MOVE * (high - low), *reach)
                        self._chains.setdefault(chain, set()).add(moved)
                    elif role != "E":
                        self._add_size(own, (chain, member, k, value), shift)
        return first + SET_NUMBERS * len(sets)

    def _add_consequents(self, first: int, inputs: Scaler, outputs: Scaler, locked: Array) -> None:
        """Those of one name move as one, and keep their order. A slope of 0 stays 0."""
        system, width = self.system, _consequent_table(self.system).shape[2]
        is_sparse = system.slopes is not None and system.slopes.any()
        for place, (rule, output) in enumerate(np.ndindex(system.consequents.shape)):
            if system.omitted is not None and system.omitted[rule, output]:
                continue
            name = system.consequent_names[rule][output] if system.consequent_names else ""
            at, is_locked = first + place * width, locked[rule, output]
            key = (output, name or rule, self.numbers[at])
            self._add_size(at + 1, (key, 1), 0 if is_locked else 1)
            for k in (0, *range(2, width)):
                value, unit = self.numbers[at + k], outputs.scale[output]
                if k == 0 or value or not is_sparse:
                    reach = (value, value) if is_locked else (-np.inf, np.inf)
                    own = self._add(
                        at + k, (key, k), unit / (inputs.scale[k - 2] if k else 1), *reach
                    )
                    if name and width == 2:
                        self._chains.setdefault(output, set()).add(own)
        self._origins = inputs.origin

    def system_at(self, point: Array) -> FuzzySystem:
        """A slope turns about the middle of the data, and not about 0, which may be far away."""
        system, moves = self.system, np.r_[point * self.units, 0][self.owners]
        numbers, first = self.numbers + moves, SET_NUMBERS * len(self.system.sets)
        inputs = _sets_at(system.sets, numbers[:first], moves[:first].any())
        if own := system.output_sets:
            sets = _sets_at(own.sets, numbers[first:], moves[first:].any())
            return replace(system, output_sets=replace(own, sets=sets), sets=inputs)
        shape = (*system.consequents.shape, -1)
        table, turns = numbers[first:].reshape(shape), moves[first:].reshape(shape)[..., 2:]
        return replace(
            system,
            consequents=table[..., 0] - turns @ self._origins[: turns.shape[2]],
            consequent_spreads=table[..., 1],
            slopes=None if system.slopes is None else table[..., 2:],
            sets=inputs,
        )

    def point_of(self, tuned: FuzzySystem) -> tuple[Array, bool]:
        """A point within the limits near a freely `tuned` system, and whether it is that system."""
        numbers, first = self.numbers.copy(), SET_NUMBERS * len(self.system.sets)
        numbers[:first] = _set_table(tuned.sets).ravel()
        if not self.system.output_sets:
            table = _consequent_table(tuned)
            turns = (table - _consequent_table(self.system))[..., 2:]
            table[..., 0] += turns @ self._origins[: turns.shape[2]]
            numbers[first:] = table.ravel()
        moves, owners = numbers - self.numbers, self.owners[self.owners >= 0]
        point = np.bincount(owners, moves[self.owners >= 0]) / np.bincount(owners) / self.units
        point = point.clip(self.least, self.most)
        closing = np.maximum(point[self.below] - point[self.above], self.slack)
        point[np.r_[self.below, self.above]] *= np.min(self.slack / closing, initial=1)
        is_same = np.allclose(np.r_[point * self.units, 0][self.owners], moves, 1e-6, 1e-12)
        return point, is_same and not self.system.output_sets

    def inequalities(self) -> tuple[Array, Array]:
        """A and b, such that A @ point >= b within the limits."""
        eye = np.eye(len(self.starts))
        rows = np.vstack([eye, -eye, eye[self.above] - eye[self.below]])
        ends = np.r_[self.least, -self.most, -self.slack]
        return rows[np.isfinite(ends)], ends[np.isfinite(ends)]


def _reach(
    function: MembershipFunction, k: int, low: float, high: float, shift: float
) -> tuple[float, float]:
    """A foot beyond the range stays beyond it, or the end of the range would be uncovered."""
    value, count = function.parameters[k], len(function.parameters)
    has_feet = function.shape.has_corners and count > 2
    least = high if has_feet and k == count - 1 and value >= high else min(low, value)
    most = low if has_feet and k == 0 and value <= low else max(high, value)
    return max(least, value - shift * (high - low)), min(most, value + shift * (high - low))


def _numbers_of(system: FuzzySystem) -> Array:
    own = system.output_sets
    outputs = _set_table(own.sets) if own else _consequent_table(system)
    return np.r_[_set_table(system.sets).ravel(), outputs.ravel()]


def _set_table(sets: Sets) -> Array:
    gaussians = np.column_stack([sets.means, sets.sigmas, np.zeros((len(sets), 2))])
    both = np.tile(gaussians, 2) if sets.parameters is None else sets.parameters.reshape(-1, 8)
    return np.column_stack([both, sets.mean_spreads])


def _consequent_table(system: FuzzySystem) -> Array:
    """(rules, outputs, any): the constant, the spread and any slopes."""
    parts = [system.consequents[..., None], system.consequent_spreads[..., None]]
    return np.concatenate(parts if system.slopes is None else [*parts, system.slopes], axis=2)


def _sets_at(sets: Sets, numbers: Array, has_moved: bool) -> Sets:
    table = numbers.reshape(-1, SET_NUMBERS)
    if not has_moved:
        return sets
    if sets.parameters is None:
        return replace(sets, means=table[:, 0], sigmas=table[:, 1], mean_spreads=table[:, 8])
    members = []
    for at, own in enumerate(table.tolist()):
        lower, upper = (
            function._replace(parameters=tuple(own[k : k + len(function.parameters)]))
            for k, function in zip((0, 4), sets[at][:2], strict=True)
        )
        members.append(sets[at]._replace(lower=lower, upper=upper, mean_spread=own[8]))
    return Sets.of(sets.inputs.tolist(), members, sets.names or ())

"""Additive rules as a FuzzySystem that can be read: sets named in words, and short numbers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...model.checks import Array
from ...model.rule_base import Clause, Linear, Rule, RuleBase, Variable, assemble, span
from ...model.sets import FuzzySet, Sets, make_set
from ...model.system import FuzzySystem
from . import ramps
from .rules import AdditiveRules, Condition
from .search import with_flipped

DIGITS = 4
STEPS = 10  # at least, across a ramp, on the grid that its ends are rounded to
SAME = 0.25  # of the price of a term: two models that differ by less are as good as each other
MOST_ROWS = 0.7  # that are low or high; more are only "not" the other
STRAIGHT, SMOOTH = ("falling", "rising", "trapezoid"), ("z_curve", "s_curve", "pi_curve")
YES_AND_NO = {"low": "no", "high": "yes"}


def as_system(model: AdditiveRules, columns: Array, is_flag: Array) -> FuzzySystem:
    """The rule that always holds comes first, and then those that move the output most.

    The model's inputs are these `columns` of the system's, and `is_flag` marks those of 0 and 1.
    """
    names = [f"x{at}" for at in range(len(is_flag))]
    words = _Words(model, is_flag[columns])
    roots = model.rows.roots
    outputs = model.firings * model.consequents
    variances = (outputs**2).sum(axis=1) - (outputs @ roots) ** 2
    order = [0, *(1 + np.argsort(-variances[1:], kind="stable"))]
    rules = []
    for at in order:
        conditions = words.clauses(model.rules[at].conditions)
        slopes = tuple((names[columns[q]], model.table[at, q]) for q in model.rules[at].slopes)
        rules.append(
            Rule(
                [clause._replace(variable=int(columns[clause.variable])) for clause in conditions],
                [Clause(0, Linear(model.table[at, -1], slopes))],
            )
        )
    sets = dict(zip(columns.tolist(), words.sets(), strict=True))
    inputs = [Variable(name, sets.get(at, {})) for at, name in enumerate(names)]
    fields = assemble(RuleBase(inputs, [Variable("y")], rules, {"defuzzifier": "sum"}))
    coverage = (model.firings @ roots)[order].clip(0, 1)
    return replace(FuzzySystem(**fields), input_names=None, output_names=None, coverage=coverage)


def as_exceptions(model: AdditiveRules) -> AdditiveRules:
    """Where the opposite condition does as well, a rule takes the one that fewer rows meet."""
    allowed = model.cost + SAME * model.rows.price
    for at, rule in enumerate(model.rules):
        for place in range(len(rule.conditions)):
            other = model.with_rules(with_flipped(model, at, place))
            if other.cost <= allowed and other.firings[at].sum() < model.firings[at].sum():
                model = other
    return model


class _Words:
    """Names each ramp, if they are to have names, and keeps the sets that rules turn out to use."""

    def __init__(self, model: AdditiveRules, is_flag: Array) -> None:
        self.model, self.is_flag = model, is_flag
        self.shapes = SMOOTH if model.rows.is_smooth else STRAIGHT
        self.names: dict[Condition, str] = {}
        self.used: list[dict[str, FuzzySet]] = [{} for _ in is_flag]
        self.above = model.grades[True] @ model.rows.roots**2  # the share of the rows, by ramp
        for at in np.unique(model.inputs) if model.rows.is_named else ():
            own = sorted(
                np.flatnonzero(model.inputs == at).tolist(), key=lambda k: model.ends[k].sum()
            )
            counts = ramps.falling_counts(model.ends[own].tolist(), *model.rows.ranges[at])
            self.names |= self._named(
                own, counts[np.abs(counts - np.sum(self.above[own] > 0.5)).argmin()]
            )

    def _named(self, own: list[int], falling: int) -> dict[Condition, str]:
        """Where all the ramps lie on one side, the innermost may also serve the other."""
        lows, highs, is_flag = own[:falling], own[falling:], self.is_flag[self.model.inputs[own[0]]]
        lows = lows or own[: int(is_flag or 1 - self.above[own[0]] < MOST_ROWS)]
        highs = highs or own[-1:] * int(is_flag or self.above[own[-1]] < MOST_ROWS)
        names = {
            (int(k), False): word for k, word in zip(lows[::-1], ramps.LOW[::-1], strict=False)
        }
        return names | {(int(k), True): word for k, word in zip(highs, ramps.HIGH, strict=False)}

    def clauses(self, conditions: tuple[Condition, ...]) -> list[Clause]:
        if not self.model.rows.is_named:
            return [Clause(int(self.model.inputs[own[0]]), self._set(*own)) for own in conditions]
        found = [self._clause(own) for own in conditions]
        found.sort(key=lambda own: (own[0].variable, own[1].upper.place()))
        for at, ((first, low), (second, high)) in enumerate(pairwise(found)):
            corners = (*low.upper.parameters, *high.upper.parameters)
            is_band = (first[1:], second[1:]) == (("low", True), ("high", True))
            if is_band and first.variable == second.variable and corners[1] <= corners[2]:
                found[at : at + 2] = [
                    (Clause(first.variable, "medium"), make_set(self.shapes[2], *corners))
                ]
                break
        for clause, member in found:
            self.used[clause.variable][str(clause.value)] = member
        return [clause for clause, _ in found]

    def _clause(self, condition: Condition) -> tuple[Clause, FuzzySet]:
        (ramp, rises), negated = condition, condition not in self.names
        at, name = int(self.model.inputs[ramp]), self.names[ramp, rises != negated]
        member = self._set(ramp, rises != negated)
        return Clause(at, YES_AND_NO.get(name, name) if self.is_flag[at] else name, negated), member

    def _set(self, ramp: int, rises: bool) -> FuzzySet:
        return make_set(self.shapes[rises], *self.model.ends[ramp])

    def sets(self) -> list[dict[str, FuzzySet]]:
        """Of each input, from the lowest to the highest."""
        order = (*ramps.LOW, "no", "medium", "yes", *ramps.HIGH)
        return [{name: own[name] for name in order if name in own} for own in self.used]


def with_short_numbers(system: FuzzySystem, X: Array, Y: Array) -> FuzzySystem:
    """Rounded in the units of these rows, so that `describe(digits=4)` loses nothing."""
    sets, slopes, constants = system.sets, system.slopes, system.consequents
    if sets.shapes is not None:
        members = []
        for at, column in enumerate(sets.inputs):
            shape, corners = sets[at].upper.shape.name, np.array(sets[at].upper.parameters)
            own = [
                np.diff(sets[k].upper.parameters)[::2]
                for k in np.flatnonzero(sets.inputs == column).tolist()
            ]
            digits = -int(np.floor(np.log10(np.concatenate(own).min() / STEPS)))
            corners = np.array([round(corner, digits) + 0 for corner in corners.tolist()])
            members.append(make_set(shape, *corners.clip(X[:, column].min(), X[:, column].max())))
        sets = Sets.of(sets.inputs.tolist(), members, sets.names or ())
    if slopes is not None:
        slopes, exact = _rounded(slopes, DIGITS), slopes
        constants = constants + (exact - slopes) @ X.mean(axis=0)
    extra = np.log10(np.abs(constants) / np.ptp(Y) + 1).astype(int) if np.ptp(Y) else 12
    return replace(
        system,
        sets=sets,
        output_ranges=np.array([span(Y)]),
        slopes=slopes,
        consequents=_rounded(constants, DIGITS + extra),
        consequent_spreads=_rounded(system.consequent_spreads, DIGITS - 1),
    )


def _rounded(values: Array, digits: Array | int) -> Array:
    return np.vectorize(lambda value, own: float(f"{value:.{own}g}"))(values, digits)

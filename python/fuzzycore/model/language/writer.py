"""A system as text, in the language that reader.py reads."""

import math
from itertools import product
from typing import Any

import numpy as np

from ..fields import SystemFields
from ..levels import WEIGHTINGS, Levels
from ..rule_base import BOUNDS, Clause, Linear, Rule, RuleBase, Variable, disassemble
from ..sets import FuzzySet
from ..shapes import MembershipFunction
from .tokens import quote


def describe(system: SystemFields, digits: int | None = None) -> str:
    base = disassemble(system)
    writer = Writer(base, digits)
    lines = [f"# {system.headline}" + (f"; rounded to {digits} digits" if digits else "")]
    for key, value in base.settings.items():
        if value is not None and (key != "tconorm" or system.is_or is not None):
            own = Writer(base, None) if key in BOUNDS else writer  # rounding would loosen them
            lines.append(f"{key} {own.setting(value)}")
            lines[-1] += "  # the rules add up" * (key == "defuzzifier" and value == "sum")
    for kind, variables in (("input", base.inputs), ("output", base.outputs)):
        for variable in variables:
            lines.append(f"{kind} {writer.variable(variable)}")
            for name, value in variable.sets.items():
                lines.append(f"  {quote(name)} = {writer.value(value, variable)}")
    rules = list(map(writer.rule, base.rules))
    for at, share in enumerate(() if system.coverage is None else system.coverage):
        rules[at] += f"  # {share:.{int(share < 0.01)}%} of rows"
    return "\n".join([*lines, *rules])


class Writer:
    def __init__(self, base: RuleBase, digits: int | None) -> None:
        self.base, self.digits = base, digits
        # Slopes of 0 are left out, unless nothing else shows that the consequents are linear.
        values = [clause.value for rule in base.rules for clause in rule.conclusions]
        values += [value for output in base.outputs for value in output.sets.values()]
        self.is_sparse = any(s for v in values if isinstance(v, Linear) for _, s in v.slopes)

    def number(self, value: float, width: float = 0) -> str:
        """A rounded position keeps enough digits to place it within its `width`."""
        if not self.digits:
            return repr(float(value)).removesuffix(".0")
        extra = int(math.log10(min(abs(value) / width, 1e12) + 1)) if width else 0
        return repr(float(f"{value:.{self.digits + extra}g}")).removesuffix(".0")

    def rule(self, rule: Rule) -> str:
        conditions = (" or " if rule.is_or else " and ").join(
            self.clause(self.base.inputs[c.variable], c) for c in rule.conditions
        )
        conclusions = " and ".join(
            self.clause(self.base.outputs[c.variable], c) for c in rule.conclusions
        )
        weight = f" with weight {self.number(rule.weight)}" if rule.weight != 1 else ""
        conditions = conditions or ("false" if rule.is_or else "true")
        return f"if {conditions} then {conclusions or 'nothing'}{weight}"

    def clause(self, variable: Variable, clause: Clause) -> str:
        value = self.value(clause.value, variable)
        return f"{quote(variable.name)} is {'not ' * clause.negated}{value}"

    def value(self, value: str | FuzzySet | Linear, variable: Variable) -> str:
        if isinstance(value, str):
            return quote(value)
        if isinstance(value, Linear):
            width = variable.range[1] - variable.range[0] if variable.range else value.spread
            text = self.number(value.constant, width)
            for name, slope in (own for own in value.slopes if own[1] or not self.is_sparse):
                text += f" {'-' if slope < 0 else '+'} {self.number(abs(slope))} * {quote(name)}"
            return text + (f" +/- {self.number(value.spread)}" if value.spread else "")
        upper = self.function(value.upper, value.mean_spread)
        if value.lower == value.upper and value.height == 1:
            return upper
        height = f", {self.number(value.height)}" if value.height != 1 else ""
        return f"interval({self.function(value.lower, value.mean_spread)}, {upper}{height})"

    def function(self, function: MembershipFunction, spread: float) -> str:
        width = function.place()[1] if self.digits else 0
        numbers = [self.number(value, width) for value in function.parameters]
        if spread:
            numbers.append(self.number(spread))
        return f"{function.shape.name}({', '.join(numbers)})"

    def variable(self, variable: Variable) -> str:
        text = quote(variable.name)
        if variable.range is not None:
            low, high = variable.range
            text += f" from {self.number(low, high - low)} to {self.number(high, high - low)}"
        if np.any(variable.noise):
            text += f" noise {' to '.join(map(self.number, np.unique(variable.noise)))}"
        return text

    def setting(self, value: Any) -> str:
        if isinstance(value, Levels):
            return self.levels(value)
        return ", ".join(map(self.number, value)) if isinstance(value, np.ndarray) else str(value)

    def levels(self, levels: Levels) -> str:
        table = np.column_stack([levels.shrink, levels.weights])
        for (name, each), weighting in product([("general", 1), ("type3", 2)], WEIGHTINGS):
            count = (len(levels) - (weighting == "ewh")) // each
            if 0 < count <= 100_000:
                usual = getattr(Levels, name)(count, weighting)
                if np.array_equal(table.T, [usual.shrink, usual.weights]):
                    return f"{name}({count}, {weighting})"
        return f"table({', '.join(map(self.number, table.ravel()))})"

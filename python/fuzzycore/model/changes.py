"""What tuning has done to a system, in the words of the rule language."""

from dataclasses import dataclass
from typing import NamedTuple

from .fields import SystemFields
from .language.writer import Writer
from .rule_base import disassemble

DIGITS = 4


class Change(NamedTuple):
    """One named set or consequent, or one rule, as text before and after."""

    name: str
    """As `locked` takes it: "water.dry" or "rule 3"."""
    before: str
    after: str


@dataclass(frozen=True)
class Changes:
    """What tuning has moved, to four digits. Print it, or read its fields.

    Attributes
    ----------
    moved : tuple of Change
        Each has a `name`, and its text `before` and `after`.
    unchanged : tuple of str
        The names of the other sets and rules.
    """

    moved: tuple[Change, ...]
    unchanged: tuple[str, ...]

    def __str__(self) -> str:
        lines = []
        for name, before, after in self.moved:
            gap = "\n  " if before.startswith("if ") else " "
            lines.append(f"{name}:{gap}{before}{gap}-> {after}")
        return "\n".join([*lines, f"unchanged: {', '.join(self.unchanged) or 'nothing'}"])

    __repr__ = __str__


def changes_between(before: SystemFields, after: SystemFields) -> Changes:
    """`after` was tuned from `before`, and has the same names."""
    old, new = _texts(before), _texts(after)
    moved = [
        Change(name, old[name], text) for name, text in new.items() if old.get(name, text) != text
    ]
    return Changes(tuple(moved), tuple(name for name in new if old.get(name) == new[name]))


def _texts(system: SystemFields) -> dict[str, str]:
    base = disassemble(system)
    writer = Writer(base, DIGITS)
    texts = {
        f"{variable.name}.{name}": writer.value(value, variable)
        for variable in (*base.inputs, *base.outputs)
        for name, value in variable.sets.items()
    }
    return texts | {f"rule {at}": writer.rule(rule) for at, rule in enumerate(base.rules, 1)}

"""Reads a .fis file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...model.rule_base import Clause, Linear, Rule, RuleBase, Variable, assemble, span, unused_name
from ...model.sets import FuzzySet
from ...model.system import FuzzySystem
from ...model.system_checks import require_sampled
from ..atomic import PathLike
from ..text import decoded
from . import vocabulary
from .syntax import Line, read_numbers, split_sections, unquote

_MEMBER = re.compile(r"('.*')\s*:\s*'(\w+)'\s*,\s*((?:\[[^\[\]]*\][\s,]*)+)")
_RULE = re.compile(r"([^():]*)\(([^()]*)\)\s*:\s*([^\s%#]+)\s*(?:[%#].*)?")


def read_fis(
    path: PathLike, fallback: Any = None, *, encoding: str | None = None, points: int | None = None
) -> FuzzySystem:
    """Read the system in a MATLAB .fis file.

    Parameters
    ----------
    path : str or path
    fallback : "midpoint", float or array of shape (outputs,), optional
        The answer where no rule fires, in place of NaN and a warning. "midpoint" is MATLAB's, the
        middle of the output's range. As in MATLAB, it also lets an output set fall between the
        sampled points, and so have no effect.
    encoding : str, optional
        Such as "cp1251" or "gbk", if the file is not in UTF-8, UTF-16 or Windows-1252.
    points : int, optional
        How many points of a Mamdani output's range are sampled, if not MATLAB's 101.

    Returns
    -------
    FuzzySystem

    Raises
    ------
    ValueError
        Naming what MATLAB would not read, or an output set that the points all miss.
    """
    data = Path(path).read_bytes()
    try:
        base = _rule_base(split_sections(decoded(data, encoding)))
        given = {"fallback": fallback} | ({} if points is None else {"points": points})
        system = FuzzySystem(**assemble(base._replace(settings=base.settings | given)))
        return system if isinstance(fallback, str) else require_sampled(system)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Section:
    def __init__(self, sections: dict[str, list[Line]], name: str) -> None:
        if name.lower() not in sections:
            raise ValueError(f"the section [{name}] is missing")
        self.name, self.lines = name, sections.pop(name.lower())
        self.entries = {line.key: line for line in self.lines}

    def line(self, key: str, default: str | None = None) -> Line:
        if default is None and key.lower() not in self.entries:
            raise ValueError(f"[{self.name}] has no {key}")
        return self.entries.get(key.lower(), Line(0, key, default or ""))

    def count(self, key: str) -> int:
        with self.line(key).blamed() as value:
            numbers = read_numbers(value)
            if len(numbers) != 1 or not numbers[0].is_integer() or numbers[0] < 0:
                raise ValueError(f"{key} must be a whole number, not {value!r}")
            return int(numbers[0])

    def word(self, key: str, known: Collection[str], default: str | None = None) -> str:
        with self.line(key, default).blamed() as value:
            if (word := unquote(value).lower()) not in known:
                raise ValueError(f"{key} {value} is not supported, only {', '.join(known)}")
            return word


def _rule_base(sections: dict[str, list[Line]]) -> RuleBase:
    head = _Section(sections, "System")
    kind = head.word("Type", vocabulary.DEFAULTS)
    head.word("TypeReductionMethod", vocabulary.TYPE_REDUCERS, "karnikmendel")
    settings: dict[str, Any] = {}
    for key, (setting, words) in vocabulary.OPERATORS.items():
        if kind == "mamdani" or key in ("AndMethod", "OrMethod"):
            settings[setting] = words[head.word(key, words, vocabulary.DEFAULTS[kind][key])]
    words = vocabulary.DEFUZZIFIERS[kind]
    if "typereductionmethod" in head.entries:  # the one that MATLAB has for type-2
        words = dict([next(iter(words.items()))])
    defuzzifier = words[head.word("DefuzzMethod", words, next(iter(words)))]

    inputs = _variables(sections, "Input", head.count("NumInputs"), None)
    names = [variable.name for variable in inputs] if kind == "sugeno" else None
    outputs = _variables(sections, "Output", head.count("NumOutputs"), names)
    if all(output.range and output.range[0] >= 0 for output in outputs):
        defuzzifier = vocabulary.SIGNED.get(defuzzifier, defuzzifier)
    settings["defuzzifier"] = defuzzifier
    lines = _Section(sections, "Rules").lines
    for name in sections:
        if name.startswith(("input", "output")):
            raise ValueError(f"the section [{name.title()}] is beyond NumInputs or NumOutputs")
    if len(lines) != head.count("NumRules"):
        raise ValueError(f"NumRules is {head.count('NumRules')}, but [Rules] has {len(lines)}")
    labels = [(variable.name, list(variable.sets)) for variable in inputs + outputs]
    return RuleBase(inputs, outputs, [_rule(line, labels, len(inputs)) for line in lines], settings)


def _variables(
    sections: dict[str, list[Line]], stem: str, count: int, linear_in: list[str] | None
) -> list[Variable]:
    variables: dict[str, Variable] = {}
    for number in range(1, count + 1):
        section = _Section(sections, f"{stem}{number}")
        name = unquote(section.line("Name", "").value) or section.name.lower()
        with section.line("Range").blamed() as value:
            ends = read_numbers(value.strip("[]"))
            if len(ends) != 2 or not -1e290 < ends[0] <= ends[1] < 1e290:
                raise ValueError(f"Range must be [low high], not {value}")
        sets: dict[str, Any] = {}
        for line in section.lines:  # numbered by position, as files can repeat a label
            if re.fullmatch(r"mf\d+", line.key):
                with line.blamed() as value:
                    label, member = _member(value, linear_in)
                sets[unused_name(label or line.key, sets)] = member
        if len(sets) != section.count("NumMFs"):
            raise ValueError(
                f"NumMFs is {section.count('NumMFs')}, but [{section.name}] has {len(sets)}"
            )
        name = unused_name(name, variables)
        # A constant column can leave an empty range, which only a Mamdani output would use.
        unused = stem == "Input" or linear_in is not None
        variables[name] = Variable(name, sets, span(ends) if unused else (ends[0], ends[1]))
    return list(variables.values())


def _member(text: str, linear_in: list[str] | None) -> tuple[str, FuzzySet | Linear]:
    """`linear_in` names the inputs, for a Sugeno output."""
    if not (match := _MEMBER.fullmatch(text)):
        raise ValueError(f"expected 'name':'shape',[parameters], but found {text[:80]!r}")
    label, kind = unquote(match[1]), match[2].lower()
    values, *lower = map(read_numbers, re.findall(r"\[(.*?)\]", match[3]))
    if linear_in is not None:
        count = {"constant": 1, "linear": len(linear_in) + 1}.get(kind)
        if count is None:
            raise ValueError(f"a Sugeno output is 'constant' or 'linear', not {kind!r}")
        if len(values) < count or any(values[count:]) or lower:
            raise ValueError(f"{kind} takes one vector of {count} here, not {match[3]}")
        slopes = tuple(zip(linear_in, values[: count - 1], strict=False))
        return label, Linear(values[count - 1], slopes)
    upper = vocabulary.function_from(kind, values)
    if not lower:
        return label, FuzzySet(upper, upper)
    sizes = tuple(map(len, lower))
    if sizes not in ((1, 1), (1, 2)) or not all(0 <= v <= 1 for v in lower[0] + lower[1]):
        raise ValueError("a type-2 set ends in [LowerScale],[LowerLag], each from 0 to 1")
    return label, FuzzySet(vocabulary.lagged(upper, lower[1]), upper, lower[0][0])


def _rule(line: Line, labels: list[tuple[str, list[str]]], inputs: int) -> Rule:
    with line.blamed() as text:
        if not (match := _RULE.fullmatch(text)):
            raise ValueError(f"expected a rule such as '1 2, 1 (1) : 1', but found {text[:80]!r}")
        numbers, weight, join = map(read_numbers, match.groups())
        before = len(match[1].partition(",")[0].split()) if match[1].count(",") == 1 else inputs
        if len(numbers) != len(labels) or before != inputs:
            raise ValueError(
                f"a rule needs a number for each of {inputs} inputs and "
                f"{len(labels) - inputs} outputs, not {match[1].strip()!r}"
            )
        if len(weight) != 1 or not 0 <= weight[0] <= 1:
            raise ValueError(f"the weight ({match[2]}) is not a number from 0 to 1")
        if join not in ([1], [2]):
            raise ValueError(f"a rule ends in 1 for AND or 2 for OR, not {match[3]!r}")
        sides: tuple[list[Clause], list[Clause]] = ([], [])
        for at, (number, (name, sets)) in enumerate(zip(numbers, labels, strict=True)):
            if not number.is_integer():
                raise ValueError(f"the fractional set number {number:g} (a hedge) is not MATLAB's")
            if abs(number) > len(sets):
                raise ValueError(f"{name!r} has {len(sets)} sets, so none is number {number:g}")
            if number:
                variable = at if at < inputs else at - inputs
                sides[at >= inputs].append(Clause(variable, sets[int(abs(number)) - 1], number < 0))
        return Rule(*sides, is_or=join == [2], weight=weight[0])

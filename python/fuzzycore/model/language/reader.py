"""Reads rules written as sentences, or a whole system's text, into FuzzySystem's arguments."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from .. import checks
from ..levels import Levels
from ..rule_base import SETTINGS, Clause, Linear, Rule, RuleBase, Variable, assemble
from ..sets import FuzzySet, interval_set, make_set
from ..shapes import CODES
from .tokens import Words

_SET_MAKERS: dict[str, Any] = {name: partial(make_set, name) for name in CODES} | {
    "interval": interval_set
}
_LEVEL_MAKERS: dict[str, Callable[..., Levels]] = {
    "general": Levels.general,
    "type3": Levels.type3,
    "table": lambda *pairs: Levels(*[checks.finite("table", pairs[at::2]) for at in (0, 1)]),
}


def read_rules(inputs: Any, outputs: Any, rules: Any, settings: dict[str, Any]) -> dict[str, Any]:
    inputs, outputs = ([v] if isinstance(v, Variable) else list(v) for v in (inputs, outputs))
    if not all(isinstance(variable, Variable) for variable in inputs + outputs):
        raise ValueError("inputs and outputs must each be a Variable or a list of them")
    lines = rules.splitlines() if isinstance(rules, str) else list(rules)
    if not all(isinstance(line, str) for line in lines):
        raise ValueError("rules must be text, or a list of sentences")
    return _with_rules(inputs, outputs, map(Words, lines), settings)


def read_text(text: str) -> dict[str, Any]:
    if not isinstance(text, str):
        raise ValueError(f"text must be a string, not {type(text).__name__}")
    variables: dict[str, list[Variable]] = {"input": [], "output": []}
    settings: dict[str, Any] = {}
    sentences = []
    sets: dict[str, Any] | None = None  # of the variable declared last
    for number, line in enumerate(text.splitlines(), 1):
        words = Words(line, f"line {number}")
        if words.peek().lower() in ("", "if"):
            sentences.append(words)
            continue
        if words.peek(1) == "=":
            name = words.name("the name of a set")
            if sets is None or name in sets:
                words.fail(f"{name!r} needs an input or output above it that has no such set yet")
            words.expect("=")
            sets[name] = _value(words)
        elif (key := words.name("a declaration", [*variables, *SETTINGS])) in variables:
            sets = {}
            variables[key].append(_variable(words, sets, key))
        elif key in settings:
            words.fail(f"{key} is set twice")
        else:
            settings[key] = _setting(words, key)
        words.finish()
    return _with_rules(variables["input"], variables["output"], sentences, settings)


def _with_rules(
    inputs: list[Variable], outputs: list[Variable], lines: Iterable[Words], settings: Any
) -> dict[str, Any]:
    scopes = _Scope("input", inputs), _Scope("output", outputs)
    rules: list[Rule] = []
    for words in lines:
        if words.peek():
            words.place = f"rule {len(rules) + 1}"
            rules.append(_rule(words, *scopes))
            checks.within_limits(len(rules), len(inputs))
    return assemble(RuleBase(inputs, outputs, rules, settings))


class _Scope:
    """The variables that one side of a rule can name."""

    def __init__(self, kind: str, variables: Sequence[Variable]) -> None:
        names = checks.names(f"the list of {kind}s", [v.name for v in variables], len(variables))
        self.kind, self.variables = kind, variables
        self.numbers = {name: number for number, name in enumerate(names or ())}
        self.seen: dict[tuple[str, ...], tuple[Clause, int]] = {}

    def clause(self, words: Words) -> Clause:
        """Large rule bases repeat a few clauses, so those that name a set are read only once."""
        start = words.at
        ahead = tuple(words.words[start : start + 5])  # "x is not a", and the word after
        if ahead in self.seen:
            clause, length = self.seen[ahead]
            words.at += length
            return clause
        clause = self._read_clause(words)
        if isinstance(clause.value, str):
            self.seen[ahead] = clause, words.at - start
        return clause

    def _read_clause(self, words: Words) -> Clause:
        name = words.name(f"an {self.kind}", self.numbers)
        number = self.numbers[name]
        words.expect("is")
        negated = words.accept("not")
        if words.peek(bool(words.peek())) == "(" or (self.kind == "output" and not words.at_name()):
            return Clause(number, _value(words), negated)
        return Clause(number, words.name(f"a set of {name}", self.variables[number].sets), negated)


def _rule(words: Words, inputs: _Scope, outputs: _Scope) -> Rule:
    words.expect("if")
    conditions, is_or = [], words.accept("false")
    if not is_or and not words.accept("true"):
        conditions.append(inputs.clause(words))
        is_or = words.peek().lower() == "or"
        while words.accept("or" if is_or else "and"):
            conditions.append(inputs.clause(words))
        if words.peek().lower() in ("and", "or"):
            words.fail(f"{words.peek()!r} mixes 'and' with 'or'; write a rule for each alternative")
    words.expect("then")
    conclusions = [] if words.accept("nothing") else [outputs.clause(words)]
    while words.accept("and") or words.accept(","):
        conclusions.append(clause := outputs.clause(words))
        if any(earlier.variable == clause.variable for earlier in conclusions[:-1]):
            words.fail(f"{outputs.variables[clause.variable].name!r} is concluded twice")
    weight = 1.0
    if words.accept("with"):
        words.expect("weight")
        if not 0 <= (weight := words.number()) <= 1:
            words.fail(f"the weight {weight:g} is not from 0 to 1")
    words.accept(".")
    words.finish("'and', 'with weight' or the end of the rule")
    return Rule(conditions, conclusions, is_or, weight)


def _value(words: Words) -> FuzzySet | Linear:
    """A set such as triangle(0, 1, 2), or a consequent such as 3 - 2 * x +/- 1."""
    if words.at_name():
        return _call(words, "a shape", _SET_MAKERS)
    constant, slopes = words.number(), []
    while words.peek() in ("+", "-"):
        words.accept("+")
        slope = words.number()
        words.expect("*")
        slopes.append((words.name("an input"), slope))
    return Linear(constant, tuple(slopes), words.number() if words.accept("+/-") else 0.0)


def _call(words: Words, what: str, makers: dict[str, Any], nested: bool = False) -> Any:
    name = words.name(what, makers)
    words.expect("(")
    arguments: list[Any] = []
    while not arguments or words.accept(","):
        if name == "interval" and not nested and len(arguments) < 2:
            arguments.append(_call(words, what, makers, nested=True))
        elif words.at_name() and makers is _LEVEL_MAKERS:
            arguments.append(words.name("a weighting"))
        else:
            arguments.append(_whole_if_it_is(words.number()))
    words.expect(")")
    try:
        return makers[name](*arguments)
    except (TypeError, ValueError) as error:
        words.fail(str(error))


def _variable(words: Words, sets: dict[str, Any], kind: str) -> Variable:
    name, limits = words.name(f"the name of the {kind}"), None
    noise: Any = 0.0
    if words.accept("from"):
        low = words.number()
        words.expect("to")
        limits = (low, words.number())
    if kind == "input" and words.accept("noise"):
        noise = words.number()
        noise = (noise, words.number()) if words.accept("to") else noise
    return Variable(name, sets, limits, noise)


def _setting(words: Words, key: str) -> Any:
    if key == "levels":
        return _call(words, "a kind of levels", _LEVEL_MAKERS)
    if words.at_name():
        return words.name("a value")
    numbers = [_whole_if_it_is(words.number())]
    while words.accept(","):
        numbers.append(words.number())
    return numbers if len(numbers) > 1 else numbers[0]


def _whole_if_it_is(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number

"""A system as people and files give it, by variables and rules; and the way to and from arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from . import checks
from .fields import SystemFields
from .output_sets import OutputSets
from .sets import FuzzySet, Sets

OUTPUT_SET_SETTINGS = ("implication", "aggregation", "points")
BOUNDS = ("at_least", "at_most")
SETTINGS = ("tnorm", "tconorm", "defuzzifier", "levels", "fallback", *BOUNDS, *OUTPUT_SET_SETTINGS)


class Linear(NamedTuple):
    """A consequent that is a number, as made by `fuzzycore.shapes.linear`."""

    constant: float
    slopes: tuple[tuple[str, float], ...] = ()
    spread: float = 0.0


@dataclass(frozen=True)
class Variable:
    """An input or an output of hand-written rules.

    Parameters
    ----------
    name : str
    sets : dict
        By name, sets from `fuzzycore.shapes`. A Sugeno output's are numbers or `shapes.linear`.
    range : (low, high), optional
        Where an output's sets are sampled, and what plots show.
    noise : float or (low, high)
        The standard deviation of a non-singleton input, or an interval for it.
    """

    name: str
    sets: Mapping[str, Any] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    noise: float | tuple[float, float] = 0.0


class Clause(NamedTuple):
    """One "variable is [not] value" of a rule."""

    variable: int
    value: str | FuzzySet | Linear
    negated: bool = False


class Rule(NamedTuple):
    conditions: list[Clause]
    conclusions: list[Clause]
    is_or: bool = False
    weight: float = 1.0


class RuleBase(NamedTuple):
    inputs: Sequence[Variable]
    outputs: Sequence[Variable]
    rules: Sequence[Rule]
    settings: dict[str, Any]


def assemble(base: RuleBase) -> dict[str, Any]:
    """FuzzySystem's arguments. Every name must exist. A set written out is the rule's own."""
    inputs, outputs, rules, settings = base
    checks.within_limits(len(rules), len(inputs))
    for key in settings:
        checks.choice("a setting", key, SETTINGS)
    arguments = _conditions(inputs, rules)
    values = [value for variable in outputs for value in variable.sets.values()]
    values += [c.value for rule in rules for c in rule.conclusions if not isinstance(c.value, str)]
    kinds = {isinstance(value, FuzzySet) for value in values}
    if len(kinds) != 1:
        raise ValueError("the outputs must be given either all as fuzzy sets or all as numbers")
    own = {key: value for key, value in settings.items() if key in OUTPUT_SET_SETTINGS}
    arguments |= _output_sets(base, own) if kinds.pop() else _numbers(base, own)
    arguments |= {key: value for key, value in settings.items() if key not in own}

    ranges = arguments["output_ranges"]
    if isinstance(arguments.get("fallback"), str):
        checks.choice("fallback", arguments["fallback"], ["midpoint"])
        if ranges is None:
            raise ValueError("fallback='midpoint' needs a range for each output")
        arguments["fallback"] = np.mean(ranges, axis=1)
    noise = np.array([np.broadcast_to(checks.finite("noise", v.noise), 2) for v in inputs])
    return dict(
        arguments,
        lower_noise=noise[:, 0],
        input_noise=noise[:, 1],
        input_names=tuple(variable.name for variable in inputs),
        output_names=tuple(variable.name for variable in outputs),
        input_ranges=_ranges(inputs, arguments["sets"].extent),
        is_or=np.array([rule.is_or for rule in rules]),
        weights=np.array([rule.weight for rule in rules]),
    )


class _SetCollector:
    """Numbers the named sets, and then those that rules write out."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.entries = [(q, v.sets[name], name) for q, v in enumerate(variables) for name in v.sets]
        self.named = {(q, name): at for at, (q, _, name) in enumerate(self.entries)}
        for q, member, name in self.entries:
            if not isinstance(member, FuzzySet):
                raise ValueError(
                    f"{name!r} of {variables[q].name!r} must be a set from fuzzycore.shapes"
                )

    def number(self, clause: Clause) -> int:
        if isinstance(clause.value, str):
            return self.named[clause.variable, clause.value]
        self.entries.append((clause.variable, clause.value, ""))
        return len(self.entries) - 1

    def table(self) -> Sets:
        return Sets.of(*zip(*self.entries, strict=True)) if self.entries else Sets.placeholder()


def _conditions(inputs: Sequence[Variable], rules: Sequence[Rule]) -> dict[str, Any]:
    sets, count = _SetCollector(inputs), len(inputs)
    cells = []
    for i, rule in enumerate(rules):
        seen, spare = set(), count
        for clause in rule.conditions:
            column = clause.variable
            if column in seen:
                column, spare = spare, spare + 1
            seen.add(column)
            cells.append((i, column, sets.number(clause), clause.negated))
    row, columns, numbers, negations = np.array(cells, np.intp).reshape(-1, 4).T
    terms = np.full((len(rules), max(count, columns.max(initial=0) + 1)), -1)
    negated = np.zeros(terms.shape, bool)
    terms[row, columns], negated[row, columns] = numbers, negations
    return {
        "sets": sets.table(),
        "rules": terms[:, :count],
        "extra_terms": terms[:, count:],
        "negated": negated,
    }


def _output_sets(base: RuleBase, settings: dict[str, Any]) -> dict[str, Any]:
    sets = _SetCollector(base.outputs)
    index = np.full((len(base.rules), len(base.outputs)), -1)
    negated = np.zeros(index.shape, bool)
    for i, rule in enumerate(base.rules):
        for clause in rule.conclusions:
            index[i, clause.variable] = sets.number(clause)
            negated[i, clause.variable] = clause.negated
    for variable in base.outputs:
        if variable.range is None:
            raise ValueError(f"the output {variable.name!r} has fuzzy sets, so it needs a range")
    return {
        "consequents": 0,
        "output_sets": OutputSets(sets.table(), index, negated, **settings),
        "output_ranges": [variable.range for variable in base.outputs],
        "defuzzifier": "centroid",
    }


def _numbers(base: RuleBase, settings: dict[str, Any]) -> dict[str, Any]:
    if settings:
        raise ValueError(f"{', '.join(settings)} applies only to outputs that are fuzzy sets")
    columns = {variable.name: q for q, variable in enumerate(base.inputs)}
    shape = (len(base.rules), len(base.outputs))
    constants, spreads, omitted = np.zeros(shape), np.zeros(shape), np.ones(shape, bool)
    slopes, names = None, [[""] * shape[1] for _ in base.rules]
    for i, rule in enumerate(base.rules):
        for output, value, negated in rule.conclusions:
            if isinstance(value, str):
                names[i][output], value = value, base.outputs[output].sets[value]
            if isinstance(value, Real):
                value = Linear(float(value))
            if negated or not isinstance(value, Linear):
                raise ValueError(f"rule {i + 1} must conclude a number, and without 'not'")
            constants[i, output], spreads[i, output] = value.constant, value.spread
            omitted[i, output] = False
            for name, slope in value.slopes:
                if name not in columns:
                    raise ValueError(f"rule {i + 1} has a slope for {name!r}, which is no input")
                slopes = np.zeros((*shape, len(columns))) if slopes is None else slopes
                slopes[i, output, columns[name]] += slope
    return {
        "consequents": constants,
        "consequent_spreads": spreads,
        "slopes": slopes,
        "omitted": omitted,
        "consequent_names": names if any(map(any, names)) else None,
        "output_ranges": _ranges(base.outputs, lambda output: span(constants[:, output])),
    }


def span(values: Any) -> tuple[float, float]:
    """A range that holds `values` and is not empty."""
    low, high = float(np.min(values)), float(np.max(values))
    return (low, high) if high > low else (low - abs(low) - 1, high + abs(high) + 1)


def _ranges(variables: Sequence[Variable], default: Callable[[int], Any]) -> Any:
    if all(variable.range is None for variable in variables):
        return None
    return [default(q) if v.range is None else v.range for q, v in enumerate(variables)]


def disassemble(system: SystemFields, rules: Iterable[int] | None = None) -> RuleBase:
    """The variables, and all rules or those chosen. Shared sets get names if they have none."""
    mamdani, chosen = system.output_sets, range(system.n_rules) if rules is None else rules
    terms, own = system.terms, system.sets.inputs.tolist()
    input_sets, input_values = _named_sets(system.sets, terms, system.n_inputs)
    output_sets: list[dict[str, Any]] = [{} for _ in range(system.n_outputs)]
    if mamdani:
        output_sets, output_values = _named_sets(mamdani.sets, mamdani.index, system.n_outputs)

    def conclusion(i: int, output: int) -> Clause:
        if mamdani:
            negated = mamdani.negated is not None and bool(mamdani.negated[i, output])
            return Clause(output, output_values(mamdani.index[i, output]), negated)
        slopes = () if system.slopes is None else system.slopes[i, output].tolist()
        value = Linear(
            float(system.consequents[i, output]),
            tuple(zip(system.input_labels, slopes, strict=False)),
            float(system.consequent_spreads[i, output]),
        )
        name = system.consequent_names[i][output] if system.consequent_names else ""
        # Training moves apart the consequents that began under one name.
        keeps_name = name and output_sets[output].setdefault(name, value) == value
        return Clause(output, name if keeps_name else value)

    negated = np.zeros(terms.shape, bool) if system.negated is None else system.negated

    def conditions(i: int) -> list[tuple[int, bool]]:
        pairs = zip(terms[i].tolist(), negated[i].tolist(), strict=True)
        return sorted((pair for pair in pairs if pair[0] >= 0), key=lambda pair: own[pair[0]])

    listed = [
        Rule(
            [Clause(own[at], input_values(at), no) for at, no in conditions(i)],
            [
                conclusion(i, output)
                for output in range(system.n_outputs)
                if system.omitted is None or not system.omitted[i, output]
            ],
            system.is_or is not None and bool(system.is_or[i]),
            1.0 if system.weights is None else float(system.weights[i]),
        )
        for i in chosen
    ]
    noises: list[Any] = system.input_noise.tolist()
    if system.lower_noise is not None:
        noises = list(zip(system.lower_noise.tolist(), noises, strict=True))
    settings = {key: getattr(mamdani, key) for key in OUTPUT_SET_SETTINGS if mamdani}
    settings |= {key: getattr(system, key) for key in SETTINGS if key not in OUTPUT_SET_SETTINGS}
    return RuleBase(
        list(map(Variable, system.input_labels, input_sets, _pairs(system.input_ranges), noises)),
        list(map(Variable, system.output_labels, output_sets, _pairs(system.output_ranges))),
        listed,
        settings,
    )


def _pairs(ranges: checks.Array | None) -> list[Any]:
    return [None] * checks.MAX_INPUTS if ranges is None else list(map(tuple, ranges.tolist()))


def _named_sets(
    sets: Sets, index: checks.Array, variables: int
) -> tuple[list[dict[str, Any]], Callable[[int], str | FuzzySet]]:
    """Each variable's named sets, and a function from a set's number to its name or itself."""
    names = list(sets.names or [""] * len(sets))
    wanted = (np.bincount(index[index >= 0], minlength=len(sets)) > 1) | np.array(names, bool)
    named: list[dict[str, Any]] = [{} for _ in range(variables)]
    taken = set(names)
    for at in np.flatnonzero(wanted).tolist():
        own = named[sets.inputs[at]]
        names[at] = names[at] or unused_name(f"set{len(own) + 1}", taken)
        own[names[at]] = sets[at]
    return named, lambda at: names[at] or sets[at]


def unused_name(name: str, taken: Any) -> str:
    """`name`, or with the first suffix _2, _3, ... that `taken` does not contain."""
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found

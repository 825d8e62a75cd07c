"""Writes a .fis file."""

from pathlib import Path
from typing import Any

import numpy as np

from ...model.predictor import Predictor, predictor_of
from ...model.rule_base import Clause, Linear, Variable, disassemble, span, unused_name
from ...model.sets import FuzzySet
from ...model.system import FuzzySystem
from ..atomic import PathLike, replacing
from . import vocabulary
from .syntax import quote, readable_labels, write_numbers


def write_fis(model: Any, path: PathLike, *, encoding: str = "utf-8") -> None:
    """Write a MATLAB .fis file that gives the same answers as `model`.

    In the labels of sets, "," and ":" become "_", since MATLAB splits a set's line at them.

    Parameters
    ----------
    model : FuzzySystem, Predictor or fitted estimator
    path : str or path
    encoding : str
        Such as "cp1251", for a MATLAB that reads files in its computer's code page.

    Raises
    ------
    ValueError
        Naming what the format or the encoding cannot hold. No file is written.
    """
    predictor = predictor_of(model)
    try:
        _require_expressible(predictor)
        text = "\n".join(_lines(predictor.system, Path(path).stem)) + "\n"
    except ValueError as error:
        raise ValueError(f"a .fis file cannot express {error}") from None
    try:
        data = text.encode(encoding)
    except (LookupError, TypeError, UnicodeError) as error:
        raise ValueError(
            f"{path} cannot be written in the encoding {encoding!r}: {error}"
        ) from None
    with replacing(path) as file:
        file.write(data)


def _require_expressible(predictor: Predictor) -> None:
    system, mamdani = predictor.system, predictor.system.output_sets
    middles = None if system.output_ranges is None else system.output_ranges.mean(axis=1).tolist()
    features = {
        "levels (general type-2 or type-3)": system.levels is not None and system.is_interval,
        "input_noise (non-singleton inputs)": system.input_noise.any(),
        "a mean_spread (an uncertain mean)": system.sets.mean_spreads.any()
        or (mamdani and mamdani.sets.mean_spreads.any()),
        "a consequent_spread": not mamdani and system.consequent_spreads.any(),
        "a rule that names an input twice": system.extra_terms is not None,
        "centre-of-sets defuzzification": mamdani and not system.on_grid,
        "output sets sampled at other than 101 points": mamdani and mamdani.points != 101,
        f"the type-2 defuzzifier {system.defuzzifier!r}": system.is_interval
        and system.defuzzifier not in ("average", "centroid"),
        "a fallback other than the middle of the range": system.fallback is not None
        and system.fallback.tolist() != middles,
        "bounds": np.isfinite(predictor.output_bounds).any(),
        "a grey box's baseline": predictor.baseline is not None,
        "categories": predictor.categories,
        "lags": predictor.lags or predictor.filters,
    }
    if found := [feature for feature, present in features.items() if present]:
        raise ValueError("; ".join(found))


def _by_magnitude(system: FuzzySystem) -> str:
    """The defuzzifier, with a signed maximum turned into one of MATLAB's, which go by magnitude."""
    method, sets, ranges = system.defuzzifier, system.output_sets, system.output_ranges
    if method not in ("som", "lom") or sets is None or ranges is None:
        return method
    answers = np.hstack([grid[grades.any(axis=(0, 1))] for grid, grades, _ in sets.sample(ranges)])
    if (answers >= 0).all():
        return f"{method}_abs"
    if (answers <= 0).all():
        return "lom_abs" if method == "som" else "som_abs"
    raise ValueError(
        f"the defuzzifier {method!r} on output sets of both signs, as MATLAB's compares magnitudes "
        f"(which is '{method}_abs' here)"
    )


class _Numbered:
    """A variable's sets in file order: the named ones, then those that rules write out."""

    def __init__(self, variable: Variable) -> None:
        self.variable, self.sets = variable, dict(variable.sets)
        self.numbers: dict[Any, int] = {name: at for at, name in enumerate(self.sets, 1)}

    def number(self, clause: Clause) -> int:
        # MATLAB's anfis needs a consequent for each rule, so equal ones are not merged.
        if clause.value not in self.numbers or isinstance(clause.value, Linear):
            self.sets[unused_name(f"mf{len(self.sets) + 1}", self.sets)] = clause.value
            self.numbers[clause.value] = len(self.sets)
        return self.numbers[clause.value] * (-1 if clause.negated else 1)


def _lines(system: FuzzySystem, name: str) -> list[str]:
    base, kind = disassemble(system), "mamdani" if system.output_sets else "sugeno"
    inputs, outputs = ([_Numbered(v) for v in side] for side in (base.inputs, base.outputs))
    rules = [
        f"{_numbers(inputs, rule.conditions)}, {_numbers(outputs, rule.conclusions)} "
        f"({write_numbers([rule.weight])}) : {1 + rule.is_or}"
        for rule in base.rules
    ]
    lines = [
        "[System]",
        f"Name={quote(name)}",
        f"Type='{kind}'",
        f"Version={2 + system.is_interval}.0",
        f"NumInputs={len(inputs)}",
        f"NumOutputs={len(outputs)}",
        f"NumRules={len(rules)}",
    ]
    methods = {
        **vocabulary.OPERATORS,
        "DefuzzMethod": ("defuzzifier", vocabulary.DEFUZZIFIERS[kind]),
    }
    settings = base.settings | {"defuzzifier": _by_magnitude(system)}
    for key, (setting, words) in methods.items():
        theirs = [word for word, ours in words.items() if ours == settings.get(setting)]
        lines.append(f"{key}='{theirs[0] if theirs else vocabulary.DEFAULTS[kind][key]}'")
    if system.is_interval:
        lines.append("TypeReductionMethod='karnikmendel'")
    for stem, side in (("Input", inputs), ("Output", outputs)):
        for at, numbered in enumerate(side):
            ends = numbered.variable.range or (
                system.sets.extent(at) if side is inputs else span(system.consequents[:, at])
            )
            lines += ["", f"[{stem}{at + 1}]", f"Name={quote(numbered.variable.name)}"]
            lines += [f"Range=[{write_numbers(ends)}]", f"NumMFs={len(numbered.sets)}"]
            members = zip(readable_labels(numbered.sets), numbered.sets.values(), strict=True)
            for number, (label, member) in enumerate(members, 1):
                lines.append(f"MF{number}={quote(label)}:{_member(member, system.is_interval)}")
    return [*lines, "", "[Rules]", *rules]


def _numbers(variables: list[_Numbered], clauses: list[Clause]) -> str:
    numbers = [0] * len(variables)
    for clause in clauses:
        numbers[clause.variable] = variables[clause.variable].number(clause)
    return " ".join(map(str, numbers))


def _member(member: FuzzySet | Linear, type_2: bool) -> str:
    if isinstance(member, Linear):
        values = [*(slope for _, slope in member.slopes), member.constant]
        return f"'{'linear' if member.slopes else 'constant'}',[{write_numbers(values)}]"
    kind, values = vocabulary.function_to(member.upper)
    vectors = [values, [member.height], vocabulary.lags_of(member)] if type_2 else [values]
    return f"'{kind}'," + ",".join(f"[{write_numbers(vector)}]" for vector in vectors)

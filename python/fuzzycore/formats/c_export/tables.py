"""A system's parameters as C tables, followed by the functions that read them."""

import numpy as np

from ...model.engine import JOINS, plan_table, relative_below
from ...model.language.writer import Writer
from ...model.level_plan import merged_levels
from ...model.rule_base import disassemble
from ...model.shapes import Family
from ...model.system import FuzzySystem
from . import firing_code, output_code
from .spelling import array, number, table

JOIN_NAMES = [f"JOIN_{name.upper()}" for name in JOINS]


def system_code(system: FuzzySystem) -> str:
    levels = np.column_stack(merged_levels(system.levels if system.is_interval else None))
    mamdani = system.output_sets if system.on_grid else None
    constants = {
        "INPUTS": system.n_inputs,
        "SETS": len(system.sets),
        "RULES": system.n_rules,
        "LEVELS": len(levels),
        "SLOPES": 0 if system.slopes is None else system.n_inputs,
        "POINTS": mamdani.points if mamdani else 0,
        "INTERVAL": int(system.is_interval),
        "MIN_TNORM": int(system.tnorm == "min"),
        "RELATIVE_BELOW": f"({number(relative_below(system))})",
    }
    fallback = np.full(system.n_outputs, np.nan) if system.fallback is None else system.fallback
    return "".join(
        [
            *(f"#define {name} {value}\n" for name, value in constants.items()),
            _antecedents(system),
            array("double", "levels", levels, "Shrink factor and weight."),
            array("double", "fallback", fallback, "The output where no rule fires."),
            array("double", "bounds", system.bounds, "The least and the greatest outputs."),
            _shapes(system) if mamdani else _numbers(system),
        ]
    )


def _antecedents(system: FuzzySystem) -> str:
    sets, plan, base = system.sets, plan_table(system), disassemble(system)
    writer = Writer(base, digits=5)
    families = [Family(code) for code in np.unique(plan.curves["family"])]
    plan.curves["height"] = 1
    plan.curves["height"][:, 0] = 1 if sets.heights is None else sets.heights
    curves = plan.curves[["family", *"abcd", "height", "noise"]]
    set_lines = [
        [q, [[Family(int(curve[0])).name, *curve[1:]] for curve in pair]]
        for q, pair in zip(sets.inputs.tolist(), curves.tolist(), strict=True)
    ]
    set_notes = [
        f"{at}: {system.input_labels[q]} is {(sets.names and sets.names[at]) or sets[at].upper}"
        for at, q in enumerate(sets.inputs)
    ]
    meaning = np.r_[np.arange(len(sets)), plan.negated][plan.literal]
    terms = np.column_stack([meaning, plan.literal >= len(sets)]).tolist()
    rule_lines = [
        [start, count, JOIN_NAMES[join], rule.weight]
        for start, count, join, rule in zip(
            plan.start.tolist(), np.diff(plan.start).tolist(), plan.join, base.rules, strict=False
        )
    ]
    return "".join(
        [
            f"\nenum {{ {', '.join(family.name for family in families)} }};",
            f"\nenum {{ {', '.join(JOIN_NAMES)} }};\n",
            firing_code.TYPES,
            table("Set sets[SETS]", set_lines, set_notes),
            table("Term terms[]", terms or [[0, 0]]),
            table("Rule rules[RULES]", rule_lines, list(map(writer.rule, base.rules))),
            firing_code.functions(families),
        ]
    )


def _numbers(system: FuzzySystem) -> str:
    columns = [system.consequents[..., None], system.consequent_spreads[..., None]]
    if system.slopes is not None:
        columns.append(system.slopes)
    consequents = np.concatenate(columns, axis=2).swapaxes(0, 1)
    omitted = np.zeros(system.consequents.shape) if system.omitted is None else system.omitted
    return (
        array("double", "consequents", consequents, "[output][rule]: constant, spread, slopes.")
        + array("signed char", "conclusions", -omitted.T.astype(int), "-1: the rule omits it.")
        + output_code.for_numbers(system.defuzzifier)
    )


def _shapes(system: FuzzySystem) -> str:
    sets, ranges = system.output_sets, system.output_ranges
    assert sets is not None
    assert ranges is not None
    grades, conclusions = np.zeros((0, 2, sets.points)), []
    for _, lines, line_of in sets.sample(ranges):
        conclusions.append(np.where(line_of < 0, -1, line_of + len(grades)))
        grades = np.concatenate([grades, lines])
    if not len(grades):  # C has no empty arrays
        grades = np.zeros((1, 2, sets.points))
    return (
        array("double", "ranges", ranges, "Of each output.")
        + array("double", "output_sets", grades, "Lower and upper grades across the range.")
        + array("long", "conclusions", conclusions, "[output][rule]: its output set, or -1.")
        + output_code.for_shapes(system.defuzzifier, sets.implication, sets.aggregation)
    )

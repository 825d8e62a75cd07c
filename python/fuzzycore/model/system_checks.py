"""Checks that the fields of a FuzzySystem fit together, and gives them their stored form."""

from typing import Any

import numpy as np

from . import checks
from .engine import DEFUZZIFIERS, JOINS
from .fields import System, SystemFields
from .levels import Levels
from .output_sets import OutputSets
from .sets import Sets
from .shapes import SHAPES, Family

TNORMS, TCONORMS = JOINS[:2], JOINS[2:]


def checked_fields(system: SystemFields) -> dict[str, Any]:
    if not isinstance(system.sets, Sets) or not len(system.sets):
        raise ValueError("sets must be a Sets table with at least one set")
    if not isinstance(system.levels, Levels | None):
        raise ValueError(f"levels must be a Levels, as from Levels.type3, not {system.levels!r}")
    fields = _rules(system)
    count, inputs = fields["rules"].shape
    return fields | _inputs(system, inputs) | _outputs(system, count, inputs)


def require_sampled(system: System) -> System:
    """Refuses a rule that can have no effect, as the points of the range all miss its output set.

    It is for rules as they are read. A model file opens whatever sets it was saved with.
    """
    sets, ranges = system.output_sets, system.output_ranges
    if system.on_grid and sets is not None and ranges is not None:
        for rule, output in np.argwhere(sets.missed(ranges))[:1]:
            raise ValueError(sets.why_missed(rule, output, ranges))
    return system


def _rules(system: SystemFields) -> dict[str, Any]:
    sets = system.sets
    rules = checks.indices("rules", system.rules, 2, -1, len(sets))
    count, inputs = rules.shape
    checks.within_limits(count, inputs)
    checks.require("sets.inputs", sets.inputs, sets.inputs < inputs, f"< {inputs}")
    in_place = (rules < 0) | (sets.inputs[rules] == np.arange(inputs))
    checks.require("rules", rules, in_place, "sets of the column's own input")
    extra, weights = system.extra_terms, system.weights
    if extra is not None:
        extra = checks.indices("extra_terms", extra, 2, -1, len(sets))
        if len(extra) != count:
            raise ValueError(f"extra_terms must have {count} rows, not {len(extra)}")
        extra = extra if extra.size else None
    if weights is not None:
        weights = checks.parameter("weights", weights, (count,), ">= 0")
        checks.require("weights", weights, weights <= 1, "at most 1")
        weights = weights if (weights < 1).any() else None
    terms = inputs + (0 if extra is None else extra.shape[1])
    return {
        "rules": rules,
        "extra_terms": extra,
        "negated": checks.flags("negated", system.negated, (count, terms)),
        "is_or": checks.flags("is_or", system.is_or, (count,)),
        "weights": weights,
        "tnorm": checks.choice("tnorm", system.tnorm, TNORMS),
        "tconorm": checks.choice("tconorm", system.tconorm, TCONORMS),
    }


def _inputs(system: SystemFields, inputs: int) -> dict[str, Any]:
    sets, lower = system.sets, system.lower_noise
    names = checks.names("input_names", system.input_names, inputs)
    noise = checks.parameter("input_noise", system.input_noise, (inputs,), ">= 0")
    if lower is not None:
        lower = checks.parameter("lower_noise", lower, (inputs,), ">= 0")
        checks.require("lower_noise", lower, lower <= noise, "at most input_noise")
        lower = lower if (lower < noise).any() else None
    if sets.shapes is not None:
        for code in set(sets.shapes[noise[sets.inputs] > 0].ravel().tolist()):
            if SHAPES[code].family not in (Family.GAUSSIAN, Family.TRAPEZOID):
                raise ValueError(
                    f"an input with noise cannot have a {SHAPES[code].name} set, only Gaussian "
                    "and straight-sided ones"
                )
        curves = sets.curves()[noise[sets.inputs] > 0]
        if ((curves["family"] == Family.TRAPEZOID) & (curves["b"] > curves["c"])).any():
            raise ValueError("an input with noise cannot have a trapezoid whose sides cross")
    return {
        "input_noise": noise,
        "lower_noise": lower,
        "input_names": names,
        "input_ranges": checks.ranges("input_ranges", system.input_ranges, inputs),
    }


def _outputs(system: SystemFields, count: int, inputs: int) -> dict[str, Any]:
    mamdani = system.output_sets
    if not isinstance(mamdani, OutputSets | None):
        raise ValueError("output_sets must be an OutputSets table")
    shape = checks.as_numbers("consequents", mamdani.index if mamdani else system.consequents).shape
    if len(shape) != 2 or shape[0] != count or not shape[1]:
        raise ValueError(f"consequents must have shape ({count}, outputs), not {shape}")
    fields: dict[str, Any] = {
        "defuzzifier": checks.choice(
            "defuzzifier", system.defuzzifier, DEFUZZIFIERS if mamdani else DEFUZZIFIERS[:2]
        ),
        "output_names": checks.names("output_names", system.output_names, shape[1]),
        "output_ranges": checks.ranges("output_ranges", system.output_ranges, shape[1]),
    }
    middles, spreads, omitted = system.consequents, system.consequent_spreads, system.omitted
    if mamdani:
        middles, spreads = _centroids(system, mamdani, fields["output_ranges"])
        omitted = mamdani.index < 0
    if system.slopes is not None:
        fields["slopes"] = checks.parameter("slopes", system.slopes, (*shape, inputs))
    for name in ("fallback", "at_least", "at_most"):
        if (given := getattr(system, name)) is not None:
            fields[name] = checks.parameter(name, given, shape[1:])
    least, most = fields.get("at_least", -np.inf), fields.get("at_most", np.inf)
    checks.require("at_most", most, most > least, "above at_least")
    if system.coverage is not None:
        fields["coverage"] = checks.parameter("coverage", system.coverage, (count,), ">= 0")
    if system.consequent_names is not None:
        names = tuple(tuple(map(str, rule)) for rule in system.consequent_names)
        if len(names) != count or {len(rule) for rule in names} != {shape[1]}:
            raise ValueError(f"consequent_names must have shape {shape}")
        fields["consequent_names"] = names
    return fields | {
        "consequents": checks.parameter("consequents", middles, shape),
        "consequent_spreads": checks.parameter("consequent_spreads", spreads, shape, ">= 0"),
        "omitted": checks.flags("omitted", omitted, shape),
    }


def _centroids(system: SystemFields, mamdani: OutputSets, ranges: Any) -> tuple[Any, Any]:
    if ranges is None or system.slopes is not None:
        raise ValueError("a system with output sets needs output_ranges, and cannot have slopes")
    left, right = mamdani.centroids(ranges)
    if not system.on_grid:
        for rule, output in np.argwhere(np.isnan(left) & (mamdani.index >= 0))[:1]:
            raise ValueError(mamdani.why_missed(rule, output, ranges))
    middles = np.where(np.isnan(left), ranges.mean(axis=1), (left + right) / 2)
    return middles, np.nan_to_num(np.abs(right - left) / 2) * mamdani.sets.is_interval

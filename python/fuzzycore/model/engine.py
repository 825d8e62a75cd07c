"""Lays a system out for the kernels, whose structs in fuzzycore/inference/ describe the fields."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import kernels
from . import parameters
from .checks import Array
from .fields import SystemFields
from .level_plan import plan_levels
from .lines import Lines
from .output_sets import FAINT, OutputSets, Sampled

# The place of each name is the kernels' number for it.
JOINS = tuple(map(str.lower, kernels.enum_members("JOIN_")))
DEFUZZIFIERS = tuple(map(str.lower, kernels.enum_members("DEFUZZIFIER_")))


def build_engine(system: SystemFields, *, trainable: bool = False) -> Any:
    """A `trainable` engine assumes nothing of its parameters, so the solvers may change them."""
    if trainable:
        require_trainable(system)
    vector = parameters.pack(system)
    own = parameters.groups(system, vector)
    linear, interval = system.slopes is not None, system.is_interval
    averaged = system.defuzzifier == "average"
    levels = system.levels if interval else None

    outputs = kernels.struct_array("Output", system.n_outputs, unit=1, least=-np.inf, most=np.inf)
    outputs["fallback"] = np.nan if system.fallback is None else system.fallback
    grids = []
    if system.on_grid and system.output_sets and system.output_ranges is not None:
        outputs["unit"] = _power_of_two(np.abs(system.output_ranges).max(axis=1))
        outputs["least"], outputs["most"] = system.output_ranges.T
        sampled = system.output_sets.sample(system.output_ranges)
        for one, unit in zip(sampled, outputs["unit"], strict=True):
            grids.append(_plan_grid(system.output_sets, one, unit, system.defuzzifier))
    elif not trainable:
        lefts = (own.consequents - own.consequent_spreads).min(axis=1)
        rights = (own.consequents + own.consequent_spreads).max(axis=1)
        if averaged and not linear:
            outputs["least"], outputs["most"] = lefts, rights
        steepest = np.abs(own.slopes).max(axis=(1, 2), initial=0)
        outputs["unit"] = _power_of_two(np.max([rights, -lefts, steepest], axis=0))
        for group in (own.consequents, own.consequent_spreads, own.slopes):
            group.T[...] /= outputs["unit"]

    if not trainable:
        for end in ("least", "most"):
            outputs[end] = np.clip(outputs[end], *system.bounds)

    fixed = averaged and interval and not linear and not trainable
    lines = Lines(own.consequents, own.consequent_spreads) if fixed else None
    return kernels.active.Engine(
        SimpleNamespace(
            parameters=vector,
            rules=system.rules,
            input_of=system.sets.inputs,
            noise=system.input_noise,
            interval=interval,
            minimum=system.tnorm == "min",
            linear=linear,
            table=None if system.has_gaussian_rules else plan_table(system, moving=trainable),
            levels=plan_levels(levels, system.n_rules, lines, averaged),
            defuzzifier=DEFUZZIFIERS.index(system.defuzzifier),
            relative_from=-relative_below(system) / math.log(2),
            output_sets=grids,
            outputs=outputs,
        )
    )


def relative_below(system: SystemFields) -> float:
    """A row's firings are divided by its largest upper if the logarithm of that is below this.

    That keeps them from underflowing, and changes no average. Output sets must be scaled alike,
    which takes time, so with them it is done only for faint rows. A sum needs the true firings.
    """
    return {"average": math.inf, "sum": -math.inf}.get(system.defuzzifier, math.log(FAINT))


def obstacle_to_training(system: SystemFields) -> str:
    """What the kernels have no gradient for, and the remedy; or "" if there is nothing."""
    obstacles = [
        (system.output_sets, "output sets; give it their centroids, `consequents`, as numbers"),
        (system.defuzzifier != "average", "a weighted sum; use the average"),
        (system.omitted is not None, "rules that omit an output; train each output on its own"),
    ]
    return next((text for is_there, text in obstacles if is_there), "")


def require_trainable(system: SystemFields) -> None:
    if obstacle := obstacle_to_training(system):
        raise ValueError(f"a system cannot be trained with {obstacle}")


def plan_table(system: SystemFields, *, moving: bool = False) -> SimpleNamespace:
    sets, terms = system.sets, system.terms
    curves = sets.curves()
    lower_noise = system.input_noise if system.lower_noise is None else system.lower_noise
    curves["noise"].T[:] = lower_noise[sets.inputs], system.input_noise[sets.inputs]

    present = terms >= 0
    literal = terms[present]
    is_negated = np.zeros(len(literal), bool) if system.negated is None else system.negated[present]
    negated, place = np.unique(literal[is_negated], return_inverse=True)
    literal[is_negated] = len(sets) + place

    join = np.full(system.n_rules, JOINS.index(system.tnorm), np.intp)
    if system.is_or is not None:
        join[system.is_or] = JOINS.index(system.tconorm)
    weight = np.zeros(system.n_rules)
    if system.weights is not None:
        with np.errstate(divide="ignore"):
            weight = np.abs(np.log2(system.weights))
    omitted = system.omitted
    output_weight = weight if omitted is None else np.where(omitted.T, np.inf, weight).ravel()
    start = np.concatenate([[0], present.sum(axis=1).cumsum()]).astype(np.intp)
    return SimpleNamespace(
        curves=curves,
        old_mean=sets.means.copy(),
        old_sigma=sets.sigmas.copy(),
        moving=moving,
        negated=negated,
        start=start,
        literal=literal,
        join=join,
        weight=weight,
        output_weight=output_weight,
        omits=omitted is not None,
    )


def _plan_grid(sets: OutputSets, sampled: Sampled, unit: float, method: str) -> SimpleNamespace:
    grid, grades, term_of = sampled
    lines = np.arange(len(grades))
    if sets.aggregation != "max" and (sets.aggregation, sets.implication) != ("sum", "product"):
        concludes = term_of >= 0  # these operators do not distribute, so each rule is a term
        lines, term_of = term_of[concludes], np.where(concludes, concludes.cumsum() - 1, -1)
    filled = grades[:, 1] > 0
    starts, stops = filled.argmax(axis=1), len(grid) - filled[:, ::-1].argmax(axis=1)
    order = _preferred_first(grid, method).astype(np.intc)
    return SimpleNamespace(
        clip=sets.implication == "min",
        add=sets.aggregation != "max",
        overlap=sets.aggregation == "probor",
        term_of=term_of.astype(np.intp),
        term=kernels.struct_array(
            "Term", len(lines), line=lines, start=starts[lines], stop=stops[lines]
        ),
        grades=np.ascontiguousarray(grades),
        grid=grid / unit,
        order=np.stack([order, order[::-1]]),
    )


def _preferred_first(grid: Array, defuzzifier: str) -> Array:
    """The points, by which is taken among equal maxima; rising if the method takes none."""
    tie = 1e-6 * (grid[1] - grid[0])  # of two of one magnitude but for rounding, the negative wins
    keys = {"lom": -grid, "som_abs": np.abs(grid + tie), "lom_abs": -np.abs(grid - tie)}
    return np.argsort(keys.get(defuzzifier, grid), kind="stable")


def _power_of_two(size: Array) -> Array:
    """A unit that scales exactly, in which sums neither overflow nor fade away."""
    return np.ldexp(1.0, np.frexp(size)[1])

"""Mamdani systems are trained in their centre-of-sets form, where an output set is its centroid."""

from dataclasses import replace

import numpy as np

from ..model.checks import Array
from ..model.output_sets import OutputSets
from ..model.sets import Sets
from ..model.system import FuzzySystem
from .scaling import Scaler, convert_sets

WIDTHS = (0.06, 0.015, 0.03, 0.12)  # as shares of the span of the consequents; the first is usual
NOISE = 0.05  # of a range: targets so little beyond it leave it as it is
MARGIN = 0.15  # of a range that has grown
MOST_POINTS = 2001


def centre_of_sets(system: FuzzySystem) -> FuzzySystem:
    if system.output_sets is None:
        return system
    return replace(system, output_sets=None, defuzzifier="average")


def with_gaussian_outputs(system: FuzzySystem, width: float) -> FuzzySystem:
    """A Gaussian around each constant consequent, evaluated by min, max and the centroid."""
    middles, spreads = system.consequents, system.consequent_spreads
    low, high = (middles - spreads).min(axis=0), (middles + spreads).max(axis=0)
    sigmas = width * np.maximum(high - low, 1e-6)
    on = np.tile(np.arange(system.n_outputs), system.n_rules)
    sets = Sets(on, middles.ravel(), spreads.ravel(), sigmas[on])
    return replace(
        system,
        output_sets=OutputSets(sets, np.arange(middles.size).reshape(middles.shape)),
        output_ranges=np.column_stack([low - 3 * sigmas, high + 3 * sigmas]),
        defuzzifier="centroid",
    )


def reaching(system: FuzzySystem, Y: Array) -> FuzzySystem:
    """With room for its output sets around each target that lies beyond the outputs' ranges."""
    if system.output_sets is None or system.output_ranges is None:
        return system
    (low, high), least, most = system.output_ranges.T, Y.min(axis=0), Y.max(axis=0)
    margin = MARGIN * (np.maximum(high, most) - np.minimum(low, least))
    slack = NOISE * (high - low)
    ends = (
        np.where(least < low - slack, least - margin, low),
        np.where(most > high + slack, most + margin, high),
    )
    growth = float(((ends[1] - ends[0]) / (high - low)).max())
    points = min(round((system.output_sets.points - 1) * growth) + 1, MOST_POINTS)
    return replace(
        system,
        output_sets=replace(system.output_sets, points=max(points, system.output_sets.points)),
        output_ranges=np.column_stack(ends),
    )


def stretched(system: FuzzySystem, Y: Array) -> FuzzySystem:
    """With its output sets and their range stretched together, until that reaches the targets."""
    own, old, new = system.output_sets, system.output_ranges, reaching(system, Y).output_ranges
    if own is None or old is None or new is None or (old == new).all():
        return system
    scale = np.diff(new).ravel() / np.diff(old).ravel()
    sets = convert_sets(own.sets, Scaler(new[:, 0] - scale * old[:, 0], scale))
    return replace(system, output_sets=replace(own, sets=sets), output_ranges=new)


def with_moved_outputs(system: FuzzySystem, start: FuzzySystem) -> FuzzySystem:
    """`start`'s output sets, a copy for each rule, moved as training moved their centroids."""
    old = start.output_sets
    if old is None or start.output_ranges is None:
        return system
    index = old.index.ravel()
    sets = Sets.of(old.sets.inputs[index].tolist(), [old.sets[at] for at in index])
    middles = np.clip(system.consequents, *start.output_ranges.T)
    moved = replace(sets, means=sets.means + (middles - start.consequents).ravel())
    own = replace(old, sets=moved, index=np.arange(len(index)).reshape(old.index.shape))
    return replace(
        system, output_sets=own, output_ranges=start.output_ranges, defuzzifier=start.defuzzifier
    )

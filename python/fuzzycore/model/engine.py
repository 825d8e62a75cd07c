"""Builds the kernels' form of a system."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import kernels
from . import parameters
from .level_plan import plan_levels

if TYPE_CHECKING:
    from .system import FuzzySystem

MOST_PRESORTED = 2_000_000  # levels x rules x outputs; 16 MB of orders


def build_engine(system: FuzzySystem, *, trainable: bool = False) -> Any:
    """A `trainable` engine assumes nothing of its parameters, so the solvers may change them."""
    vector = parameters.pack(system)
    own = parameters.groups(system, vector)
    linear, interval = system.slopes is not None, system.is_interval
    levels = system.levels if interval else None
    presorted = interval and not linear and not trainable
    if levels is not None and len(levels) * own.consequents.size > MOST_PRESORTED:
        presorted = False
    plan = plan_levels(levels, system.n_rules, presorted)

    output_range = np.tile([1, -np.inf, np.inf], (system.n_outputs, 1))
    if not trainable:
        lefts = own.consequents - own.consequent_spreads
        rights = own.consequents + own.consequent_spreads
        if not linear:
            output_range[:, 1], output_range[:, 2] = lefts.min(axis=1), rights.max(axis=1)
        # In units of a power of two, which is exact, sums neither overflow nor fade away.
        size = np.maximum(rights.max(axis=1), -lefts.min(axis=1))
        size = np.maximum(size, np.abs(own.slopes).max(axis=(1, 2), initial=0))
        output_range[:, 0] = unit = np.ldexp(1.0, np.frexp(size)[1])
        for group in (own.consequents, own.consequent_spreads, own.slopes):
            group.T[...] /= unit

    order = None
    if presorted:
        mirrored = np.stack([own.consequents, -own.consequents], axis=1)[:, None]
        ends = mirrored - plan.shrink[:, None, None] * own.consequent_spreads[:, None, None]
        order = np.argsort(ends, kind="stable").astype(np.intc, order="C")

    return kernels.active.Engine(
        vector,
        system.rules,
        system.sets.inputs,
        system.input_noise,
        interval=interval,
        minimum=system.tnorm == "min",
        linear=linear,
        levels=plan,
        order=order,
        output_range=output_range,
    )

"""Dropping the terms of a rule that hardly affect its firing, so that it is shorter to read."""

from dataclasses import replace

import numpy as np

from ...model.sets import Sets
from ...model.system import FuzzySystem
from ..problem import Problem

FAINT = (0.3, 0.1, 0.03, 0.003)  # the most that a dropped term takes from the log of a firing


def pruned(system: FuzzySystem, problem: Problem, allowed: float) -> FuzzySystem:
    """As few terms as keep the error on `problem` within `allowed`. Each rule keeps one."""
    sets = system.sets
    ends = np.array([problem.X.min(axis=0), problem.X.max(axis=0)])[:, sets.inputs]
    reach = 0.5 * (np.abs(ends - sets.means).max(axis=0) / sets.sigmas) ** 2
    reach = np.where(system.rules < 0, -1, reach[system.rules])
    for faint in FAINT:
        kept = (reach > faint) | (np.arange(system.n_inputs) == reach.argmax(axis=1)[:, None])
        kept &= system.rules >= 0
        if not kept.any():
            break
        at, rules = system.rules[kept], np.full(kept.shape, -1)
        rules[kept] = np.arange(len(at))
        table = Sets(sets.inputs[at], sets.means[at], sets.mean_spreads[at], sets.sigmas[at])
        shorter = replace(system, sets=table, rules=rules)
        if problem.error(shorter) <= allowed:
            return shorter
    return system

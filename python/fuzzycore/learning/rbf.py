"""Normalised RBF networks: least-squares weights, then gradient steps with one width to a unit."""

from dataclasses import replace

import numpy as np

from ..model import parameters
from ..model.system import FuzzySystem
from .coordinates import has_own_sets
from .gradients import TrainableSystem
from .hybrid import hybrid
from .problem import Problem, Solution

EPOCHS = 100
FIRST_STEP = 0.02
LEAST_WIDTH = 0.05


def rbf(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """Steps of unit direction, whose length grows while the error falls and halves if it rises."""
    epochs = EPOCHS if epochs is None else epochs
    rules, inputs = system.rules.shape
    if not has_own_sets(system):
        raise ValueError("solver='rbf' needs Gaussian rules that each have sets of their own")
    used = system.rules >= 0
    logs = np.log(system.sets.sigmas).reshape(rules, inputs) * used
    widths = np.exp(logs.sum(axis=1) / np.maximum(used.sum(axis=1), 1))
    system = replace(system, sets=replace(system.sets, sigmas=np.repeat(widths, inputs)))
    if not epochs:
        return Solution(system, [problem.error(system)])
    system, curve, _ = hybrid(system, problem.stage(0, 0), 1)
    step, data = FIRST_STEP, (problem.X, problem.Y, problem.weights)
    trainable, best = TrainableSystem(system), parameters.pack(system)
    error, descent = trainable.descent(*data)
    for epoch in range(epochs):
        by_width = parameters.groups(system, descent).sigmas.reshape(rules, inputs)
        by_width[:] = by_width.mean(axis=1, keepdims=True)
        if not 0 < (length := np.linalg.norm(descent)) < np.inf:
            break
        vector = best + step / length * descent
        own = parameters.groups(system, vector)
        np.maximum(own.sigmas, LEAST_WIDTH, out=own.sigmas)
        for spreads in (own.mean_spreads, own.consequent_spreads):
            np.abs(spreads, out=spreads)
        found = trainable.move(vector).descent(*data)
        step *= 1.2 if found[0] < error else 0.5
        if found[0] < error:
            best, (error, descent) = vector, found
        curve.append(error)
        problem.progress((epoch + 1) / epochs)
    return Solution(parameters.unpack(system, best), curve)

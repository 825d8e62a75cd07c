"""One step of Levenberg-Marquardt, for rules and for networks, from one start or many at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..model.checks import Array


class DampingRule(NamedTuple):
    growth: float
    """Multiplies the damping after a step that is refused."""
    relief: float
    """Divides it after one that is taken."""
    tries: int


def marquardt_step(
    grams: Array,
    descents: Array,
    damping: Array,
    rule: DampingRule,
    accept: Callable[[Array, Array], Array],
    ridge: Array | float = 0.0,
) -> Array:
    """Offer each start ever more damped steps, until it takes one. Returns those that took none.

    `grams` is J'J, (starts, n, n), and `descents` J'(y - prediction), (starts, n). `damping` is
    (starts,), and is updated. `accept` is given the numbers of some starts and a step for each,
    moves those whose cost falls, and returns a mask of them.
    """
    waiting = np.arange(len(grams))
    for _ in range(rule.tries):
        own, steps = damping.take(waiting), descents.take(waiting, axis=0)
        matrices = damped(grams.take(waiting, axis=0), ridge + own[:, None])
        for matrix, step in zip(matrices, steps, strict=True):
            lapack.dposv(matrix.T, step, lower=True, overwrite_a=True, overwrite_b=True)
        taken = accept(waiting, steps)
        damping[waiting] = np.where(taken, own / rule.relief, own * rule.growth)
        waiting = waiting[~taken]
        if not len(waiting):
            break
    return waiting


def damped(grams: Array, ridges: Array) -> Array:
    """Contiguous `grams` with `ridges` added to their diagonals, in place."""
    diagonals = grams.reshape(-1, grams.shape[-1] ** 2)[:, :: grams.shape[-1] + 1]
    diagonals += ridges + 1e-12 * diagonals
    return grams

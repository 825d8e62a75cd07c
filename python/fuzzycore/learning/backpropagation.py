"""The type-3 paper's solvers, which take one step per row: BP-BP and OLS-BP."""

from typing import Any, NamedTuple

import numpy as np

from .. import kernels
from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem
from ..model.threads import over_rows
from .budget import require_room
from .gradients import TrainableSystem
from .least_squares import new_factor
from .problem import Problem, Solution

EPOCHS = 20  # as in the paper
# In standard units. The rates were chosen on validation rows; half or twice does about as well.
ANTECEDENT_RATE = 0.2
CONSEQUENT_RATE = 1.0
SIGMA_FLOOR = 0.05
RIDGE = 0.01


class Steps(NamedTuple):
    """The arguments that the kernel and its reference share."""

    rates: Array
    floors: Array
    factors: Array | None


def bp_bp(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """Gradient steps on every parameter."""
    return _train(system, problem, epochs, plan_steps(system, least_squares=False))


def ols_bp(system: FuzzySystem, problem: Problem, epochs: int | None) -> Solution:
    """Gradient steps on the sets, and recursive least squares for the consequents."""
    return _train(system, problem, epochs, plan_steps(system, least_squares=True))


def plan_steps(system: FuzzySystem, *, least_squares: bool) -> Steps:
    size = parameters.gradient_size(system)
    rates, floors = np.zeros(size), np.full(size, -np.inf)
    rates[: 3 * len(system.sets)] = ANTECEDENT_RATE
    floor = parameters.groups(system, floors)
    floor.mean_spreads[:] = floor.consequent_spreads[:] = 0
    floor.sigmas[:] = np.minimum(SIGMA_FLOOR, system.sets.sigmas)
    if not least_squares:
        rates[3 * len(system.sets) :] = CONSEQUENT_RATE
        parameters.groups(system, rates).slopes[:] /= system.n_inputs
        return Steps(rates, floors, None)

    own = parameters.groups(system, parameters.pack(system))
    ends = [own.consequents - own.consequent_spreads, own.consequents + own.consequent_spreads]
    priors = np.hstack([*ends[: 1 + system.is_interval], own.slopes.reshape(len(own.slopes), -1)])
    require_room(
        priors.size * priors.shape[1],
        f"OLS-BP with {priors.shape[1]:,} consequent parameters",
        "use fewer rules, constant consequents or solver='bp-bp'",
    )
    return Steps(rates, floors, np.stack([new_factor(prior, RIDGE) for prior in priors]))


def learn_rows(engine: Any, problem: Problem, order: Array, steps: Steps) -> None:
    """Step a trainable engine through those rows, in slices so that Ctrl-C is heard."""

    def learn(start: int, stop: int) -> None:
        kernels.active.learn_rows(
            engine, problem.X, problem.Y, problem.weights, order[start:stop], *steps
        )

    row_ns = 5 * len(steps.rates) + (0 if steps.factors is None else steps.factors.size / 2)
    over_rows(learn, len(order), 1, row_ns, n_threads=1)


def _train(system: FuzzySystem, problem: Problem, epochs: int | None, steps: Steps) -> Solution:
    epochs = EPOCHS if epochs is None else epochs
    trainable = TrainableSystem(system)
    best, curve = trainable.parameters.copy(), [trainable.error(problem)]
    for epoch in range(epochs):
        # Falling rates let the steps' own noise die down.
        rates = steps.rates * (1 - epoch / epochs)
        order = problem.rng.permutation(len(problem.X)).astype(np.intp)
        learn_rows(trainable.engine, problem, order, steps._replace(rates=rates))
        if not np.isfinite(trainable.parameters).all():
            break
        error = trainable.error(problem)
        if error < min(curve):
            best = trainable.parameters.copy()
        curve.append(error)
        problem.progress((epoch + 1) / epochs)
    return Solution(parameters.unpack(system, best), curve)

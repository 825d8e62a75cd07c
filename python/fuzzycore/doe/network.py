"""Small tanh networks, trained by Levenberg-Marquardt from many starts at once."""

import math
from dataclasses import KW_ONLY
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from ..estimators.hyperparameters import hyperparameters
from ..learning.budget import require_room
from ..learning.marquardt import DampingRule, marquardt_step
from ..learning.network import TANH, forward, jacobian
from ..learning.scaling import Scaler
from ..model import checks
from ..model.checks import Array
from .coded import CodedRegressor
from .factors import Factors, read_held, read_runs
from .layout import folds_of

FIRST_DAMPING, LEAST_DAMPING = 1e-3, 1e-9
DAMPING = DampingRule(growth=10, relief=10, tries=20)
HELD_OUT = 6  # one setting in so many, where no validation runs are given


@hyperparameters
class TanhNetwork(CodedRegressor):
    """The best, on validation runs, of `n_starts` networks with tanh units and a linear output.

    Parameters
    ----------
    hidden : int or tuple of int
        The units in each hidden layer: (4, 2) on three factors is the network 3-4-2-1.
    n_starts : int
        Networks that are trained, each from its own random weights.
    max_epochs : int
        Steps of Levenberg-Marquardt, for each start.
    patience : int
        A start ends when so many epochs have not bettered its validation error.
    random_state : int or RandomState
        Draws the starts, and any runs that are held out.

    Attributes
    ----------
    layers_ : list of arrays
        Each is (inputs + 1, units), biases last. They lead from coded factors to the response.
    validation_mse_ : float
        The least among all starts and epochs, so it is optimistic.
    n_features_in_ : int
        The number of factors.
    """

    hidden: int | tuple[int, ...] = 8
    _: KW_ONLY
    n_starts: int = 50
    max_epochs: int = 200
    patience: int = 6
    random_state: Any = 0

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train every start, and keep the best.

        Parameters
        ----------
        X : array-like or data frame of shape (runs, factors)
            The settings, in natural units. Text columns are categories.
        y : array-like of shape (runs,)
            The response.
        X_val, y_val : array-like, optional
            Validation runs, which choose the start and the epoch. Without them, a sixth of the
            settings is held out.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the runs are misshapen or not finite, or a setting is impossible; or if training
            would need over 1 GB.
        """
        hidden = [checks.whole("hidden", units, 1) for units in np.ravel(self.hidden).tolist()]
        for name in ("n_starts", "max_epochs", "patience"):
            checks.whole(name, getattr(self, name), 1)
        factors, values, y, _ = read_runs(X, y)
        random = check_random_state(self.random_state)
        if held := read_held(factors, X_val, y_val):
            parts = [(values, y), (held.values, held.y)]
        else:
            parts = [(values[rows], y[rows]) for rows in folds_of(values, HELD_OUT, random)[0]]
        scaler = Scaler.standard(y)
        train, validation = ((factors.coded(rows), scaler.transform(own)) for rows, own in parts)

        sizes = [train[0].shape[1], *hidden, 1]
        shapes = [(inputs + 1, units) for inputs, units in pairwise(sizes)]
        count = sum(lines * units for lines, units in shapes)
        require_room(
            3 * self.n_starts * count * (count + len(y) + len(validation[1])),
            f"{self.n_starts:,} networks of {count:,} weights on {len(y):,} runs",
            "use fewer starts or units",
        )
        stack = np.hstack([
            random.normal(0, lines**-0.5, (self.n_starts, lines * units)) for lines, units in shapes
        ])  # fmt: skip
        stack, errors = self._descend(stack, shapes, train, validation)
        best = errors.argmin()
        self.layers_ = [layer[0].copy() for layer in _layers(stack[[best]], shapes)]
        self.layers_[-1] *= scaler.scale
        self.layers_[-1][-1] += scaler.origin
        self.validation_mse_ = float(errors[best] * scaler.scale**2)
        self._note_factors(factors)
        return self

    def _descend(
        self,
        stack: Array,
        shapes: list[tuple[int, int]],
        train: tuple[Array, Array],
        validation: tuple[Array, Array],
    ) -> tuple[Array, Array]:
        """Each start's weights at its best epoch, and their validation MSE."""

        def mse(weights: Array, X: Array, y: Array) -> Array:
            outputs = forward(_layers(weights, shapes), X, TANH)[-1][..., 0]
            return np.mean((outputs - y) ** 2, axis=1)

        def accept(some: Array, steps: Array) -> Array:
            moved = stack[live[some]] + steps
            fell = mse(moved, *train) < before[some]
            stack[live[some[fell]]] = moved[fell]
            return fell

        kept, least = stack.copy(), mse(stack, *validation)
        live, stale = np.arange(len(stack)), np.zeros(len(stack), int)
        damping = np.full(len(stack), FIRST_DAMPING)
        for _ in range(self.max_epochs):
            outputs, slopes = jacobian(_layers(stack[live], shapes), train[0], TANH)
            residuals, across = train[1] - outputs, slopes.transpose(0, 2, 1)
            before, descents = np.mean(residuals**2, axis=1), across @ residuals[..., None]
            stuck = marquardt_step(across @ slopes, descents[..., 0], damping, DAMPING, accept)
            errors = mse(stack[live], *validation)
            better = errors < least[live]
            kept[live[better]], least[live[better]] = stack[live[better]], errors[better]
            stale = np.where(better, 0, stale + 1)
            stale[stuck] = self.patience
            going = stale < self.patience
            live, stale, damping = live[going], stale[going], damping[going].clip(LEAST_DAMPING)
            if not len(live):
                break
        return kept, least

    def _respond(self, factors: Factors, coded: Array) -> Array:
        return forward(self.layers_, coded, TANH)[-1].ravel()


def _layers(stack: Array, shapes: list[tuple[int, int]]) -> list[Array]:
    """Views of a stack of networks, (starts, weights), which holds layer after layer."""
    ends = pairwise(accumulate(map(math.prod, shapes), initial=0))
    return [stack[:, a:b].reshape(-1, *shape) for (a, b), shape in zip(ends, shapes, strict=True)]

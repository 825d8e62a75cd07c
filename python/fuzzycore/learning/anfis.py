"""ANFIS hybrid learning: least squares for the consequents, then one step on the sets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..model import checks, parameters
from ..model.checks import Array
from ..model.engine import require_trainable
from ..model.rows import Rows
from ..model.system import FuzzySystem
from .budget import require_room
from .dense import DenseEpoch
from .gradients import TrainableSystem
from .linear_algebra import solve_positive
from .metrics import rms
from .problem import Progress, outputs_of

EPOCHS = 10
RIDGE = 1e-6
HALVINGS = 4


class AnfisFit(NamedTuple):
    """What `anfis` returns. The arrays have an entry for each epoch that ran.

    Attributes
    ----------
    system : FuzzySystem
        As it was at the best epoch.
    best_epoch : int
        Counted from 1.
    errors : array
        The training RMSE, taken between an epoch's least squares and its step.
    validation_errors : array
        The RMSE on the validation rows, and empty without them.
    steps : array
        The length of each step.
    """

    system: FuzzySystem
    best_epoch: int
    errors: Array
    validation_errors: Array
    steps: Array


class _Data(NamedTuple):
    X: Array
    Y: Array
    weights: Array

    def rmse(self, predictions: Array) -> float:
        return rms(predictions - self.Y, self.weights)


def anfis(
    system: FuzzySystem,
    X: Any,
    y: Any,
    *,
    epochs: int = EPOCHS,
    validation: tuple[Any, Any] | None = None,
    patience: int | None = None,
    step: float = 0.01,
    increase: float = 1.1,
    decrease: float = 0.9,
    ridge: float = RIDGE,
    toward_start: bool = False,
    weights: Array | None = None,
    progress: Progress | None = None,
) -> AnfisFit:
    """Tune a system as MATLAB's `anfis` does, in the units that it and the data are in.

    An epoch solves for the consequents by least squares, and then moves the sets' parameters down
    the gradient. A set that rules share moves as one. An interval system's spreads move with its
    sets.

    Parameters
    ----------
    system : FuzzySystem
        The start, which is left as it is.
    X : array-like or data frame of shape (rows, inputs)
        Named columns are matched by name.
    y : array-like of shape (rows,) or (rows, outputs)
        The measurements.
    epochs : int
        The most epochs.
    validation : (X, y), optional
        Rows whose error chooses the best epoch. Without them the training error does.
    patience : int, optional
        Stop when so many epochs have not bettered the best.
    step : float
        The length of the first step.
    increase : float
        Multiplies the step after four falls of the error.
    decrease : float
        Multiplies it after a rise, a fall, a rise and a fall.
    ridge : float
        How hard the consequents are pulled to 0.
    toward_start : bool
        Pull them to those of `system` instead.
    weights : array of shape (rows,), optional
        Of the training rows.
    progress : callable, optional
        Called with the share of the work that is done.

    Returns
    -------
    AnfisFit
        The `system` of the `best_epoch`, and the `errors`, `validation_errors` and `steps`.

    Raises
    ------
    ValueError
        If the data is misshapen or not finite, a row fires no rule, the system cannot be
        trained, or the least squares would need over 1 GB.

    Examples
    --------
    >>> start = FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [0.0, 0.0])
    >>> fit = anfis(start, [[0], [0.5], [1]], [10, 15, 20])
    >>> fit.system.predict([[0.0], [1.0]]).round(3)
    array([10., 20.])
    """
    checks.whole("epochs", epochs, 1)
    step, ridge = checks.real("step", step, 0), checks.real("ridge", ridge, 0)
    patience = epochs if patience is None else checks.whole("patience", patience, 1)
    train = _read(system, X, y, weights)
    held = None if validation is None else _read(system, *validation, None)

    require_trainable(system)
    vector = parameters.pack(system)
    place = parameters.groups(system, np.arange(len(vector)))
    # (outputs, unknowns). The first line also gives the unknowns' columns in any output's gradient.
    solved = np.hstack([place.consequents, place.slopes.reshape(system.n_outputs, -1)])
    require_room(
        3 * solved.size * solved.shape[1],
        f"ANFIS with {solved.shape[1]:,} consequent parameters",
        "use fewer rules, constant consequents or solver='bp-bp'",
    )
    prior = vector[solved] * toward_start
    dense = DenseEpoch(system, *train) if DenseEpoch.suits(system, len(train.X)) else None
    errors: list[float] = []
    held_errors: list[float] = []
    steps: list[float] = []
    monitored = errors if held is None else held_errors
    best, best_epoch, changed = vector, 0, {increase: 0, decrease: 0}
    for epoch in range(1, epochs + 1):
        if dense and dense.fire(vector):
            vector[solved] = _solve(*dense.normal_equations(), prior, ridge)
            error, descent = dense.descent(vector[solved])
        else:
            trainable = TrainableSystem(parameters.unpack(system, vector))
            error, descent = _solve_consequents(trainable, train, solved, prior, ridge)
            vector = trainable.parameters.copy()
        if epoch == 1 and not np.isfinite(error):
            raise ValueError("some rows of X fire no rule, so nothing can be learned from them")
        errors.append(error)
        steps.append(step)
        if held is not None:
            held_errors.append(held.rmse(outputs_of(parameters.unpack(system, vector), held.X)))
        if not best_epoch or monitored[-1] < monitored[best_epoch - 1]:
            best, best_epoch = vector, epoch
        descent[solved] = 0
        length = np.linalg.norm(descent)
        if epoch - best_epoch >= patience or not 0 < length < np.inf:
            break
        vector = _within_bounds(system, vector + step / length * descent)
        if (rate := _step_rate(errors, increase, decrease)) and epoch - changed[rate] >= 4:
            step, changed[rate] = step * rate, epoch
        if progress:
            progress(epoch / epochs)
    curves = map(np.array, (errors, held_errors, steps))
    return AnfisFit(parameters.unpack(system, best), best_epoch, *curves)


def _read(system: FuzzySystem, X: Any, y: Any, weights: Array | None) -> _Data:
    rows, Y = Rows(X, system.n_inputs, system.input_names), checks.finite("y", y)
    rows.require_finite(0, rows.count)
    if not rows.count or Y.shape[:1] != (rows.count,) or Y.size != rows.count * system.n_outputs:
        raise ValueError(
            f"y must have {system.n_outputs} values for each of the {rows.count} rows of X, "
            f"and at least one row; its shape is {Y.shape}"
        )
    return _Data(
        np.ascontiguousarray(rows.take(0, rows.count)),
        Y.reshape(rows.count, -1),
        np.ones(rows.count) if weights is None else weights,
    )


def _solve(grams: Array, right: Array, prior: Array, ridge: float) -> Array:
    ridged = grams + ridge * np.eye(right.shape[1])
    return np.array(list(map(solve_positive, ridged, right + ridge * prior)))


def _solve_consequents(
    trainable: TrainableSystem, data: _Data, solved: Array, prior: Array, ridge: float
) -> tuple[float, Array]:
    """Change the trainable's consequents. Returns its RMSE then, and the way down from there."""
    old = trainable.parameters[solved]
    gram, right, before = _from_jacobian(trainable, data, solved)
    if np.isnan(before):
        return np.inf, np.zeros_like(trainable.parameters)
    new = _solve(gram, right, prior, ridge)
    # New consequents move an interval system's switch points, so the solution can overshoot.
    for share in [*0.5 ** np.arange(HALVINGS), 0]:
        trainable.parameters[solved] = share * new + (1 - share) * old
        error, descent = trainable.descent(*data)
        if not trainable.system.is_interval or error <= before:
            break
    return error, descent


def _from_jacobian(
    trainable: TrainableSystem, data: _Data, solved: Array
) -> tuple[Array, Array, float]:
    """Each output's normal equations for its consequents, and the RMSE as they stand."""
    outputs, unknowns = solved.shape
    gram, right = np.zeros((outputs, unknowns, unknowns)), np.zeros(solved.shape)
    old, before = trainable.parameters[solved], np.empty_like(data.Y)
    for rows, predictions, gradients in trainable.jacobians(data.X):
        roots, before[rows] = np.sqrt(data.weights[rows]), predictions
        for output in range(outputs):
            design = gradients[output].take(solved[0], axis=1)
            # What the other parameters, which are an interval system's spreads, leave to explain.
            wanted = data.Y[rows, output] - predictions[:, output] + design @ old[output]
            design *= roots[:, None]
            gram[output] += design.T @ design
            right[output] += (roots * wanted) @ design
    return gram, right, data.rmse(before)


def _within_bounds(system: FuzzySystem, vector: Array) -> Array:
    """A Gaussian does not see its standard deviation's sign, so a step across zero is reflected."""
    own = parameters.groups(system, vector)
    for group in (own.sigmas, own.mean_spreads, own.consequent_spreads):
        np.abs(group, out=group)
    own.sigmas[own.sigmas == 0] = system.sets.sigmas.min()
    return vector


def _step_rate(errors: Sequence[float], increase: float, decrease: float) -> float | None:
    changes = np.sign(np.diff(errors[-5:])).tolist()
    return increase if changes == [-1] * 4 else decrease if changes == [1, -1] * 2 else None

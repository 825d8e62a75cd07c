"""LSEBPNN: hidden layers by backpropagation, and the output layer by recursive least squares."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ..data.constants import without_rounding
from ..estimators.hyperparameters import hyperparameters
from ..learning import network
from ..learning.least_squares import RecursiveLeastSquares
from ..learning.randomness import generator
from ..learning.scaling import Scaler
from ..learning.splits import stratified_mask
from ..model import checks
from ..model.checks import Array
from .columns import by_name, fitted_rows
from .memberships import (
    FLOORS,
    calibrated,
    fit_calibration,
    fuzzy_targets,
    nearest_memberships,
    neighbour_memberships,
)
from .signals import blocks

RATE = 5e-3
MOST_HELD = 1500  # rows, that probabilities are calibrated on


class _LSEBPNN(BaseEstimator):
    """What the classifier and the regressor share: a weighted squared error, minimised."""

    hidden_layer_sizes: Any
    n_networks: int
    input_noise: float
    ridge: float
    forgetting: float
    max_epochs: int
    max_steps: int
    random_state: Any
    mean_: Array
    scale_: Array

    def _inputs(self, X: Array) -> Array:
        return Scaler(self.mean_, self.scale_).transform(X)

    def _train(self, X: Array, targets: Array, weights: Array, rng: np.random.Generator) -> None:
        sizes = network.layer_sizes("hidden_layer_sizes", self.hidden_layer_sizes)
        noise = checks.real("input_noise", self.input_noise, 0, closed=True)
        checks.real("ridge", self.ridge, 0)
        checks.real("forgetting", self.forgetting, 0, 1)
        steps = network.step_count(len(X), self.max_epochs, self.max_steps)
        count = checks.whole("n_networks", self.n_networks, 1, 100)
        # With the targets as further columns, one triangle serves every output.
        solver = RecursiveLeastSquares(count * sizes[-1] + 1 + targets.shape[1], ridge=0)
        x, t, w = (array.astype(np.float32) for array in (self._inputs(X), targets, weights))

        def error(layers: network.Layers, batch: Array) -> tuple[float, network.Layers]:
            noisy = network.jitter(x[batch], noise, rng)
            return network.squared_error(layers, noisy, t[batch], w[batch])

        networks, curves = [], []
        for _ in range(count):
            layers = network.new_layers([X.shape[1], *sizes, targets.shape[1]], rng)
            layers[-1] *= 0.1
            curves.append(network.train(layers, partial(error, layers), len(X), steps, rng, RATE))
            networks.append(layers)
        self.layers_, self.solver_ = network.side_by_side(networks), solver
        self.prior_, self.loss_curve_ = self.layers_[-1].astype(np.float64), np.mean(curves, axis=0)
        self._absorb(X, targets, weights, 1.0)

    def _absorb(self, X: Array, targets: Array, weights: Array, forgetting: float) -> None:
        """Add rows to the output layer's normal equations, and solve them."""
        size = len(self.prior_)
        self.solver_.forgetting = checks.real("forgetting", forgetting, 0, 1)
        for part in blocks(len(X), size):
            hidden = network.forward(self.layers_[:-1], self._inputs(X[part]), activate_last=True)
            design = np.column_stack([hidden[-1], np.ones(len(hidden[-1]))])
            rows = np.hstack([design, targets[part] - design @ self.prior_])
            self.solver_.update(rows * np.sqrt(weights[part, None]), np.zeros(len(rows)))
        # The ridge is added last, so forgetting cannot wear it away while the inputs stand still.
        damped = RecursiveLeastSquares(self.solver_.n_features, self.ridge)
        factor = damped.update(self.solver_.factor_[:size], np.zeros(size)).factor_[:size]
        self.layers_[-1] = self.prior_ + solve_triangular(factor[:, :size], factor[:, size:])

    def _outputs(self, X: Any) -> Array:
        X = fitted_rows(self, X)
        layers = [layer.astype(np.float64) for layer in self.layers_]
        parts = blocks(len(X), len(self.prior_))
        return np.vstack([network.forward(layers, self._inputs(X[part]))[-1] for part in parts])


@hyperparameters
class LSEBPNNClassifier(ClassifierMixin, _LSEBPNN):
    """A network trained on the fuzzy error, sum_k sum_c mu_c**q * (t_ck - o_k)**2 / 2.

    mu_c is a row's membership of class c, and t_c is 1 at output c and 0 at the others. A row
    among other classes' rows belongs partly to them, and so pulls less on the boundary.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int
        The rectified units in each hidden layer.
    n_networks : int
        So many are trained apart and then share the output layer, which evens out their luck.
    q : float
        The exponent of the memberships. The larger, the less an ambiguous row counts.
    n_neighbors : int
        A row's memberships are 0.51 for its label, and 0.49 shared among the labels of so many
        neighbours. 0 gives crisp labels, and the ordinary squared error.
    input_noise : float
        Added during backpropagation, in standard deviations of each input.
    ridge : float
        Holds the least-squares output layer near the one that backpropagation found.
    forgetting : float
        In `partial_fit`, each row multiplies the weight of all before it by this.
    max_epochs, max_steps : int
        Training ends at whichever comes first. A step takes 128 rows.
    random_state : int or RandomState, optional
        Draws the first weights, the batches and the noise.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    calibration_ : array
        A floor and a power. Probabilities are in proportion to (membership + floor) ** power.
    layers_ : list of arrays
        Each is (inputs + 1, units), biases last, with the networks side by side.
    loss_curve_ : array
        The loss at each step of backpropagation, averaged over the networks.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.
    """

    hidden_layer_sizes: Any = (128, 128)
    _: KW_ONLY
    n_networks: int = 3
    q: float = 2.0
    n_neighbors: int = 10
    input_noise: float = 0.2
    ridge: float = 10.0
    forgetting: float = 1.0
    max_epochs: int = 200
    max_steps: int = 3000
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Train the hidden layers, and then solve for the output layer.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Finite numbers, in any units.
        y : array-like of shape (rows,)
            The labels.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the data is misshapen or not finite, a setting is impossible, or training would
            need over 1 GB.
        """
        return self._start(X, y, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update the output layer from rows that belong wholly to their labels.

        The first call on an unfitted model is `fit`, so give it a representative batch. After it, a
        batch equals its rows given one by one.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Finite numbers, in any units.
        y : array-like of shape (rows,)
            The labels.
        classes : array-like, optional
            Every label that will occur, if the first batch lacks some.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            As for `fit`, or if a label is not among the classes of the first call.
        """
        if not hasattr(self, "layers_"):
            return self._start(X, y, classes)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        X, y = validate_data(self, by_name(self, X), y, reset=False)
        self._absorb(X, _one_hot(y, self.classes_), np.ones(len(X)), self.forgetting)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Give each row's probability of each of `classes_`, as calibrated on held-out rows.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows, classes)
            Each row sums to 1, and none is exactly 0.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return calibrated(
            nearest_memberships(self._outputs(X)), np.array(getattr(self, "calibration_", (0, 1)))
        )

    def predict(self, X: Any) -> Array:
        """Name each row's class.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows,)
            Labels from `classes_`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]

    def _start(self, X: Any, y: Any, classes: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        q = checks.real("q", self.q, 0, 100)
        neighbours = checks.whole("n_neighbors", self.n_neighbors, 0)
        classes = np.unique(y if classes is None else classes)
        crisp, rng = _one_hot(y, classes), generator(self.random_state)
        self.classes_ = classes
        self.mean_, self.scale_ = Scaler.robust(without_rounding(X))
        memberships = neighbour_memberships(self._inputs(X), crisp, neighbours, rng)
        self._train(X, *fuzzy_targets(memberships, q), rng)
        self.calibration_ = self._calibration(X, crisp, rng)
        return self

    def _calibration(self, X: Array, crisp: Array, rng: np.random.Generator) -> Array:
        """From one more network, which is trained without a quarter of each class."""
        held = stratified_mask(crisp.argmax(axis=1), rng)
        if not held.any():
            return np.array([FLOORS[-1] / 10, 1])
        trial = type(self)(**self.get_params() | {"n_networks": 1})
        trial.mean_, trial.scale_, trial.n_features_in_ = self.mean_, self.scale_, X.shape[1]
        known = neighbour_memberships(self._inputs(X[~held]), crisp[~held], self.n_neighbors, rng)
        trial._train(X[~held], *fuzzy_targets(known, self.q), rng)
        rows = np.flatnonzero(held)[:: int(held.sum()) // MOST_HELD + 1]
        return fit_calibration(nearest_memberships(trial._outputs(X[rows])), crisp[rows])

    def _inputs(self, X: Array) -> Array:
        # Linear near the median and logarithmic far out, so a long tail cannot flatten the rest.
        return np.arcsinh(super()._inputs(X))


@hyperparameters
class LSEBPNNRegressor(RegressorMixin, _LSEBPNN):
    """The network of `LSEBPNNClassifier`, trained on the squared error of quantities.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int
        The rectified units in each hidden layer.
    n_networks : int
        So many are trained apart and then share the output layer, which evens out their luck.
    input_noise : float
        Added during backpropagation, in standard deviations of each input.
    ridge : float
        Holds the least-squares output layer near the one that backpropagation found.
    forgetting : float
        In `partial_fit`, each row multiplies the weight of all before it by this.
    max_epochs, max_steps : int
        Training ends at whichever comes first. A step takes 128 rows.
    random_state : int or RandomState, optional
        Draws the first weights, the batches and the noise.

    Attributes
    ----------
    layers_ : list of arrays
        Each is (inputs + 1, units), biases last, with the networks side by side.
    loss_curve_ : array
        The loss at each step of backpropagation, averaged over the networks.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.
    """

    hidden_layer_sizes: Any = (128, 128)
    _: KW_ONLY
    n_networks: int = 1
    input_noise: float = 0.0
    ridge: float = 1.0
    forgetting: float = 1.0
    max_epochs: int = 300
    max_steps: int = 3000
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Train the hidden layers, and then solve for the output layer.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Finite numbers, in any units.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the data is misshapen or not finite, a setting is impossible, or training would
            need over 1 GB.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        y = checks.finite("y", y)
        self.mean_, self.scale_ = Scaler.standard(without_rounding(X))
        self.target_mean_, self.target_scale_ = Scaler.standard(y)
        self._train(X, self._targets(y), np.ones(len(X)), generator(self.random_state))
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Update the output layer. The first call on an unfitted model is `fit`.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Finite numbers, in any units.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            As for `fit`, or if the columns of `X` or `y` are not those of the first call.
        """
        if not hasattr(self, "layers_"):
            return self.fit(X, y)
        X = by_name(self, X)
        X, y = validate_data(self, X, y, reset=False, multi_output=True, y_numeric=True)
        self._absorb(X, self._targets(checks.finite("y", y)), np.ones(len(X)), self.forgetting)
        return self

    def predict(self, X: Any) -> Array:
        """Predict the quantities.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows,) or (rows, outputs)
            Shaped as `y` was.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        outputs = self._outputs(X) * self.target_scale_ + self.target_mean_
        return outputs.reshape(-1, *np.shape(self.target_mean_))

    def _targets(self, y: Array) -> Array:
        y = y.reshape(len(y), -1)
        if y.shape[1] != np.size(self.target_mean_):
            raise ValueError(f"y must have {np.size(self.target_mean_)} outputs, not {y.shape[1]}")
        return Scaler(self.target_mean_, self.target_scale_).transform(y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _one_hot(y: Array, classes: Array) -> Array:
    crisp = y[:, None] == classes
    for row in np.flatnonzero(~crisp.any(axis=1))[:1]:
        raise ValueError(
            f"y has {y.tolist()[row]!r} in row {row}, which is not among the classes "
            f"{classes.tolist()}; name every class in the first call of partial_fit"
        )
    return crisp.astype(np.float64)

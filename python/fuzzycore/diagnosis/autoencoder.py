"""FL-SDDAE: triangular fuzzy partitions that feed stacked denoising autoencoders."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.utils.validation import validate_data

from ..data.constants import without_rounding
from ..estimators.hyperparameters import hyperparameters
from ..learning import network
from ..learning.network import Layers
from ..learning.randomness import generator
from ..learning.scaling import Scaler
from ..model import checks
from ..model.checks import Array
from .columns import fitted_rows
from .partitions import fuzzify
from .signals import blocks

RATE = 2e-3
VARIANCE = 0.1  # of a standardised input about its reconstruction, in the variational bound
LANDMARKS = 500  # training codes that a row's code is compared with
MOST_CLASSES = 100  # more different integers than this are a quantity


@hyperparameters
class FLSDDAE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns a short code for each row, and scores how unlike the training rows a row is.

    Each input becomes its memberships of triangular sets. Each layer then learns to rebuild its
    input from a noisy copy, and the stack is tuned as a whole.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int
        The last is the length of the code.
    n_sets : int
        Sets on each input, evenly spaced over its range. 0 passes the inputs on unfuzzified.
    noise : float
        The corruption, in standard deviations of each input.
    variational : bool
        Make the code a Gaussian, trained on the evidence lower bound. `transform` gives its mean.
    fine_tune : bool
        If `fit` is given `y`, go on to tune a copy of the encoder to predict it. Floats are taken
        as quantities and anything else as classes. The reconstruction is not affected.
    false_alarms : float
        The share of ordinary rows that `is_novel` should flag, set on rows held out of training.
    max_epochs, max_steps : int
        Fine-tuning ends at whichever comes first, and each earlier stage takes an eighth as long.
        A step takes 128 rows.
    random_state : int or RandomState, optional
        Draws the first weights, the batches and the noise.

    Attributes
    ----------
    peaks_ : array (inputs, n_sets)
        Where each set's membership is 1, in the units of the data.
    mean_, scale_ : arrays of shape (inputs,)
        By which the inputs are standardised.
    loss_curve_ : array
        The reconstruction loss at each step of training the whole stack.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.
    """

    hidden_layer_sizes: Any = (192, 64)
    _: KW_ONLY
    n_sets: int = 3
    noise: float = 0.2
    variational: bool = False
    fine_tune: bool = True
    false_alarms: float = 0.01
    max_epochs: int = 500
    max_steps: int = 1500
    random_state: Any = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the autoencoders, and set the threshold of novelty on held-out rows.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Finite numbers, in any units.
        y : array-like, optional
            Classes or quantities, on which the encoder is fine-tuned.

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
        X = validate_data(self, X, dtype=np.float64)
        sizes = network.layer_sizes("hidden_layer_sizes", self.hidden_layer_sizes)
        if checks.whole("n_sets", self.n_sets, 0, 100) == 1:
            raise ValueError("n_sets must be 0 or at least 2, since one set carries no information")
        checks.real("noise", self.noise, 0, closed=True)
        alarms = checks.real("false_alarms", self.false_alarms, 0, 1, closed=True)
        steps = network.step_count(len(X), self.max_epochs, self.max_steps)
        targets = _targets(y, len(X)) if self.fine_tune and y is not None else None
        rng = generator(self.random_state)

        self.mean_, self.scale_ = Scaler.standard(without_rounding(X))
        low, high = X.min(axis=0), X.max(axis=0)
        margin = self.scale_ * (high - low <= 1e-3 * self.scale_)  # around a constant column
        self.peaks_ = np.linspace(low - margin, high + margin, self.n_sets, axis=1)
        x = self._standardised(X).astype(np.float32)
        order = rng.permutation(len(X))
        # Uncentred grades would move all of a unit's weights one way at once, and kill it.
        self.offsets_ = np.zeros(self.peaks_.size, np.float32)
        if self.n_sets:
            self.offsets_ = self._grades(x[order[:1000]]).mean(axis=0)
        held, seen = np.split(order, [min(len(X) // 5, max(len(X) // 10, 100))])
        self._pretrain(x[seen], sizes, -(-steps // 8), rng)
        self.tuned_ = None if targets is None else self._tune(x[seen], targets[seen], steps, rng)
        self.landmarks_ = self._codes(X[seen[:LANDMARKS]])

        def usual(scores: Array) -> Array:
            return np.maximum(np.quantile(scores, 1 - alarms, axis=0, method="higher"), 1e-6)

        measures = self._novelty_measures(X[held] if len(held) else X)
        self.limits_ = usual(measures)
        self.limits_ *= usual(np.hypot(*(measures / self.limits_).T))
        return self

    def transform(self, X: Any) -> Array:
        """Encode the rows.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows, hidden_layer_sizes[-1])
            The codes.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return self._codes(fitted_rows(self, X))

    def reconstruct(self, X: Any) -> Array:
        """Rebuild the rows from their codes.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows, inputs)
            In the units of the data.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        rebuilt = self._through([self.encoder_, self.decoder_], fitted_rows(self, X))
        return Scaler(self.mean_, self.scale_).inverse_transform(rebuilt)

    def reconstruction_error(self, X: Any) -> Array:
        """Measure how badly each row is rebuilt.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows,)
            The mean squared error, in variances of the inputs.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return self._errors(fitted_rows(self, X))

    def novelty(self, X: Any) -> Array:
        """Score how unlike the training rows each row is.

        The score joins the reconstruction error to the distance from the nearest training code,
        since a featureless row, such as the spectrum of white noise, is rebuilt well.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows,)
            Above 1 for a row unlike any seen in training.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return np.hypot(*(self._novelty_measures(fitted_rows(self, X)) / self.limits_).T)

    def is_novel(self, X: Any) -> Array:
        """Tell which rows are unlike any seen in training.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        bool array of shape (rows,)
            True where `novelty` is above 1.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return self.novelty(X) > 1

    @property
    def _n_features_out(self) -> int:
        return self.encoder_[-1].shape[1]

    def _standardised(self, X: Array) -> Array:
        return Scaler(self.mean_, self.scale_).transform(X)

    def _grades(self, x: Array) -> Array:
        """The first layer's input, from standardised rows."""
        if not self.peaks_.size:
            return x
        count = self.peaks_.shape[1]
        low, high = self._standardised(self.peaks_.T[[0, -1]]).astype(x.dtype)
        grades = fuzzify(x, low, high, count).swapaxes(0, 1).astype(x.dtype, order="C")
        return 3 * grades.reshape(len(x), -1) - self.offsets_  # with a spread near 1

    def _through(self, networks: list[Layers], X: Array) -> Array:
        networks = [[layer.astype(np.float64) for layer in layers] for layers in networks]
        results = []
        for part in blocks(len(X), max(X.shape[1], len(self.decoder_[-1]))):
            values = self._grades(self._standardised(X[part]))
            for layers in networks:
                values = network.forward(layers, values)[-1]
            results.append(values)
        return np.vstack(results)

    def _codes(self, X: Array) -> Array:
        return self._through([self.tuned_ or self.encoder_], X)

    def _novelty_measures(self, X: Array) -> Array:
        distances = pairwise_distances_argmin_min(self._codes(X), self.landmarks_)[1]
        return np.column_stack([self._errors(X), distances])

    def _errors(self, X: Array) -> Array:
        rebuilt = self._through([self.encoder_, self.decoder_], X)
        return np.mean((rebuilt - self._standardised(X)) ** 2, axis=1)

    def _pretrain(self, x: Array, sizes: list[int], steps: int, rng: np.random.Generator) -> None:
        code = sizes[-1]
        first = self._grades(x[:1]).shape[1]
        encoder = network.new_layers([first, *sizes[:-1], code * (1 + bool(self.variational))], rng)
        decoder = network.new_layers([*sizes[::-1], x.shape[1]], rng)
        depth = len(sizes)

        def train(start: int, stop: int) -> Array:
            up, down = encoder[start:stop], decoder[depth - stop : depth - start]

            def error(batch: Array) -> tuple[float, Layers]:
                clean = x[batch]
                if start:
                    below = encoder[:start]
                    clean = network.forward(below, self._grades(clean), activate_last=True)[-1]
                    noisy = network.jitter(clean, self.noise * float(clean.std()), rng)
                else:
                    noisy = self._grades(network.jitter(clean, self.noise, rng))
                draws = None
                if self.variational and stop == depth:
                    draws = rng.standard_normal((len(batch), code), np.float32)
                return reconstruction_loss(up, down, noisy, clean, stop < depth, draws)

            return network.train(up + down, error, len(x), steps, rng, RATE)

        for layer in range(depth):
            train(layer, layer + 1)
        self.loss_curve_ = train(0, depth)
        encoder[-1] = encoder[-1][:, :code].copy()
        self.encoder_, self.decoder_ = encoder, decoder

    def _tune(self, x: Array, targets: Array, steps: int, rng: np.random.Generator) -> Layers:
        layers = [layer.copy() for layer in self.encoder_]
        head = network.new_layers([self._n_features_out, targets.shape[1]], rng)[0]
        layers.append(0.1 * head)

        def error(batch: Array) -> tuple[float, Layers]:
            noisy = self._grades(network.jitter(x[batch], self.noise, rng))
            weights = np.ones(len(batch), np.float32)
            return network.squared_error(layers, noisy, targets[batch], weights)

        network.train(layers, error, len(x), steps, rng, RATE)
        return layers[:-1]


def reconstruction_loss(
    encoder: Layers, decoder: Layers, noisy: Array, clean: Array, rectify: bool, draws: Array | None
) -> tuple[float, Layers]:
    """The mean of |rebuilt - clean|**2 / 2, and its gradients in the encoder and the decoder.

    With standard normal `draws`, the encoder gives means and log standard deviations, the code is
    mean + std * draw, and the divergence from a standard normal is added. That makes the
    loss the negative evidence lower bound, scaled by the variance of the reconstruction.
    """
    rows = len(clean)
    up = network.forward(encoder, noisy, activate_last=rectify)
    code = up[-1]
    if draws is not None:
        mean, unbounded = np.hsplit(code, 2)
        log_std = np.minimum(unbounded, 5)
        std = np.exp(log_std)
        code = mean + std * draws
    down = network.forward(decoder, code)
    error = down[-1] - clean
    loss = np.vdot(error, error) / 2
    decoder_deltas = network.backward(decoder, down, error / rows)
    delta = decoder_deltas[0] @ decoder[0][:-1].T
    if rectify:
        delta *= code > 0
    if draws is not None:
        loss += VARIANCE * np.sum((mean**2 + std**2 - 1) / 2 - log_std)
        in_spread = delta * draws * std + VARIANCE / rows * (std**2 - 1)
        delta = np.hstack([delta + VARIANCE / rows * mean, in_spread * (unbounded < 5)])
    by_encoder = network.gradients(up, network.backward(encoder, up, delta))
    return float(loss) / rows, by_encoder + network.gradients(down, decoder_deltas)


def _targets(y: Any, rows: int) -> Array:
    """Classes as indicators, or quantities standardised."""
    y = np.asarray(y)
    if y.shape[:1] != (rows,):
        raise ValueError(f"y must have {rows} rows, as X has, not shape {y.shape}")
    if y.size == rows and y.dtype.kind != "f":
        classes, codes = np.unique(y.reshape(-1), return_inverse=True)
        if len(classes) <= MOST_CLASSES or y.dtype.kind not in "iu":
            return (codes[:, None] == np.arange(len(classes))).astype(np.float32)
    y = checks.finite("y", y).reshape(rows, -1)
    return Scaler.standard(y).transform(y).astype(np.float32)

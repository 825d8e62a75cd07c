"""FaultDiagnoser: cleaning, features, FL-SDDAE and LSEBPNN as one classifier."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..estimators.hyperparameters import hyperparameters
from ..learning.problem import Progress
from ..learning.randomness import generator
from ..model import checks
from ..model.checks import Array
from .autoencoder import FLSDDAE
from .cleaning import KINDS, SignalCleaner, count_kinds
from .corruption import random_corruption
from .features import SpectralFeatures
from .lsebpnn import LSEBPNNClassifier
from .quality import FEWEST_CLIPPED, at_extremes, is_noise
from .signals import WindowEstimator, blocks

LEAST_GOOD = 0.25  # of a channel's readings in a window, below which it counts as dead
NOISE_LIKE = 0.05  # a class with a greater share of featureless windows may look like noise
MOST_COPIES, MOST_COPIED_READINGS = 20_000, 40_000_000


class Diagnosis(NamedTuple):
    """What `FaultDiagnoser.diagnose` returns. Each field has an entry for each window.

    Attributes
    ----------
    labels : array of shape (count,)
        The class with the greatest membership.
    memberships : array of shape (count, classes)
        They sum to 1, and are equal for an unusable window.
    novelty : array of shape (count,)
        Above 1 for a window unlike any in training; NaN if unusable or without an autoencoder.
    status : array of str
        One of "ok", "repaired", "dead channel", "novel", "noise", "clipped" and "unusable"; the
        last that applies.
    bad_readings : dict of arrays
        For each kind of sensor fault, how many readings have it: (count, channels).
    """

    labels: Array
    memberships: Array
    novelty: Array
    status: Array
    bad_readings: dict[str, Array]


@hyperparameters
class FaultDiagnoser(ClassifierMixin, WindowEstimator):
    """Names the fault in windows of shape (count, channels, samples), which may hold NaN.

    It also trains on corrupted copies of the windows, at other speeds and gains and with noise,
    so that it carries over to loads and sensors that it has not met.

    Parameters
    ----------
    cleaner, features, encoder, classifier : estimator, optional
        A stage with other settings. "passthrough" leaves out the cleaner or the encoder.
    copies : int
        Corrupted copies for each window, up to 20,000 and 40 million readings in all.
    speed_change : float
        The copies run up to this share faster or slower.
    snr_db : float or None
        The copies' worst signal-to-noise ratio. None adds no noise.
    random_state : int or RandomState, optional
        Draws the copies, and seeds each stage that has no seed of its own.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    cleaner_, features_, encoder_, classifier_ : estimators
        The fitted stages, with None for one that was left out.
    most_ties_ : array
        By channel, the most readings at a window's extreme that do not make it clipped.
    is_noise_like_ : array of bool
        By class, whether its windows may be mere noise.
    channel_names_ : tuple of str or None
        As given to `fit`.
    rate_ : float or None
        As given to `fit`.
    window_shape_ : (int, int)
        The channels and samples of a training window.
    """

    _: KW_ONLY
    cleaner: Any = None
    features: Any = None
    encoder: Any = None
    classifier: Any = None
    copies: int = 40
    speed_change: float = 0.05
    snr_db: float | None = 2.0
    random_state: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        channel_names: Sequence[str] | None = None,
        rate: float | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Train every stage.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Windows, which may hold NaN. A 2-D array has one channel.
        y : array-like of shape (count,)
            Each window's fault.
        channel_names : list of str, optional
            Kept for the command line to match recordings by.
        rate : float, optional
            The sampling rate in Hz, kept for the same purpose.
        progress : callable, optional
            Called with the share of the work that is done.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the data is misshapen, `y` has one class, a class has no usable window, or a
            setting is impossible.

        Warns
        -----
        UserWarning
            If windows with no live channel were left out.
        """
        self.__dict__.pop("classifier_", None)  # a fit that fails leaves no mixture of two
        windows, y = self._windows(X, fitting=True), _labels(y)
        if len(y) != len(windows):
            raise ValueError(f"y has {len(y)} labels, but X has {len(windows)} windows")
        checks.whole("copies", self.copies, 0)
        checks.real("speed_change", self.speed_change, 0, 0.5, closed=True)
        if self.snr_db is not None:
            checks.real("snr_db", self.snr_db, -100)
        self.channel_names_ = checks.names("channel_names", channel_names, windows.shape[1])
        self.rate_ = None if rate is None else checks.real("rate", rate, 0)
        rng, progress = generator(self.random_state), progress or (lambda done: None)

        def stage(name: str, default: Any, optional: bool = False) -> Any:
            given, seed = getattr(self, name), int(rng.integers(2**31 - 1))
            if optional and isinstance(given, str) and given == "passthrough":
                return None
            if given is not None and not hasattr(given, "fit"):
                raise ValueError(f"{name} must be an estimator, not {given!r}")
            made = default if given is None else clone(given)
            unseeded = made.get_params().get("random_state", 0) is None
            return made.set_params(random_state=seed) if unseeded else made

        self.cleaner_ = stage("cleaner", SignalCleaner(), optional=True)
        self.features_ = stage("features", SpectralFeatures())
        self.encoder_ = stage("encoder", FLSDDAE(max_epochs=40), optional=True)
        deep = LSEBPNNClassifier(n_networks=1, max_epochs=40, max_steps=1500)
        head = LSEBPNNClassifier(64, n_networks=1, max_epochs=40, max_steps=500)
        classifier = stage("classifier", deep if self.encoder_ is None else head)

        if self.cleaner_ is not None:
            self.cleaner_.fit(windows)
        cleaned = np.empty(windows.shape, windows.dtype)
        dead = np.empty(windows.shape[:2], bool)
        for part in blocks(len(windows), windows[0].size):
            cleaned[part], dead[part], _ = self._clean(windows[part])
        usable = np.asarray(~dead.all(axis=1))
        self.classes_, codes = np.unique(y, return_inverse=True)
        for label in np.setdiff1d(self.classes_, y[usable])[:1].tolist():
            raise ValueError(f"every window of the class {label!r} is missing, stuck or constant")
        if len(self.classes_) < 2:
            raise ValueError(f"y has one class, {y.tolist()[0]!r}, and diagnosis needs two")
        _warn_unusable(~usable, "are left out")

        ties, noisy = np.zeros(dead.shape, int), np.zeros(len(windows), bool)
        for part in blocks(len(windows), windows[0].size):
            ties[part], noisy[part] = _quality(windows[part], cleaned[part], dead[part])
        self.most_ties_ = np.maximum(2 * np.quantile(ties, 0.99, axis=0), FEWEST_CLIPPED - 1)
        shares = np.bincount(codes, noisy & usable) / np.bincount(codes)
        self.is_noise_like_ = shares > NOISE_LIKE

        rows = self.features_.fit(cleaned).transform(cleaned).reshape(*dead.shape, -1)
        alive = (usable[:, None] & ~dead)[..., None]
        self.mean_features_ = (rows * alive).sum(axis=0) / np.maximum(alive.sum(axis=0), 1)
        parts = [self._rows(rows, dead)[usable]]
        sources = self._sources(codes, usable, rng)
        for part in blocks(len(sources), windows[0].size):
            copied = random_corruption(cleaned[sources[part]], self.speed_change, self.snr_db, rng)
            lost = dead[sources[part]] | (rng.random((len(copied), dead.shape[1])) < 0.1)
            lost = np.where(lost.all(axis=1, keepdims=True), dead[sources[part]], lost)
            parts.append(self._rows(self.features_.transform(copied), lost))
            progress(0.4 * part.start / len(sources))
        rows, codes = np.vstack(parts), np.concatenate([codes[usable], codes[sources]])
        if self.encoder_ is not None:
            rows = self.encoder_.fit(rows, self.classes_.astype(str)[codes]).transform(rows)
        progress(0.9)
        self.classifier_ = classifier.fit(rows, codes)
        progress(1.0)
        return self

    def predict(self, X: Any) -> Array:
        """Name each window's fault.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Windows in the units and at the rate of the training ones. They may hold NaN.

        Returns
        -------
        array of shape (count,)
            Labels from `classes_`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the windows are not shaped as in training.

        Warns
        -----
        UserWarning
            If a window has no live channel. Its label is arbitrary.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """Give each window's memberships of `classes_`.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Windows in the units and at the rate of the training ones. They may hold NaN.

        Returns
        -------
        array of shape (count, classes)
            Each row sums to 1.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the windows are not shaped as in training.

        Warns
        -----
        UserWarning
            If a window has no live channel. Its memberships are equal.
        """
        found = self._diagnose(X, novelty=False)
        _warn_unusable(found.status == "unusable", "have equal memberships and an arbitrary label")
        return found.memberships

    def diagnose(self, X: Any) -> Diagnosis:
        """Name each window's fault, and report what was repaired and whether to trust it.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Windows in the units and at the rate of the training ones. They may hold NaN.

        Returns
        -------
        Diagnosis
            The `labels`, `memberships`, `novelty`, `status` and `bad_readings`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the windows are not shaped as in training.
        """
        return self._diagnose(X, novelty=True)

    def _diagnose(self, X: Any, novelty: bool) -> Diagnosis:
        check_is_fitted(self, "classifier_")
        windows = self._windows(X)
        memberships = np.empty((len(windows), len(self.classes_)))
        scores, dead = np.full(len(windows), np.nan), np.empty(windows.shape[:2], bool)
        bad = {kind: np.zeros(dead.shape, int) for kind in KINDS[1:]}
        clipped, noisy = np.zeros((2, len(windows)), bool)
        for part in blocks(len(windows), windows[0].size // 4 + 1):
            cleaned, dead[part], flags = self._clean(windows[part])
            if flags.any():
                for kind, counts in count_kinds(flags).items():
                    bad[kind][part] = counts
            rows = self._rows(self.features_.transform(cleaned), dead[part])
            if novelty and isinstance(self.encoder_, FLSDDAE):
                scores[part] = self.encoder_.novelty(rows)
            if self.encoder_ is not None:
                rows = self.encoder_.transform(rows)
            memberships[part] = self.classifier_.predict_proba(rows)
            if novelty and hasattr(self, "most_ties_"):
                ties, noisy[part] = _quality(windows[part], cleaned, dead[part])
                clipped[part] = (ties > self.most_ties_).any(axis=1)
                noisy[part] &= ~self.is_noise_like_[memberships[part].argmax(axis=1)]
        unusable = dead.all(axis=1)
        memberships[unusable], scores[unusable] = 1 / len(self.classes_), np.nan
        statuses = {
            "unusable": unusable,
            "clipped": clipped,
            "noise": noisy,
            "novel": scores > 1,
            "dead channel": dead.any(axis=1),
            "repaired": np.any(list(bad.values()), axis=(0, 2)),
        }
        status = np.select(list(statuses.values()), list(statuses), "ok")
        labels = self.classes_[memberships.argmax(axis=1)]
        return Diagnosis(labels, memberships, scores, status, bad)

    def _clean(self, windows: Array) -> tuple[Array, Array, Array]:
        """The repaired windows, their dead channels, and the kind of each reading."""
        if self.cleaner_ is None:
            return windows, np.zeros(windows.shape[:2], bool), np.zeros(windows.shape, np.uint8)
        cleaned, flags = self.cleaner_.clean(windows)
        dead = (flags == 0).mean(axis=2) < LEAST_GOOD
        # A long hole is filled with a fading signal, which would pass for a quieter machine.
        for window, channel in np.argwhere(flags.any(axis=2) & ~dead):
            signal = cleaned[window, channel]
            mean, spread = signal.mean(), signal.std()
            gain = max(signal[flags[window, channel] == 0].std() / spread, 1) if spread else 1
            signal[:] = mean + gain * (signal - mean)
        return cleaned, dead, flags

    def _rows(self, features: Array, dead: Array) -> Array:
        """Features, with a dead channel's replaced by its usual ones."""
        by_channel = features.reshape(*dead.shape, -1)
        return np.where(dead[..., None], self.mean_features_, by_channel).reshape(len(dead), -1)

    def _sources(self, codes: Array, usable: Array, rng: np.random.Generator) -> Array:
        """The window behind each corrupted copy. Classes get equal shares, as faults are rare."""
        affordable = min(MOST_COPIES, MOST_COPIED_READINGS // int(np.prod(self.window_shape_)))
        each = min(self.copies * int(usable.sum()), affordable) // len(self.classes_)
        members = (np.flatnonzero(usable & (codes == code)) for code in range(len(self.classes_)))
        return np.concatenate([np.resize(rng.permutation(found), each) for found in members])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on tables, whose rows are not signals
        return tags


def _quality(windows: Array, cleaned: Array, dead: Array) -> tuple[Array, Array]:
    """Each live channel's readings at an extreme, and whether all of them are mere noise."""
    return at_extremes(windows) * ~dead, np.asarray((is_noise(cleaned) | dead).all(axis=1))


def _labels(y: Any) -> Array:
    y = column_or_1d(y, warn=True)
    if y.dtype.kind == "f":
        checks.finite("y", y)
    check_classification_targets(y)
    return y


def _warn_unusable(unusable: Array, outcome: str) -> None:
    if unusable.any():
        warnings.warn(
            f"{unusable.sum():,} windows, the first being window {unusable.argmax()}, "
            f"have too few good readings in every channel, and {outcome}",
            stacklevel=3,
        )

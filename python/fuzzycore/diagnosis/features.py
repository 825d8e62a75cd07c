"""SpectralFeatures: a window's spectrum, envelope and statistics, as a row of numbers."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import fft
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..estimators.hyperparameters import hyperparameters
from ..model import checks
from ..model.checks import Array
from .signals import WindowEstimator, blocks

STATISTICS = ("mean", "log_variance", "skewness", "log_kurtosis", "log_crest")
FLOOR = 1e-12  # of the window's variance, so that an empty band has a logarithm
TAPER = 0.25  # of the window, at each end


@hyperparameters
class SpectralFeatures(TransformerMixin, WindowEstimator):
    """Turns (count, channels, samples) into (count, features), channel after channel.

    Each channel gives its log power in bands, the same for its envelope, in which the rate of a
    bearing's impacts shows, and five statistics. Bands are one frequency step wide at the low end,
    where the shaft's harmonics are, and widen in proportion to frequency above it.

    Parameters
    ----------
    n_bands, n_envelope_bands : int, optional
        For each channel. By default 160 and 40, and fewer for short windows or many channels.

    Attributes
    ----------
    edges_, envelope_edges_ : array
        Where the bands begin and end, in cycles per window.
    variance_floor_ : array of shape (channels,)
        Added to each window's variance, so that a constant one has features.
    window_shape_ : (int, int)
        The channels and samples of a training window.
    """

    n_bands: int | None = None
    n_envelope_bands: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay out the bands for windows of this shape.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Finite windows, as `SignalCleaner` leaves them.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If `X` is misshapen or not finite, or a setting is impossible.
        """
        windows = self._windows(X, fitting=True)
        channels, samples = self.window_shape_
        bands = max(min(160, 320 // channels), 32)
        envelope_bands = bands // 4
        if self.n_bands is not None:
            bands = checks.whole("n_bands", self.n_bands, 1)
        if self.n_envelope_bands is not None:
            envelope_bands = checks.whole("n_envelope_bands", self.n_envelope_bands, 0)
        self.edges_ = band_edges(samples // 2, bands)
        self.envelope_edges_ = band_edges(samples // 8, envelope_bands)
        variances = np.concatenate([block.var(axis=2) for _, block in _finite_blocks(windows)])
        usual = np.median(variances, axis=0)
        self.variance_floor_ = np.where(usual > 0, 1e-8 * usual, 1e-30)
        return self

    def transform(self, X: Any) -> Array:
        """Compute the features.

        Parameters
        ----------
        X : array-like of shape (count, channels, samples)
            Finite windows, as `SignalCleaner` leaves them.

        Returns
        -------
        array of shape (count, features)
            In the order of `get_feature_names_out`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If the windows are not finite, or not shaped as in training.
        """
        windows = self._windows(X)
        rows = np.empty((len(windows), windows.shape[1] * len(self._names())))
        for part, block in _finite_blocks(windows):
            rows[part] = self._describe(block).reshape(len(block), -1)
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the features.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        array of str
            Such as `channel0_band_12`, where the band starts at 12 cycles per window.

        Raises
        ------
        NotFittedError
            Before `fit`.
        """
        check_is_fitted(self)
        channels = range(self.window_shape_[0])
        return np.array([f"channel{c}_{name}" for c in channels for name in self._names()], object)

    def _names(self) -> list[str]:
        bands = [f"band_{start}" for start in self.edges_[:-1]]
        return [*bands, *(f"envelope_{start}" for start in self.envelope_edges_[:-1]), *STATISTICS]

    def _describe(self, block: Array) -> Array:
        samples = block.shape[2]
        mean = block.mean(axis=2, keepdims=True)
        variance = block.var(axis=2, keepdims=True) + self.variance_floor_[:, None]
        # At unit variance, single precision suffices whatever the units were.
        unit = ((block - mean) / np.sqrt(variance)).astype(np.float32)
        # A mostly flat taper, since an impact near an end counts as much as one in the middle.
        from_end = np.minimum(np.arange(samples), np.arange(samples)[::-1]) + 0.5
        taper = np.sin(np.pi / 2 * np.minimum(from_end / (TAPER * samples), 1)) ** 2
        taper = (taper / np.sqrt(samples * np.sum(taper**2) / 2)).astype(np.float32)

        # The lowest tenth holds the shaft's own tones, which would drown the impacts' envelope.
        spectrum = fft.rfft(unit)
        spectrum[..., : samples // 20] = 0
        envelope = np.abs(fft.ifft(spectrum, samples))
        envelope /= envelope.mean(axis=2, keepdims=True) + FLOOR
        square = unit * unit
        return np.concatenate(
            [
                _log_bands(unit * taper, self.edges_) + np.log(variance),
                _log_bands((envelope - 1) * taper, self.envelope_edges_),
                mean,
                np.log(variance),
                np.mean(square * unit, axis=2, keepdims=True),
                np.log(np.maximum(np.mean(square * square, axis=2, keepdims=True), 1)),
                np.log(np.maximum(square.max(axis=2, keepdims=True), 1)) / 2,
            ],
            axis=2,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def band_edges(lines: int, bands: int) -> Array:
    """Share the frequencies 1 to `lines` among the bands, as geometrically as whole lines allow."""
    edges = [1]
    for left in range(min(bands, lines), 0, -1):
        step = ((lines + 1) / edges[-1]) ** (1 / left)
        edges.append(max(edges[-1] + 1, round(edges[-1] * step)))
    return np.array(edges)


def _log_bands(tapered: Array, edges: Array) -> Array:
    spectrum = fft.rfft(tapered)[..., : edges[-1]]
    return np.log(np.add.reduceat(spectrum.real**2 + spectrum.imag**2, edges[:-1], axis=2) + FLOOR)


def _finite_blocks(windows: Array) -> Iterator[tuple[slice, Array]]:
    for part in blocks(len(windows), windows[0].size):
        block = windows[part].astype(np.float64)
        if not np.isfinite(block).all():
            checks.require("X", windows, np.isfinite(windows), "finite, as SignalCleaner leaves it")
        yield part, block

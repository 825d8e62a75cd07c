"""Windows that say little of the machine, though every reading in them is plausible.

Each function takes windows of shape (count, channels, samples), and gives (count, channels).
"""

import numpy as np
from scipy import fft

from ..model.checks import Array

MOST_LAG = 64
SIGNIFICANT = 4  # standard deviations of Box and Pierce's statistic
FEWEST_CLIPPED = 4  # readings


def at_extremes(windows: Array) -> Array:
    """How many readings share the greatest value or the least, which clipping makes many."""
    ends = (extreme.reduce(windows, axis=2, keepdims=True) for extreme in (np.fmin, np.fmax))
    return np.max([(windows == end).sum(axis=2) for end in ends], axis=0)


def is_noise(windows: Array) -> Array:
    """Whether there is no tone, resonance or rhythm of impacts, but only a smooth spectrum."""
    x = windows - windows.mean(axis=2, keepdims=True)
    x = (x / (np.abs(x).max(axis=2, keepdims=True) + 1e-30)).astype(np.float32)
    slope = (x[..., 1:] * x[..., :-1]).sum(axis=2) / ((x * x).sum(axis=2) + 1e-30)
    x = x[..., 1:] - slope[..., None] * x[..., :-1]  # a tilt of the spectrum is no feature
    found, lags = np.ones(x.shape[:2], bool), min(MOST_LAG, x.shape[2] // 4)
    for own in (x, np.abs(x)) if lags > 2 else ():
        spectra = fft.rfft(own - own.mean(axis=2, keepdims=True), windows.shape[2])
        covariances = fft.irfft(np.abs(spectra) ** 2)
        statistic = x.shape[2] * np.square(
            covariances[..., 3 : lags + 3] / (covariances[..., :1] + 1e-30)
        ).sum(axis=2)
        found &= statistic < lags + SIGNIFICANT * np.sqrt(2 * lags)
    return found & (lags > 2)

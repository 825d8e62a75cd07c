"""Filling the holes in a signal so that its spectrum stays what it was."""

import numpy as np
from scipy.linalg import solve_toeplitz, solveh_banded

from ..model.checks import Array

ORDER = 24


def fill(signal: Array) -> Array:
    """`signal` with the values that an autoregressive model of it finds likeliest for its NaNs.

    A straight line across a hole in a vibration would add slow waves that were never there.
    This continues the oscillation from both sides, and fades to the mean in a long hole.
    """
    lost = np.isnan(signal)
    known, holes = np.flatnonzero(~lost), np.flatnonzero(lost)
    mean = signal[known].mean()
    scale = np.abs(signal[known] - mean).max()
    order = min(ORDER, len(known) // 4)
    result = signal.copy()
    if not (scale and order):
        result[holes] = np.interp(holes, known, signal[known])
        return result
    observed = np.where(lost, 0, signal - mean) / scale
    guess = observed.copy()
    if np.mean(np.diff(observed[known]) ** 2) < 0.2 * np.mean(observed[known] ** 2):  # it is slow
        guess[holes] = np.interp(holes, known, observed[known])

    # What lies just outside the signal is unknown too, rather than equal to the mean.
    unknown = np.flatnonzero(np.pad(lost, order, constant_values=True))
    later = np.minimum(np.arange(len(unknown)) + np.arange(order + 1)[:, None], len(unknown) - 1)
    distances = np.minimum(unknown[later] - unknown, order + 1)
    padded = np.pad(observed, order)
    for _ in range(2):
        covariance = np.correlate(np.pad(guess, (0, order)), guess, "valid")
        covariance[0] *= 1 + 1e-6
        whitener = np.append(1, -solve_toeplitz(covariance[:-1], covariance[1:]))
        precision = np.correlate(whitener, whitener, "full")
        pull = np.convolve(padded, precision, "same")[unknown]
        bands = np.append(precision[order:], 0)[distances]
        guess[holes] = solveh_banded(bands, -pull, lower=True, check_finite=False)[order:-order]
    result[holes] = mean + scale * guess[holes]
    return result

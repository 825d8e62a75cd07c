"""Corruptions of a signal, for training and testing: noise, another speed, and lost packets.

Each function takes (count, ..., samples) and returns a new array of that shape.
"""

from typing import Any

import numpy as np
from scipy import fft

from ..learning.randomness import generator
from ..model import checks
from ..model.checks import Array


def add_noise(windows: Any, snr_db: Any, random_state: Any = None) -> Array:
    """Add white noise.

    Parameters
    ----------
    windows : array-like of shape (count, ..., samples)
        Finite signals.
    snr_db : float or array-like of shape (count,)
        How far the noise is below each channel's variance, in decibels.
    random_state : int or RandomState, optional
        Draws the noise.

    Returns
    -------
    array
        A new one, shaped as `windows`.

    Raises
    ------
    ValueError
        If an argument is misshapen or not finite.
    """
    windows = checks.finite("windows", windows)
    level = 10 ** (-_per_window("snr_db", snr_db, windows) / 20)
    noise = generator(random_state).standard_normal(windows.shape, np.float32)
    return windows + level * windows.std(axis=-1, keepdims=True) * noise


def change_speed(windows: Any, ratio: Any) -> Array:
    """Play each window faster or slower about its middle, mirrored where it runs out.

    Parameters
    ----------
    windows : array-like of shape (count, ..., samples)
        Finite signals.
    ratio : float or array-like of shape (count,)
        The new speed over the old.

    Returns
    -------
    array
        A new one, shaped as `windows`.

    Raises
    ------
    ValueError
        If an argument is misshapen or not finite.
    """
    windows = checks.finite("windows", windows)
    last, fine = windows.shape[-1] - 1, 4
    if not last:
        return windows.copy()
    times = last / 2 + (np.arange(last + 1) - last / 2) * _per_window("ratio", ratio, windows)
    times = fine * np.abs((times + last) % (2 * last) - last)
    # Straight lines between the samples themselves would dull the high frequencies.
    mean = windows.mean(axis=-1, keepdims=True)
    size = fft.next_fast_len(last + 1, real=True)
    dense = fine * fft.irfft(fft.rfft(windows - mean, size), fine * size)
    before = times.astype(np.intp)
    left, right = (np.take_along_axis(dense, before + step, axis=-1) for step in (0, 1))
    return mean + left + (times - before) * (right - left)


def lose_bursts(windows: Any, share: float, burst: int = 32, random_state: Any = None) -> Array:
    """Replace packets of readings by NaN, as a poor link does.

    Parameters
    ----------
    windows : array-like of shape (count, ..., samples)
        The signals.
    share : float
        The probability that a packet is lost.
    burst : int
        The samples in a packet.
    random_state : int or RandomState, optional
        Draws the losses.

    Returns
    -------
    array
        A new one, shaped as `windows`.

    Raises
    ------
    ValueError
        If `share` is not from 0 to 1, or `burst` is below 1.
    """
    windows = checks.as_numbers("windows", windows)
    share, burst = checks.real("share", share, 0, 1, closed=True), checks.whole("burst", burst, 1)
    *series, samples = windows.shape
    lost = generator(random_state).random((*series, -(-samples // burst))) < share
    return np.where(lost[..., np.arange(samples) // burst], np.nan, windows)


def random_corruption(
    windows: Array, speed_change: float, snr_db: float | None, rng: np.random.Generator
) -> Array:
    """(count, channels, samples) at random speeds, through sensors mounted a little differently."""
    count, channels, samples = windows.shape
    if speed_change:
        windows = change_speed(windows, 1 + rng.uniform(-speed_change, speed_change, count))
    # A gain for the whole machine, and for each sensor a smooth ripple over the frequencies.
    ripples = np.cos(np.arange(1, 13)[:, None] * np.linspace(0, np.pi, samples // 2 + 1))
    log_gain = rng.normal(0, 0.2, (count, 1, 1))
    log_gain = log_gain + rng.normal(0, 0.06, (count, channels, len(ripples))) @ ripples
    log_gain[..., 0] = 0  # the mean may be a temperature, which only drifts a little
    windows = fft.irfft(fft.rfft(windows) * np.exp(log_gain), samples)
    windows += rng.normal(0, 0.5, (count, channels, 1)) * windows.std(axis=2, keepdims=True)
    noisy = rng.random(count) < 0.6
    if snr_db is not None and noisy.any():
        windows[noisy] = add_noise(windows[noisy], snr_db + rng.uniform(0, 18, noisy.sum()), rng)
    return windows


def _per_window(name: str, value: Any, windows: Array) -> Array:
    if windows.ndim < 2:
        raise ValueError(f"windows must have shape (count, ..., samples), not {windows.shape}")
    return checks.parameter(name, value, (len(windows),)).reshape(-1, *[1] * (windows.ndim - 1))

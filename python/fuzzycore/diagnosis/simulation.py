"""Simulated vibration of a shaft with a gear and a bearing, for examples and tests."""

from typing import Any

import numpy as np
from scipy.signal import lfilter

from ..learning.budget import require_room
from ..learning.randomness import generator
from ..model import checks
from ..model.checks import Array

FAULTS = ("healthy", "imbalance", "misalignment", "gear tooth", "inner race", "outer race")
TEETH, INNER_RATE, OUTER_RATE = 23, 5.42, 3.58  # events in each turn of the shaft


def rotating_machine(
    per_fault: int = 40,
    samples: int = 1024,
    channels: int = 1,
    *,
    rate: float = 12_000.0,
    shaft_hz: float = 30.0,
    random_state: Any = None,
) -> tuple[Array, Array]:
    """Simulate the vibration of a healthy machine, and of five faults.

    Imbalance and misalignment raise the shaft's first and second harmonics, a damaged tooth
    modulates the gear's tone once a turn, and a damaged race strikes a resonance of the housing.

    Parameters
    ----------
    per_fault : int
        The windows of each of the six classes.
    samples : int
        In a window.
    channels : int
        Sensors, each farther from the bearing than the one before.
    rate : float
        The sampling rate in Hz.
    shaft_hz : float
        Turns of the shaft in a second. Each window is within 1% of it.
    random_state : int or RandomState, optional
        Draws the phases, the severities and the noise.

    Returns
    -------
    windows : array of shape (6 * per_fault, channels, samples)
        Class after class.
    labels : array of str
        Each window's fault.

    Raises
    ------
    ValueError
        If an argument is not positive, or the windows would need over 1 GB.
    """
    count = len(FAULTS) * checks.whole("per_fault", per_fault, 1)
    shape = (count, checks.whole("channels", channels, 1), checks.whole("samples", samples, 1))
    require_room(4 * count * channels * samples, "so many windows", "simulate fewer at a time")
    step = checks.real("shaft_hz", shaft_hz, 0) / checks.real("rate", rate, 0)
    rng = generator(random_state)
    labels = np.repeat(FAULTS, per_fault)

    def draw(low: float, high: float) -> Array:
        return rng.uniform(low, high, (count, 1))

    def severity(fault: str) -> Array:
        return (labels == fault)[:, None] * draw(0.7, 1.3)

    def wave(order: float) -> Array:
        return np.sin(2 * np.pi * (order * turns + draw(0, 1)))

    def impacts(order: float) -> Array:
        return np.diff(np.floor(order * turns + draw(0, 1)), prepend=np.inf) > 0

    turns = step * draw(0.99, 1.01) * np.arange(samples)
    shaft = (0.3 + 0.5 * severity("imbalance")) * wave(1)
    shaft += (0.1 + 0.4 * severity("misalignment")) * wave(2)
    gear = 0.3 * wave(TEETH) * (1 + 3 * severity("gear tooth") * np.maximum(wave(1), 0) ** 8)
    strikes = severity("outer race") * impacts(OUTER_RATE)
    strikes += severity("inner race") * impacts(INNER_RATE) * (0.8 + 0.4 * wave(1))
    windows = 0.25 * rng.standard_normal(shape)
    for channel in range(channels):
        angle, damping = 2 * np.pi * (0.26 - 0.04 * (channel % 4)), 0.9
        poles = [1, -2 * damping * np.cos(angle), damping**2]
        near = 1 / (1 + channel)  # each further sensor is farther from the bearing
        windows[:, channel] += shaft + gear + 1.5 * near * lfilter([1], poles, strikes)
    return windows, labels

"""The arithmetic of PI compensation, which the sensor, replay and the simulated mill share."""

import numpy as np

from . import checks
from .checks import Array

PROPORTIONAL = 0.1
INTEGRAL = 0.25


class PICompensator:
    """Take `correction` off each estimate, and `observe` the error of what is left.

    The correction is `proportional` times the latest error plus `integral` times the sum of all.
    An error is estimate minus measurement.

    >>> pi = PICompensator(0.5, 0.25)
    >>> pi.observe(4.0)
    >>> pi.correction
    3.0
    """

    def __init__(self, proportional: float = PROPORTIONAL, integral: float = INTEGRAL) -> None:
        self.proportional = checks.real("proportional", proportional, 0, 1, closed=True)
        self.integral = checks.real("integral", integral, 0, 1, closed=True)
        self.summed = self.correction = 0.0

    def observe(self, error: float) -> None:
        self.summed += self.integral * error
        self.correction = self.summed + self.proportional * error

    def run(self, estimates: Array, measured: Array) -> Array:
        """Each estimate, corrected by the measurements before it. NaN is not measured."""
        corrected = []
        for estimate, value in zip(estimates.tolist(), measured.tolist(), strict=True):
            corrected.append(estimate - self.correction)
            if value == value:
                self.observe(corrected[-1] - value)
        return np.array(corrected)

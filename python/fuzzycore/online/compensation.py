"""Plain PI compensation, as a mill's level-2 system applies it to a physical model."""

from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array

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


def compensate(
    estimates: Any, measured: Any, proportional: float = PROPORTIONAL, integral: float = INTEGRAL
) -> Array:
    """Each estimate, corrected by the measurements of the rows before it. NaN is not measured."""
    estimates, measured = (
        checks.finite("estimates", estimates),
        checks.as_numbers("measured", measured),
    )
    if estimates.ndim != 1 or measured.shape != estimates.shape:
        raise ValueError(
            f"measured must match 1-D estimates, not {measured.shape} and {estimates.shape}"
        )
    checks.require("measured", measured, ~np.isinf(measured), "finite or NaN")
    pi, corrected = PICompensator(proportional, integral), []
    for estimate, value in zip(estimates.tolist(), measured.tolist(), strict=True):
        corrected.append(estimate - pi.correction)
        if value == value:
            pi.observe(corrected[-1] - value)
    return np.array(corrected)

"""PI compensation, as a mill's level-2 system applies it to a physical model."""

from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.pi_control import INTEGRAL, PROPORTIONAL, PICompensator


def compensate(
    estimates: Any, measured: Any, proportional: float = PROPORTIONAL, integral: float = INTEGRAL
) -> Array:
    """Correct each estimate by the errors of the rows before it.

    Parameters
    ----------
    estimates : array_like of shape (rows,)
        In time order.
    measured : array_like of shape (rows,)
        NaN marks a row that was not measured.
    proportional, integral : float
        From 0 to 1: the shares of the latest error, and of the sum of all errors, that are taken
        off the next estimate.

    Returns
    -------
    ndarray of shape (rows,)
        The corrected estimates.

    Raises
    ------
    ValueError
        If the shapes differ, an estimate is not finite, a measurement is infinite, or a gain is
        outside its range.
    """
    estimates = checks.finite("estimates", estimates)
    measured = checks.as_numbers("measured", measured)
    if estimates.ndim != 1 or measured.shape != estimates.shape:
        raise ValueError(
            f"measured must match 1-D estimates, not {measured.shape} and {estimates.shape}"
        )
    checks.require("measured", measured, ~np.isinf(measured), "finite or NaN")
    return PICompensator(proportional, integral).run(estimates, measured)

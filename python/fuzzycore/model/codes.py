"""The numbers that plant systems usually write for a failed reading."""

import numpy as np

from .checks import Array

_NINES = [9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999, 99999999, 999999999]
_NEGATIVE = [-code for code in [999, 999.25, 999.9, 999.99, 32767, 32768, 2**31, *_NINES]]
USUAL_CODES = np.array([*_NEGATIVE, 999, 999.9, 32767, 65535, 2**31 - 1, *_NINES])
HUGE = 1e30  # as the greatest float32, which some systems write


def is_among(values: Array, codes: Array) -> Array:
    """Also where a code such as -999.9 has been through float32."""
    with np.errstate(over="ignore"):
        return np.isin(values, np.concatenate([codes, codes.astype(np.float32)]))


def could_be_code(values: Array) -> Array:
    return is_among(values, USUAL_CODES) | (np.abs(values) >= HUGE)

"""How far estimates are from measurements. Error is estimate minus measurement."""

from typing import Any

import numpy as np


def rmse(estimate: Any, measured: Any) -> float:
    return float(np.sqrt(np.mean((np.asarray(estimate) - np.asarray(measured)) ** 2)))

"""Random series for the simulators."""

import numpy as np

from ..model.checks import Array


def autoregressive(rng: np.random.Generator, count: int, memory: float) -> Array:
    """A series of unit variance that forgets its past over about `memory` steps."""
    from scipy.signal import lfilter

    keep = 1 - 1 / memory
    shocks = rng.normal(0, np.sqrt(1 - keep**2), count)
    shocks[0] = rng.normal()
    return lfilter([1], [1, -keep], shocks)

"""scikit-learn's `random_state`, as a seed or as one of numpy's generators."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def read_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(read_seed(random_state))

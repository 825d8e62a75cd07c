"""A simulator of a continuous process whose dead times and lags are known."""

from typing import Any

import numpy as np

from ..model import checks
from .signals import autoregressive

# By input: its usual value and standard deviation, its gain, and in minutes its dead time and lag.
INPUTS = {
    "feed_rate": (120.0, 6.0, -0.10, 12, 8),
    "steam_flow": (18.0, 1.0, 0.80, 3, 5),
    "feed_temp": (85.0, 2.0, 0.20, 30, 3),
    "pressure": (4.2, 0.1, 0.0, 0, 1),
    "ambient_temp": (15.0, 4.0, 0.0, 0, 1),
}
PURITY = 92.0  # per cent
DRIFT, NOISE = 0.08, 0.05
RUN_UP = 300  # minutes that are simulated before the first row


def continuous_process(
    n_rows: int = 3000, lab_every: int = 1, random_state: Any = 0, return_X_y: bool = False
) -> Any:
    """Simulate a distillation column, with a row each minute.

    Three inputs act on the purity, each through a dead time and a first-order lag. `pressure` and
    `ambient_temp` do not act at all. The purity also drifts, and is measured with noise.

    ============  =====  =========  =============
    Input         Gain   Dead time  Time constant
    ============  =====  =========  =============
    `feed_rate`   -0.10  12 min     8 min
    `steam_flow`  0.80   3 min      5 min
    `feed_temp`   0.20   30 min     3 min
    ============  =====  =========  =============

    Parameters
    ----------
    n_rows : int
        How many.
    lab_every : int
        The purity is measured in one of so many rows, and is NaN in the others.
    random_state : int, numpy.random.Generator or None
        Seeds the simulation.
    return_X_y : bool
        Whether to return two arrays in place of a table.

    Returns
    -------
    rows : pandas.DataFrame
        `time`, the five inputs, and the target `purity`.
    X, y : ndarray of shape (n_rows, 5) and (n_rows,)
        The inputs and the target instead, with `return_X_y`.

    Raises
    ------
    ValueError
        If `n_rows` or `lab_every` is not a whole number of at least 1.
    """
    from scipy.signal import lfilter

    count, rng = checks.whole("n_rows", n_rows, 1) + RUN_UP, np.random.default_rng(random_state)
    y = PURITY + DRIFT * autoregressive(rng, count, memory=200) + rng.normal(0, NOISE, count)
    columns = {}
    for name, (usual, spread, gain, delay, lag) in INPUTS.items():
        moves, keep = spread * autoregressive(rng, count, memory=25), np.exp(-1 / lag)
        y += gain * lfilter(np.r_[np.zeros(delay), 1 - keep], [1, -keep], moves)
        columns[name] = usual + moves[RUN_UP:]
    rows = np.arange(n_rows)
    y = np.where(rows % checks.whole("lab_every", lab_every, 1), np.nan, y[RUN_UP:])
    if return_X_y:
        return np.column_stack(list(columns.values())), y

    import pandas as pd

    times = np.datetime64("2025-01-06T06:00:00") + rows.astype("timedelta64[m]")
    return pd.DataFrame({"time": times, **columns, "purity": y})

"""The Mackey-Glass delay equation, as the field's usual forecasting benchmark."""

from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array

STEPS = 10  # of the integration, to a unit of time
DELAY = 17
FIRST_ROW = 118
LAGS = (18, 12, 6, 0)
AHEAD = 6


def mackey_glass(
    n_rows: int = 1000, noise: float = 0.0, random_state: Any = 0
) -> tuple[Array, Array]:
    """Generate the Mackey-Glass series as rows to forecast from.

    dx/dt = 0.2 x(t - 17) / (1 + x(t - 17)**10) - 0.1 x, with x(0) = 1.2 and x = 0 before that.

    Parameters
    ----------
    n_rows : int
        How many, for t from 118. At most 1,000,000.
    noise : float
        The standard deviation of white noise on the series, as a share of the series' own.
    random_state : int, numpy.random.Generator or None
        Seeds the noise.

    Returns
    -------
    X : ndarray of shape (n_rows, 4)
        x(t - 18), x(t - 12), x(t - 6) and x(t).
    y : ndarray of shape (n_rows,)
        x(t + 6).

    Raises
    ------
    ValueError
        If `n_rows` is out of range, or `noise` is negative.
    """
    rows = checks.whole("n_rows", n_rows, 1, 1_000_000)
    series = _series(FIRST_ROW + rows + AHEAD)
    sigma = checks.real("noise", noise, 0, closed=True) * series[FIRST_ROW:].std()
    series += np.random.default_rng(random_state).normal(0, sigma, len(series))
    times = FIRST_ROW + np.arange(rows)
    return series[times[:, None] - LAGS], series[times + AHEAD]


def _series(length: int) -> Array:
    """Over one delay the equation is linear with a known drive, taken by the trapezoid rule."""
    from scipy.signal import lfilter

    keep, past, now, parts = np.exp(-0.1 / STEPS), np.zeros(DELAY * STEPS + 1), 1.2, []
    for _ in range(length // DELAY + 1):
        drive = 0.2 * past / (1 + past**10)
        pushes = (keep * drive[:-1] + drive[1:]) / (2 * STEPS)
        past = lfilter([1], [1, -keep], np.r_[now, pushes])
        now = past[-1]
        parts.append(past[:-1:STEPS])
    return np.concatenate(parts)[:length]

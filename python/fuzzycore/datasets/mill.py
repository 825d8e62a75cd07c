"""A simulator of transfer bars between the roughing mill and the finishing mill's scale breaker."""

from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.pi_control import PICompensator
from .signals import autoregressive

STEFAN_BOLTZMANN = 5.670e-8  # W / (m2 K4)
DENSITY = 7600  # kg / m3
HEAT_CAPACITY = 650  # J / (kg K)
NOMINAL_EMISSIVITY = 0.75
KELVIN = 273.15

PRODUCTS = np.array(["A", "B", "C"])
SHARE = np.array([83, 65, 27]) / 175  # of campaigns, as the coil types in the type-3 paper
THICKNESS = np.array([0.0254, 0.0280, 0.0235])  # m
EMISSIVITY = np.array([0.75, 0.80, 0.70])
EXIT_TEMP = np.array([1135.0, 1112.0, 1158.0])  # degrees C
TRAVEL_TIME = np.array([18.5, 17.9, 19.1])  # s
CAMPAIGN = 25  # bars, on average


def radiate(exit_temp: Any, seconds: Any, thickness: Any, emissivity: Any) -> Array:
    """Cool a bar by radiation from both faces.

    Parameters
    ----------
    exit_temp, seconds, thickness, emissivity : float or ndarray
        Its first temperature in degrees C, how long it cools, its thickness in m, and its
        emissivity.

    Returns
    -------
    float or ndarray
        Its temperature then, in degrees C.
    """
    k = 2 * emissivity * STEFAN_BOLTZMANN / (DENSITY * HEAT_CAPACITY * thickness)
    return ((exit_temp + KELVIN) ** -3.0 + 3 * k * seconds) ** (-1 / 3) - KELVIN


def hot_strip_mill(n_bars: int = 175, random_state: Any = 0, return_X_y: bool = False) -> Any:
    """Simulate transfer bars of a hot strip mill, in rolling order.

    Products come in campaigns, emissivity drifts, and scale and steam make pyrometers read low.

    Parameters
    ----------
    n_bars : int
        How many.
    random_state : int, numpy.random.Generator or None
        Seeds the simulation.
    return_X_y : bool
        Whether to return two arrays in place of a table.

    Returns
    -------
    bars : pandas.DataFrame
        `exit_temp` (degrees C) and `travel_time` (s) are the inputs, and `entry_temp` is the
        target. `coil`, `product` and `time` identify a bar. `model_estimate` is a physical model's
        estimate of the target, which knows the bar's thickness but not its true emissivity.
        `model_pi` is that estimate with PI compensation, from the measurements of earlier bars.
    X, y : ndarray of shape (n_bars, 2) and (n_bars,)
        The inputs and the target instead, with `return_X_y`.

    Raises
    ------
    ValueError
        If `n_bars` is not a whole number of at least 1.
    """
    n = checks.whole("n_bars", n_bars, 1)
    rng = np.random.default_rng(random_state)
    campaign = np.cumsum(rng.random(n) < 1 / CAMPAIGN)
    product = rng.choice(len(PRODUCTS), campaign[-1] + 1, p=SHARE)[campaign]

    true_exit = EXIT_TEMP[product] + 9 * autoregressive(rng, n, memory=15) + rng.normal(0, 11, n)
    true_travel = TRAVEL_TIME[product] + rng.uniform(-1.4, 1.4, n)
    emissivity = EMISSIVITY[product] + 0.025 * autoregressive(rng, n, memory=300)
    true_entry = radiate(true_exit, true_travel, THICKNESS[product], emissivity)

    exit_temp = true_exit - rng.gamma(4, 0.6, n) + rng.normal(0, 0.8, n)
    travel_time = true_travel + rng.normal(0, 0.05, n)
    entry_temp = true_entry - rng.gamma(4, 0.4, n) + rng.normal(0, 0.8, n)
    if return_X_y:
        return np.column_stack([exit_temp, travel_time]), entry_temp

    import pandas as pd

    estimate = radiate(exit_temp, travel_time, THICKNESS[product], NOMINAL_EMISSIVITY)
    stops = (rng.random(n) < 0.005) * rng.exponential(3600, n)
    seconds = np.cumsum(rng.uniform(90, 150, n) + stops).astype("timedelta64[s]")
    return pd.DataFrame(
        {
            "coil": np.char.add("C", np.char.zfill(np.arange(1, n + 1).astype(str), 6)),
            "product": PRODUCTS[product],
            "time": np.datetime64("2025-01-06T06:00:00") + seconds,
            "exit_temp": exit_temp,
            "travel_time": travel_time,
            "model_estimate": estimate,
            "model_pi": PICompensator().run(estimate, entry_temp),
            "entry_temp": entry_temp,
        }
    )

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.integrate import solve_ivp

from fuzzycore.datasets import hot_strip_mill
from fuzzycore.datasets.mill import radiate


def test_cooling_solves_the_radiation_equation():
    k = 2 * 0.75 * 5.67e-8 / (7600 * 650 * 0.0254)
    kelvin = solve_ivp(lambda t, T: -k * T**4, (0, 18.5), [1132 + 273.15], rtol=1e-10).y[0, -1]
    assert radiate(1132, 18.5, 0.0254, 0.75) == pytest.approx(kelvin - 273.15, abs=1e-6)


def test_the_table_and_the_arrays_are_the_same_bars():
    bars, (X, y) = hot_strip_mill(500, 4), hot_strip_mill(500, 4, return_X_y=True)
    assert_array_equal(bars[["exit_temp", "travel_time", "entry_temp"]], np.c_[X, y])
    assert bars["coil"].is_unique
    assert bars["time"].is_monotonic_increasing
    assert not np.array_equal(y, hot_strip_mill(500, 5, return_X_y=True)[1])


def test_bars_are_like_the_grey_box_papers():
    bars = hot_strip_mill(5000)
    assert bars["exit_temp"].between(1072, 1192).mean() > 0.98
    assert bars["travel_time"].between(16.5, 20.5).mean() > 0.98
    assert bars["entry_temp"].between(1045, 1125).mean() > 0.95
    assert (bars["product"] == bars["product"].shift()).mean() > 0.9
    assert (bars["model_estimate"] - bars["entry_temp"]).autocorr() > 0.3

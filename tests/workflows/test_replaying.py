from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.reporting.replay import SENSOR, replay


def test_rows_are_put_in_order_and_the_sensor_takes_its_settings(bars, model):
    settings = {"coverage": 0.5, "max_adaptation": 0.5}
    result = fz.workflows.replay(
        model, bars[::-1], "Entry Temp", delay=2, time="time", sensor=settings
    )
    expected = replay(model, bars, bars["entry_temp"], 2, times=bars["time"], **settings)
    assert_array_equal(result.backtest.estimates[SENSOR], expected.estimates[SENSOR])
    assert result.notes[-1] == "The rows were put in the order of time"
    result.save_rows(Path("o.csv"))
    assert_allclose(pd.read_csv("o.csv")["low"], expected.low)


def test_rows_that_run_backwards_are_refused_with_the_remedy(bars, model):
    with pytest.raises(ValueError, match="in 'time'; put the oldest row first, or give --time"):
        fz.workflows.replay(model, bars[::-1], "entry_temp")

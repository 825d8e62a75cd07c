import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.model import predictor as predictor_module
from fuzzycore.model.filters import Filter
from fuzzycore.model.sampling import Sampling
from processes import answers_by_hand, filtering_model, rows_with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::fuzzycore.WildValueWarning")
MODEL = filtering_model()


def stamped(table, minutes):
    times = pd.Timestamp("2025-03-01") + pd.to_timedelta(minutes, unit="min")
    return pd.DataFrame(table, times, MODEL.columns)


@pytest.mark.parametrize("rows", [1, 7, 63, 64, 65, 300])
def test_the_kernel_is_a_convolution(rows, variant):
    rng = np.random.default_rng(rows)
    taps, x, out = rng.normal(size=20), rng.normal(size=rows + 19), np.empty(rows)
    Filter("f", "x", taps).apply(x, out)
    assert_allclose(out, np.convolve(x, taps, "valid"), atol=1e-13)


@pytest.mark.parametrize("seed", range(10))
def test_short_gaps_are_bridged_and_long_ones_are_stops_wherever_blocks_end(seed, monkeypatch):
    table = rows_with_gaps(np.random.default_rng(seed))
    whole = MODEL.predict(table)
    assert_allclose(whole, answers_by_hand(table), atol=1e-13)
    monkeypatch.setattr(predictor_module, "BLOCK_VALUES", 1)
    assert_array_equal(MODEL.predict(table), whole)
    assert_array_equal(MODEL.predict(table[150:], history=table[:150]), whole[150:])


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_are_absent_are_gaps_whatever_the_stamps_jitter(seed):
    rng = np.random.default_rng(seed)
    table = rows_with_gaps(rng)
    present = ~np.isnan(table).any(axis=1)
    table[~present] = np.nan
    frame = stamped(table, np.arange(400) + rng.uniform(-0.3, 0.3, 400))[present]
    assert_allclose(MODEL.predict(frame), answers_by_hand(table)[present], atol=1e-13)


def test_a_failed_reading_costs_its_own_row_alone_and_none_in_a_column_that_is_not_used():
    table = np.random.default_rng(0).normal(size=(50, 3))
    table[20, 1] = table[30, 2] = np.nan
    expected = answers_by_hand(table)
    expected[20] = np.nan
    with pytest.warns(fz.WildValueWarning, match="1 of 50 rows .* row 20, b = -9999"):
        assert_allclose(MODEL.predict(np.nan_to_num(table, nan=-9999)), expected)


def test_a_named_column_that_is_not_used_may_be_absent_or_text():
    frame = stamped(np.random.default_rng(0).normal(size=(30, 3)), np.arange(30))
    for other in (frame.drop(columns="c"), frame.assign(c="Bad")):
        assert_array_equal(MODEL.predict(other), MODEL.predict(frame))
    with pytest.raises(ValueError, match="lacks the input 'b'"):
        MODEL.predict(frame.drop(columns="b"))


@pytest.mark.parametrize(
    ("step", "value", "message"),
    [(5, 0, "5 min apart, but .* 1 min apart"), (-1, 0, "backwards"), (1, np.inf, "finite")],
)
def test_rows_that_do_not_suit_the_model_are_refused(step, value, message):
    with pytest.raises(ValueError, match=message):
        MODEL.predict(stamped(np.full((30, 3), value), step * np.arange(30)))


def test_the_model_file_keeps_it_all(tmp_path):
    fz.save(MODEL, tmp_path / "m.fz")
    again, table = fz.load(tmp_path / "m.fz"), np.random.default_rng(0).normal(size=(50, 3))
    assert_array_equal(again.predict(table), MODEL.predict(table))
    assert (again.sampling.period, again.dynamics.warm_up) == (60, 4)


def test_a_fis_file_cannot_hold_filters(tmp_path):
    with pytest.raises(ValueError, match="lags"):
        fz.write_fis(MODEL, tmp_path / "m.fis")


@pytest.mark.parametrize(
    ("steps", "is_even"),
    [
        (np.full(500, 120.0), True),
        (np.full(500, 121.0), True),
        (np.r_[np.full(300, 120.0), 7777, 240, np.full(200, 120.0)], True),
        (120 + np.diff(np.random.default_rng(0).uniform(-25, 25, 500)), True),
        (np.random.default_rng(0).uniform(90, 150, 500), False),
    ],
    ids=["clock", "slow clock", "stop", "jitter", "separate bars"],
)
def test_which_stamps_come_from_a_clock(steps, is_even):
    seconds = 1.7e9 + np.cumsum(steps)
    grid = Sampling.of(seconds)
    assert (grid.period, grid.is_even(seconds)) == (120, is_even)

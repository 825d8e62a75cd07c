from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz

QUICK = {"model": "T1 SFLS", "inputs": ["exit_temp", "travel_time"]}


def test_the_model_is_that_of_all_rows_and_the_errors_are_of_rows_held_out(bars, model):
    result = fz.workflows.fit(bars, "entry_temp", model="T1 SFLS", inputs="exit_temp")
    X, y = bars[["exit_temp"]], bars["entry_temp"]
    assert_array_equal(result.model.predict(X), model.predict(X))
    line = np.polyval(np.polyfit(X["exit_temp"][:80], y[:80], 1), X["exit_temp"][80:]) - y[80:]
    errors = result.errors.set_index(["split", "model"])
    expected = [20, line.mean(), line.abs().mean(), (line**2).mean() ** 0.5]
    assert_allclose(errors.loc["last rows", "linear"], expected)
    result.save_report(Path("r.html"))
    assert result.description in Path("r.html").read_text(encoding="utf-8")


def test_it_says_what_it_will_learn_from_before_it_starts(bars):
    events = []
    result = fz.workflows.fit(
        "bars.csv", "entry_temp", on_start=events.append, progress=events.append, **QUICK
    )
    notes, *shares = events
    assert notes == result.notes
    assert "Inputs: exit_temp, travel_time" in notes
    assert shares == sorted(shares)
    assert 0.5 < shares[-1] <= 1


@pytest.mark.parametrize(
    ("lags", "expected", "rows"),
    [
        (1, {"exit_temp": (0, 1), "travel_time": (0, 1)}, 99),
        ({"Exit Temp": [3, 0, 3]}, {"exit_temp": (0, 3)}, 97),
        ({"": [2], "travel_time": 0}, {"exit_temp": (2,)}, 98),
    ],
)
def test_lags_are_a_number_a_list_or_either_by_column(bars, lags, expected, rows):
    result = fz.workflows.fit(bars, "entry_temp", lags=lags, **QUICK)
    assert (result.model.predictor_.lags, result.n_rows) == (expected, rows)


def test_too_few_rows_have_no_errors(bars):
    assert fz.workflows.fit(bars[:9], "entry_temp", **QUICK).errors.empty


@pytest.mark.parametrize("bad", [{"lags": -1}, {"lags": []}, {"seed": None}, {"model": "T4"}])
def test_a_bad_setting_is_named_before_the_start(bars, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        fz.workflows.fit(bars, "entry_temp", on_start=pytest.fail, **bad)

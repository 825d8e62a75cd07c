import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse


def process(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 3))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, rows)


def quick(**settings):
    return fz.FuzzyRegressor(solver="lm", n_rules=4, calibrate=False, random_state=0, **settings)


@pytest.mark.parametrize("value", [-9999, 3.4e38, -8888, 1e300, 40])
@pytest.mark.parametrize("column", [0, 3])
@pytest.mark.parametrize("rows", [[7], range(50, 80)])
def test_failed_readings_give_the_model_of_the_other_rows(value, column, rows):
    table = np.column_stack(process())
    clean = np.delete(table, rows, axis=0)
    table[rows, column] = value
    with pytest.warns(fz.WildValueWarning, match=f"{len(rows)} of 300 .* in row {rows[0]}\\."):
        model = quick().fit(table[:, :3], table[:, 3])
    expected = quick().fit(clean[:, :3], clean[:, 3])
    assert_array_equal(model.predict(clean[:, :3]), expected.predict(clean[:, :3]))
    assert_array_equal(model.predictor_.training_range, expected.predictor_.training_range)


def test_whole_rows_of_codes_are_named_by_column():
    X, y = process()
    X[:120], y[:120] = -9999, -9999
    with pytest.warns(fz.WildValueWarning, match="120 of 300 .* a = -9999 in row 0.* heat = -9999"):
        quick().fit(pd.DataFrame(X, columns=list("abc")), pd.Series(y, name="heat"))


def test_the_screen_can_be_turned_off():
    X, y = process()
    X[0, 0] = -9999
    assert quick(screen=False).fit(X, y).predictor_.training_range[0, 0] == -9999


def test_partial_fit_is_screened_against_the_earlier_rows():
    X, y = process()
    model = quick().fit(X, y)
    before = model.predict(X)
    with pytest.warns(fz.WildValueWarning, match="1 of 1 rows"):
        model.partial_fit([[-9999, 0, 0]], [0])
    assert_array_equal(model.predict(X), before)
    more, targets = process(50, 1)
    more[3, 1] = 500
    with pytest.warns(fz.WildValueWarning, match="in row 3"):
        model.partial_fit(more, targets)
    assert rmse(model.predict(X), y) < 0.13


def test_an_invalid_row_has_no_prediction_and_the_others_are_answered():
    X, y = process()
    X[::30, 0] = -200
    with pytest.warns(fz.WildValueWarning):
        model = quick().set_params(calibrate=True).fit(X, y)
    rows = np.array([[0, 0, 0], [-200, 0, 0], [0, -200, 0], [0, 0, 9999], [0, 0, 0]])
    with pytest.warns(fz.WildValueWarning, match="3 of 5 rows .* in row 1, x1 = -200 is a miss"):
        found = np.array([model.predict(rows), *model.predict_interval(rows)])
    assert_array_equal(np.isnan(found), [[False, True, True, True, False]] * 3)
    assert found[0, 0] == model.predict(rows[:1])[0]
    assert model.outside(rows).tolist() == [False, True, True, True, False]


def test_the_users_codes_and_ranges_need_no_warning_and_come_first():
    X, y = process()
    X[0, 0], X[1, 1], X[2, 2], y[3] = 0.5, 1.5, -9999, 7
    ranges = {"x2": (None, 1), 2: (-1e4, None), "y": (-5, 5)}
    predictor = quick(missing_codes=[0.5], valid_ranges=ranges).fit(X, y).predictor_
    assert predictor.provenance["rows"] == 297
    assert predictor.training_range[0, 2] == -9999


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"valid_ranges": {"speed": (0, 1)}}, "names the column 'speed'"),
        ({"valid_ranges": {"x1": (2, 1)}}, "must be .low, high."),
        ({"valid_ranges": {"x1": (5, 6)}}, "every row"),
        ({"missing_codes": ["Bad"]}, "missing_codes"),
    ],
)
def test_bad_codes_and_ranges(settings, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(*process())


def test_a_code_spoils_only_the_rows_whose_lags_reach_it():
    x = np.random.default_rng(0).normal(size=(200, 1))
    y = np.roll(x[:, 0], 2)
    x[100] = -9999
    with pytest.warns(fz.WildValueWarning):
        model = quick(lags=[0, 2]).set_params(n_rules=1).fit(x, y)
    assert model.predictor_.provenance["rows"] == 196
    with pytest.warns(fz.WildValueWarning):
        assert np.flatnonzero(np.isnan(model.predict(x))).tolist() == [100, 102]
    with pytest.warns(fz.WildValueWarning, match="history"):
        assert np.isnan(model.predict(x[101:104], history=x[:101])).tolist() == [False, True, False]


def test_a_grey_box_screens_its_baseline_and_its_measurements():
    bars = fz.datasets.hot_strip_mill(150)
    X, y = bars[["exit_temp", "travel_time", "model_estimate"]].copy(), bars["entry_temp"].copy()
    X.loc[:4, "model_estimate"] = y[:5] = -200  # their difference alone would look sound
    with pytest.warns(fz.WildValueWarning, match="5 of 150"):
        model = fz.GreyBoxRegressor(quick()).fit(X, y)
    with pytest.warns(fz.WildValueWarning, match="model_estimate = -200"):
        assert np.isnan(model.predict(X)).sum() == 5


def test_what_cannot_be_told_is_said_with_the_ranges_that_settle_it():
    X, y = process()
    X, y = X + 50, y + 80
    X[:20, 1] = y[:20] = 0
    with pytest.warns(fz.WildValueWarning, match=r"kept; .*valid_ranges=\{'x2': \(0.0, None"):
        assert quick().fit(X, y).predictor_.provenance["rows"] == 300
    assert quick(valid_ranges={"x2": (0, None)}).fit(X, y).predictor_.provenance["rows"] == 300


def test_a_score_is_over_the_valid_rows():
    X, y = process()
    model = quick().fit(X, y)
    expected = model.score(X[2:], y[2:])
    X[0, 0] = y[1] = -9999
    with pytest.warns(fz.WildValueWarning):
        assert model.score(X, y) == expected


@pytest.mark.parametrize("types", [(np.float32, float), (float, np.float32)])
def test_a_code_is_known_in_either_precision(types):
    X, y = process()
    X[::30, 0] = -199.9
    with pytest.warns(fz.WildValueWarning):
        model = quick().fit(X.astype(types[0]), y)
    assert_array_equal(model.predictor_.invalid(X.astype(types[1])), X[:, 0] < -1)


def test_compare_leaves_the_same_rows_out_for_every_model():
    X, y = process()
    X[::30, 0], y[5] = -200, -200
    models = {"lagged": quick(lags={"x1": 1}), "plain": quick()}
    with pytest.warns(fz.WildValueWarning, match="11 of 300"):
        found = fz.compare(models, X, y, folds=3)
    unscored = sorted({5, *range(0, 300, 30), *range(1, 300, 30)})
    for name in found.predictions:
        assert np.flatnonzero(found.predictions[name].isna()).tolist() == unscored
    assert found.summary["RMSE"].max() < 0.7

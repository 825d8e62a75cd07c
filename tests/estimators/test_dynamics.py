from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from processes import delayed, wandering

ROWS = fz.datasets.continuous_process(3000).set_index("time")
X, Y = ROWS.drop(columns="purity"), ROWS["purity"]
TRUTH = {"feed_rate": (12, 8, -0.1), "steam_flow": (3, 5, 0.8), "feed_temp": (30, 3, 0.2)}
MINUTE = timedelta(minutes=1)


def auto(**settings):
    return fz.FuzzyRegressor(lags="auto", random_state=0, **settings)


def later_error(model, X=X):
    return rmse(model.predict(X)[2000:], Y[2000:])


@pytest.fixture(scope="module")
def model():
    return auto().fit(X[:2000], Y[:2000])


def test_it_finds_the_simulators_dynamics_in_minutes(model):
    assert list(model.dynamics_) == list(TRUTH)
    for name, (delay, lag, gain) in TRUTH.items():
        found = model.dynamics_[name]
        assert abs(found.delay / MINUTE - delay) <= 1
        assert found.settling_time / MINUTE == pytest.approx(delay + 3 * lag, abs=4)
        assert found.gain == pytest.approx(gain, rel=0.06)
    assert model.system_.n_rules == 1
    assert later_error(model) < 0.14  # the noise and the drift make 0.094
    assert_array_equal(model.feature_importances_ > 0, [1, 1, 1, 0, 0])


def test_the_step_response_is_that_of_predict(model):
    step = np.tile(X.mean(), (300, 1))
    step[100:, 0] += 1
    response, predicted = model.dynamics_["feed_rate"].step_response, model.predict(step)
    assert_allclose(predicted[100 : 100 + len(response)] - predicted[99], response, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_delays_of_up_to_60_rows(seed):
    rng = np.random.default_rng(seed)
    inputs, delays = wandering(rng, 2000, 6), [0, *rng.integers(1, 60, 1), 60]
    y = sum(delayed(x, d, rng.integers(8)) for x, d in zip(inputs.T, delays, strict=False))
    y += 0.2 * wandering(rng, 2000, 1, 100)[:, 0] + rng.normal(0, 0.1, 2000)
    found = auto().fit(inputs, y).dynamics_
    assert list(found) == ["x1", "x2", "x3"]
    assert_allclose([own.delay for own in found.values()], delays, atol=2)


def test_rules_are_added_for_a_curve_and_give_way_to_the_line_far_from_the_rows():
    rng = np.random.default_rng(0)
    inputs = wandering(rng, 3000, 2)
    first, second = delayed(inputs[:, 0], 5, 3), delayed(inputs[:, 1], 0, 2)
    y = first + 0.6 * first**2 + second + rng.normal(0, 0.1, 3000)
    curved, line = (auto(n_rules=n).fit(inputs[:2000], y[:2000]) for n in (None, 1))
    errors = [rmse(own.predict(inputs)[2000:], y[2000:]) for own in (curved, line)]
    assert errors[0] < 0.5 * errors[1]
    far = np.full((1, 2), 40.0)
    assert_allclose(curved.predict(far), line.predict(far), rtol=1e-3)


def test_separate_bars_have_no_dynamics():
    bars, y = fz.datasets.hot_strip_mill(600, return_X_y=True)
    model = auto().fit(bars, y)
    assert [own[:2] for own in model.dynamics_.values()] == [(0, 0), (0, 0)]
    assert_array_equal(model.predict(bars[::-1]), model.predict(bars)[::-1])


def test_a_lab_sample_is_one_measurement_whether_or_not_it_is_held():
    sparse = Y.where(np.arange(3000) % 25 == 0)[:2000]
    model, held = (auto().fit(X[:2000], y) for y in (sparse, sparse.ffill()))
    assert_array_equal(model.predict(X), held.predict(X))
    assert model.predictor_.provenance["rows"] <= 80
    assert later_error(model) < 0.2
    assert model.score(X[:2000], sparse) > 0.9


def test_gaps_and_stops_in_training_do_no_harm(model):
    rng, rows = np.random.default_rng(0), np.r_[0:700, 900:2000]
    rows = rows[rng.random(len(rows)) > 0.03]
    holed = auto().fit(X.iloc[rows].mask(rng.random((len(rows), 5)) < 0.02), Y.iloc[rows])
    assert [own.delay for own in holed.dynamics_.values()] == [12 * MINUTE, 3 * MINUTE, 30 * MINUTE]
    assert later_error(holed) < 1.1 * later_error(model)


@pytest.mark.parametrize("lacking", [np.arange(2000) < 1800, np.arange(2000) % 100 < 20])
def test_an_idle_input_with_long_gaps_costs_nothing(model, lacking):
    noise = np.where(lacking, np.nan, np.random.default_rng(0).normal(size=2000))
    patchy = auto().fit(X[:2000].assign(noise=noise), Y[:2000])
    assert later_error(patchy) == pytest.approx(later_error(model), rel=0.02)


def test_categories_act_at_once():
    grade = np.where(np.arange(3000) // 150 % 2, "A", "B")
    frame, y = X.assign(grade=grade, shift=np.resize(list("EELLN"), 3000)), Y + (grade == "A")
    model = auto().fit(frame[:2000], y[:2000])
    assert rmse(model.predict(frame.assign(shift="new"))[2000:], y[2000:]) < 0.16


def test_each_target_has_its_own_dynamics():
    targets = ROWS[["purity"]].assign(level=delayed(X["pressure"] - 4.2, 7, 0) + Y / 1000)
    assert auto().fit(X, targets).dynamics_["pressure -> level"].delay == 7 * MINUTE


def test_a_grey_box_gives_the_response_of_its_prediction():
    frame = X.assign(estimate=92 + 0.8 * delayed(X["steam_flow"] - 18, 3, 5))
    model = fz.GreyBoxRegressor(auto(), "estimate").fit(frame[:2000], Y[:2000])
    assert list(model.dynamics_) == ["feed_rate", "feed_temp"]
    assert model.dynamics_["feed_rate"].gain == pytest.approx(-0.1, rel=0.06)
    assert later_error(model, frame) < 0.14


def test_partial_fit_keeps_the_filters_and_learns_a_new_gain():
    y = Y + 0.8 * delayed(X["steam_flow"] - 18, 3, 5) * (np.arange(3000) >= 600)
    model = auto().fit(X[:600], y[:600])
    filters, y = model.predictor_.filters, y.where(np.arange(3000) % 2 == 0)
    for start in range(600, 3000, 800):
        model.partial_fit(X[start : start + 800], y[start : start + 800])
    model.partial_fit(X[:5], y[:5] * np.nan)
    assert model.predictor_.filters == filters
    assert 1.2 < model.dynamics_["steam_flow"].gain < 1.7


@pytest.mark.parametrize("settings", [{"kind": "it2"}, {"kind": "it3"}, {"solver": "anfis"}])
def test_other_kinds_and_solvers_take_the_filtered_inputs(settings):
    assert later_error(auto(n_rules=2, **settings).fit(X[:2000], Y[:2000])) < 0.16


@pytest.mark.parametrize("in_time_order", [False, True])
def test_five_inputs_are_found_among_hundreds(in_time_order):
    rng = np.random.default_rng(0)
    wide = wandering(rng, 1200, 300, 5) if in_time_order else rng.normal(size=(1200, 300))
    y = wide[:, :5] @ [1, -1, 0.8, 0.6, -0.5] + rng.normal(0, 0.3, 1200)
    model = fz.FuzzyRegressor(random_state=0).fit(wide[:600], y[:600])
    assert rmse(model.predict(wide[600:]), y[600:]) < 1.2 * 0.3


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"lags": None}, Y.where(Y > 92), "y must be finite"),
        ({"lags": "auto"}, Y * np.nan, "NaN in every row"),
        ({"lags": "all"}, Y, 'lags must be "auto"'),
        ({"lags": "auto", "time_order": False}, Y, "time_order=False"),
    ],
)
def test_what_is_refused(settings, y, message):
    with pytest.raises(ValueError, match=message):
        fz.FuzzyRegressor(**settings).fit(X, y)


def test_a_saved_model_with_dynamics_still_opens():
    saved = fz.load(Path(__file__).parents[1] / "fixtures/v2_dynamics.fz")
    assert saved.dynamics_["feed_temp"].delay == 30 * MINUTE
    assert later_error(saved) < 0.2

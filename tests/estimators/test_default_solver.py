import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse


def process(rows, seed, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 4))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, noise, rows)


@pytest.fixture(scope="module")
def model():
    return fz.FuzzyRegressor(random_state=0).fit(*process(300, 0))


def test_it_beats_gradient_boosting_on_a_smooth_process(model):
    X, y = process(2000, 1)
    trees = HistGradientBoostingRegressor(min_samples_leaf=5).fit(*process(300, 0))
    assert rmse(model.predict(X), y) < 0.7 * rmse(trees.predict(X), y)
    assert model.system_.n_rules <= 64
    assert_array_equal(model.predict(X), model.system_.predict(X))


def test_its_intervals_cover_unseen_rows(model):
    X, y = process(2000, 1)
    for coverage in (0.5, 0.9):
        low, high = model.predict_interval(X, coverage)
        assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.06)


def test_an_idle_input_has_no_importance(model):
    shares = model.feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares[0] > 0.6 > shares[1] > 0.03 > 0.003 > shares[3]


def test_a_plane_takes_one_rule_and_extrapolates():
    X, _ = process(80, 0)
    model = fz.FuzzyRegressor(random_state=0).fit(X, X @ [1, 2, 0, -3] + 5)
    assert model.system_.n_rules == 1
    assert model.predict([[10, 10, 10, 10]]) == pytest.approx(5, abs=0.01)


def test_rows_sorted_by_their_input_are_still_fitted_closely():
    X = np.linspace(0, 10, 120)[:, None]
    assert fz.FuzzyRegressor(random_state=0).fit(X, np.sin(X[:, 0])).score(X, np.sin(X)) > 0.999


def test_what_only_held_for_a_while_is_not_carried_to_later_rows_but_can_fill_gaps():
    rng = np.random.default_rng(0)
    slow = lfilter([0.03], [1, -1.8, 0.81], rng.normal(size=(2400, 6)), axis=0)
    X, y = slow[:, :5], slow[:, 0] + slow[:, 5]  # the second term is a disturbance, not measured
    train, between = (np.flatnonzero((np.arange(600) % 6 == 3) == held) for held in (False, True))
    line = LinearRegression().fit(X[train], y[train])
    for time_order, rows, most in [(False, between, 0.5), (None, slice(600, None), 1.1)]:
        model = fz.FuzzyRegressor(time_order=time_order, random_state=0).fit(X[train], y[train])
        assert rmse(model.predict(X[rows]), y[rows]) < most * rmse(line.predict(X[rows]), y[rows])


def test_more_inputs_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1060, 120))
    y = X[:, 0] + rng.normal(0, 0.2, 1060)
    model = fz.FuzzyRegressor(random_state=0).fit(X[:60], y[:60])
    low, high = model.predict_interval(X[60:])
    assert rmse(model.predict(X[60:]), y[60:]) < 0.5
    assert np.mean((low <= y[60:]) & (y[60:] <= high)) > 0.85


def test_the_yacht_data(shared):
    data = pd.read_csv(shared / "data" / "yacht.csv").to_numpy()
    data = data[np.random.default_rng(0).permutation(len(data))]
    test = np.arange(len(data)) % 5 == 4
    model = fz.FuzzyRegressor(random_state=0).fit(data[~test, :-1], data[~test, -1])
    assert rmse(model.predict(data[test, :-1]), data[test, -1]) < 0.533  # gradient boosting's

"""best_settings with costs, constraints and intervals, and where the data ends."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LinearRegression

import fuzzycore as fz
from fuzzycore.doe import best_settings

BOX = pd.DataFrame({"a": [0, 10.0], "b": [0, 10.0], "c": [0, 10.0]})
COST = {"a": 3, "b": 1, "c": 1.5}


class Plane:
    def predict(self, X):
        return X[["a", "b", "c"]].to_numpy() @ [4, 1, 2]


@pytest.fixture(scope="module")
def trade_off():
    """In the runs, more of a came with less of b."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(0, 10, 300)})
    X["b"] = 10 - X["a"] + rng.normal(0, 0.5, 300)
    y = 2 * X["a"] + X["b"] + rng.normal(0, 0.5, 300)
    return fz.FuzzyRegressor(solver="lm", n_rules=1, random_state=0).fit(X, y), X, y


def test_the_cheapest_settings_are_those_of_linear_programming():
    constraints = [({"a": 1, "b": -1}, None, 2), ({"a": 1, "b": 1, "c": 1}, 16, 16)]
    best = best_settings(Plane(), BOX, (38, None), cost=COST, constraints=constraints)
    exact = linprog(
        [*COST.values()], [[-4, -1, -2], [1, -1, 0]], [-38, 2], [[1, 1, 1]], [16], (0, 10)
    )
    assert best.reached
    assert list(best.settings.values()) == pytest.approx(exact.x, abs=1e-3)


def test_fixed_factors_stay():
    best = best_settings(Plane(), BOX, 30, cost=COST, fixed={"c": 2})
    assert best.settings == pytest.approx({"a": 6.5, "b": 0, "c": 2}, abs=0.01)


@pytest.mark.parametrize("is_fuzzy", [True, False])
def test_it_stays_where_the_data_is(trade_off, is_fuzzy):
    model, X, y = trade_off
    model = model if is_fuzzy else LinearRegression().fit(X, y)
    assert 19.5 < best_settings(model, X).response < y.max() + 0.5
    assert best_settings(model, X, extrapolate=True).response > 30
    assert not best_settings(model, X, (25, None)).reached


def test_the_lower_end_of_the_interval_reaches_a_target(trade_off):
    model, X, _ = trade_off
    best = best_settings(model, X, (15, None), cost={"a": 5, "b": 1}, coverage=0.9)
    row = pd.DataFrame([best.settings])
    assert best.reached
    assert 15 <= model.predict_interval(row)[0][0] < 15.01 < best.response - 0.5
    assert not model.outside(row)[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": {"a": 1}}, "cost needs a target"),
        ({"goal": 5, "cost": {"z": 1}}, "a factor in cost must be"),
        ({"fixed": {"z": 1}}, "a key of fixed must be"),
        ({"constraints": [{"a": 1}]}, "must be a list of"),
        ({"constraints": [({"a": 1}, 50, None)]}, "no settings within the factors' ranges"),
        ({"fixed": {"a": 9, "b": 9}}, "the data supports no settings"),
    ],
)
def test_impossible_requests_are_named(trade_off, options, message):
    with pytest.raises(ValueError, match=message):
        best_settings(*trade_off[:2], **options)

"""A prediction split by input, and the effects that reports draw."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.effects import Effects
from fuzzycore.model.shapley import shapley_values


def test_shapley_values_are_the_mean_over_every_order():
    def predict(X):
        return X[:, 0] * X[:, 1] * X[:, 2] + np.sin(X[:, 3] + X[:, 0])

    row, reference, groups = (
        np.array([1.0, 2, 3, 4]),
        np.array([0.5, -1, 0, 1]),
        np.array([0, 1, 2, 1]),
    )
    expected = np.zeros(3)
    for order in permutations(range(3)):
        path = [np.where(np.isin(groups, order[:count]), row, reference) for count in range(4)]
        expected[list(order)] += np.diff(predict(np.array(path))) / 6
    assert_allclose(shapley_values(predict, row, reference, groups)[:, 0], expected)


def test_many_inputs_are_sampled_and_are_exact_for_pairs():
    row = np.arange(1.0, 31)
    found = shapley_values(lambda X: X.sum(axis=1) + X[:, 3] * X[:, 9], row, 0 * row, np.arange(30))
    assert_allclose(found[:, 0], row + 20 * np.isin(np.arange(30), [3, 9]))


def test_a_system_is_split_from_the_middle_of_its_ranges():
    text = (
        "input a from 0 to 10\ninput b from 0 to 4\noutput y\nif true then y is 1 + 2 * a - 5 * b"
    )
    found = fz.FuzzySystem.from_text(text).explain([6, 4])
    assert (found.base_value, found.reference) == (1, {"a": 5, "b": 2})
    assert found.contributions == pytest.approx({"b": -10, "a": 2})
    assert str(found).endswith("  -10 from b, typically 2\n  +2 from a, typically 5")


@pytest.fixture(scope="module")
def grey_box():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"idle": rng.random(300), "grade": rng.choice([*"AAB"], 300)})
    X = X.assign(speed=rng.uniform(0, 4, 300), estimate=rng.uniform(900, 1000, 300))
    y = X.estimate + 2 * X.speed + X.speed.shift(1, fill_value=2) + 7 * (X.grade == "B")
    inner = fz.FuzzyRegressor(solver="lm", n_rules=1, lags={"speed": 1}, random_state=0)
    return fz.GreyBoxRegressor(inner, "estimate").fit(X, y), X


def test_a_model_is_split_by_the_users_columns(grey_box):
    model, X = grey_box
    row = {"idle": 0.3, "grade": "B", "speed": 4, "estimate": 950}
    found = model.explain(row, history=X[:1].assign(speed=3))
    usual = found.reference["speed"]
    assert found.reference["grade"] == "A"
    assert found.prediction == pytest.approx(950 + 8 + 3 + 7, abs=0.01)
    assert found.contributions == pytest.approx(
        {"grade": 7, "speed": 11 - 3 * usual, "idle": 0}, abs=0.2
    )
    assert found.base_value + sum(found.contributions.values()) == pytest.approx(found.prediction)


def test_a_row_may_come_in_any_form(grey_box):
    model, X = grey_box
    for row in (X.iloc[5], X[5:6], X.iloc[5].tolist()):
        assert model.explain(row).prediction == pytest.approx(model.predict(X[5:6])[0])
    with pytest.raises(ValueError, match="x must be one row, not 2"):
        model.explain(X[:2])
    with pytest.raises(ValueError, match="not valid"):
        model.explain(X[:1].assign(speed=-9999))


@pytest.mark.parametrize("has_rows", [True, False])
def test_effects_are_those_on_the_prediction(grey_box, has_rows):
    effects = Effects.of(grey_box[0] if has_rows else grey_box[0].predictor_)
    assert_allclose(np.diff(effects.curves(2, np.arange(5.0)), axis=0), 3, atol=0.01)
    assert_allclose(np.diff(effects.curves(1, np.arange(2)), axis=0), 7, atol=0.01)


def test_a_surface_takes_the_most_important_inputs_and_says_where_the_rest_are():
    text = "".join(f"input {name} from 0 to 10\n" for name in "abc")
    system = fz.FuzzySystem.from_text(
        text + "output y\nif true then y is 0 + 1 * a + 2 * b + 3 * c"
    )
    axes = fz.plots.surface(system)
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_title()) == ("c", "b", "at a=5")

"""Categories, lags and the baseline, from `fit` through the predictor and the model file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.formats.model_file import load_predictor
from fuzzycore.model import predictor as predictor_module


def quick(**settings):
    return fz.FuzzyRegressor(n_rules=2, solver="lm", random_state=0, **settings)


@pytest.fixture
def plant():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"flow": rng.normal(size=120), "grade": rng.choice(["B", "A"], 120)})
    return X, X["flow"].shift(2).fillna(0) + 3 * (X["grade"] == "A")


def test_categories_and_lags_become_named_inputs(plant):
    X, y = plant
    model = quick(lags=2).fit(X, y)
    assert model.system_.input_names == ("flow", "flow[t-1]", "flow[t-2]", "grade=A", "grade=B")
    flow = X["flow"].to_numpy()
    by_hand = np.c_[flow[2:], flow[1:-1], flow[:-2], pd.get_dummies(X["grade"])[2:]]
    assert_array_equal(model.predict(X)[2:], model.system_.predict(by_hand))
    assert_allclose(model.predict(X)[2:], y[2:], atol=0.05)
    assert_array_equal(model.predict(X.to_numpy()), model.predict(X[["grade", "flow"]]))


def test_history_and_blocks_change_nothing(plant, monkeypatch):
    X, y = plant
    model = quick(lags={"flow": [2, 5]}).fit(X, y)
    whole = model.predict(X)
    for cut in (1, 3, 50):
        assert_array_equal(model.predict(X[cut:], history=X[:cut]), whole[cut:])
    monkeypatch.setattr(predictor_module, "BLOCK_VALUES", 12)
    assert_array_equal(model.predict(X), whole)
    assert model.predict(X[:0]).shape == (0,)


def test_codes_are_categories_however_they_are_written(plant):
    X, y = plant
    codes = np.where(X["grade"] == "A", 7, 12)
    model = quick().fit(X.assign(grade=pd.Categorical(codes)), y)
    expected = model.predict(X.assign(grade=codes))
    for written in (codes.astype(float), codes.astype(str)):
        assert_array_equal(model.predict(X.assign(grade=written)), expected)


def test_an_unseen_or_missing_category(plant):
    model = quick().fit(*plant)
    rows = {"flow": [0, 0], "grade": ["A", "C"]}
    with pytest.raises(ValueError, match=r"row 1 of X\['grade'\] is 'C'.*'A', 'B'"):
        model.predict(rows)
    with pytest.raises(ValueError, match=r"row 0 .* is missing"):
        model.predict({"flow": [0], "grade": [np.nan]})
    encoding = model.predictor_.encoding
    inputs = encoding.inputs(encoding.table(rows, strict=False))
    assert_array_equal(inputs, [[0, 1, 0], [0, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"coil {n}" for n in range(120)], "120 categories"),
        ([*range(119), "Bad"], "mixes numbers with text, such as 'Bad'"),
        ([*map(str, range(119)), "Bad"], "numbers as text, and also 'Bad'"),
        (pd.date_range("2025", periods=120), "must hold real numbers"),
    ],
)
def test_columns_that_are_not_categories(plant, column, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(plant[0].assign(other=column), plant[1])


def test_a_grey_box_takes_the_learned_error_off_its_baseline(plant, tmp_path):
    X, error = plant
    estimate = np.random.default_rng(1).normal(1000, 50, len(X))
    X.insert(1, "physics", estimate)
    model = fz.GreyBoxRegressor(quick(lags=2), baseline="physics").fit(X, estimate - error)
    assert "physics" not in model.system_.input_names
    assert_allclose(model.predict(X)[2:], (estimate - error)[2:], atol=0.05)
    assert_allclose(model.predict(X.assign(physics=estimate + 7)), model.predict(X) + 7)
    fz.save(model, tmp_path / "grey.fz")
    for twin in (fz.load(tmp_path / "grey.fz"), load_predictor(tmp_path / "grey.fz")):
        assert_array_equal(twin.predict_interval(X), model.predict_interval(X))
    with pytest.raises(ValueError, match="baseline names the column 'model_estimate'"):
        fz.GreyBoxRegressor().fit(X, error)


def test_rows_outside_the_training_range_are_named_and_get_wider_intervals(plant):
    X, y = plant
    model = quick().fit(X, y)
    span = np.ptp(X["flow"])
    rows = {"flow": X["flow"].max() + span * np.array([0, 0.05, 2]), "grade": ["A"] * 3}
    assert model.outside(rows).tolist() == [False, True, True]
    assert model.outside(rows, margin=0.1).tolist() == [False, False, True]
    low, high = model.predict_interval(rows)
    assert (high - low)[2] > 3 * (high - low)[0]


def test_files_of_the_first_release_open():
    fixtures = Path(__file__).parents[1] / "fixtures"
    grey = fz.load(fixtures / "v1_grey_box.fz")
    rows = {"flow": [1, 0, 0], "grade": ["A", "B", "A"], "physics": [10, 10, 10]}
    assert_allclose(grey.predict(rows), [6, 9, 7], atol=0.05)  # physics - flow[t-1] - 3 (grade A)
    low, high = grey.predict_interval(rows)
    assert ((high - low > 0.01) & (high - low < 1)).all()
    clusters = fz.load(fixtures / "v1_cmeans.fz")
    assert_allclose(np.sort(clusters.transform([[1.0]])), [[0.1, 0.9]], atol=1e-6)

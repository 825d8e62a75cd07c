import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.estimators import rehearsal
from fuzzycore.learning.metrics import rmse


def surface(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] ** 2


def in_batches(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.mark.parametrize("solver", ["auto", "lm", "anfis", "bp-bp"])
def test_small_batches_of_sorted_rows_approach_one_fit(solver):
    X, y = surface(130)
    order = np.argsort(X[:, 0])
    X, y = X[order], y[order] + np.random.default_rng(1).normal(0, 0.1, 130)
    unseen, truth = surface(500, 1)
    settings = {"solver": solver, "calibrate": False, "random_state": 0}
    whole = rmse(fz.FuzzyRegressor(**settings).fit(X, y).predict(unseen), truth)
    model = in_batches(fz.FuzzyRegressor(**settings), X, y, 10)
    assert rmse(model.predict(unseen), truth) < 1.5 * whole
    assert model.predictor_.provenance["rows"] == 130


def test_memory_is_bounded_and_the_oldest_rows_are_not_forgotten(monkeypatch):
    monkeypatch.setattr(rehearsal, "MOST_ROWS", 200)
    X, y = surface(900)
    order = np.argsort(X[:, 0])
    model = fz.FuzzyRegressor(solver="lm", n_rules=6, calibrate=False, random_state=0)
    in_batches(model, X[order], y[order], 60)
    assert len(model.rehearsal_[0]) <= 200
    assert model.rehearsal_[2].sum() == pytest.approx(900)
    assert rmse(model.predict(X), y) < 0.05


def test_fit_keeps_no_targets_and_forgets_what_partial_fit_kept():
    model = fz.FuzzyRegressor(solver="lm", n_rules=2).partial_fit(*surface(30))
    assert not hasattr(model.fit(*surface(30)), "rehearsal_")


@pytest.mark.parametrize("first", ["fit", "partial_fit"])
def test_a_later_batch_may_bring_a_category_or_move_a_constant_input(first):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(90), "grade": ["B", "C"] * 30 + ["A"] * 30, "trim": 0.0})
    X.loc[30:, "trim"] = rng.random(60)
    y = X["x"] + 2 * X["trim"] + 5 * (X["grade"] == "A")
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, random_state=0)
    getattr(model, first)(X[:30], y[:30])
    in_batches(model, X[30:], y[30:], 5)
    assert_allclose(model.predict(X), y, atol=0.1)
    assert np.isfinite(model.predict_interval(X)).all()


def test_a_code_is_unlearned_once_later_rows_show_it_to_be_one():
    X = surface(120)[0] + 5
    y = 2 * X[:, 0] + X[:, 1]
    X[::8, 0] = 0
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, calibrate=False, random_state=0)
    assert model.partial_fit(X[:15], y[:15]).predictor_.training_range[0, 0] == 0
    with pytest.warns(fz.WildValueWarning):
        model.partial_fit(X[15:], y[15:])
    assert model.predictor_.training_range[0, 0] > 4
    assert model.predictor_.provenance["rows"] == 105


@pytest.mark.parametrize("hand_written", [False, True])
def test_mamdani_outputs_leave_their_first_range(hand_written):
    x = np.linspace(0, 1, 100)[:, None]
    model = fz.FuzzyRegressor(solver="anfis", consequent="mamdani", n_rules=4, random_state=0)
    if hand_written:
        model = fz.FuzzyRegressor(init=model.fit(x, x[:, 0]).system_, random_state=0)
    model.fit(x, x[:, 0]).partial_fit(x[:40] + 1.5, np.full(40, 6.0))
    assert_allclose(model.predict([[0.2], [1.7]]), [0.2, 6], atol=0.7)


def test_a_saved_estimator_continues_as_the_original_does(tmp_path):
    X, y = surface(80)
    model = in_batches(fz.FuzzyRegressor(solver="lm", random_state=0), X[:70], y[:70], 35)
    fz.save(model, tmp_path / "m.fz")
    twins = (own.partial_fit(X[70:], y[70:]) for own in (model, fz.load(tmp_path / "m.fz")))
    assert_array_equal(*(own.predict(X) for own in twins))

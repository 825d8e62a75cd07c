import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse


def wave(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] ** 2


@parametrize_with_checks(
    [
        fz.FuzzyRegressor(n_rules=2, max_epochs=1),
        fz.FuzzyCMeans(),
        fz.GreyBoxRegressor(fz.FuzzyRegressor(n_rules=1, solver="lm", random_state=0), baseline=0),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_dask_tells_two_fits_with_the_same_hyperparameters_apart():
    tokenize = pytest.importorskip("dask.base").tokenize
    first, second = (fz.FuzzyCMeans(random_state=0).fit(wave(20, seed)[0]) for seed in (0, 1))
    assert tokenize(first) != tokenize(second)


def test_a_subclass_may_write_its_own_constructor():
    class Small(fz.FuzzyRegressor):
        def __init__(self, size=2):
            super().__init__("it2", n_rules=size, solver="lm")
            self.size = size

    assert clone(Small(3)).fit(*wave(20)).system_.n_rules == 3


def test_a_search_over_a_pipeline_and_a_grey_box():
    X, y = wave(90)
    inner = fz.FuzzyRegressor(solver="anfis", calibrate=False)
    pipeline = make_pipeline(StandardScaler(), fz.GreyBoxRegressor(inner, baseline=-1))
    grid = {"greyboxregressor__estimator__n_rules": [1, 9]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(np.c_[X, X[:, 0]], y)
    assert list(search.best_params_.values()) == [9]
    assert search.best_estimator_[-1].feature_importances_[-1] == 0


@pytest.mark.parametrize("solver", ["auto", "lm", "anfis", "ols-bp"])
def test_weights_decide_between_rows_that_disagree(solver):
    X, _ = wave(18)
    model = fz.FuzzyRegressor(solver=solver, n_rules=1, random_state=0)
    model.fit(np.r_[X, X], np.repeat([0, 10], 18), sample_weight=np.repeat([9, 1], 18))
    assert_allclose(model.predict(X).mean(), 1, atol=0.5)


@pytest.mark.parametrize("solver", ["auto", "anfis"])
def test_partial_fit_learns_a_new_region_and_keeps_the_old(solver, tmp_path):
    X, y = wave(120)
    left = X[:, 0] < 0.2
    model = fz.FuzzyRegressor(solver=solver, n_rules=9, random_state=0)
    before = rmse(model.partial_fit(X[left], y[left]).predict(X[~left]), y[~left])
    fz.save(model, tmp_path / "model.fz")
    for twin in (fz.load(tmp_path / "model.fz"), model):
        errors = twin.partial_fit(X[~left], y[~left]).predict(X) - y
        assert rmse(errors[~left], 0) < 0.3 * before
        assert rmse(errors[left], 0) < 0.1
    assert not model.outside(X).any()
    assert model.predictor_.provenance["rows"] == 120


def test_partial_fit_carries_the_lags_from_one_call_to_the_next():
    x = np.random.default_rng(0).normal(size=(60, 1))
    y = np.roll(x[:, 0], 2)
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, lags=2).fit(x[:50], y[:50])
    for row in range(50, 60):
        model.partial_fit(x[[row]], y[[row]])
    assert_array_equal(model.recent_, x[-2:])
    assert_allclose(model.predict(x)[2:], y[2:], atol=0.01)

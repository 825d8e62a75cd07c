from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.anfis import anfis
from fuzzycore.learning.dense import DenseEpoch
from fuzzycore.learning.metrics import rmse
from fuzzycore.model.sets import Sets


def shared_grid(spread=0.0, linear=False, outputs=1):
    sets = Sets([0, 0, 0, 1, 1, 1], [-1, 0, 1] * 2, spread, 0.5)
    rules = np.array(list(product(range(3), range(3, 6))))
    slopes = np.zeros((9, outputs, 2)) if linear else None
    return fz.FuzzySystem(sets, rules, np.zeros((9, outputs)), spread, slopes)


def surface(rows, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 2))
    return X, np.sin(3 * X[:, 0]) * X[:, 1] + rng.normal(0, noise, rows)


def test_epochs_match_a_textbook_loop_with_numerical_gradients():
    X, y = surface(80)
    start, expected = shared_grid(linear=True), []

    def design(premise):
        grades = np.exp(-0.5 * ((X[:, start.sets.inputs] - premise[:6]) / premise[6:]) ** 2)
        firing = grades[:, start.rules].prod(axis=2)
        firing /= firing.sum(axis=1, keepdims=True)
        return np.hstack([firing, firing * X[:, :1], firing * X[:, 1:]])

    premise = np.r_[start.sets.means, start.sets.sigmas]
    for _ in range(4):
        A = design(premise)
        own = np.linalg.solve(A.T @ A + 1e-6 * np.eye(27), A.T @ y)
        expected.append(rmse(A @ own, y))
        slope = [
            rmse(design(premise + h) @ own, y) - rmse(design(premise - h) @ own, y)
            for h in 1e-6 * np.eye(12)
        ]
        premise = premise - 0.01 * np.array(slope) / np.linalg.norm(slope)
    assert_allclose(anfis(start, X, y, epochs=4).errors, expected, rtol=1e-5)


def test_the_step_grows_after_four_falls_and_shrinks_when_the_error_swings():
    fit = anfis(shared_grid(), *surface(100), epochs=14)
    assert (np.diff(fit.errors) < 0).all()
    assert_allclose(fit.steps, 0.01 * 1.1 ** np.repeat([0, 1, 2, 3], [5, 4, 4, 1]))
    assert anfis(shared_grid(), *surface(100, noise=0.1), epochs=60, step=0.5).steps[-1] < 0.4


@pytest.mark.parametrize("spread", [0, 0.05])
def test_the_best_epoch_is_returned_for_each_kind_and_output(spread):
    X, y = surface(200)
    Y = np.c_[y, X[:, 0] ** 2]
    fit = anfis(shared_grid(spread, outputs=2), X, Y, epochs=30, step=0.2)
    assert rmse(fit.system.predict(X), Y) == pytest.approx(fit.errors.min())
    assert fit.errors.min() < 0.9 * fit.errors[0]
    assert fit.system.is_interval == bool(spread)


def test_validation_rows_choose_the_epoch_and_stop_the_training():
    held = surface(100, 1, 0.3)
    fit = anfis(shared_grid(), *surface(15, 0, 0.3), epochs=500, validation=held, patience=5)
    assert len(fit.errors) == fit.best_epoch + 5
    assert rmse(fit.system.predict(held[0]), held[1]) == pytest.approx(fit.validation_errors.min())


@pytest.mark.parametrize(
    ("response", "k", "divisor", "epochs", "published"),
    [("f1", 1.16, 2.67, 12, 8.802e-5), ("f2", 0.87, 1.66, 46, 9.137e-3)],
)
def test_the_doe_papers_matlab_results(shared, response, k, divisor, epochs, published):
    table = pd.read_csv(shared / "data" / "doe_factorial.csv")
    X, y = table[["x1", "x2", "x3"]].to_numpy(), table[response].to_numpy()
    train, held = ((table["split"] == name).to_numpy() for name in ("train", "validation"))
    levels, inputs = np.unique(X[train]), np.arange(3)
    on = np.repeat(inputs, len(levels))
    sets = Sets(on, np.tile(levels, 3), 0, np.tile(k ** np.arange(len(levels)), 3) * 2 / divisor)
    rules = np.searchsorted(levels, X[train]) + len(levels) * inputs
    start = fz.FuzzySystem(sets, rules, np.zeros((len(rules), 1)))
    fit = anfis(start, X[train], y[train], epochs=epochs, validation=(X[held], y[held]))
    assert fit.validation_errors[-1] ** 2 == pytest.approx(published, rel=2e-4)


def test_the_dense_and_the_general_epoch_agree(monkeypatch):
    X, y = surface(700)
    start = shared_grid(linear=True, outputs=2)
    start = replace(start, rules=np.where(np.arange(18).reshape(9, 2) == 3, -1, start.rules))
    arguments = start, X, np.c_[y, X[:, 0] ** 2]
    dense = anfis(*arguments, weights=X[:, 1] + 2)
    monkeypatch.setattr(DenseEpoch, "suits", lambda system, rows: False)
    assert_allclose(dense.errors, anfis(*arguments, weights=X[:, 1] + 2).errors, rtol=1e-7)

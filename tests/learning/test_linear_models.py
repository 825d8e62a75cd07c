"""The linear models of rows in time order, and their parts, against direct computations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn import linear_model
from sklearn.cross_decomposition import PLSRegression

from fuzzycore.learning import ridge
from fuzzycore.learning.blocks import Blocks
from fuzzycore.learning.drift import Drift
from fuzzycore.learning.selection import Stepwise
from fuzzycore.reporting.rivals import CrossValidatedPLS


def test_each_blocks_ridge_is_scikit_learns_without_that_block(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.1]))
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(100, 4)), rng.uniform(0.5, 2, 100)
    blocks = Blocks(X @ [1, 2, 0, -1] + rng.normal(size=100), weights)
    found = ridge.Ridge(X, blocks, Drift()).fit([np.arange(4)] * 6)
    for estimates, own in zip(found.estimates, blocks.training, strict=True):
        penalty = 0.1 * own @ (X - np.average(X, axis=0, weights=own)) ** 2
        expected = linear_model.Ridge(penalty.mean()).fit(X, blocks.y, own).predict(X)
        assert_allclose(estimates, expected)


@pytest.mark.parametrize("drift", [Drift(), Drift(0.9), Drift(0.98, 0.75)])
def test_a_drift_is_recovered_and_its_whitening_has_a_transpose(drift):
    shocks = np.random.default_rng(0).normal(size=20_000)
    assert Drift.of(lfilter([1, -drift.zero], [1, -drift.pole], shocks)) == drift
    assert_allclose(drift.whiten_transposed(shocks[:30]), drift.whiten(np.eye(30)).T @ shocks[:30])


def test_stepwise_selection_finds_lines_curves_and_products_among_many():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 200))
    y = X[:, 3] + X[:, 50] ** 2 + X[:, 70] * X[:, 199] + rng.normal(0, 0.5, 800)
    found = Stepwise(X, y, np.ones(800), drifts=False).inputs
    assert {3, 50, 70, 199} <= set(found)
    assert len(found) <= 5


def test_pls_stops_at_about_the_number_of_hidden_factors():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(80, 2))
    X = factors @ rng.normal(size=(2, 40)) + rng.normal(0, 0.3, (80, 40))
    y = factors @ [1, -1] + rng.normal(0, 0.3, 80)
    found = CrossValidatedPLS().fit(X, y).predict(X)
    peers = [PLSRegression(count, scale=False).fit(X, y).predict(X) for count in (1, 2, 3)]
    assert any(np.allclose(found, own) for own in peers)

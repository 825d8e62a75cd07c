import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import fuzzycore as fz
from fuzzycore.learning.scaling import Scaler, convert

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal([5, -300], [0.1, 40], (50, 2)), RNG.random(50)


@pytest.mark.parametrize(
    ("scaler", "expected"),
    [
        (Scaler.standard(X, WEIGHTS), StandardScaler().fit(X, None, WEIGHTS).transform(X)),
        (Scaler.robust(X), 2 * RobustScaler(quantile_range=(16, 84)).fit_transform(X)),
        (Scaler.min_max(X), MinMaxScaler().fit_transform(X)),
        (Scaler.coded(X.min(axis=0), X.max(axis=0)), MinMaxScaler((-1, 1)).fit_transform(X)),
    ],
)
def test_it_scales_as_scikit_learn_does(scaler, expected):
    assert_allclose(scaler.transform(X), expected, atol=1e-12)
    assert_allclose(scaler.inverse_transform(expected), X)
    assert_allclose(scaler.inverse().transform(expected), X)


def test_one_unit_for_all_columns_keeps_the_ratios_of_distances():
    scaler = Scaler.isotropic(X)
    assert_allclose(pdist(scaler.transform(X)) * scaler.scale, pdist(X))


@pytest.mark.parametrize("make", [Scaler.standard, Scaler.robust, Scaler.min_max, Scaler.isotropic])
def test_constant_vast_and_tiny_columns(make):
    assert not make(np.full((5, 2), 0.1)).transform(np.full((5, 2), 0.1)).any()
    for size in (1e-200, 1e200):
        assert_allclose(make(size * X).transform(size * X), make(X).transform(X), atol=1e-9)


def test_a_converted_system_works_in_the_users_units():
    system = fz.FuzzySystem.gaussian([[-1, 0], [1, 1]], 1, [0, 1], 0.1, 0.1, [[1, 2], [0, -1]])
    inputs, outputs = Scaler.standard(X), Scaler(np.array([550.0]), np.array([20.0]))
    expected = 550 + 20 * system.predict(inputs.transform(X))
    assert_allclose(convert(system, inputs, outputs).predict(X), expected)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore import RecursiveLeastSquares
from fuzzycore.learning.least_squares import new_factor

pytestmark = pytest.mark.usefixtures("variant")


@pytest.mark.parametrize(("ridge", "forgetting"), [(0, 1), (3, 1), (0.5, 0.95)])
@pytest.mark.parametrize("features", [1, 7, 40])
def test_matches_lstsq(ridge, forgetting, features):
    rng = np.random.default_rng(features)
    X, y = rng.normal(size=(90, features)) * (rng.random((90, features)) < 0.8), rng.normal(size=90)
    roots = np.sqrt(forgetting ** np.arange(89.0, -1, -1))
    A = np.vstack([X * roots[:, None], np.sqrt(ridge * forgetting**90) * np.eye(features)])
    expected = np.linalg.lstsq(A, np.r_[y * roots, np.zeros(features)], rcond=None)[0]

    batch = RecursiveLeastSquares(features, ridge, forgetting).update(X, y)
    single = RecursiveLeastSquares(features, ridge, forgetting)
    factor = new_factor(np.zeros(features), ridge)
    for row, target in zip(X, y, strict=True):
        single.update(row, target)
        fz.reference.absorb(factor, row, target, forgetting)
    assert_allclose(batch.coef_, expected, atol=1e-11)
    assert_allclose(fz.reference.solve(factor), expected, atol=1e-11)
    assert_array_equal(single.coef_, batch.coef_)


def test_an_ill_conditioned_problem():
    X = np.vander(np.linspace(0, 1, 200), 14)
    assert np.linalg.cond(X) > 1e9  # the normal equations would keep no digit
    y = X @ np.ones(14)
    found = RecursiveLeastSquares(14, ridge=0).update(X, y).coef_
    assert_allclose(found, np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-5)


def test_undetermined_coefficients_are_the_shortest():
    assert_array_equal(RecursiveLeastSquares(2).coef_, 0)
    twins = RecursiveLeastSquares(2, ridge=0).update([[1, 1], [3, 3], [0.7, 0.7]], [2, 6, 1.4])
    assert_allclose(twins.coef_, [1, 1])


def test_forgetting_under_a_constant_input_stays_finite():
    fit = RecursiveLeastSquares(3, forgetting=0.5).update([[1, 2, 0]] * 5000, [5] * 5000)
    assert_allclose(fit.coef_, [1, 2, 0], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    fit = RecursiveLeastSquares(2, ridge=0).update(unit * np.array([[1, 0], [1, 1]]), [unit, 0])
    assert_allclose(fit.coef_, [1, -1])


def test_a_bad_batch_changes_nothing():
    fit = RecursiveLeastSquares(1).update([[1]], [2])
    before = fit.coef_
    for X, y, message in [
        ([[1], [np.nan]], [0, 0], "row 1, column 0"),
        ([[1, 2]], [0], "X must have shape"),
        ([[1]], [0, 0], "y must have shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.update(X, y)
    assert_array_equal(fit.coef_, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((0,), "n_features"), ((2, -1), "ridge"), ((2, 1, 0), "forgetting"), ((10**6,), "budget")],
)
def test_bad_settings(arguments, message):
    with pytest.raises(ValueError, match=message):
        RecursiveLeastSquares(*arguments)

"""The learned footprint: `type_reduce` as a prediction interval that follows the noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

import fuzzycore as fz


def noisy(rows, seed, *, curved=True):
    """The noise depends on an input that the mean does not."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 2))
    noise = 0.05 + 0.4 / (1 + np.exp(-5 * X[:, 1]))
    return X, (np.sin(3 * X[:, 0]) if curved else X[:, 0]) + noise * rng.normal(size=rows), noise


def coverage(ends, y):
    return np.mean((ends[0] <= y) & (y <= ends[1]))


@pytest.mark.parametrize(
    ("settings", "curved"),
    [({}, True), ({}, False), ({"readable": True, "max_epochs": 2}, True)],
)
def test_it_follows_the_noise_at_no_cost_in_accuracy(settings, curved):
    (X, y, _), (unseen, truth, noise) = noisy(800, 0, curved=curved), noisy(3000, 1, curved=curved)
    model, type1 = (
        fz.FuzzyRegressor(k, random_state=0, **settings).fit(X, y) for k in ("it2", "t1")
    )
    left, right = ends = model.system_.type_reduce(unseen)
    assert spearmanr(right - left, noise)[0] > 0.8
    assert 0.86 < coverage(ends, truth) < 0.94
    assert model.score(unseen, truth) == pytest.approx(
        type1.score(unseen, truth), abs=0.003 if settings else 1e-9
    )
    assert_allclose((left + right) / 2, model.predict(unseen), atol=1e-9)
    assert_allclose(fz.reference.type_reduce(model.system_, unseen[:50]), (left[:50], right[:50]))


@pytest.fixture(scope="module")
def type3():
    return fz.FuzzyRegressor("it3", levels=10, random_state=0).fit(*noisy(800, 0)[:2])


def test_the_levels_are_nested_and_hold_what_they_state(type3):
    X, y, _ = noisy(3000, 1)
    order = np.argsort(type3.system_.levels.shrink)
    ends = np.array([type3.system_.type_reduce(X, level=int(at)) for at in order])
    assert (np.diff(ends[:, 1] - ends[:, 0], axis=0) >= -1e-12).all()
    surplus = [coverage(own, y) for own in ends] - type3.level_coverages_[order]
    assert -0.03 < surplus.min() <= surplus.max() < 0.08
    assert 0.86 < coverage(type3.system_.type_reduce(X), y) < 0.94
    with pytest.raises(ValueError, match="level is 21, above the limit"):
        type3.system_.type_reduce(X, level=len(order))


@pytest.mark.parametrize("calibrate", [True, False])
def test_it_outlasts_partial_fit_and_keeps_to_n_rules(calibrate):
    model = fz.FuzzyRegressor("gt2", n_rules=3, calibrate=calibrate, random_state=0)
    system = model.fit(*noisy(300, 0)[:2]).partial_fit(*noisy(40, 2)[:2]).system_
    X, y, _ = noisy(3000, 1)
    assert (system.n_rules, system.sets.is_interval) == (3, False)
    assert 0.85 < coverage(system.type_reduce(X), y) < 0.96


def test_the_papers_systems_keep_their_own_footprint():
    model = fz.zoo.make("EWH IT3 NSFLS-1 (OLS-BP)", max_epochs=1).fit(*noisy(60, 0)[:2])
    assert model.system_.sets.is_interval
    assert not hasattr(model, "level_coverages_")


def test_a_grey_box_gives_it_for_the_prediction():
    X, y, _ = noisy(200, 0)
    X = np.column_stack([X, 10 * X[:, 0]])
    model = fz.GreyBoxRegressor(fz.FuzzyRegressor("it2", n_rules=2), 2).fit(X, y + X[:, 2])
    left, right = model.type_reduce(X)
    assert_allclose((left + right) / 2, model.predict(X), atol=1e-9)
    assert coverage((left, right), y + X[:, 2]) > 0.85

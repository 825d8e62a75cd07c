"""The kernels and the reference against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.model.level_plan import plan_levels
from fuzzycore.model.lines import Lines
from oracles import brute_force, random_rows, random_system

gaussian = fz.FuzzySystem.gaussian
pytestmark = pytest.mark.usefixtures("variant")


@pytest.mark.parametrize("seed", range(120))
def test_random_systems_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    system = random_system(rng)
    X = random_rows(rng, system, 9)
    expected = np.array([[brute_force(system, x, o) for o in range(system.n_outputs)] for x in X])
    for found in (system.type_reduce(X), fz.reference.type_reduce(system, X)):
        assert_allclose(np.stack(found, -1).reshape(expected.shape), expected, atol=1e-9, rtol=0)
    assert_allclose(system.predict(X).ravel(), expected.mean(axis=2).ravel(), atol=1e-9, rtol=0)


@pytest.mark.parametrize("seed", range(60))
def test_larger_systems_match_the_reference_and_single_rows(seed):
    rng = np.random.default_rng(seed)
    system = random_system(rng, rules=int(rng.choice([25, 33, 64, 130])))
    X = random_rows(rng, system, 45)
    assert_allclose(system.type_reduce(X), fz.reference.type_reduce(system, X), atol=1e-9, rtol=0)
    assert_allclose(system.firing(X), fz.reference.firing(system, X), rtol=1e-11, atol=1e-300)
    assert_array_equal(system.predict(X), [system.predict_one(x) for x in X])
    assert_array_equal(system.predict(X), system.predict(X, n_threads=2))
    assert_array_equal(system.predict(X)[::-1], system.predict(X[::-1]))


@pytest.mark.parametrize("levels", [fz.Levels.type3(1000), fz.Levels.general(100_000, "wh")])
def test_many_levels(levels):
    rng = np.random.default_rng(1)
    system = random_system(rng, rules=6, levels=levels, mean_spread=0.2)
    X = random_rows(rng, system, 4)
    assert_allclose(system.type_reduce(X), fz.reference.type_reduce(system, X), atol=1e-10, rtol=0)


@pytest.mark.parametrize("method", ["walk", "sweep"])
@pytest.mark.parametrize("seed", range(30))
def test_each_way_through_the_levels_on_constant_consequents(method, seed):
    rng = np.random.default_rng(seed)
    levels = fz.Levels.type3(15) if method == "walk" else fz.Levels.general(900)
    system = random_system(rng, rules=int(rng.choice([3, 9, 30])), levels=levels, slopes=None)
    if not system.is_interval:
        system = replace(system, consequent_spreads=1)
    lines = Lines(system.consequents.T.copy(), system.consequent_spreads.T.copy())
    plan = plan_levels(levels, system.n_rules, lines, averaged=True)
    assert plan.walks if method == "walk" else plan.zones
    X = random_rows(rng, system, 45)
    assert_allclose(system.type_reduce(X), fz.reference.type_reduce(system, X), atol=1e-9, rtol=0)
    assert_array_equal(system.predict(X), [system.predict_one(x) for x in X])


@pytest.mark.parametrize("flip", [1, -1])
def test_consequent_ends_that_all_meet_at_one_level(flip):
    spreads = np.arange(8.0)
    levels = fz.Levels(np.linspace(0, 1, 17), np.ones(17))
    system = gaussian(
        spreads[:, None], 2, flip * spreads / 2, mean_spread=0.5, consequent_spread=spreads,
        levels=levels,
    )  # fmt: skip
    X = np.linspace(-3, 10, 12)[:, None]
    expected = np.transpose([brute_force(system, x) for x in X])
    assert_allclose(system.type_reduce(X), expected, atol=1e-12, rtol=0)


def test_more_rules_than_a_block_holds():
    rng = np.random.default_rng(2)
    system = random_system(rng, rules=9000, levels=fz.Levels.type3(5), mean_spread=0.1)
    X = random_rows(rng, system, 10)
    assert_allclose(system.predict(X), fz.reference.predict(system, X), atol=1e-9, rtol=0)


def test_shared_sets_and_omitted_inputs():
    rng = np.random.default_rng(3)
    system = gaussian(rng.random((5, 2)), 0.3, rng.random(5), 0.1, 0.1, input_noise=0.2)
    system = replace(system, rules=[[0, 1], [0, 3], [-1, 3], [2, -1], [-1, -1]])
    X = rng.random((10, 2))
    expected = [brute_force(system, x).mean() for x in X]
    assert_allclose(system.predict(X), expected, atol=1e-12)
    assert_allclose(fz.reference.predict(system, X), expected, atol=1e-12)


@pytest.mark.parametrize(("tnorm", "join"), [("product", np.multiply), ("min", np.minimum)])
def test_non_singleton_firing_is_the_supremum(tnorm, join):
    system = gaussian([[0.0]], 0.5, [1.0], mean_spread=0.4, input_noise=0.7, tnorm=tnorm)
    grid, X = np.linspace(-5, 5, 200_001), np.linspace(-2, 2, 21)[:, None]
    reading = np.exp(-(((grid - X) / 0.7) ** 2) / 2)
    distances = (np.abs(grid) + 0.4, np.maximum(np.abs(grid) - 0.4, 0))
    expected = [join(reading, np.exp(-((d / 0.5) ** 2) / 2)).max(axis=1) for d in distances]
    assert_allclose(np.squeeze(system.firing(X)), expected, atol=1e-4)


@pytest.mark.parametrize("levels", [None, fz.Levels.type3(100)])
@pytest.mark.parametrize("spread", [0, 0.001])
def test_a_row_far_from_every_rule_follows_the_nearest(levels, spread):
    system = gaussian([[0.0], [1.0]], 0.004, [10.0, 20.0], spread, levels=levels)
    assert_allclose(system.predict([[0.4], [0.6], [-9], [9]]), [10, 20, 10, 20], rtol=1e-14)


@pytest.mark.parametrize("seed", range(30))
def test_any_finite_input_stays_within_constant_consequents(seed):
    rng = np.random.default_rng(seed)
    system = random_system(rng, rules=12, slopes=None)
    X = rng.choice([0.5, 1e8, -1e17, 1e150, 1.7e308, -1.7e308], (40, system.n_inputs))
    y = system.predict(X).reshape(40, -1)
    assert (y >= (system.consequents - system.consequent_spreads).min(axis=0)).all()
    assert (y <= (system.consequents + system.consequent_spreads).max(axis=0)).all()


@pytest.mark.parametrize("unit", [1e-250, 1e250])
def test_the_units_of_inputs_and_outputs_do_not_matter(unit):
    rng = np.random.default_rng(4)
    means, consequents, X = rng.random((20, 2)), rng.normal(size=20), rng.random((40, 2))

    def predict(u):
        system = gaussian(
            means * u, 0.2 * u, consequents * u, 0.1 * u, 0.3 * u, None, 0.1 * u,
            levels=fz.Levels.type3(50),
        )  # fmt: skip
        return system.predict(X * u) / u

    assert_allclose(predict(unit), predict(1), atol=1e-12)


def test_a_firing_below_the_cutoff_is_exactly_zero():
    system = gaussian([[0.0]], 1, [1.0])
    upper = system.firing(np.sqrt([[2 * 699.9], [2 * 700.1]]))[1]
    assert upper[0, 0] == pytest.approx(np.exp(-699.9), rel=1e-11, abs=0)
    assert upper[1, 0] == 0


def test_linear_consequents_with_as_many_rows_as_inputs():
    system = gaussian([[0, 0], [1, 1]], 1, [0, 0], slopes=[[1, 2], [1, 2]])
    assert_allclose(system.predict([[1, 2], [3, 4]]), [5, 11])


def test_wh_with_one_alpha_is_type_1_on_the_middle_firings():
    system = gaussian([[0], [1]], 0.5, [0, 1], 0.2, 0.3, levels=fz.Levels.general(1, "wh"))
    middle = np.mean(system.firing([[0.3]]), axis=0)[0]
    assert_allclose(system.type_reduce([[0.3]]), middle[1] / middle.sum())

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.backpropagation import RIDGE, plan_steps
from fuzzycore.model import parameters
from fuzzycore.model.engine import build_engine
from oracles import random_system

pytestmark = pytest.mark.usefixtures("variant")


@pytest.mark.parametrize("least_squares", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_steps_match_the_reference(seed, least_squares):
    rng = np.random.default_rng(seed)
    system = random_system(rng, rules=int(rng.choice([5, 12])), awkward=False)
    X, Y = rng.random((12, system.n_inputs)), rng.normal(size=(12, system.n_outputs))
    rows = (X, Y, rng.uniform(0.5, 2, 12), rng.permutation(12))
    steps = plan_steps(system, least_squares=least_squares)
    steps = steps._replace(rates=steps.rates / 100)
    expected = fz.reference.learn_rows(system, *rows, *copy.deepcopy(steps))
    engine = build_engine(system, trainable=True)
    fz.kernels.active.learn_rows(engine, *rows, *steps)
    assert_allclose(engine.parameters, parameters.pack(expected), atol=1e-8)


def test_with_the_sets_held_still_ols_is_ridge_regression():
    rng = np.random.default_rng(0)
    start = rng.normal(size=6)
    system = fz.FuzzySystem.gaussian(rng.random((6, 2)), 0.3, start)
    X, y = rng.random((80, 2)), rng.normal(size=80)
    rates, floors, factors = plan_steps(system, least_squares=True)
    engine = build_engine(system, trainable=True)
    rows = (X, y[:, None], np.ones(80), np.arange(80))
    fz.kernels.active.learn_rows(engine, *rows, 0 * rates, floors, factors)
    A = system.firing(X)[1]
    A /= A.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(A.T @ A + RIDGE * np.eye(6), A.T @ y + RIDGE * start)
    assert_allclose(parameters.groups(system, engine.parameters).consequents[0], expected)

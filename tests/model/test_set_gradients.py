"""Gradients of hand-written systems, whose sets of any shape shift and stretch."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fuzzycore.learning.gradients import TrainableSystem
from fuzzycore.model import parameters
from fuzzycore.model.engine import build_engine
from rule_bases import random_rule_base

pytestmark = pytest.mark.usefixtures("variant")


def trainable(rng):
    return replace(
        random_rule_base(rng), output_sets=None, omitted=None, defuzzifier="average", fallback=0
    )


@pytest.mark.parametrize("seed", range(40))
def test_gradients_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    system = trainable(rng)
    X = rng.random((5, system.n_inputs))
    predictions, gradients = TrainableSystem(system).jacobian(X)
    assert_allclose(predictions.ravel(), system.predict(X).ravel(), atol=1e-10)
    vector = parameters.pack(system)
    for at in np.flatnonzero(vector[: 3 * len(system.sets)]):
        step = 1e-6 * (np.arange(len(vector)) == at)
        up, down = (parameters.unpack(system, vector + way * step).predict(X) for way in (1, -1))
        expected = (up - down).reshape(len(X), -1).T / 2e-6
        assert_allclose(gradients[:, :, at], expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_an_engine_follows_its_moving_parameters(seed):
    rng = np.random.default_rng(seed)
    system = trainable(rng)
    if system.has_gaussian_rules:
        system = replace(system, weights=np.full(system.n_rules, 0.5))
    engine, x = build_engine(system, trainable=True), rng.random((40, system.n_inputs))
    engine.parameters[:] *= rng.uniform(0.9, 1.1, len(engine.parameters))
    found = np.empty((40, system.n_outputs))
    engine.run(0, x, found, found)
    expected = parameters.unpack(system, engine.parameters).predict(x)
    assert_allclose(found.ravel(), expected.ravel(), atol=1e-10)

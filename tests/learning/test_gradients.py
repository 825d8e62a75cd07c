from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.gradients import TrainableSystem
from fuzzycore.model import parameters
from oracles import random_rows, random_system

pytestmark = pytest.mark.usefixtures("variant")


def finite_differences(system, X, output):
    vector, size = parameters.pack(system), parameters.gradient_size(system)
    shared = 3 * len(system.sets)
    columns = []
    for j in range(size):
        step = np.zeros_like(vector)
        at = j if j < shared else j + output * (size - shared)
        step[at] = 1e-6 * (vector[at] != 0)  # a type-1 system's spreads are not parameters
        up, down = (parameters.unpack(system, vector + sign * step).predict(X) for sign in (1, -1))
        columns.append((up - down).reshape(len(X), -1)[:, output] / 2e-6)
    return np.transpose(columns)


@pytest.mark.parametrize("seed", range(30))
def test_gradients_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    system = random_system(rng, awkward=False)
    if seed % 3 == 0 and system.n_rules > 2:  # share the first rule's sets, and omit one
        rules = system.rules.copy()
        rules[1, 0], rules[2, -1] = rules[0, 0], -1
        system = replace(system, rules=rules)
    X = rng.random((4, system.n_inputs))
    predictions, gradients = TrainableSystem(system).jacobian(X)
    assert_allclose(predictions.ravel(), system.predict(X).ravel(), atol=1e-10)
    for output, found in enumerate(gradients):
        assert_allclose(found, finite_differences(system, X, output), atol=2e-6)


@pytest.mark.parametrize("seed", range(30))
def test_gradients_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    system = random_system(rng, rules=int(rng.choice([3, 25, 90])), awkward=False)
    X = random_rows(rng, system, 5)
    for output, found in enumerate(TrainableSystem(system).jacobian(X)[1]):
        expected = [fz.reference.gradient(system, x, output)[1] for x in X]
        assert_allclose(found, expected, atol=1e-8)

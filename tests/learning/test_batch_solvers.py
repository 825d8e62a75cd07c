import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import huber

import fuzzycore as fz
from fuzzycore.learning import adam, coordinates
from fuzzycore.learning.distillation import gaussian_process
from fuzzycore.learning.levenberg import levenberg_marquardt
from fuzzycore.learning.problem import Problem


def case(spread=0.0, linear=True, outputs=2, rules=4):
    rng = np.random.default_rng(0)
    system = fz.FuzzySystem.gaussian(
        rng.normal(size=(rules, 3)),
        rng.uniform(1, 2, (rules, 3)),
        rng.normal(size=(rules, outputs)),
        spread,
        spread,
        rng.normal(size=(rules, outputs, 3)) if linear else None,
    )
    X, Y, weights = rng.normal(size=(200, 3)), rng.normal(size=(200, outputs)), rng.random(200)
    return system, Problem(X, Y, weights / weights.mean(), rng, 1, float, np.arange(200))


@pytest.mark.usefixtures("variant")
@pytest.mark.parametrize("limit", [100, 0.5])
@pytest.mark.parametrize(
    ("make", "spread", "linear", "rules"),
    [
        (adam._matrix_gradient, 0, True, 4),
        (adam._matrix_gradient, 0, True, 37),
        (adam._matrix_gradient, 0, False, 4),
        (adam._kernel_gradient, 0.2, True, 4),
    ],
)
def test_adams_gradients_match_finite_differences(make, spread, linear, rules, limit):
    system, problem = case(spread, linear, rules=rules)
    point, free = coordinates.coordinates_of(system), coordinates.movable(system)

    def loss(at):
        errors = coordinates.system_at(system, at).predict(problem.X) - problem.Y
        return problem.weights @ huber(limit, errors).sum(axis=1)

    gradient = make(system, point.astype(np.float32), problem, problem.weights, limit)
    gradient(np.arange(7))  # which must leave nothing behind
    found = gradient(np.arange(200))
    assert_allclose(found[free], approx_fprime(point, loss)[free], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("spread", [0, 0.2])
def test_levenberg_marquardt_recovers_the_system_that_made_the_rows(spread):
    system, problem = case(spread)
    problem.Y[:] = system.predict(problem.X)
    point = coordinates.coordinates_of(system)
    start = coordinates.system_at(system, point * problem.rng.uniform(0.8, 1.2, len(point)))
    assert problem.error(levenberg_marquardt(start, problem, 40).system) < 1e-3 * problem.error(
        start
    )


@pytest.mark.parametrize("rough", [[], [0.3, -0.4, -1]])
def test_the_gaussian_process_gradient_matches_finite_differences(rough):
    _, problem = case()
    data = problem.X[:40], np.tanh(problem.X[:40]), np.sin(problem.X[:40, 0]), problem.weights[:40]
    settings = np.array([-0.5, 0.2, -1, *rough, 0.3, 0.6, 0.9, -1, -3])
    expected = approx_fprime(settings, lambda at: gaussian_process._cost(at, *data)[0], 1e-6)
    assert_allclose(gaussian_process._cost(settings, *data)[1], expected, atol=1e-3)


@pytest.mark.usefixtures("variant")
def test_the_covariance_matches_its_formula():
    A, B = (np.random.default_rng(rows).normal(size=(2, rows, 3)) for rows in (5, 70))
    straight, blocks = cdist(A[0], B[0]), cdist(A[1], B[1], "cityblock")
    expected = (1 + straight) * np.exp(-straight) + 0.3 * np.exp(-blocks)
    assert_allclose(gaussian_process._covariance(A, B, 0.3), expected, rtol=1e-12)


@pytest.mark.usefixtures("variant")
def test_adams_steps_match_their_formula():
    rng = np.random.default_rng(0)
    point, rates = rng.uniform(0.1, 3, (2, 47)).astype(np.float32)
    expected, mean, square = point.astype(float), 0, 0
    optimiser = fz.kernels.active.Adam(point, rates, np.full_like(point, 0.2), 10, 0.5, 0.1)
    for gradient in rng.normal(size=(5, 47)):
        optimiser.step(gradient.astype(np.float32), 0.05)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        move = rates * mean / np.sqrt(square)
        move[:10] /= np.maximum(expected[20:30], 0.5)
        move[20:30] *= np.maximum(expected[20:30], 1)
        move[20:] += 0.1 * expected[20:]
        expected = np.maximum(expected - 0.05 * move, 0.2)
    assert_allclose(point, expected, rtol=1e-4)

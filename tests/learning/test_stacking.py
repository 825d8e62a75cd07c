import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from fuzzycore.learning.distillation.stacking import stack
from problems import held_out

NOISE = np.random.default_rng(0).normal(size=(3, 4000))


def test_independent_errors_are_weighted_by_their_precisions():
    weights, stacked = stack([held_out(NOISE[0]), held_out(2 * NOISE[1])])
    assert_allclose(weights, [0.8, 0.2], atol=0.02)
    assert stacked.mean_square() == pytest.approx(0.8, rel=0.05)


def test_the_weights_are_those_of_a_constrained_optimiser():
    errors = np.array([[1, 0.5, 0], [1, -0.7, 0.3], [0.2, 0, 1.5]]) @ NOISE
    rows = np.random.default_rng(1).uniform(0.1, 2, 4000)
    best = minimize(
        lambda weights: np.average((weights @ errors) ** 2, weights=rows),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    weights, stacked = stack([held_out(own, rows) for own in errors])
    assert_allclose(weights, best.x, atol=0.01)
    assert_allclose(stacked.errors[:, 0], weights @ errors)


@pytest.mark.parametrize("other", [2 * NOISE[0], 6 * NOISE[1]], ids=["negative", "slight"])
def test_a_model_whose_best_weight_is_negative_or_slight_gets_none(other):
    assert stack([held_out(NOISE[0]), held_out(other)])[0].tolist() == [1, 0]


def test_the_rows_that_weigh_most_decide():
    first = np.arange(4000) < 2000
    errors, rows = (NOISE[0] * ~first, NOISE[1] * first), np.where(first, 9.0, 1.0)
    assert_allclose(stack([held_out(own, rows) for own in errors])[0], [0.9, 0.1], atol=0.02)

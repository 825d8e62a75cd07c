import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from fuzzycore.learning.distillation.gaussian_process import GaussianProcess, _cost
from problems import problem_of

RNG = np.random.default_rng(0)
X, NOISE, WEIGHTS = RNG.normal(size=(120, 3)), RNG.normal(size=120), RNG.uniform(0.5, 2, 120)
Y = np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] + 0.05 * NOISE


def test_without_warps_it_predicts_as_scikit_learns_matern_process():
    problem, scales = problem_of(X, Y, WEIGHTS), np.array([1.5, 0.4, 0.1])
    process = GaussianProcess(problem, rough=False)
    process.theta = np.r_[np.log(scales), 0, 0, 0, 0, np.log(0.02)]
    kernel = Matern(np.sqrt(3) / scales, nu=1.5)
    peer = GaussianProcessRegressor(kernel, alpha=0.02 / problem.weights, optimizer=None).fit(X, Y)
    assert_allclose(process.fit(problem)(X + 0.3), peer.predict(X + 0.3), atol=1e-9)


def test_the_cost_is_minus_the_log_likelihood_at_the_best_amplitude():
    theta = np.r_[np.full(3, np.log(0.7)), np.full(3, 0.5), 0, np.log(0.1)]  # the priors' mode
    covariance = Matern(np.sqrt(3) / 0.7, nu=1.5)(X) + np.diag(0.1 / WEIGHTS)
    amplitude = Y @ np.linalg.solve(covariance, Y) / 120
    expected = -multivariate_normal(cov=amplitude * covariance).logpdf(Y)
    constant = 60 * (1 + np.log(2 * np.pi))
    assert _cost(theta, X, 0 * X, Y, WEIGHTS)[0] + constant == pytest.approx(expected)


def test_tuning_ranks_the_inputs_and_removes_noise():
    process = GaussianProcess(problem_of(X, Y), rough=False)
    assert process.theta[0] > process.theta[1] > process.theta[2]
    assert np.std(process.fit(problem_of(X, Y))(X) - (Y - 0.05 * NOISE)) < 0.04


@pytest.mark.parametrize("by_day", [False, True])
def test_the_rough_term_earns_its_place_only_where_rows_share_offsets(by_day):
    rng = np.random.default_rng(1)
    day, offsets = rng.integers(30, size=120), rng.normal(0, 0.5, 30)
    problem = problem_of(np.c_[X[:, :2], (day - 15) / 9], Y + by_day * offsets[day])
    smooth, rough = (GaussianProcess(problem, rough=form).akaike for form in (False, True))
    assert (rough < smooth) == by_day

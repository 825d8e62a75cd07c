import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.signal import lfilter

from fuzzycore.learning.calibration import _evidence, calibration_of, representative
from fuzzycore.learning.scaling import Scaler
from problems import held_out, problem_of

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(-1.7, 1.7, (3000, 2)), RNG.normal(size=3000)
INPUTS, OUTPUTS = Scaler(np.full(2, 50.0), np.full(2, 10.0)), Scaler(np.ones(1), np.full(1, 3.0))


def calibrated(errors, time_order=False):
    problem = problem_of(X[: len(errors)], errors)
    return calibration_of(problem, held_out(errors, time_order=time_order), INPUTS, OUTPUTS)


def test_normal_errors_give_normal_quantiles_in_the_users_units():
    calibration = calibrated(0.5 * NOISE)
    assert calibration.spread is None
    for coverage in (0.5, 0.9):
        expected = stats.norm(scale=1.5).interval(coverage)[1]
        assert calibration.quantile(coverage)[0] == pytest.approx(expected, rel=0.04)


def test_the_width_follows_the_input_that_the_errors_grow_with():
    calibration = calibrated(np.exp(X[:, 0] / 2) * NOISE)
    at = np.array([[-1.0, 0], [0, -1], [0, 1], [1, 0]])
    widths = calibration.quantile(0.9) * calibration.scale(INPUTS.inverse_transform(at))
    assert_allclose(widths[:, 0], 3 * stats.norm.ppf(0.95) * np.exp(at[:, 0] / 2), rtol=0.12)
    assert widths[1] == widths[2]


def test_correlated_errors_widen_the_interval_as_students_t_does():
    errors = lfilter([1], [1, -0.9], NOISE[:100])
    ranks = stats.zscore(stats.rankdata(errors))
    correlation = ranks[1:] @ ranks[:-1] / 100
    factor = stats.t(100 * (1 - correlation) / (1 + correlation)).ppf(0.95) / stats.norm.ppf(0.95)
    assert factor > 1.05
    assert_allclose(calibrated(errors, True).scores[:, 0], factor * 3 * np.sort(np.abs(errors)))


def test_the_evidence_is_the_kruskal_wallis_statistic():
    x, sizes = X[:500, 0], np.exp(X[:500, 0] / 5) * np.abs(NOISE[:500])
    expected = stats.kruskal(*sizes[np.argsort(x)].reshape(5, -1)).statistic
    assert _evidence(problem_of(x[:, None], sizes))[0] == pytest.approx(expected, rel=0.005)


def test_representative_scores_are_the_quantiles_of_rows_repeated_by_their_weight():
    scores, weights = np.abs(X[:40]), np.resize([1, 5, 4, 2], 40)
    repeated = np.sort(np.repeat(scores, weights, axis=0), axis=0)
    assert_array_equal(representative(scores, weights), repeated[1::3])
    assert len(representative(np.abs(X), np.ones(3000))) == 2000

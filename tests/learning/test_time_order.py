import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import rankdata
from statsmodels.tsa.stattools import acf

from fuzzycore.learning.time_order import autocorrelation, in_time_order
from problems import held_out, problem_of

RNG = np.random.default_rng(0)
X, WHITE = RNG.normal(size=(400, 3)), RNG.normal(size=400)
DRIFTING, BRIEF = lfilter([1], [1, -0.9], WHITE), lfilter([1, 1], [1], WHITE)
SWEPT = np.indices((5, 8, 10)).reshape(3, -1).T * 1.0
SMOOTH = np.sin(np.arange(400)[:, None] / [9, 14, 23])


def test_the_autocorrelation_is_statsmodels_of_the_ranks_of_the_most_correlated_output():
    expected = acf(rankdata(DRIFTING), nlags=3)[1:]
    assert_allclose(autocorrelation(np.c_[WHITE, DRIFTING], [1, 2, 3]), expected)


@pytest.mark.parametrize(
    ("inputs", "errors", "expected"),
    [
        pytest.param(X, WHITE, False, id="independent rows"),
        pytest.param(X, DRIFTING, True, id="drifting errors"),
        pytest.param(X, BRIEF, True, id="errors shared with the next row"),
        pytest.param(SWEPT, BRIEF, False, id="the same in a designed experiment"),
        pytest.param(SWEPT, DRIFTING, True, id="a designed experiment that drifts"),
        pytest.param(SMOOTH, WHITE, True, id="smooth inputs"),
        pytest.param(np.sort(X, axis=0), WHITE, False, id="sorted inputs"),
        pytest.param(X[:49], DRIFTING[:49], False, id="too few rows to tell"),
    ],
)
def test_what_counts_as_time_order(inputs, errors, expected):
    times = np.random.default_rng(1).permutation(len(errors))  # the solvers shuffle their rows
    problem = problem_of(inputs[times], errors[times], times=times)
    assert in_time_order(problem, held_out(errors[times])) is expected


@pytest.mark.parametrize(("errors", "given"), [(WHITE, True), (DRIFTING, False)])
def test_the_user_overrules_the_test(errors, given):
    assert in_time_order(problem_of(X, errors, time_order=given), held_out(errors)) is given

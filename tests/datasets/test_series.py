import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.online.compensation import compensate


def test_mackey_glass_matches_small_euler_steps():
    x = [0.0] * 17_000 + [1.2]
    for _ in range(200_000):
        x.append(x[-1] + (0.2 * x[-17_001] / (1 + x[-17_001] ** 10) - 0.1 * x[-1]) / 1000)
    series = np.array(x[17_000::1000])
    X, y = fz.datasets.mackey_glass(60)
    assert_allclose(X[0], series[[100, 106, 112, 118]], atol=2e-3)
    assert_allclose(y, series[124:184], atol=2e-3)


def test_the_noise_is_a_share_of_the_series_deviation():
    clean, noisy = (fz.datasets.mackey_glass(2000, noise)[1] for noise in (0, 0.2))
    assert rmse(noisy, clean) == pytest.approx(0.2 * clean.std(), rel=0.05)


def test_pi_compensation_by_hand():
    assert_allclose(compensate([4, 4, 4, 4], [0, np.nan, 0, 0], 0.5, 0.25), [4, 1, 1, 2.25])


def test_model_pi_helps_and_uses_only_earlier_bars():
    bars = fz.datasets.hot_strip_mill(2000)
    estimate, measured = bars["model_estimate"], bars["entry_temp"].to_numpy(copy=True)
    assert rmse(bars["model_pi"], measured) < rmse(estimate, measured)
    measured[50:] += 100
    assert_array_equal(compensate(estimate, measured)[:51], bars["model_pi"][:51])

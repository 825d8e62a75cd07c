import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz


def test_least_squares_on_every_lag_recovers_the_stated_dynamics():
    X, y = fz.datasets.continuous_process(20_000, return_X_y=True)
    lagged = np.stack([np.roll(X - X.mean(axis=0), lag, axis=0) for lag in range(70)], axis=2)
    fit = np.linalg.lstsq(lagged[70:].reshape(-1, 350), y[70:] - y.mean(), rcond=None)[0]
    responses = fit.reshape(5, 70)
    assert_allclose(responses.sum(axis=1) * X.std(axis=0), [-0.6, 0.8, 0.4, 0, 0], atol=0.04)
    assert [np.argmax(own > own.max() / 2) for own in np.abs(responses[:3])] == [12, 3, 30]


def test_lab_samples_are_some_of_the_same_measurements():
    every, lab = (fz.datasets.continuous_process(50, lab_every=n)["purity"] for n in (1, 10))
    assert_array_equal(lab.dropna(), every[::10])

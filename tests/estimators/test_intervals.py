import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.model.calibration import Calibration


def covered(model, X, y):
    low, high = model.predict_interval(X)
    return np.mean((low <= y) & (y <= high))


def test_the_quantile_is_conformal():
    calibration = Calibration(np.arange(19.0, 0, -1)[:, None])
    assert [calibration.quantile(share)[0] for share in (0.5, 0.9, 0.96)] == [10, 18, np.inf]
    for wrong in (0, 1, 90):
        with pytest.raises(ValueError, match="coverage"):
            calibration.quantile(wrong)


def test_intervals_are_wider_where_the_noise_is_greater():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (5000, 3))
    y = X[:, 0] + rng.normal(0, 0.02 + 0.3 * X[:, 1])
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, random_state=0).fit(X[:1000], y[:1000])
    low, high = model.predict_interval([[0.5, 0.1, 0.5], [0.5, 0.9, 0.5]])
    assert (high - low)[1] > 2 * (high - low)[0]
    assert not model.predictor_.calibration.time_order
    assert covered(model, X[1000:], y[1000:]) == pytest.approx(0.9, abs=0.04)


def test_rows_in_time_order_are_calibrated_on_later_blocks():
    shares = []
    for seed in range(12):
        slow = lfilter([0.2], [1, -0.98], np.random.default_rng(seed).normal(size=(4, 800))).T
        X, y = slow[:, :3], slow[:, 0] + slow[:, 3]
        settings = {"solver": "anfis", "n_rules": 10, "max_epochs": 2, "random_state": 0}
        models = [
            fz.FuzzyRegressor(time_order=said, **settings).fit(X[:400], y[:400])
            for said in (None, False)
        ]
        assert models[0].predictor_.calibration.time_order
        shares.append([covered(model, X[400:], y[400:]) for model in models])
    found, shuffled = np.mean(shares, axis=0)
    assert found > 0.85
    assert shuffled < 0.6


@pytest.mark.parametrize("order", ["time", "an input", "the target"])
def test_smoothly_wandering_inputs_are_taken_for_time_and_sorted_ones_are_not(order):
    rng = np.random.default_rng(0)
    X = lfilter([0.1], [1, -0.99], rng.normal(size=(1500, 3)), axis=0)
    X[:, 1:] += 3 * X[:, :1]
    y = X.sum(axis=1) + rng.normal(0, 0.1, 1500)
    rows = np.argsort({"time": np.arange(1500), "an input": X[:, 0], "the target": y}[order])
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, random_state=0).fit(X[rows], y[rows])
    assert model.predictor_.calibration.time_order == (order == "time")


def test_a_designed_sweep_is_not_taken_for_time(shared):
    data = pd.read_csv(shared / "data" / "yacht.csv")
    model = fz.FuzzyRegressor(solver="lm", n_rules=2, max_epochs=5, random_state=0)
    assert not model.fit(data.iloc[:, :-1], data.iloc[:, -1]).predictor_.calibration.time_order


def test_no_calibration_is_an_error():
    X = np.arange(20.0)[:, None]
    with pytest.raises(ValueError, match="calibrate=True"):
        fz.FuzzyRegressor(solver="lm", calibrate=False).fit(X, X).predict_interval(X)

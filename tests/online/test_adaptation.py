"""How well the sensor follows a process. The mill is simulated."""

import copy
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.learning.backpropagation import plan_steps
from fuzzycore.learning.metrics import rmse
from fuzzycore.model.calibration import Calibration
from fuzzycore.online import thresholds
from fuzzycore.online.settings import METHODS
from fuzzycore.reference.adaptation import Adaptation, Kalman
from streams import feed, mill, mill_arrays, trained


@pytest.mark.parametrize("retuned", [False, True])
def test_the_kernels_match_the_reference(variant, retuned, monkeypatch):
    rng = np.random.default_rng(0)
    for name, value in vars(thresholds.TUNING).items() if retuned else ():
        monkeypatch.setattr(thresholds.TUNING, name, 0.9 * value)
    system = fz.FuzzySystem.gaussian(rng.random((5, 2)), 0.3, np.arange(5.0), mean_spread=0.05)
    box, calibration = np.array([[0, 0], [1, 1]]), Calibration(np.array([[0.2]]))
    sensor = fz.SoftSensor(fz.Predictor(system, box, calibration=calibration))
    twin, waiting = Adaptation(sensor._plan), {}
    for t, x in enumerate(rng.random((300, 2))):
        firing, product = np.add(*system.firing([x]))[0], t // 20 % 3
        sample = twin.estimate(system.predict_one(x), firing / firing.sum(), x, product)
        assert sensor.estimate(x, t, product).value == pytest.approx(sample.value, abs=1e-8)
        waiting[t] = (
            sample,
            sample.model + 0.1 * (product + x[0] + np.sin(t / 9) + rng.uniform(-1, 1)),
        )
        if len(waiting) > 2:  # late, and out of order
            key = min(waiting) if t % 3 else sorted(waiting)[1]
            assert sensor.observe(key, waiting[key][1]) == "learned"
            twin.observe(*waiting.pop(key))


def test_the_reference_filter_is_ridge_regression_while_nothing_drifts():
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30.0)
    kalman = Kalman(np.full(3, 4.0))
    for row, value in zip(X, y, strict=True):
        kalman.correct(row, value, 1.0)
    np.testing.assert_allclose(kalman.mean, np.linalg.solve(X.T @ X + np.eye(3) / 4, X.T @ y))


@pytest.mark.parametrize("delay", [1, 5])
@pytest.mark.parametrize(
    "kind", ["noise", "walk", "smooth", "heavy tails", "gain", "growing noise"]
)
def test_it_is_never_much_worse_than_the_model_or_the_last_measurement(kind, delay):
    model, X, _ = mill_arrays()
    rng, frozen = np.random.default_rng(1), model.predict(X)
    shocks, ramp = rng.normal(size=len(X)), np.linspace(0, 1, len(X))
    y = {
        "noise": frozen + 2 * shocks,
        "walk": 1080 + shocks.cumsum() / 2,
        "smooth": 1080 + lfilter([0.1], [1, -1.9, 0.905], shocks),
        "heavy tails": frozen + rng.standard_t(3, len(X)),
        "gain": frozen + 8 * ramp * (X[:, 1] - 18) + shocks,
        "growing noise": frozen + np.where(ramp < 0.5, 0.5, 10) * shocks,
    }[kind]
    value, low, high = feed(fz.SoftSensor(model), X, y, delay)[20:].T
    best = min(rmse(frozen[20:], y[20:]), rmse(y[20 - delay : -delay], y[20:]))
    assert rmse(value, y[20:]) < {"smooth": 0.7, "gain": 0.4}.get(kind, 1.05) * best
    assert 0.87 < np.mean((low <= y[20:]) & (y[20:] <= high)) < 0.93


@pytest.mark.parametrize("coverage", [0.5, 0.99])
def test_other_coverages_hold(coverage):
    model, X, y = mill_arrays()
    _, low, high = feed(fz.SoftSensor(model, coverage), X, y, 2).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.01)


def test_the_units_do_not_matter():
    rng, found = np.random.default_rng(0), []
    X, noise = rng.random((200, 1)), rng.normal(0.3, 0.1, 200)
    for a, b in ((1, 1), (1e6, 1e-6)):
        system = fz.FuzzySystem.gaussian([[0], [a]], 0.4 * a, [b, 2 * b])
        found.append(feed(fz.SoftSensor(system), a * X, system.predict(a * X) + b * noise) / b)
    np.testing.assert_allclose(*found, rtol=1e-7)


@pytest.mark.parametrize("products", [3, 20])
def test_a_product_is_remembered_across_campaigns(products):
    model, X, _ = mill_arrays()
    rng, groups = np.random.default_rng(2), np.arange(len(X)) // 20 % products
    offsets = np.linspace(-8, 8, products)[rng.permutation(products)]
    truth = model.predict(X) + offsets[groups]
    sensor = fz.SoftSensor(model)
    value = feed(sensor, X, truth + rng.normal(0, 1, len(X)), groups=groups)[:, 0]
    assert rmse(value[1000::20], truth[1000::20]) < 1
    biases = np.array([sensor.group_biases()[str(group)] for group in range(products)])
    assert np.std(biases - offsets) < 0.7

    group = offsets.argmax()
    sensor.reset_group(group)
    assert sensor.group_biases()[str(group)] == 0
    assert sensor.estimate(X[0], group=group).value == sensor.estimate(X[0], group="new").value


def test_the_fast_bias_fades_over_a_stop_and_the_products_stay():
    model, X, _ = mill_arrays(count=400)
    rng, t = np.random.default_rng(3), np.arange(400)
    groups, frozen = t // 25 % 2, model.predict(X)
    y = frozen + 6 * groups + 12 * (t >= 390) + rng.normal(0, 1, 400)
    sensor = fz.SoftSensor(model)
    feed(sensor, X, y, groups=groups, times=120.0 * t)
    soon, later = (sensor.estimate(X[-1], group=1, time=120 * 400 + wait) for wait in (0, 6 * 3600))
    assert soon.value - frozen[-1] == pytest.approx(18, abs=2)
    assert 5 < later.value - frozen[-1] < 11
    assert later.high - later.low > soon.high - soon.low


@pytest.mark.parametrize("grey", [False, True])
def test_outliers_cost_little(grey):
    model, X, y = mill_arrays(grey)
    rng, groups = np.random.default_rng(4), mill()[1]["product"].to_numpy()
    faulty = y + (rng.random(len(y)) < 0.02) * rng.choice([-1, 1], len(y)) * rng.uniform(
        10, 99, len(y)
    )
    clean, spoilt = (feed(fz.SoftSensor(model), X, z, groups=groups)[:, 0] for z in (y, faulty))
    assert rmse(spoilt, y) < 1.03 * rmse(clean, y) < 0.9 * rmse(model.predict(X), y)


@pytest.mark.parametrize("step", [-12, 30, 100])
def test_a_step_is_followed_within_a_few_samples(step):
    sensor, X, y = trained()
    value = feed(sensor, X[:60], y + step)[:, 0]
    assert rmse(value[4:], y[4:60] + step) < 3


@pytest.mark.parametrize("lasts", [True, False])
def test_a_smooth_signal_confirms_a_huge_jump_at_its_second_measurement(lasts):
    model, X, _ = mill_arrays(count=303)
    t = np.arange(303)
    y = 1080 + 5 * np.sin(t / 15) + np.random.default_rng(6).normal(0, 0.1, 303)
    y[300 : 303 if lasts else 301] += 100
    sensor = fz.SoftSensor(replace(model.predictor_, warm_starts=()))  # those are of another signal
    assert (feed(sensor, X, y)[-1, 0] > 1130) == lasts
    assert sensor.health().outcomes["wild"] == 1


def test_still_inputs_wind_nothing_up_and_memory_stays_flat():
    sensor, X, y = trained()
    rng, untouched = np.random.default_rng(5), copy.deepcopy(sensor)
    still, noise = X[0].tolist(), (y[0] + rng.normal(0, 2, 1000)).tolist()

    def run(keys):
        for key in keys:
            sensor.estimate(still, key=str(key), group=key // 3 if key < 4000 else None)
            if key % 7:
                sensor.observe(str(key), noise[key % 1000])

    run(range(40_000))
    tracemalloc.start()
    run(range(40_000, 63_000))  # until all that is pending has been traced
    before = tracemalloc.get_traced_memory()[0]
    run(range(63_000, 70_000))
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert grown < 100_000
    assert len(sensor.group_biases()) == 1000
    assert np.isfinite(sensor.state["learned"]).all()
    after, usual = (rmse(feed(one, X[:200], y)[:, 0], y[:200]) for one in (sensor, untouched))
    assert after < 1.2 * usual


def test_ols_bp_takes_the_steps_of_the_papers_solver():
    model, X, y = mill_arrays(count=40)
    sensor = fz.SoftSensor(model, method="ols-bp")
    assert sensor.estimate(X[0]).value == pytest.approx(model.predict(X[:1])[0])
    feed(sensor, X, y)
    method = sensor._method
    rows = method.inputs.transform(X[:-1]), method.outputs.transform(y[:-1, None])
    steps = plan_steps(method.system, least_squares=True)
    twin = fz.reference.learn_rows(method.system, *rows, np.ones(39), np.arange(39), *steps)
    expected = twin.predict_one(method.inputs.transform(X[-1]))
    found = method.outputs.transform(np.array([sensor.estimate(X[-1]).value]))
    assert found[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("grey", [False, True])
def test_every_method_removes_an_offset(method, grey):
    model, X, y = mill_arrays(grey, 600)
    value = feed(fz.SoftSensor(model, method=method), X, y + 8)[:, 0]
    assert rmse(value[300:], y[300:] + 8) < 3

"""The soft sensor: latency beside river, a long run, and its error on public and simulated streams.

Run with -s to see the tables of errors.
"""

import resource
from itertools import count
from time import perf_counter_ns

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz
from dynamics import streams
from fuzzycore.learning.metrics import rmse
from fuzzycore.reporting.replay import ARX, FROZEN, LAST, PI, RIDGE, SENSOR, replay
from systems import make_rows, make_system

SAMPLES = 100_000
SCHEDULES = (1, 1), (10, 5), (30, 10)  # rows between measurements, and rows until one arrives


@pytest.fixture(scope="module")
def stream():
    """The paper's system, of 25 rules and 202 levels, with rows and drifting measurements."""
    system = make_system("it3")
    X, rng = make_rows(system, SAMPLES), np.random.default_rng(0)
    y = system.predict(X) + 3 * np.sin(np.arange(SAMPLES) / 500) + rng.normal(0, 1, SAMPLES)
    return system, X.tolist(), y.tolist()


def calls(contender, stream, checkpoint=None):
    """The functions that estimate and observe the sample with a given number."""
    system, X, y = stream
    if contender == "river":
        model = pytest.importorskip("river.linear_model").LinearRegression()
        rows = [{"x1": a, "x2": b} for a, b in X]
        return (
            lambda t: model.predict_one(rows[t % SAMPLES]),
            lambda t: model.learn_one(rows[t % SAMPLES], y[t % SAMPLES]),
        )
    sensor = fz.SoftSensor(system, checkpoint=checkpoint)
    return (
        lambda t: sensor.estimate(X[t % SAMPLES], t, "ABC"[t // 25 % 3], 120.0 * t),
        lambda t: sensor.observe(t, y[t % SAMPLES]),
    )


@pytest.mark.parametrize("contender", ["fuzzycore", "river"])
def test_a_sample(race, stream, contender):
    (estimate, observe), keys = calls(contender, stream), count()

    def sample():
        estimate(key := next(keys))
        observe(key)

    race("soft sensor: estimate and observe one sample", contender, sample)


@pytest.mark.parametrize("contender", ["fuzzycore", "fuzzycore with a checkpoint", "river"])
def test_latency(note, stream, contender, tmp_path):
    path = tmp_path / "sensor.fz" if "checkpoint" in contender else None
    (estimate, observe), times = calls(contender, stream, path), np.empty((SAMPLES, 2))
    for t in range(SAMPLES):
        start = perf_counter_ns()
        estimate(t)
        middle = perf_counter_ns()
        observe(t)
        times[t] = middle - start, perf_counter_ns() - middle
    median, tail = np.percentile(times / 1000, [50, 99.9], axis=0)
    note(
        f"A sample in {contender}: the median and the 99.9th percentile",
        f"estimate {median[0]:.2f} and {tail[0]:.1f} µs, "
        f"observe {median[1]:.2f} and {tail[1]:.1f} µs",
    )


def test_a_million_steps(stream):
    system, X, y = stream
    sensor, peaks = fz.SoftSensor(system), []
    noise = np.random.default_rng(1).normal(0, 1, SAMPLES).tolist()
    for part in range(10):
        for t in range(SAMPLES):
            x, measured = (X[0], y[0] + noise[t]) if part == 5 else (X[t], y[t])
            sensor.estimate(x, key := part * SAMPLES + t, key // 25 % 3)
            if t % 50:
                sensor.observe(key, measured)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(f"\npeak memory grew by {peaks[-1] - peaks[0]} kB; RMSE {sensor.health().rmse:.3f}")
    assert peaks[-1] - peaks[0] < 1000
    assert np.isfinite(sensor.state["learned"]).all()
    assert sensor.health().rmse < 1.2


def test_error_on_public_streams(shared):
    """Over the best of three rivals, with the intervals' coverage and the share of "ok"."""
    found = {}
    for name, X, y in streams(shared / "data"):
        half = len(y) // 2
        model = fz.FuzzyRegressor(lags="auto", random_state=0).fit(X[:half], y[:half])
        for every, delay in (own for own in SCHEDULES if half >= 15 * own[0]):
            # The sensor sees the readings before the second half, but none of their measurements.
            start = half - min(half, 500) // every * every
            later = np.where(np.arange(len(y)) < half, np.nan, y)[start:]
            own = replay(model, X[start:], later, delay, every=every)
            rivals = replay(
                model, X[half:], y[half:], delay, every=every, history=(X[:half], y[:half])
            )
            rows = rivals.scored & (np.arange(len(y) - half) >= delay + 3 * every)
            errors = [rmse(rivals.estimates[k][rows], y[half:][rows]) for k in (LAST, RIDGE, ARX)]
            error = rmse(own.estimates[SENSOR][half - start :][rows], y[half:][rows])
            ok = np.mean(np.array(own.statuses[half - start :]) == "ok")
            found[name, every] = error / min(errors), own.coverage, ok
    table = pd.DataFrame(found, ["ratio", "coverage", "ok"]).T.unstack()
    print(f"\n{table.round(2)}\n{np.exp(np.log(table['ratio']).mean())}\n{table.mean()}")


def test_error_on_the_simulated_mill():
    """Five mills, each fitted on 500 bars and replayed on the next 3,000, at a delay of 1."""
    found = []
    for seed in range(10, 15):
        bars = fz.datasets.hot_strip_mill(3500, seed)
        old, new = bars[:500], bars[500:]
        model = fz.GreyBoxRegressor(fz.FuzzyRegressor(n_rules=6, random_state=0))
        model.fit(old[["exit_temp", "travel_time", "model_estimate"]], old["entry_temp"])
        y, product, rng = new["entry_temp"].to_numpy(), new["product"], np.random.default_rng(seed)
        faults = (rng.random(3000) < 0.02) * rng.choice([-1, 1], 3000) * rng.uniform(10, 100, 3000)
        clean, bad = (replay(model, new, z, 1, product, new["time"]) for z in (y, y + faults))
        returning = ((product != product.shift()) & product.duplicated()).to_numpy()
        for name in (SENSOR, PI, "physical + PI", FROZEN):
            own = clean.estimates[name]
            errors = rmse(own, y), rmse(own[returning], y[returning]), rmse(bad.estimates[name], y)
            found.append((name, *errors))
    table = pd.DataFrame(found, columns=["", "all bars", "returning product", "2% outliers"])
    print("\n", table.groupby("", sort=False).mean().round(2))

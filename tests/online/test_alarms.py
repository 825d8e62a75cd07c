"""Alarms, held, late and absent measurements, and new operating points, all simulated."""

import copy
import logging
import os
import signal
import threading
import time
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.online.arguments import seconds
from processes import wandering
from streams import feed, mill_arrays, trained

ROWS = np.arange(2000)
LATER = ROWS >= 500


@cache
def process():
    X, y = fz.datasets.continuous_process(12_000, random_state=1, return_X_y=True)
    model = fz.FuzzyRegressor(lags="auto", random_state=0).fit(X[:2000], y[:2000])
    return model, X[2000:], y[2000:]


def raised(caplog):
    return [r.message for r in caplog.records if r.levelno == logging.ERROR]


def measured_every(y, every):
    return np.where(np.arange(len(y)) % every, np.nan, y)


def run(sensor, X, y, delay=1, start=0):
    found = []
    for t, x in enumerate(X[start:], start):
        if t >= delay and not np.isnan(y[t - delay]):
            sensor.observe(t - delay, y[t - delay])
        found.append(sensor.estimate(x, key=t))
    return found


@pytest.mark.parametrize(("every", "delay"), [(1, 1), (10, 5), (1, 72), (120, 300)])
def test_an_undisturbed_process_is_quiet(every, delay, caplog):
    model, X, y = process()
    found = run(fz.SoftSensor(model), X, measured_every(y, every), delay)
    assert np.mean([own.status == "ok" for own in found]) > 0.99
    assert not raised(caplog)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda X, y, rng: (X, np.where(LATER & (ROWS < 700), np.nan, y)), "overdue"),
        (
            lambda X, y, rng: (np.where(np.outer(LATER & (ROWS < 700), [0, 1]), np.nan, X), y),
            "travel_time is missing",
        ),
        (
            lambda X, y, rng: (X, y + (LATER & (ROWS < 700)) * rng.normal(0, 9, 2000)),
            "error is well above",
        ),
        (lambda X, y, rng: (X, y + np.clip(ROWS - 500, 0, 200) / 7), "keeps growing"),
        (lambda X, y, rng: (X, np.where(LATER & (ROWS < 700), 1080 + y / 1e4, y)), "hardly moves"),
        (
            lambda X, y, rng: (np.where(np.outer(LATER & (ROWS < 700), [0, 1]), 18, X), y),
            "is stuck",
        ),
        (
            lambda X, y, rng: (
                np.where(np.outer(LATER & (ROWS < 700) & (ROWS % 9 > 0), [1, 0]), 0, X),
                y,
            ),
            "exit_temp",
        ),
    ],
    ids=[
        "no measurements",
        "a dead input",
        "a noisy gauge",
        "a drift that ends",
        "a flat gauge",
        "a stuck input",
        "a flaky input",
    ],
)
def test_a_fault_raises_its_alarm_once_and_its_end_clears_it(fault, words, caplog):
    model, X, y = mill_arrays(count=2000)
    X, y = fault(X, y, np.random.default_rng(0))
    sensor = fz.SoftSensor(model)
    run(sensor, X[:500], y)
    assert not raised(caplog)
    run(sensor, X[:690], y, start=500)
    sensor = copy.copy(sensor)
    assert any(words in alarm for alarm in sensor.health().alarms)
    run(sensor, X, y, start=690)
    assert sum(words in message for message in raised(caplog)) == 1
    assert not any(words in alarm for alarm in sensor.alarms)


def test_a_changed_plant_asks_for_retraining_and_a_frozen_sensor_shows_its_bias():
    sensor, X, y = trained()
    frozen = copy.copy(sensor)
    frozen.freeze()
    feed(sensor, X[:900], y + 10 * (X[:, 1] - 18))
    feed(frozen, X[:200], y + 4)
    assert any("retrain" in alarm for alarm in sensor.alarms)
    assert any("biased" in alarm for alarm in frozen.alarms)


def test_when_measurements_stop_the_estimate_returns_to_the_model_and_health_says_its_age():
    model, X, y = mill_arrays(count=900)
    sensor, times = fz.SoftSensor(model), 1e9 + 120 * np.arange(900)
    feed(sensor, X[:300], y + 5, times=times)
    found = feed(sensor, X, y * np.nan, times=times, rows=range(300, 900))
    corrections, widths = found[:, 0] - model.predict(X[300:]), found[:, 2] - found[:, 1]
    assert corrections[:10].mean() > 3
    assert np.abs(corrections[-10:]).max() < 0.01
    assert widths[-10:].mean() > 2 * widths[:10].mean()
    health = sensor.health()
    assert (health.age, health.age_seconds, health.span) == (601, 601 * 120, 200)


def test_intervals_widen_between_rare_measurements():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1))
    y = X[:, 0] + wandering(rng, 4000, 1, 100)[:, 0] + rng.normal(0, 0.05, 4000)
    model = fz.FuzzyRegressor(random_state=0, time_order=True).fit(X[:2000], y[:2000])
    found = run(fz.SoftSensor(model), X[2000:], measured_every(y[2000:], 40))
    widths = np.reshape([own.high - own.low for own in found[401:1961]], (-1, 40))
    assert (np.diff(np.median(widths, axis=0)) > 0).all()
    assert np.median(widths[:, -1] / widths[:, 0]) > 3


@pytest.mark.parametrize("delay", [24, 72])
def test_late_measurements_do_not_wind_the_interval_up(delay):
    model, X, y = process()
    y = y + 0.3 * (np.arange(len(y)) // 700 % 2)
    value, low, high = feed(fz.SoftSensor(model), X, y, delay)[500:].T
    assert (high - low).max() < 2.5 * np.quantile(np.abs(value - y[500:]), 0.9) * 2
    assert 0.86 < np.mean((low <= y[500:]) & (y[500:] <= high)) < 0.94


def test_a_warm_start_uses_the_first_measurements_well():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = X @ [1, 2] + np.convolve(wandering(rng, 3030, 1, 8)[:, 0], np.hanning(31) / 5, "valid")
    model = fz.FuzzyRegressor(random_state=0, time_order=True).fit(X[:2000], y[:2000]).predictor_
    errors = [
        [
            feed(fz.SoftSensor(own), X[at : at + 8], y[at:])[3:, 0] - y[at + 3 : at + 8]
            for at in range(2000, 2900, 30)
        ]
        for own in (model, replace(model, warm_starts=()))
    ]
    assert rmse(errors[0], 0) < 0.5 * rmse(errors[1], 0)


@pytest.mark.parametrize("hold", [3, 20, 200])
def test_a_held_value_is_one_measurement(hold, caplog):
    model, X, y = mill_arrays(count=1000)
    held, once = fz.SoftSensor(model), fz.SoftSensor(model)
    found = run(held, X, y[np.arange(1000) // hold * hold])
    assert found == run(once, X, measured_every(y[:1000], hold))
    assert held.health()[:5] == once.health()[:5]
    assert not caplog.records


@pytest.fixture
def smooth():
    """A sensor that has followed a smooth signal for 300 rows, and the rows."""
    X, t = np.random.default_rng(0).normal(size=(900, 1)), np.arange(900)
    y = 20 + np.sin(t / 15) + np.sin(t / 47)
    sensor = fz.SoftSensor(fz.FuzzyRegressor(time_order=True, random_state=0).fit(X[:500], y[:500]))
    run(sensor, X[:800], y, start=500)
    return sensor, X, y


def test_a_spike_that_gets_in_is_not_amplified_and_is_in_doubt(smooth):
    sensor, X, y = smooth
    found = run(sensor, X[:830], y - 6 * (np.arange(900) == 805), start=800)
    assert min(own.value for own in found) > y[805] - 6.5
    assert "not yet confirmed" in found[6].status
    assert found[6].high - found[6].low > 6
    assert rmse([own.value for own in found[8:]], y[808:830]) < 0.3
    assert found[-1].status == "ok"


def test_an_unlisted_code_is_not_confirmed_by_repeating(smooth):
    sensor, X, y = smooth
    found = run(sensor, X[:812], np.where(np.arange(900) > 802, -200, y), start=800)
    assert rmse([own.value for own in found], y[800:812]) < 0.3


def test_two_rejected_measurements_in_a_row_widen_the_interval():
    sensor, X, y = trained()
    found = run(sensor, X[:6], y + 40)
    assert ["not yet confirmed" in own.status for own in found] == [0, 0, 1, 0, 0, 0]
    assert found[2].high > y[2] + 30


@pytest.mark.parametrize("quality", [pd.NA, np.nan, None, "Bad", 0, "Good", np.True_, 192])
def test_only_a_good_quality_is_learned(quality):
    sensor, X, y = trained(count=20)
    sensor.estimate(X[0], key="a")
    is_good = str(quality) in ("Good", "True", "192")
    assert sensor.observe("a", y[0], valid=quality) == ("learned" if is_good else "invalid")


def test_a_lab_value_finds_its_sample_by_time_days_later():
    model, X, y = process()
    start, minute = datetime(2025, 3, 1), timedelta(minutes=1)
    by_time, by_key = fz.SoftSensor(model), fz.SoftSensor(model)
    for sensor in (by_time, by_key):
        for row, x in enumerate(X):
            sensor.estimate(x, key=f"row {row}", time=start + row * minute)
    assert by_time.observe_at(pd.Timestamp(start) + 40.3 * minute, y[40]) == "learned"
    assert by_key.observe("row 40", y[40]) == "learned"
    np.testing.assert_equal(by_time.state, by_key.state)
    others = (start + rows * minute for rows in (40, -60, 10_060))
    assert [by_time.observe_at(own, 92) for own in others] == ["repeated", "unknown", "unknown"]
    short = fz.SoftSensor(model, max_pending=5)
    feed(short, X[:50], y * np.nan, times=1e9 + 60 * np.arange(50))
    assert short.observe_at(1e9 + 600, 92) == "expired"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set")
def test_a_naive_time_is_the_same_in_every_form_and_zone(monkeypatch):
    day = datetime(2025, 7, 1, 6)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5EDT")
        time.tzset()
        found = {seconds(own) for own in (day, pd.Timestamp(day), np.datetime64(day), str(day))}
    time.tzset()
    assert found == {1751349600}


@pytest.mark.parametrize("is_real", [True, False])
def test_a_new_operating_point_is_accepted_only_if_measurements_bear_it_out(is_real):
    rng = np.random.default_rng(0)
    X = rng.normal([100, 20], [2, 1], (2000, 2))
    read = X + np.outer(LATER, [40, 0])
    y = (read if is_real else X) @ [2, 3] + rng.normal(0, 0.5, 2000)
    model = fz.FuzzyRegressor(random_state=0).fit(read[:500], y[:500])
    found = run(fz.SoftSensor(model), read, y, start=500)
    assert "implausibl" in found[0].status
    assert np.mean([own.status == "ok" for own in found[10:]]) == pytest.approx(
        1.0 * is_real, abs=0.02
    )
    assert rmse([own.value for own in found[10:]], y[510:]) < (0.6 if is_real else 5)


def test_a_zero_is_believed_if_it_is_reached_gradually():
    rng = np.random.default_rng(0)
    X = rng.uniform(8, 30, (100, 1))
    model = fz.FuzzyRegressor(n_rules=1, random_state=0).fit(X, 2 * X[:, 0] + rng.normal(size=100))
    slow, sudden = (
        run(fz.SoftSensor(model), np.c_[x], y=[np.nan] * 9) for x in ([9, 4, 1, 0, 0], [9, 0])
    )
    assert slow[-1].value == pytest.approx(0, abs=1)
    assert "last good value" in sudden[-1].status


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_has_the_sensor():
    sensor, X, _ = trained(count=5)
    taken = threading.Event()

    def hold():
        with sensor._lock:
            taken.set()
            time.sleep(0.2)

    (thread := threading.Thread(target=hold)).start()
    taken.wait()
    if not (child := os.fork()):
        signal.alarm(5)
        os._exit(sensor.estimate(X[0], key="child").status != "ok")
    thread.join()
    assert os.waitpid(child, 0)[1] == 0

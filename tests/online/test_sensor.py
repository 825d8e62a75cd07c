"""Keys, bad readings, gates and the kinds of model."""

import copy
import logging
import threading
import uuid
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.model.calibration import Calibration
from fuzzycore.model.validity import ColumnValidity
from fuzzycore.online.outcomes import Flag
from streams import INPUTS, feed, mill, mill_arrays, same_state, trained

GAPPED = """
input x from 0 to 10
  low = triangle(0, 2, 4)
  high = triangle(6, 8, 10)
output y from 0 to 100
  small = triangle(0, 20, 40)
  large = triangle(60, 80, 100)
if x is low then y is small
if x is high then y is large
"""


@pytest.mark.parametrize("grey", [False, True])
def test_it_starts_as_the_model_and_takes_any_kind_of_row(grey):
    model, bars = mill(grey)
    X, sensor = bars[list(model.predictor_.columns)], fz.SoftSensor(model)
    row = X.to_numpy()[0]
    forms = [row, list(row), tuple(row), X.iloc[0], bars.iloc[0], bars[:1], bars.iloc[0].to_dict()]
    for x in [*forms, pd.Series(row), next(bars.itertuples()), list(map(str, row))]:
        estimate = sensor.estimate(x)
        assert (estimate.value, estimate.status) == (model.predict(X[:1])[0], "ok")
        assert estimate.low < estimate.value < estimate.high


def test_lags_and_categories_are_the_models_own():
    bars = mill()[1][:120]
    X = bars[[*INPUTS, "product"]]
    model = fz.FuzzyRegressor(n_rules=2, lags={"exit_temp": [0, 3]}, max_epochs=2, random_state=0)
    sensor, found = fz.SoftSensor(model.fit(X, bars["entry_temp"]), max_pending=4), []
    for t, x in enumerate(X.to_dict("records")):
        sensor.estimate({**x, "exit_temp": 1140.0}, key=t)
        found.append(sensor.estimate(x, key=t).value)
        sensor = copy.copy(sensor) if t % 50 == 0 else sensor
    np.testing.assert_allclose(found, model.predict(X))
    assert "product is outside the training data" in sensor.estimate({**x, "product": "Z"}).status


def test_one_of_several_outputs_is_chosen():
    system = fz.FuzzySystem.gaussian([[0], [1]], 0.4, [[1, 10], [2, 20]])
    assert fz.SoftSensor(system, output="y2").estimate([0.5]).value == 15
    with pytest.raises(ValueError, match="output must be one of 'y1', 'y2'"):
        fz.SoftSensor(system)


def test_a_mamdani_system_adapts_by_rule_and_holds_its_value_in_a_gap():
    sensor, rng = fz.SoftSensor(fz.FuzzySystem.from_text(GAPPED)), np.random.default_rng(0)
    assert np.isfinite(sensor.estimate([5]).value)
    X = rng.choice([2, 8], (200, 1)) + rng.uniform(-1, 1, (200, 1))
    last = feed(sensor, X, np.where(X[:, 0] < 5, 25, 77) + rng.normal(0, 0.5, 200))[-1, 0]
    assert [sensor.estimate([x]).value for x in (2, 8)] == pytest.approx([25, 77], abs=0.5)
    gap = sensor.estimate([5], key="gap")
    assert (gap.value, gap.flags) == (last, Flag.NO_RULE | Flag.HELD)
    assert sensor.observe("gap", 50) == "bad inputs"


def test_a_large_rule_base_keeps_a_small_state():
    rng = np.random.default_rng(0)
    system = fz.FuzzySystem.gaussian(rng.random((2000, 40)), 1, rng.random(2000))
    sensor, X = fz.SoftSensor(system), rng.random((50, 40))
    y = system.predict(X) + 0.05 + rng.normal(0, 0.001, 50)
    assert rmse(feed(sensor, X, y)[20:, 0], y[20:]) < 0.005
    assert sensor.state["learned"].nbytes < 1_000_000


def test_estimates_without_a_key_change_nothing():
    sensor, X, _ = trained()
    twin = copy.deepcopy(sensor)
    for x in (X[0], [1e300, -5], [np.nan, None]):
        sensor.estimate(x, group="new", time=5)
    same_state(sensor, twin)


def test_an_absurd_sample_that_is_never_measured_changes_no_later_estimate():
    sensor, X, y = trained()
    twin = copy.deepcopy(sensor)
    sensor.estimate([1e9, -1e9], key="absurd", group="new")
    np.testing.assert_array_equal(feed(sensor, X[:50], y), feed(twin, X[:50], y))


def test_repeating_a_key_replaces_its_estimate():
    sensor, X, y = trained()
    twin = copy.deepcopy(sensor)
    for _ in range(30):
        sensor.estimate(X[5], key="a", group="wrong")
        assert sensor.estimate(X[6], key="b").status == "ok"
    for one in (sensor, twin):
        one.estimate(X[0], key="a", group="A")
        one.estimate(X[1], key="b")
        one.observe("a", y[0])
    same_state(sensor, twin)


def test_unknown_repeated_and_expired_keys():
    model, X, y = mill_arrays()
    sensor = fz.SoftSensor(model, max_pending=3)
    for key in range(5):
        sensor.estimate(X[key], key=key)
    assert sensor.health().pending == 3
    assert sensor.observe(np.int64(3), y[3]) == "learned"
    learned = sensor.state["learned"]
    assert [sensor.observe(key, y[3]) for key in (3, 1, 99, None)] == [
        *("repeated", "expired", "unknown", "unknown")
    ]
    np.testing.assert_array_equal(sensor.state["learned"], learned)


def test_keys_and_times_of_any_usual_kind_survive_saving(tmp_path):
    model, X, y = mill_arrays()
    sensor, day = fz.SoftSensor(model), datetime(2025, 1, 6)
    keys = [0, "", ("C1", np.int32(2)), uuid.UUID(int=7), day, b"C1", 1.5]
    times = [day, pd.Timestamp(day), np.datetime64(day), pd.NaT, np.nan, 12, "2025-01-06 06:00"]
    for key, time, x in zip(keys, times, X, strict=False):
        sensor.estimate(x, key=key, time=time)
    fz.save(sensor, tmp_path / "sensor.fz")
    sensor = fz.load(tmp_path / "sensor.fz")
    assert {sensor.observe(key, value) for key, value in zip(keys, y, strict=False)} == {"learned"}


def test_corrected_inputs_are_what_is_learned_from():
    sensor, X, y = trained()
    twin = copy.deepcopy(sensor)
    sensor.estimate([0, X[0, 1]], key="a")
    twin.estimate(X[0], key="a")
    assert sensor.observe("a", y[0] + 3, x=X[0]) == twin.observe("a", y[0] + 3) == "learned"
    np.testing.assert_array_equal(sensor._arrays.filters, twin._arrays.filters)


@pytest.mark.parametrize("bad", [np.nan, np.inf, None, "Bad", pd.NA, 0, -9999, 1e308, 10**400])
def test_a_bad_reading_is_replaced_by_the_last_good_one(bad):
    sensor, X, y = trained()
    good = sensor.estimate(X[0], key="good")
    estimate = sensor.estimate([bad, X[0, 1]], key="bad")
    assert estimate.value == pytest.approx(good.value, abs=1.5)
    assert estimate.high - estimate.low > 3 * (good.high - good.low)
    assert estimate.status.startswith("exit_temp is")
    assert estimate.status.endswith("used its last good value")
    assert sensor.observe("bad", y[1]) == "bad inputs"


@pytest.mark.parametrize("count", [1, 300])
def test_a_grey_box_falls_back_to_the_physical_estimate_unless_that_is_bad(count):
    sensor, X, _ = trained(grey=True, count=count)
    good = sensor.estimate(X[0], key="good")
    estimate = sensor.estimate([X[1, 0], 0, X[1, 2]])
    assert (estimate.value, estimate.flags) == (X[1, 2], Flag.IMPLAUSIBLE | Flag.PHYSICAL)
    for x in ([*X[1, :2], 0], [*X[1, :2], np.nan], [*X[1, :2], 1e9], [0, X[1, 1], -0.4]):
        estimate = sensor.estimate(x)
        assert estimate.value == good.value
        assert "model_estimate is" in estimate.status


def test_a_physical_estimate_of_0_is_refused_however_rough_the_model():
    model, X, y = mill_arrays(grey=True, count=20)
    sensor = fz.SoftSensor(replace(model.predictor_, calibration=Calibration(np.array([[20.0]]))))
    last = feed(sensor, X, y)[-1, 0]
    assert sensor.estimate([*X[0, :2], 0]).value == last


def test_with_nothing_to_fall_back_on_a_grey_box_says_so():
    estimate = fz.SoftSensor(mill(True)[0]).estimate([1130, 18, 0])
    assert np.isnan(estimate.value)
    assert Flag.HELD in estimate.flags


def test_a_lasting_fault_is_bridged_and_spoils_nothing():
    sensor, X, y = trained()
    X, y, filters = X[:200].copy(), y[:200], np.array(sensor._arrays.filters)
    X[:, 1] = np.nan
    value = feed(sensor, X, y + 20)[:, 0]
    assert rmse(value[10:], y[10:] + 20) < 4
    np.testing.assert_array_equal(sensor._arrays.filters, filters)


def test_stuck_and_unusual_inputs_are_used_and_reported():
    sensor, X, _ = trained()
    statuses = [sensor.estimate([x[0], 18.25], key=t).status for t, x in enumerate(X[:10])]
    assert statuses == ["ok"] * 9 + ["travel_time is stuck: used as read"]
    assert sensor.estimate([1130, 22]).status == (
        "travel_time is outside the training data: used as read"
    )
    narrow = fz.SoftSensor(sensor.model, input_limits={"travel_time": (None, 19)})
    assert narrow.estimate([1130, 19.5]).status.endswith("used the middle of its range")


def test_the_output_and_the_correction_keep_to_their_limits():
    sensor, X, y = trained(grey=True, limits=(None, 1090), max_correction=2)
    found = feed(sensor, X[:100], y + 10)
    assert found.max() == 1090
    free = found[:, 0] < 1090
    assert np.abs(found[free, 0] - X[:100][free, 2]).max() == pytest.approx(2)
    assert sensor.estimate([1165, 18, 1120]).flags == Flag.CORRECTION_LIMIT | Flag.OUTPUT_LIMIT


def test_adaptation_stops_at_its_limit_with_an_alarm(caplog):
    sensor, X, y = trained(max_adaptation=15)
    value = feed(sensor, X[:100], y + 60)[:, 0]
    assert (value - sensor.model.predict(X[:100])).max() == pytest.approx(15, abs=0.1)
    assert "alarm" in sensor.estimate(X[0]).status
    assert sensor.health().alarms == ("adaptation is at its limit",)
    assert [r.message for r in caplog.records if r.levelno == logging.ERROR] == [
        "alarm: adaptation is at its limit"
    ]
    assert rmse(feed(sensor, X[:30], y)[5:, 0], y[5:30]) < 3.5
    assert not sensor.health().alarms


@pytest.mark.parametrize(
    ("measured", "valid", "outcome"),
    [
        (1300, True, "wild"),
        (0, True, "wild"),
        (1e200, True, "invalid"),
        (-9999, True, "invalid"),
        (np.nan, True, "invalid"),
        ("Bad", True, "invalid"),
        (1085, False, "invalid"),
    ],
)
def test_a_bad_measurement_is_not_learned(measured, valid, outcome, caplog):
    sensor, X, y = trained()
    sensor.estimate(X[0], key="a")
    before = sensor.estimate(X[1])
    assert sensor.observe("a", measured, valid=valid) == outcome
    assert sensor.estimate(X[1]) == before
    assert sensor.health().rejections == 1
    assert outcome in caplog.records[-1].message
    assert sensor.observe("a", y[0]) == ("learned" if outcome == "invalid" else "repeated")


def test_an_update_that_overflows_is_undone():
    sensor = fz.SoftSensor(fz.FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [1e200, 2e200]))
    before = sensor.state["learned"]
    sensor.estimate([0.5], key=1)
    assert sensor.observe(1, 1.0) == "not finite"
    np.testing.assert_array_equal(sensor.state["learned"], before)


@pytest.mark.parametrize("reading", [0.0, 1085.0])
def test_a_frozen_pyrometer_is_not_followed(reading):
    sensor, X, y = trained()
    assert rmse(feed(sensor, X[:80], np.full(80, reading))[:, 0], y[:80]) < 3
    assert sensor.health().alarms == ("the measurement is stuck",)


def test_a_coarse_gauge_and_a_still_process_are_not_stuck():
    model, X, y = mill_arrays(count=600)
    sensor = fz.SoftSensor(model)
    feed(sensor, X, np.round(y))
    assert sensor.health().rejections < 6
    value = feed(fz.SoftSensor(model), X[[0] * 60], np.full(60, y[0] + 9))[-1, 0]
    assert value == pytest.approx(y[0] + 9, abs=0.1)


def test_freezing_and_resetting():
    sensor, X, y = trained()
    sensor.freeze()
    before = sensor.estimate(X[0]).value
    feed(sensor, X[:50], y + 10)
    assert sensor.estimate(X[0]).value == before != sensor.model.predict(X[:1])[0]
    sensor.freeze(False)
    assert feed(sensor, X[:50], y + 10)[-1, 0] == pytest.approx(y[49] + 10, abs=6)
    sensor.reset()
    assert sensor.estimate(X[0]) == fz.SoftSensor(sensor.model).estimate(X[0])


def test_health_is_that_of_the_last_measurements():
    model, X, y = mill_arrays(count=301)
    sensor = fz.SoftSensor(model)
    assert np.isnan(sensor.health().rmse)
    (value, low, high), y = feed(sensor, X, y)[100:300].T, y[100:300]
    assert sensor.health()[:4] == pytest.approx([
        rmse(value, y), np.mean(value - y), np.mean((low <= y) & (y <= high)),
        rmse(model.predict(X[100:300]), y),
    ])  # fmt: skip


def test_threads_share_a_sensor(tmp_path):
    model, X, y = mill_arrays()
    sensor, errors = fz.SoftSensor(model, checkpoint=tmp_path / "s.fz", checkpoint_every=0.005), []

    def work(start):
        for t in range(start, len(X), 4):
            errors.append(sensor.estimate(dict(zip(INPUTS, X[t], strict=True)), t).value - y[t])
            sensor.observe(t, y[t])

    threads = [threading.Thread(target=work, args=(start,)) for start in range(4)]
    with sensor:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert rmse(errors, 0) < 3
    assert sum(fz.load(tmp_path / "s.fz").health().outcomes.values()) == len(X)


@pytest.mark.parametrize(
    "settings",
    [
        {"coverage": 1},
        {"method": "rls"},
        {"limits": (2, 1)},
        {"max_correction": 5},
        {"max_adaptation": -1},
        {"input_limits": {"speed": (0, 1)}},
        {"max_pending": 10**9},
        {"checkpoint_every": 0},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fz.SoftSensor(mill()[0], **settings)


def test_mistakes_in_the_calling_code_raise(tmp_path):
    sensor = fz.SoftSensor(mill()[0])
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        sensor.estimate([1.0, 2.0, 3.0], key=1)
    with pytest.raises(ValueError, match="none of the inputs"):
        sensor.estimate({"speed": 1.0})
    assert sensor.health().pending == 0
    with pytest.raises(TypeError, match="Ridge"):
        fz.SoftSensor(Ridge().fit([[0], [1]], [0, 1]))
    with pytest.raises(TypeError, match="SoftSensor"):
        fz.export_c(sensor, tmp_path / "sensor.c")


def test_a_measurement_that_would_overflow_is_not_learned():
    model, X, _ = mill_arrays()
    validity = replace(model.predictor_.validity, targets=(ColumnValidity(),))
    sensor = fz.SoftSensor(replace(model.predictor_, validity=validity))
    before = sensor.estimate(X[0], key="a")
    assert sensor.observe("a", 1e200) == "not finite"
    assert sensor.estimate(X[0]).value == before.value

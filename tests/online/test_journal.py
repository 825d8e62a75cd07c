"""The journal: estimates as they were, recovery after a restart, and the file as a table."""

import multiprocessing
import os
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz
from fuzzycore.formats.tables import read_table
from streams import feed, mill_arrays


@pytest.fixture
def files(tmp_path):
    return {"checkpoint": tmp_path / "sensor.fz", "journal": tmp_path / "sensor.db"}


def query(path, text):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(text).fetchall()


def test_an_estimate_is_given_back_as_it_was_after_a_restart_with_another_model(files):
    model, X, y = mill_arrays(count=60)
    with fz.SoftSensor(model, **files) as sensor:
        feed(sensor, X, y, groups=np.resize(["A", "B"], 60))
        given = sensor.estimate({"exit_temp": 1130, "travel_time": "Bad"}, ("coil", 7), "A", 1e9)
        sensor.observe(("coil", 7), 1085.5)
        sensor.observe(("coil", 7), 2000)
        identity = sensor.identity
    other = fz.FuzzySystem.gaussian([[0, 0]], 1, [0])
    with fz.SoftSensor(other, journal=files["journal"]) as sensor:
        record, usual = sensor.explain(("coil", 7)), sensor.explain(np.int64(40))
    assert (record.value, record.low, record.high, record.status) == given[:4]
    assert (record.model, record.group, record.time) == (identity, "A", 1e9)
    assert (record.measured, record.outcome) == (1085.5, "bad inputs")
    assert (record.readings["travel_time"], record.used["travel_time"]) == ("Bad", X[-1, 1])
    assert record.model_value == record.rules.prediction == model.predict([[1130, X[-1, 1]]])[0]
    assert usual.model_value + sum(usual.corrections.values()) == pytest.approx(
        usual.value, abs=1e-9
    )
    assert [name for name, own in usual.corrections.items() if not own] == ["other"]
    assert "travel_time = Bad, used as" in str(record)


def test_a_restart_runs_what_the_checkpoint_lacks(files, tmp_path):
    model, X, y = mill_arrays(grey=True, count=90)
    X[70, 0], whole = np.nan, fz.SoftSensor(model)
    with fz.SoftSensor(model, checkpoint_every=1e5, **files) as sensor:
        for rows in (range(30), range(30, 90)):
            sensor.save_checkpoint()
            shutil.copy(files["checkpoint"], tmp_path / "early.fz")
            for own in (sensor, whole):
                feed(own, X, y, delay=3, times=np.arange(90) * 60.0 + 1, rows=rows)
        for own in (sensor, whole):
            own.observe(88, y[88], X[87])
    shutil.copy(tmp_path / "early.fz", files["checkpoint"])
    for _ in range(2):
        with fz.SoftSensor(model, **files) as sensor:
            np.testing.assert_equal(sensor.state | {"sequence": None}, whole.state)
    assert query(files["journal"], "SELECT count(*) FROM estimates") == [(90,)]


def test_a_caller_may_reuse_its_row(files):
    model, X, _ = mill_arrays(count=2)
    with fz.SoftSensor(model, **files) as sensor:
        for key, row in enumerate(
            (X[0].copy(), X[0].tolist(), dict(zip(model.predictor_.columns, X[0], strict=True)))
        ):
            sensor.estimate(row, key)
            row["exit_temp" if key == 2 else 0] = 0.0
            assert sensor.explain(key).readings["exit_temp"] == X[0, 0]


def test_only_the_latest_records_are_kept(files):
    model, X, y = mill_arrays(count=1000)
    with fz.SoftSensor(model, journal=files["journal"], max_records=200) as sensor:
        for start in range(0, 1000, 50):
            feed(sensor, X, y, rows=range(start, start + 50))
            sensor.sync()
        assert sensor.explain(950).measured == y[950]
        with pytest.raises(ValueError, match="no estimate with the key 800"):
            sensor.explain(800)


def test_a_sensor_that_outruns_the_thread_loses_nothing(files):
    with fz.SoftSensor(mill_arrays()[0], journal=files["journal"]) as sensor:
        for _ in range(80_000):
            sensor.estimate([1130.0, 18.5])
    assert query(files["journal"], "SELECT count(*) FROM estimates") == [(80_000,)]


def test_a_full_disk_raises_an_alarm_and_stops_no_estimate(files):
    model, X, y = mill_arrays(count=400)
    with fz.SoftSensor(model, **files) as sensor:
        sensor.sync()
        with sensor._journal._writing:
            sensor._journal._database.execute("PRAGMA max_page_count = 1")
        np.testing.assert_array_equal(feed(sensor, X, y), feed(fz.SoftSensor(model), X, y))
        with pytest.raises(OSError, match="disk is full"):
            sensor.sync()
        assert "the journal cannot be written: database or disk is full" in sensor.health().alarms
        with sensor._journal._writing:
            sensor._journal._database.execute("PRAGMA max_page_count = 100000")
        assert sensor.explain(0).measured == y[0]
        assert not sensor.health().alarms


def test_commands_read_it_as_a_table(files, run):
    model, X, y = mill_arrays(count=120)
    with fz.SoftSensor(model, **files) as sensor:
        sensor.estimate([1100, 17], key=0)  # estimated again below
        feed(sensor, X, y)
        sensor.estimate(X[0])
        sensor.sync()
        table = read_table(files["journal"]).cells.to_pandas()
    expected = pd.DataFrame(X, columns=["exit_temp", "travel_time"]).assign(
        entry_temp=[*y[:-1], np.nan]
    )
    pd.testing.assert_frame_equal(table, expected)
    assert run("fit", "sensor.db", "--target", "entry_temp", "--rules", "1", "-o", "new.fz")[0] == 0
    assert fz.load("new.fz").predictor_.columns == ("exit_temp", "travel_time")
    assert run("replay", "new.fz", "sensor.db", "--target", "entry_temp")[0] == 0
    assert run("predict", "new.fz", "sensor.db")[1].count("\n") == 121


def test_text_that_looks_like_numbers_stays_a_category(files):
    model, X, y = mill_arrays(count=60)
    with fz.SoftSensor(model, **files) as sensor:
        feed(sensor, X, y, groups=["007", "1"] * 30)
    new = fz.workflows.fit(files["journal"], "entry_temp", n_rules=1).model
    assert new.predictor_.categories == {"group": ("007", "1")}
    with fz.SoftSensor(model, **files) as sensor:
        sensor.shadow(new)
        sensor.promote()
        assert sensor.estimate(X[0], group="007").status == "ok"


def test_files_that_are_not_its_own_are_refused_and_left_alone(files, tmp_path):
    model = mill_arrays()[0]
    (tmp_path / "text.db").write_text("notes " * 50)
    query(tmp_path / "other.db", "CREATE TABLE orders (x)")
    for name, message in (("text.db", "not a database"), ("other.db", "another program's")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=message):
            fz.SoftSensor(model, journal=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with (
        fz.SoftSensor(model, **files),
        pytest.raises(ValueError, match="another sensor is writing"),
    ):
        fz.SoftSensor(model, journal=files["journal"])
    with pytest.raises(ValueError, match="has no journal"):
        fz.SoftSensor(model).explain(1)


def run_until_killed(model, X, y, files, started):
    with fz.SoftSensor(model, checkpoint_every=0.004, **files) as sensor:
        first = sensor.state["row"]
        started.set()
        for key in range(first, len(X)):
            if key:
                sensor.observe(key - 1, y[key - 1])  # after a kill, this may be a repeat
            sensor.estimate(X[key], key)
            time.sleep(0.0005)
        time.sleep(60)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it starts its processes by forking")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_hundred_kills_leave_a_journal_and_a_checkpoint_that_agree(files):
    (model, X, y), rng, context = (
        mill_arrays(),
        np.random.default_rng(0),
        multiprocessing.get_context("fork"),
    )
    X, y = np.tile(X, (5, 1)), np.tile(y, 5)
    for _ in range(100):
        started = context.Event()
        process = context.Process(target=run_until_killed, args=(model, X, y, files, started))
        process.start()
        assert started.wait(30)
        time.sleep(rng.uniform(0, 0.07))
        process.kill()
        process.join()
    with fz.SoftSensor(model, **files) as sensor:
        count, whole = sensor.state["row"], fz.SoftSensor(model)
        sensor.observe(count - 1, y[count - 1])
    expected = feed(whole, X[:count], y)
    whole.observe(count - 1, y[count - 1])
    assert count > 100
    assert query(files["journal"], "PRAGMA integrity_check") == [("ok",)]
    np.testing.assert_array_equal(
        query(files["journal"], "SELECT value, low, high FROM estimates"), expected
    )
    np.testing.assert_array_equal(sensor.state["learned"], whole.state["learned"])

import copy
import errno
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import fuzzycore as fz
from fuzzycore.online import checkpoints
from fuzzycore.online.settings import METHODS
from streams import feed, mill, mill_arrays, same_state

FIXTURE = Path(__file__).parents[1] / "fixtures/v1_sensor.fz"
posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sensor.fz"


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def wait_for(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("grey", [False, True])
def test_a_restored_sensor_continues_bit_for_bit(path, method, grey):
    model, X, y = mill_arrays(grey, 400)
    X[195:203, 1], y[190], bars = np.nan, 0, mill()[1]
    stream = X, y, 4, np.arange(400) // 9 % 11, bars["time"].to_numpy()
    whole = fz.SoftSensor(model, method=method)
    expected = feed(whole, *stream)[200:]
    with fz.SoftSensor(model, checkpoint=path, method=method) as first:
        feed(first, *stream, rows=range(200))
    copies = [fz.load(path), pickle.loads(pickle.dumps(first)), copy.deepcopy(first)]
    for sensor in (*copies, fz.SoftSensor(model, checkpoint=path, method=method)):
        with sensor:
            np.testing.assert_array_equal(feed(sensor, *stream, rows=range(200, 400)), expected)
            same_state(sensor, whole)


@pytest.mark.parametrize("method", METHODS)
def test_hand_written_and_type_3_systems_resume(path, method):
    system = fz.FuzzySystem.from_text("""
        levels type3(10, ewh)
        input exit_temp from 1070 to 1190 noise 2
          cold = interval(falling(1080, 1160), falling(1090, 1190))
          hot = interval(rising(1100, 1180), rising(1070, 1170), 0.9)
        output entry_temp
        if exit_temp is cold then entry_temp is 1040 +/- 3
        if exit_temp is hot then entry_temp is 1125 +/- 3
    """)
    _, X, y = mill_arrays(count=50)
    with fz.SoftSensor(system, checkpoint=path, method=method) as first:
        assert first.estimate([1120]).value == pytest.approx(system.predict_one([1120]))
        feed(first, X[:, :1], y)
    with fz.SoftSensor(system, checkpoint=path, method=method) as second:
        assert second.estimate([1120]) == first.estimate([1120])


def test_it_is_written_without_being_asked_and_when_the_sensor_is_dropped(path):
    model, X, _ = mill_arrays()
    sensor = fz.SoftSensor(model, checkpoint=path, checkpoint_every=0.01)
    sensor.estimate(X[0], key="a")
    wait_for(lambda: fz.load(path).health().pending == 1)
    sensor.estimate(X[1], key="b")
    del sensor
    with fz.SoftSensor(model, 0.8, path, limits=(0, 2000)) as sensor:
        assert sensor.health().pending == 2


def test_a_process_imports_numpy_alone_and_saves_as_it_exits(path):
    code = """
import sys
before = set(sys.modules)
import fuzzycore as fz
sensor = fz.SoftSensor(fz.load(sys.argv[1]).model, checkpoint=sys.argv[2], checkpoint_every=999)
sensor.estimate([1130.0, 18.0, 1085.0], key="a", group="A", time=1.0)
sensor.estimate({"exit_temp": 0}, key="b")
sensor.observe("a", 1080.0), sensor.health()
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(n for n in loaded - sys.stdlib_module_names if n[0] != "_" and "cython" not in n))
"""
    assert python(code, FIXTURE, path) == "['fuzzycore', 'numpy']"
    assert fz.load(path).health().pending == 1


def test_a_sensor_saved_by_the_first_release_still_runs():
    """The figures are that release's. It adapted in another way, and erred by 2.3."""
    sensor = fz.load(FIXTURE)
    assert sensor.observe("waiting", 1083.0) == "learned"
    assert sensor.estimate([1130, 18, 1085], group="A").value == pytest.approx(1084.46, abs=0.7)
    assert sensor.group_biases()["B"] == pytest.approx(-1.18, abs=0.1)


@pytest.mark.parametrize("fault", ["cut", "flipped", "empty", "a model", "another", "method"])
def test_a_wrong_file_is_refused_and_left_alone(path, fault):
    model, X, y = mill_arrays(count=20)
    with fz.SoftSensor(mill(fault == "another")[0], checkpoint=path) as sensor:
        if fault != "another":
            feed(sensor, X, y)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= fault == "flipped"
    path.write_bytes(data[: {"cut": 5000, "empty": 0}.get(fault)])
    if fault == "a model":
        fz.save(model, path)
    files = {file: file.read_bytes() for file in path.parent.iterdir()}
    message = {"a model": "not a sensor's", "another": "another model", "method": "another method"}
    with pytest.raises(ValueError, match=message.get(fault, "damaged")):
        fz.SoftSensor(model, checkpoint=path, method="ols-bp" if fault == "method" else "kalman")
    assert files == {file: file.read_bytes() for file in path.parent.iterdir()}


def test_a_second_writer_is_refused_until_the_first_closes(path):
    with fz.SoftSensor(mill()[0], checkpoint=path) as first:
        with pytest.raises(ValueError, match="another sensor is writing"):
            fz.SoftSensor(mill()[0], checkpoint=path)
        first.save_checkpoint()
    fz.SoftSensor(mill()[0], checkpoint=path).close()
    with pytest.raises(ValueError, match="closed"):
        first.save_checkpoint()


def test_earlier_checkpoints_are_kept_for_rolling_back(path):
    model, X, y = mill_arrays()
    with fz.SoftSensor(model, checkpoint=path, checkpoint_every=999) as sensor:
        copies = []
        for start in range(0, 60, 10):
            feed(sensor, X, y, rows=range(start, start + 10))
            sensor.save_checkpoint()
            copies.append(copy.copy(sensor))
        sensor.roll_back(2)
        same_state(sensor, copies[-3])
        same_state(fz.load(path), copies[-3])
        with pytest.raises(ValueError, match="no earlier checkpoint"):
            sensor.roll_back(4)
    path.write_bytes(b"")
    with pytest.raises(ValueError, match=r"copy .*sensor\.fz\.1 over it"):
        fz.SoftSensor(model, checkpoint=path)
    shutil.copy(f"{path}.1", path)
    with fz.SoftSensor(model, checkpoint=path) as sensor:
        same_state(sensor, copies[-1])  # what was rolled back from


def test_a_full_disk_raises_an_alarm_and_stops_nothing(path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    model, X, _ = mill_arrays()
    with fz.SoftSensor(model, checkpoint=path, checkpoint_every=0.01) as sensor:
        monkeypatch.setattr(checkpoints, "save", fail)
        sensor.estimate(X[0], key="a")
        wait_for(lambda: "No space left" in str(sensor.health().alarms))
        monkeypatch.undo()
        wait_for(lambda: not sensor.health().alarms)
        assert fz.load(path).health().pending == 1


@posix
def test_200_kills_at_random_moments_each_leave_a_checkpoint_that_loads(path):
    code = f"""
import os, random, sys, time
import fuzzycore as fz
import fuzzycore.online.checkpoints
model, path, seen, torn = fz.load(sys.argv[1]).model, sys.argv[2], 0, 0
random.seed(0)
for _ in range(200):
    read, write = os.pipe()
    if not (child := os.fork()):
        sensor = fz.SoftSensor(model, checkpoint=path, checkpoint_every=1e-4)
        os.write(write, b".")
        for key in range(10**6):
            sensor.estimate([1130.0, 18 + random.random(), 1085.0], key=key)
            sensor.observe(key - 2, 1080 + random.random())
            time.sleep(1e-4)
    os.close(write)
    assert os.read(read, 1)
    os.close(read)
    time.sleep(random.uniform(0, 0.03))
    os.kill(child, {int(getattr(signal, "SIGKILL", 9))})
    os.waitpid(child, 0)
    torn += any(name.endswith(".part") for name in os.listdir(os.path.dirname(path)))
    count = sum(fz.load(path).health().outcomes.values())
    assert count >= seen
    seen = count
print(seen > 0, torn > 0)
"""
    assert python(code, FIXTURE, path) == "True True"
    assert len(list(path.parent.glob(".*.part"))) <= 1


@posix
def test_a_forked_child_leaves_the_checkpoint_alone(path):
    code = """
import os, sys
import fuzzycore as fz
sensor = fz.SoftSensor(fz.load(sys.argv[1]).model, checkpoint=sys.argv[2])
if not os.fork():
    sensor.estimate([1130, 18, 1085], key="child")
    sys.exit()
os.wait()
print(fz.load(sys.argv[2]).health().pending)
"""
    assert python(f"import warnings; warnings.simplefilter('ignore')\n{code}", FIXTURE, path) == "0"

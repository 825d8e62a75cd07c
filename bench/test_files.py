"""The command line on large files, and how soon it starts. Each runs in a process of its own."""

import os
import subprocess
import sys
import time
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from systems import make_rows, make_system

ROWS = 10_000_000
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")

PREDICT = """
import sys
from fuzzycore.cli.main import main
assert main(["predict", *sys.argv[1:]]) == 0
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
# The same work with the whole table in memory and no checks. It prints the time of its steps.
SEPARATELY = """
import time, numpy as np, pyarrow as pa, pyarrow.parquet as pq, fuzzycore as fz
from fuzzycore.formats.model_file import load_predictor
predictor = load_predictor("model.fz")
pa.array([0.0])
start = time.perf_counter()
table = pq.read_table("bars.parquet")
y = predictor.predict({name: table[name].to_numpy() for name in predictor.columns})
pq.write_table(table.append_column("prediction", pa.array(y)), "separately.parquet")
print(time.perf_counter() - start)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The paper's type-3 system, and simulated bars."""
    folder = tmp_path_factory.mktemp("files")
    bars = fz.datasets.hot_strip_mill(175)
    model = fz.zoo.make("EWH IT3 NSFLS-1 (OLS-BP)", random_state=0)
    model.fit(bars[["exit_temp", "travel_time"]], bars["entry_temp"])
    fz.save(model, folder / "model.fz")
    fz.save(model.system_, folder / "system.fz")
    X, _ = fz.datasets.hot_strip_mill(ROWS, random_state=1, return_X_y=True)
    table = pa.table({"coil": np.arange(ROWS), "exit_temp": X[:, 0], "travel_time": X[:, 1]})
    pq.write_table(table, folder / "bars.parquet")
    pyarrow.csv.write_csv(table, folder / "bars.csv")
    return folder


def python(folder, *arguments):
    """The seconds that a process took, and what it printed."""
    # With compiled modules, as an installed package has.
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=env, capture_output=True, check=True
    )
    return time.perf_counter() - start, done.stdout


def command(folder, source, output, model="model.fz"):
    seconds, kilobytes = python(folder, "-c", PREDICT, model, source, "-o", output)
    return seconds, int(kilobytes) * 1024 / 1e6


def test_parquet_to_parquet(folder, note):
    runs = []
    for _ in range(3):
        process, steps = python(folder, "-c", SEPARATELY)
        runs.append([*command(folder, "bars.parquet", "out.parquet"), process, float(steps)])
    ours, megabytes, process, steps = np.median(runs, axis=0)
    note(
        "`predict`, ten million rows, Parquet to Parquet",
        f"{ours:.2f} s and {megabytes:.0f} MB: {ours / steps:.2f}× the time of reading, predicting "
        f"and writing alone, {ours / process:.2f}× that with its start-up",
    )
    ours_and_theirs = (folder / name for name in ("out.parquet", "separately.parquet"))
    assert np.array_equal(*(pq.read_table(path)["prediction"] for path in ours_and_theirs))
    assert megabytes < 500


def test_csv_to_csv(folder, note):
    seconds, megabytes = command(folder, "bars.csv", "out.csv")
    note("`predict`, ten million rows, CSV to CSV", f"{seconds:.2f} s and {megabytes:.0f} MB")
    assert megabytes < 500


@pytest.mark.parametrize("kind", ["t1", "it2", "gt2", "it3"])
def test_predict_by_kind_and_rows(folder, note, kind):
    system, found = make_system(kind), []
    fz.save(system, folder / f"{kind}.fz")
    for rows in (1, 1000, 1_000_000):
        table = pd.DataFrame(make_rows(system, rows), columns=system.input_labels)
        table.to_parquet(folder / "rows.parquet")
        runs = [command(folder, "rows.parquet", "out.parquet", f"{kind}.fz") for _ in range(3)]
        seconds, megabytes = np.median(runs, axis=0)
        found.append(f"{seconds:.2f} s and {megabytes:.0f} MB")
        assert np.array_equal(
            pq.read_table(folder / "out.parquet")["prediction"], system.predict(table)
        )
    note(f"`predict`, {kind.upper()}, Parquet: 1, 1,000 and a million rows", "; ".join(found))


def test_start_up(folder, note):
    programs = [
        ["-m", "fuzzycore", "--help"],
        ["-c", "import numpy"],
        ["-c", "import fuzzycore; fuzzycore.load('system.fz')"],
    ]
    runs = [[python(folder, *program) for program in programs] for _ in range(15)]
    usage, numpy, load = (median(run[at][0] for run in runs) * 1e3 for at in range(3))
    note("`fuzzycore --help`", f"{usage:.0f} ms")
    note("Importing fuzzycore and loading a system", f"{load - numpy:.0f} ms more than numpy alone")
    assert b"predict" in runs[0][0][1]


def test_fit_and_predict_on_the_power_plant(tmp_path, shared, note):
    data = pd.read_csv(shared / "data/power_plant.csv")
    data = data.iloc[np.random.default_rng(0).permutation(len(data))]
    held = np.arange(len(data)) % 5 == 4
    data[~held].to_csv(tmp_path / "train.csv", index=False)
    data[held].to_csv(tmp_path / "test.csv", index=False)
    commands = [
        ["fit", "train.csv", "--target", "PE", "--model", "EWH IT3 NSFLS-1 (OLS-BP)", "-o", "m.fz"],
        ["predict", "m.fz", "test.csv", "-o", "out.csv"],
    ]
    seconds = sum(python(tmp_path, "-m", "fuzzycore", *command)[0] for command in commands)
    result = pd.read_csv(tmp_path / "out.csv")
    note(
        "`fit` of the type-3 paper's system on 7,655 power-plant rows, then `predict`",
        f"{seconds:.1f} s, with a test RMSE of {rmse(result['prediction'], result['PE']):.2f}",
    )

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.reporting.metrics import rmse

PAPER = "EWH IT3 NSFLS-1 (OLS-BP)"
FIT = ("fit", "bars.csv", "--target", "entry_temp", "-o", "model.fz", "--model", PAPER)


@pytest.fixture
def bars(run):
    bars = fz.datasets.hot_strip_mill(120).drop(columns="model_estimate")
    bars.to_csv("bars.csv", index=False)
    return bars


def test_fit_predict_show(run, bars):
    status, out, _ = run(*FIT, "--inputs", "exit_temp,travel_time")
    assert status == 0
    assert all(part in out for part in ("linear", "shuffled rows (24)", "last rows (24)"))
    table = pd.read_csv(io.StringIO(run("predict", "model.fz", "bars.csv")[1]))
    assert list(table) == [*bars, "status", "prediction"]
    X = bars[["exit_temp", "travel_time"]]
    expected = fz.zoo.make(PAPER, random_state=0).fit(X, bars["entry_temp"]).predict(X)
    assert_allclose(table["prediction"], expected, rtol=1e-9)
    assert run("show", "model.fz")[1].count("then entry_temp is") == 25


def test_a_bad_row_stays_with_its_reason(run, bars):
    run(*FIT, "--inputs", "exit_temp,travel_time")
    Path("new.csv").write_text("id,travel_time,exit_temp\n007,18,1130\n008,Bad,1130\n009,18,1130\n")
    assert run("predict", "model.fz", "new.csv", "-o", "out.csv")[0] == 0
    table = pd.read_csv("out.csv", dtype={"id": str})
    assert list(table["id"]) == ["007", "008", "009"]
    assert list(table["prediction"].isna()) == [False, True, False]
    assert "travel_time" in table["status"][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "none.csv", "--target", "y", "-o", "m.fz"), "none.csv: No such file"),
        (("fit", "bars.csv", "--target", "y", "-o", "m.fz"), "no column 'y'"),
        (("fit", "bars.csv", "--target", "product", "-o", "m.fz"), "'product'"),
        (("fit", "bars.csv", "-o", "m.fz"), "--target"),
        (("fit", "bars.csv", "--target", "entry_temp", "-o", "bars.csv"), "also an input"),
        (("fit", "bars.csv", "--target", "entry_temp", "-o", "no/m.fz"), "no folder"),
        ((*FIT[:-1], "EWH IT4"), "no model is named"),
        ((*FIT, "--inputs", "entry_temp"), "is the target"),
        (("predict", "bars.csv", "bars.csv", "-o", "out.csv"), "not a fuzzycore model"),
    ],
)
def test_a_failure_is_one_line_and_leaves_no_file(run, bars, arguments, message):
    status, _, errors = run(*arguments)
    assert status != 0
    assert message in errors
    assert errors.count("\n") == 1
    assert os.listdir() == ["bars.csv"]


def test_demo(run):
    status, out, _ = run("demo", "--data", "bars.csv")
    assert status == 0
    assert all(part in out for part in (PAPER, "simulated", "linear fit", "microseconds"))
    assert Path("demo.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv("bars.csv")) == 350


def test_the_papers_system_beats_ridge_on_the_power_plant(run, shared):
    data = pd.read_csv(shared / "data/power_plant.csv")
    data = data.iloc[np.random.default_rng(0).permutation(len(data))]
    held = np.arange(len(data)) % 5 == 4
    data[~held].to_csv("train.csv", index=False)
    data[held].to_csv("test.csv", index=False)
    run("fit", "train.csv", "--target", "PE", "--model", PAPER, "-o", "model.fz")
    run("predict", "model.fz", "test.csv", "-o", "out.csv")
    result = pd.read_csv("out.csv")
    assert rmse(result["prediction"], result["PE"]) <= 4.3

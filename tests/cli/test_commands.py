import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse

PAPER = "EWH IT3 NSFLS-1 (OLS-BP)"
FIT = ("fit", "bars.csv", "--target", "entry_temp", "-o", "model.fz", "--model", PAPER)


@pytest.fixture
def bars(run):
    bars = fz.datasets.hot_strip_mill(120).drop(columns=["model_estimate", "model_pi"])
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


def test_fit_says_what_it_used_and_predict_applies_the_same_screens(run, bars):
    bars = bars.astype({"exit_temp": object})
    bars.loc[:3, "exit_temp"] = ["Bad", -9999, 0, 2000]
    bars.to_csv("bars.csv", index=False)
    _, out, _ = run(*FIT, "--missing", "0", "--range", "exit_temp=:1300")
    assert out.splitlines()[1:7] == [
        f"Inputs: product ({bars['product'].nunique()} categories), exit_temp, travel_time",
        "Left out coil: an identifier",
        "Left out time: time stamps",
        "Dropped 1 row where exit_temp is not a number",
        "Dropped 2 rows where exit_temp is a missing-value code (-9999, 0)",
        "Dropped 1 row where exit_temp is outside its valid range",
    ]
    table = pd.read_csv(io.StringIO(run("predict", "model.fz", "bars.csv")[1]))
    assert list(table["prediction"].isna()) == [True] * 4 + [False] * 116


def test_a_gap_does_not_shift_the_lags(run):
    x = pd.Series(np.random.default_rng(0).random(300))
    data = pd.DataFrame({"x": x.mask(x.index % 9 == 0), "y": 5 * x.shift(2).mask(x.index % 2 == 0)})
    data.assign(n=range(300)).to_csv("d.csv", index=False)
    status, out, _ = run("fit", "d.csv", "--target", "y", "--lags", "x=2,", "-o", "m.fz", *FIT[-2:])
    usable = (data["y"].notna() & data["x"].shift(2).notna()).sum()
    assert status == 0
    assert f"fitted on all {usable} rows" in out
    table = pd.read_csv(io.StringIO(run("predict", "m.fz", "d.csv")[1])).dropna()
    assert rmse(table["prediction"], table["y"]) < 0.1


def test_a_baseline_is_corrected_and_the_report_holds_text_as_text(run):
    hostile = "<script>$\\x{$"
    bars = fz.datasets.hot_strip_mill(120).rename(columns={"exit_temp": hostile})
    bars.to_csv("bars.csv", index=False)
    more = ("--baseline", "Model Estimate", "--exclude", "product,model_pi", "--report", "r.html")
    status, out, errors = run(*FIT, *more)
    assert status == 0, errors
    assert "nearly copies" not in out
    X = bars[[hostile, "travel_time", "model_estimate"]]
    model = fz.GreyBoxRegressor(fz.zoo.make(PAPER, random_state=0)).fit(X, bars["entry_temp"])
    assert_allclose(fz.load("model.fz").predict(X), model.predict(X), rtol=1e-9)
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("baseline", "RMSE", "Rules", "&lt;script&gt;"))
    assert "<script" not in page
    assert page.count("src=") == page.count('src="data:image/png') >= 4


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
        ((*FIT, "--lags", "coil=2"), "not among"),
        ((*FIT, "--lags", "500"), "fewer than two rows"),
        ((*FIT, "--range", "exit_temp=9"), "--range"),
        ((*FIT, "--report", "model.fz"), "two outputs"),
        ((*FIT, "--baseline", "product"), "not a column of numbers"),
        (("demo", "-o", "o.png", "--data", "o.png"), "two outputs"),
        (("predict", "m.fz", "bars.csv", "-o", ""), "output is empty"),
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


@pytest.mark.parametrize("allowed", [False, True])
def test_fit_drops_an_unknown_code_for_every_model_unless_a_range_allows_it(run, bars, allowed):
    bars.loc[7, "exit_temp"] = -8888
    bars.to_csv("bars.csv", index=False)
    limit = ["--range", "exit_temp=-9000:"] * allowed
    _, out, err = run(*FIT, "--inputs", "exit_temp,travel_time,product", *limit)
    assert ("Dropped 1 row where exit_temp is a missing-value code (-8888)" in out) != allowed
    assert f"fitted on all {119 + allowed} rows" in out
    assert "warning" not in err


def test_show_and_export_read_a_fis_file_in_a_national_code_page(run):
    name = "ќерамида"
    system = fz.FuzzySystem.gaussian([[0], [1]], 1, [0, 1], input_names=[name])
    fz.write_fis(system, "m.fis", encoding="cp1251")
    assert "give its encoding" in run("show", "m.fis")[2]
    assert name in run("show", "m.fis", "--encoding", "cp1251")[1]
    assert run("export", "m.fis", "--encoding", "cp1251", "-o", "m.fz")[0] == 0
    assert name in run("show", "m.fz")[1]
    assert "m.fz is not one" in run("show", "m.fz", "--encoding", "cp1251")[2]

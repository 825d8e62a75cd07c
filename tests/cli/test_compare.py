from pathlib import Path

import pytest

import fuzzycore as fz

COMPARE = ("compare", "bars.csv", "--target", "entry_temp", "--folds", 2)


@pytest.fixture
def bars(run):
    fz.datasets.hot_strip_mill(120).to_csv("bars.csv", index=False)


def test_compare_prints_and_reports_every_figure(run, bars):
    models = ("--model", "T1 SFLS,T1 Sugeno 9 (GB/HL)", "--baseline", "model_pi", "--time-order")
    status, out, errors = run(*COMPARE, *models, "--tolerance", 3, "--report", "r.html")
    assert status == 0, errors
    for text in (out, Path("r.html").read_text(encoding="utf-8")):
        for word in ("T1 SFLS", "ridge", "model_pi itself", "±3", "MAE", "fit s", "folds won"):
            assert word in text


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (("--model", "T1 ANFS"), "did you mean 'T1 ANFIS'"),
        (("--model", "T1 Sugeno 9 (GB)"), "as the baseline"),
        (("--folds", 100), "at least 202 rows"),
        (("--report", "bars.csv"), "also an input"),
    ],
)
def test_compare_refuses(run, bars, more, message):
    status, _, errors = run(*COMPARE, *more)
    assert status != 0
    assert message in errors


@pytest.mark.parametrize(
    ("name", "line", "plots"),
    [
        ("type3", "RMSE against N", 2),
        ("grey-box", "grey box for pure", 2),
        ("benchmarks", "30%", 4),
    ],
)
def test_a_paper_is_regenerated(run, name, line, plots):
    status, out, errors = run("paper", name, "--seeds", 1, "--rows", 50)
    assert status == 0, errors
    assert line in out
    assert Path(f"{name}.html").read_text(encoding="utf-8").count("<img") == plots


def test_compare_gives_the_same_errors_on_a_dask_cluster(run, bars):
    distributed = pytest.importorskip("distributed")
    arguments = (*COMPARE, "--model", "T1 SFLS", "--inputs", "exit_temp")
    options = {"processes": False, "n_workers": 1, "dashboard_address": None}
    with distributed.LocalCluster(protocol="inproc", **options) as cluster:
        status, out, errors = run(*arguments, "--scheduler", cluster.scheduler_address)
    assert status == 0, errors
    assert out.partition("Paired")[2] == run(*arguments)[1].partition("Paired")[2] != ""


@pytest.mark.parametrize("allowed", [False, True])
def test_every_model_gets_the_same_rows_where_a_reading_is_far_off(run, allowed):
    bars = fz.datasets.hot_strip_mill(120)
    bars.loc[7, "exit_temp"] = -9999
    bars.to_csv("bars.csv", index=False)
    inputs = ("--inputs", "exit_temp,travel_time", *["--range", "exit_temp=-10000:"] * allowed)
    status, out, errors = run(*COMPARE, *inputs, "--model", "T1 SFLS", "--report", "r.html")
    assert status == 0, errors
    assert f"Scored {119 + allowed} of {119 + allowed} rows" in out
    assert "failed reading" not in errors

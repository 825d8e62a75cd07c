import io
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.formats.tables import parquet, text, workbook

COMMAND = [sys.executable, "-m", "fuzzycore", "predict", "m.fz"]
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and limits on file size")


def linear(slopes, **more):
    """A predictor whose answers can be worked out by hand."""
    system = fz.FuzzySystem.gaussian([[0] * len(slopes)], 1, [0], slopes=[slopes])
    fz.save(fz.Predictor(system, targets=("y",), **more), "m.fz")


@pytest.fixture
def predict(run):
    """y = x, and 10 more for grade B."""
    linear(
        [1, 0, 10],
        columns=("x", "grade"),
        categories={"grade": ("A", "B")},
        training_range=[[0, 0, 0], [5, 1, 1]],
    )

    def predict(*arguments):
        status, out, errors = run("predict", "m.fz", *arguments)
        assert status == 0, errors
        return out

    return predict


def table(csv):
    return pd.read_csv(io.StringIO(csv), dtype=str, na_filter=False)


def test_every_row_stays_with_its_text_and_a_reason(predict):
    Path("in.csv").write_text(
        'id;Grade;X;status;note\n007;B;1,50;a;"say ""no"", twice"\n008;A;Bad;b;\n009;C;1;c;\n'
        "010;;1;d;\n011;A;-9999;e;\n012;A;7;f;\n013;A\n"
    )
    assert predict("in.csv").splitlines() == [
        "id,Grade,X,input_status,note,status,prediction",
        '007,B,"1,50",a,"say ""no"", twice",ok,11.5',
        "008,A,Bad,b,,x is not a number,",
        "009,C,1,c,,grade is an unseen category,",
        "010,,1,d,,grade has no value,",
        "011,A,-9999,e,,x is a missing-value code,",
        "012,A,7,f,,outside training range: x,7",
        "013,A,,,,x is not a number,",
    ]


def test_many_files_are_one_table(predict):
    Path("a.csv").write_text("x,grade\n1,A\n")
    pd.DataFrame({"GRADE": ["B"], "X": [2.5], "more": [7]}).to_parquet("b.parquet")
    pd.DataFrame({"x": [3], "grade": ["A"]}).to_excel("c.xlsx", index=False)
    expected = "x,grade,more,status,prediction\n1,A,,ok,1\n2.5,B,7,ok,12.5\n3,A,,ok,3\n"
    assert predict("a.csv", "b.parquet", "c.xlsx") == expected


def test_parquet_keeps_its_types(predict):
    times = pd.date_range("2025-01-01", periods=2, tz="Europe/Berlin")
    frame = pd.DataFrame({"t": times, "n": [2**60, 1], "x": np.float32([1, np.nan]), "grade": "B"})
    frame.to_parquet("in.parquet")
    predict("in.parquet", "-o", "out.parquet")
    result = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(result[list(frame)], frame)
    assert_array_equal(result["prediction"], [11, np.nan])


def test_a_workbook_has_numbers_as_numbers_and_text_as_text(predict):
    Path("in.csv").write_text("id,note,n,x,grade\n007,=1+1,2.5,1.50,B\n100,<r>&</r>,3,Bad,A\n")
    predict("in.csv", "-o", "out.xlsx")
    _, first, second = openpyxl.load_workbook("out.xlsx").active.rows
    assert [cell.value for cell in first] == ["007", "=1+1", 2.5, 1.5, "B", "ok", 11.5]
    assert first[1].data_type == "s"
    assert [cell.value for cell in second][:4] == ["100", "<r>&</r>", 3, "Bad"]


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_lags_reach_across_chunks(predict, monkeypatch, name):
    monkeypatch.setattr(text, "BLOCK", 700)
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 2)
    linear([1, -1], columns=("x",), lags={"x": (0, 3)})
    x = pd.Series(np.random.default_rng(0).random(1200 if name == "in.csv" else 40).round(4))
    x[20] = np.nan
    getattr(x.to_frame("x").assign(k=1), f"to_{name[3:]}")(name, index=False)
    result = pd.read_csv(io.StringIO(predict(name)))
    assert_allclose(result["prediction"], x - x.shift(3), atol=1e-12)
    assert "lag" in result["status"][23]


def test_errors_by_month_and_by_column(predict):
    Path("in.csv").write_text(
        "t,x,grade,y\n2025-01-31 23:00-05:00,1,A,4\n2025-01-02 00:00-05:00,1,B,7\n"
        "2025-02-01 00:00-05:00,2,A,1\n2025-02-02 00:00-05:00,2,A,Bad\n"
    )
    lines = predict("in.csv", "-o", "out.csv", "--by", "month").splitlines()[2:]
    assert [line.split() for line in lines] == [
        ["2025-01", "2", "0.5", "3.5", "3.536"],
        ["2025-02", "1", "1", "1", "1"],
        ["all", "3", "0.6667", "2.667", "2.944"],
    ]
    assert "B 1 4 4 4" in " ".join(predict("in.csv", "-o", "out.csv", "--by", "grade").split())


def test_intervals_are_the_models(predict):
    bars = fz.datasets.hot_strip_mill(80)
    X = bars[["exit_temp", "travel_time"]]
    model = fz.zoo.make("EWH IT3 SFLS (OLS-BP)", n_rules=4, random_state=0).fit(
        X, bars["entry_temp"]
    )
    fz.save(model, "m.fz")
    X.to_parquet("in.parquet")
    result = pd.read_csv(io.StringIO(predict("in.parquet", "--coverage", "0.8")))
    assert list(result)[2:] == ["status", "low", "high", "prediction"]
    assert_allclose(result[["low", "high"]].T, model.predict_interval(X, 0.8), rtol=1e-12)


def test_lags_refuse_the_newest_row_first(predict, run):
    linear([1], columns=("x",), lags={"x": (1,)})
    Path("in.csv").write_text("t,x\n" + "".join(f"01/02/2025 0{9 - n}:00,{n}\n" for n in range(5)))
    assert "runs backwards in 't'" in run("predict", "m.fz", "in.csv")[2]


def test_a_category_that_the_model_knows_is_never_a_gap(predict):
    linear([1, 2], columns=("region",), categories={"region": ("EU", "NA")})
    Path("in.csv").write_text("region\nNA\nn/a\nEU\n")
    assert list(table(predict("in.csv"))["prediction"]) == ["2", "", "1"]


def test_a_row_that_fires_no_rule(run):
    x = fz.Variable("x", {"low": fz.shapes.triangle(0, 1, 2)}, range=(0, 9))
    y = fz.Variable("y", {"mid": fz.shapes.triangle(2, 3, 4)}, range=(2, 4))
    fz.write_fis(fz.FuzzySystem.from_rules([x], [y], "if x is low then y is mid"), "m.fis")
    Path("in.csv").write_text("x\n5\n1\n")
    result = pd.read_csv(io.StringIO(run("predict", "m.fis", "in.csv")[1]))
    assert list(result["status"]) == ["no rule fires", "ok"]
    assert_allclose(result["prediction"], [np.nan, 3])


def test_several_outputs(predict):
    system = fz.FuzzySystem.gaussian([[0]], 1, [[3, 4]])
    fz.save(replace(system, input_names=("x",), output_names=("a", "b")), "m.fz")
    Path("in.csv").write_text("x\n1\n")
    assert predict("in.csv") == "x,status,prediction_a,prediction_b\n1,ok,3,4\n"


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("x,grade\n1,C\n2,C\n", ["-o", "old.csv"], "in 2, grade is an unseen category"),
        ("x,grade\n1,C\n2,C\n", [], "no row of in.csv could be scored"),
        ("x,grade\n", ["-o", "old.csv"], "no rows"),
        ("x,other\n1,A\n", ["-o", "old.csv"], "no column 'grade'"),
        ("x,grade\n1,A\n", ["-o", "old.csv", "--intervals"], "no calibration"),
        ("x,grade\n1,A\n", ["-o", "old.csv", "--by", "month"], "no column 'y'"),
        ("x,grade\n1,A\n", ["-o", "new.xls"], ".xlsx"),
        ("x,grade\n1,A\n", ["-o", "new/"], "need Parquet"),
        ("x,grade\n1,A\n2,A\n3,A\n", ["-o", "new.xlsx"], "Excel sheet holds at most"),
    ],
)
def test_a_failure_writes_nothing(predict, run, monkeypatch, content, arguments, message):
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    Path("in.csv").write_text(content)
    Path("old.csv").write_text("old")
    status, out, errors = run("predict", "m.fz", "in.csv", *arguments)
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert message in errors
    assert_untouched("old.csv")


def assert_untouched(output):
    assert sorted(os.listdir()) == ["in.csv", "m.fz", output]
    assert Path(output).read_text() == "old"


@posix
@pytest.mark.parametrize("output", ["old.csv", "old.parquet", "old.xlsx"])
def test_a_disk_that_fills_leaves_the_old_file(predict, run, output):
    import resource

    Path("in.csv").write_text("x,grade\n" + "".join(f"{n / 7},A\n" for n in range(3000)))
    Path(output).write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
    try:
        status, _, errors = run("predict", "m.fz", "in.csv", "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (status, errors) == (1, f"fuzzycore: {output}: File too large\n")
    assert_untouched(output)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_the_old_file(predict, name):
    Path("in.csv").write_text("x,grade\n1,A\n")
    Path("old.csv").write_text("old")
    with subprocess.Popen(
        [*COMMAND, "-", "-o", "old.csv"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(os.listdir()) == 3 and process.poll() is None:  # until the draft is there
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == 130
        assert process.stderr.read().strip() == b"fuzzycore: interrupted"
    assert_untouched("old.csv")


def test_what_is_imported(predict):
    Path("in.csv").write_text("x,grade\n1,A\n")
    for command, heavy in [
        ([*COMMAND[:3], "--help"], ["numpy", "pyarrow"]),
        ([*COMMAND, "in.csv"], ["sklearn", "scipy", "matplotlib", "distributed"]),
    ]:
        timed = [command[0], "-X", "importtime", *command[1:]]
        imported = subprocess.run(timed, capture_output=True, text=True, check=True).stderr.split()
        assert "click" in imported
        assert not set(heavy) & set(imported)

"""What `predict` reads from folders, and what it writes into files and folders."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import fuzzycore as fz
from fuzzycore.formats.atomic import new_folder
from fuzzycore.formats.tables import read_table
from fuzzycore.formats.tables.writing import table_writer
from fuzzycore.workflows.scoring import files

posix = pytest.mark.skipif(os.name != "posix", reason="uses symbolic links")


@pytest.fixture
def predict(run, tmp_path):
    """The prediction is x."""
    system = fz.FuzzySystem.gaussian([[0]], 1e6, [0], slopes=[[1]], input_names=["x"])
    fz.save(system, "m.fz")
    return lambda *arguments: run("predict", tmp_path / "m.fz", *arguments)


def part(name, *x):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"x": x}).to_parquet(name)


def column(out, name="prediction"):
    return [row[name] for row in csv.DictReader(io.StringIO(out))]


@posix
def test_every_part_is_read_and_no_marker(predict):
    part("set/k=1/a.snappy.parquet", 1)
    part("set/k=2/000000_0", 2)
    part("elsewhere/b.parquet", 3)
    part("set/_temporary/c.parquet", 4)
    os.symlink("../elsewhere", "set/k=3")
    for name in ("_SUCCESS", "_metadata", "k=1/.a.snappy.parquet.crc"):
        Path("set", name).write_text("-")
    out = predict("set")[1]
    assert column(out) == column(out, "k") == ["1", "2", "3"]


@posix
@pytest.mark.parametrize("output", ["out.csv", "out/"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("set/k=1/b").write_text("x\n1\n"), "k=1/b is not a Parquet file"),
        (lambda: Path("set/k=1/b.parquet").touch(), "b.parquet is not a Parquet file"),
        (lambda: os.symlink("gone", "set/k=2"), "k=2 is a link to something that is not there"),
        (lambda: os.symlink("..", "set/k=1/up"), "read twice"),
        (lambda: os.symlink("k=1", "set/latest"), "read twice"),
        (lambda: os.mkdir("set/_delta_log"), "Delta"),
        (lambda: os.mkdir("_delta_log"), "Delta"),
    ],
)
def test_a_folder_that_cannot_be_read_whole_is_refused(predict, spoil, message, output):
    part("set/k=1/a.parquet", 1)
    spoil()
    status, _, errors = predict("set", "-o", output)
    assert (status, errors.count("\n")) == (1, 1)
    assert message in errors
    assert not os.path.exists(output)


def test_rows_that_go_missing_fail_the_command(predict, monkeypatch):
    Path("in.csv").write_text("x\n1\n2\n3\n")
    stream = files.stream_table

    def lossy(*arguments):
        return (type(t)(t.cells.slice(1), t.source) for t in stream(*arguments))

    monkeypatch.setattr(files, "stream_table", lossy)
    assert "has 3 rows, but 2 were read" in predict("in.csv", "-o", "out.csv")[2]
    assert not os.path.exists("out.csv")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_seconds(predict, unit):
    part("in.parquet", *np.array([90, 3600], "m8[s]").astype(f"m8[{unit}]"))
    out = predict("in.parquet")[1]
    assert column(out) == column(out, "x") == ["90", "3600"]
    predict("in.parquet", "-o", "out.xlsx")
    assert sheet("out.xlsx")[0] == (90, "ok", 90)


def sheet(path):
    return list(openpyxl.load_workbook(path).active.values)[1:]


def test_a_workbook_holds_the_numbers_as_each_file_was_read(predict):
    Path("de.csv").write_text("x;mass;t\n1.250;2.125;0,5\nBad;3.375;1,5\n")
    Path("en.csv").write_text("x,mass,t\n1.250,2.125,0.5\n")
    predict("de.csv", "en.csv", "-o", "out.xlsx")
    assert [row[:2] + row[-1:] for row in sheet("out.xlsx")] == [
        (1250, 2125, 1250), ("Bad", 3375, None), (1.25, 2.125, 1.25)
    ]  # fmt: skip
    Path("in.csv").write_text("x;mass\n5;2.125\n")
    predict("in.csv", "-o", "out.xlsx")
    assert sheet("out.xlsx")[0][:2] == (5, "2.125")
    predict("in.csv", "-o", "out.xlsx", "--decimal", "comma")
    assert sheet("out.xlsx")[0][:2] == (5, 2125)


FORMULAS = ["=A1", "+A1", "-A1", "@SUM(1)", "-2+3", "-2-3", " =1", "\t=1", '=F("a,b")\n', "-E1"]
FORMULAS += ["-1e-2-3", "-1e2+E3"]
VALUES = ["-1", "-1,5", "-1.234,5", "+7", "- 2.5", "-1e-05", "-", "+", "--", "", "a=b", "1-2"]


@pytest.mark.parametrize("cells", [FORMULAS + VALUES, *(["-1", "", c] for c in FORMULAS + VALUES)])
def test_a_formula_is_written_as_text_and_a_number_as_it_is(tmp_path, cells):
    with table_writer(str(tmp_path / "t.csv")) as write:
        write(pa.table({"=name": ["=skipped", *cells], "n": [-1.5] * (len(cells) + 1)}).slice(1))
    with open(tmp_path / "t.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert rows == [["'" * (cell in FORMULAS) + cell, "-1.5"] for cell in cells]


def test_an_escaped_label_reads_back(predict):
    Path("in.csv").write_text("x,+side\n1,+A\n2,-B\n")
    predict("in.csv", "-o", "out.csv")
    assert list(read_table("out.csv").labels("+side")) == ["+A", "-B"]


@pytest.mark.parametrize("name", [".", "./", "../out"])
def test_the_output_may_be_the_working_folder(predict, monkeypatch, name):
    part("set/k=1/a.parquet", 1)
    os.makedirs("out/lost+found")  # as on a volume that was just mounted
    before = os.stat("out").st_ino
    monkeypatch.chdir("out")
    assert predict("../set", "-o", name)[0] == 0
    assert sorted(os.listdir()) == ["k=1", "lost+found"]
    assert os.stat("../out").st_ino == before


def test_a_failure_leaves_an_existing_folder_empty(tmp_path):
    def fail():
        with new_folder(tmp_path) as draft:
            assert draft.parent == tmp_path.resolve()  # on the same volume
            (draft / "a").touch()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert not os.listdir(tmp_path)

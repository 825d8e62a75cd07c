"""A table means the same in every form that a workflow takes."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import fuzzycore as fz
from fuzzycore.formats.tables import ReadOptions, read_table, training_rows
from fuzzycore.workflows.arguments import as_table, read_for_training

FORMS = {
    "path": lambda bars: Path("bars.csv"),
    "table": lambda bars: read_table("bars.csv"),
    "pandas": lambda bars: bars,
    "numbered from 7": lambda bars: bars.set_axis(np.arange(len(bars)) ** 2 + 7),
    "named index": lambda bars: bars.set_index("coil"),
    "index that is a column too": lambda bars: bars.set_index("time", drop=False),
    "index of which half is a column": lambda bars: bars.set_index(["coil", bars["time"]]),
    "dict of dicts": lambda bars: bars.to_dict(),
    "dict of series": lambda bars: {**bars, "exit_temp": bars["exit_temp"].sort_values()},
    "polars": lambda bars: pl.read_csv("bars.csv"),
    "arrow": lambda bars: pa.table(bars),
    "dict": lambda bars: {name: bars[name].tolist() for name in bars},
}


def rows_of(data, **options):
    return training_rows(*read_for_training(data, "entry_temp", **options))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(bars, form):
    found = rows_of(FORMS[form](bars), exclude="model_pi")
    expected = rows_of("bars.csv", exclude=["model_pi"])
    assert found.summary() == expected.summary()
    assert_array_equal(found.X["exit_temp"], bars["exit_temp"])


def test_a_frame_is_screened_as_a_file_is_and_left_as_it_was(bars):
    bars = bars.astype({"exit_temp": object})
    bars.loc[:2, "exit_temp"] = ["Bad", 0, 2000]
    before = bars.copy()
    rows = rows_of(bars, inputs=["exit_temp"], missing=0, ranges={"exit_temp": (None, 1300)})
    assert list(rows.X.index) == list(range(3, 100))
    assert bars.equals(before)


@pytest.mark.parametrize("pivot", [("time", "tag", "value"), "time,tag,value"])
def test_a_frame_with_a_row_for_each_tag_is_pivoted(bars, pivot):
    long = bars[["time", "exit_temp", "entry_temp"]].melt("time", var_name="tag")
    assert_array_equal(rows_of(long, pivot=pivot).y, bars["entry_temp"])


@pytest.mark.parametrize(("label", "statistic"), [(None, "sum"), ("Average", "mean")])
def test_a_frame_loses_its_totals_as_a_file_does(bars, model, label, statistic):
    numbers = bars[["exit_temp", "entry_temp"]]
    frame = pd.concat([numbers, numbers.agg([statistic])])
    if label:
        frame.insert(0, "time", [*bars["time"], label])
    rows = rows_of(frame)
    assert_array_equal(rows.y, bars["entry_temp"])
    scored = fz.workflows.score(model, frame, "out.csv")
    assert scored.statuses.total() == 100
    assert "at the end of the table is not data" in scored.notes[0]


@pytest.mark.parametrize("values", [[], [1.0], [1.0, 2.0, None]])
def test_a_short_frame_keeps_every_row(values):
    assert len(as_table({"x": values}, ReadOptions())) == len(values)


@pytest.mark.parametrize("index", [False, True])
def test_periods_are_written_as_time_stamps(bars, model, index):
    bars["month"] = pd.period_range("2000-01", periods=100, freq="M")
    fz.workflows.score(model, bars.set_index("month") if index else bars, "out.parquet")
    starts = pd.date_range("2000-01-01", periods=100, freq="MS")
    assert pd.read_parquet("out.parquet")["month"].tolist() == starts.tolist()
    assert bars["month"].dtype == "period[M]"


def test_a_string_lists_names_and_codes_as_the_command_does(bars):
    bars.loc[:1, "exit_temp"] = [150, 90]
    rows = rows_of(bars, inputs="exit_temp, travel_time", missing="150,90")
    assert list(rows.X) == ["exit_temp", "travel_time"]
    assert list(rows.X.index) == list(range(2, 100))


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("missing", '150,"-9,9"', ("150", "-9,9")),
        ("missing", ["-9,9", 0], ("-9,9", "0")),
        ("missing", None, ()),
        ("names", "a,b", ("a", "b")),
        ("decimal", "comma", ","),
        ("separator", "comma", ","),
        ("separator", "tab", "\t"),
        ("ranges", "speed=0:", {"speed": (0, np.inf)}),
        ("quality", "Flag=0,133", ("Flag", "0", "133")),
        ("quality", "none", ()),
    ],
)
def test_the_commands_spellings(name, given, meant):
    assert getattr(ReadOptions(pivot="t,tag,v", **{name: given}), name) == meant


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros((9, 2)), {}, "data must be a path or a table with named columns"),
        (pa.table([[1], [2]], names=["a", "a"]), {}, "data has 'a' twice"),
        ({"exit_temp": "1100", "entry_temp": "1000"}, {}, "data must be a path or a table"),
        ("bars.csv", {"decimal": "dot"}, "decimal must be point or comma, not 'dot'"),
        ("bars.csv", {"pivot": "time,tag"}, "pivot must be three columns"),
        ("bars.csv", {"exlude": "coil"}, "no option 'exlude'; .* encoding, exclude, header_row"),
        ("bars.csv", {"header_row": -1}, "header_row must be"),
    ],
)
def test_refusals(bars, data, options, message):
    with pytest.raises(ValueError, match=message):
        rows_of(data, **options)


def test_options_come_too_late_for_a_table_that_has_been_read(bars):
    with pytest.raises(ValueError, match="give the options to read_table"):
        rows_of(read_table("bars.csv"), decimal=",")


def test_a_column_that_no_file_could_hold_does_not_hide_the_totals():
    frame = pl.DataFrame({"coil": ["a", "b", "Total"], "passes": [[1], [2], []], "t": [1, 2, 3]})
    assert list(as_table(frame, ReadOptions()).numbers("t")) == [1, 2]
    bands = pd.DataFrame({"band": pd.cut([1, 2, 4], 2), "t": [1, 2, 4]})
    assert len(as_table(bands, ReadOptions())) == 3

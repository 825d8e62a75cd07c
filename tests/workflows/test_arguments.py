"""A table means the same in every form that a workflow takes."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from fuzzycore.formats.tables import read_table, training_rows
from fuzzycore.workflows.arguments import read_for_training

FORMS = {
    "path": lambda bars: Path("bars.csv"),
    "table": lambda bars: read_table("bars.csv"),
    "pandas": lambda bars: bars,
    "numbered from 7": lambda bars: bars.set_axis(np.arange(len(bars)) ** 2 + 7),
    "named index": lambda bars: bars.set_index("coil"),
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


def test_a_frame_with_a_row_for_each_tag_is_pivoted(bars):
    long = bars[["time", "exit_temp", "entry_temp"]].melt("time", var_name="tag")
    assert_array_equal(rows_of(long, pivot=("time", "tag", "value")).y, bars["entry_temp"])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros((9, 2)), {}, "data must be a path or a table with named columns"),
        (pa.table([[1], [2]], names=["a", "a"]), {}, "data has 'a' twice"),
        ("bars.csv", {"decimal": "comma"}, "decimal must be one of"),
        ("bars.csv", {"header_row": -1}, "header_row must be"),
    ],
)
def test_refusals(bars, data, options, message):
    with pytest.raises(ValueError, match=message):
        rows_of(data, **options)


def test_options_come_too_late_for_a_table_that_has_been_read(bars):
    with pytest.raises(ValueError, match="give the options to read_table"):
        rows_of(read_table("bars.csv"), decimal=",")

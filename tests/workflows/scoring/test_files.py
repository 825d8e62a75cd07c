import os
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz


def test_frames_and_files_are_one_table(bars, model):
    data = [bars.assign(exit_temp=bars["exit_temp"].mask(bars.index == 0)), Path("bars.csv")]
    result = fz.workflows.score(model, data, Path("o.csv"), target="entry_temp")
    assert (result.scored, result.statuses["exit_temp is not a number"]) == (199, 1)
    written = pd.read_csv("o.csv")
    assert_allclose(written["prediction"][100:], model.predict(bars[["exit_temp"]]))
    errors = written["prediction"] - written["entry_temp"]
    assert_allclose(result.errors.rows()[0][1:4], [199, errors.mean(), errors.abs().mean()])


def test_refusals(bars, model):
    for data, output, message in [
        (Path("bars.csv"), "./bars.csv", "also an input"),
        (bars, "out/", "must be Parquet files"),
        ([], "o.csv", "empty list"),
    ]:
        with pytest.raises(ValueError, match=message):
            fz.workflows.score(model, data, output)
    assert os.listdir() == ["bars.csv"]

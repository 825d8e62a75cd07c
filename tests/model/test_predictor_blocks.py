"""A model with categories, lags or a baseline takes a large batch a block at a time."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz

ROWS = 200_000
MODEL = fz.Predictor(
    fz.FuzzySystem.gaussian([[0, 0, 0, 0]], 1, [0], slopes=[[0, 10, 1, -1]]),
    columns=("grade", "physics", "speed"),
    categories={"grade": ("A", "B")},
    lags={"speed": (0, 1)},
    baseline="physics",
)


def columns(rows=ROWS):
    steps = np.arange(rows, dtype=np.float32)
    return {"grade": np.array(["A", "B"] * (rows // 2)), "physics": steps, "speed": steps % 7}


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pl.DataFrame])
def test_lags_carry_across_blocks_and_errors_count_from_the_start(wrap):
    X = columns()
    change = np.diff(X["speed"], prepend=X["speed"][0])
    assert_allclose(MODEL.predict(wrap(X)), X["physics"] - 10 * (X["grade"] == "B") - change)
    X["grade"][150_001] = "C"
    with pytest.raises(ValueError, match="row 150001"):
        MODEL.predict(wrap(X))


@pytest.mark.parametrize("categories", [True, False])
def test_the_batch_is_not_copied(categories):
    model, X = MODEL, pd.DataFrame(columns(2_000_000))
    if not categories:
        model = replace(MODEL, columns=("a", "physics", "speed"), categories={}, lags={
            "speed": (0, 1), "a": (0, 1)
        })  # fmt: skip
        X["a"] = X["speed"]
    tracemalloc.start()
    result = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes < 15e6  # the batch as float64 is 48 MB

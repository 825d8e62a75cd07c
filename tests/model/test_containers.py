"""A large batch is not copied whole, whatever holds it."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import fuzzycore as fz

NAMES = [f"x{number}" for number in range(1, 9)]


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


CONTAINERS = {
    "float32": lambda X, _: X,
    "strided": lambda X, _: np.repeat(X.astype(float), 2, axis=1)[:, ::2],
    "mapped": mapped,
    "pandas": lambda X, _: pd.DataFrame(X, columns=NAMES).astype({"x2": float}),
    "polars": lambda X, _: pl.DataFrame(X, schema=NAMES),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_memory_beyond_the_output(container, tmp_path):
    rng = np.random.default_rng(0)
    system = fz.FuzzySystem.gaussian(rng.random((2, 8)), 1, [0, 1])
    X = rng.random((400_000, 8), np.float32)
    expected, given = system.predict(X.astype(float)), CONTAINERS[container](X, tmp_path)
    tracemalloc.start()
    try:
        found = system.predict(given, n_threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_array_equal(found, expected)
    assert peak - found.nbytes < X.nbytes / 3

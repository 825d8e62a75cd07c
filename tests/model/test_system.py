"""FuzzySystem's interface: containers, errors, threads and memory."""

import copy
import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import fuzzycore as fz

gaussian = fz.FuzzySystem.gaussian
RNG = np.random.default_rng(0)
SYSTEM = gaussian(
    RNG.random((25, 2)), 0.2, RNG.random(25), 0.05, 0.05, levels=fz.Levels.type3(100),
    input_names=["heat", "time"], output_names=["result"],
)  # fmt: skip
X = RNG.random((50_000, 2)).astype(np.float32).astype(float)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape),
        lambda X: pd.DataFrame({"note": "text", "time": X[:, 1], "heat": X[:, 0]}),
        lambda X: pd.DataFrame(X),
        lambda X: pl.DataFrame({"time": X[:, 1], "heat": X[:, 0]}),
        lambda X: {"time": X[:, 1], "heat": X[:, 0]},
    ],
)
def test_containers_of_rows(convert):
    assert_array_equal(SYSTEM.predict(convert(X[:100])), SYSTEM.predict(X[:100]))


@pytest.mark.parametrize(
    "x",
    [
        [1.0, 0.5],
        (1, np.float64(0.5)),
        np.array([1, 9, 0.5])[::2],
        np.array([1, 0.5], np.float32),
        {"time": 0.5, "heat": 1, "coil": "C1"},
        pd.Series({"time": 0.5, "heat": 1, "coil": "C1"}),
    ],
)
def test_containers_of_one_row(x):
    found = SYSTEM.predict_one(x)
    assert type(found) is float
    assert found == SYSTEM.predict([[1, 0.5]])[0]


def test_shapes():
    two = gaussian([[0], [1]], 1, [[0, 10], [1, 20]])
    assert two.predict(np.zeros((3, 1))).shape == two.type_reduce([[0]] * 3)[1].shape == (3, 2)
    assert_array_equal(two.predict_one([0.5]), [0.5, 15])
    assert SYSTEM.predict(np.empty((0, 2))).shape == (0,)
    assert SYSTEM.firing(X[:3])[0].shape == (3, 25)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SYSTEM.predict([1, 2]), "predict_one"),
        (lambda: SYSTEM.predict([[1, 2, 3]]), r"X must have shape \(rows, 2\)"),
        (lambda: SYSTEM.predict([[1, 2], [3]]), "X must be a rectangular"),
        (lambda: SYSTEM.predict([["a", "b"]]), "X must hold real numbers"),
        (lambda: SYSTEM.predict([[1j, 2]]), "X must hold real numbers"),
        (lambda: SYSTEM.predict([[1, None]]), "row 0, column 1 .* is NaN"),
        (lambda: SYSTEM.predict(np.ma.masked_equal([[1, 2]], 2)), "row 0, column 1"),
        (lambda: SYSTEM.firing([[-np.inf, 0]]), "row 0, column 0 .* is -infinity"),
        (lambda: SYSTEM.predict(pd.DataFrame({"heat": [1], "tim": [1]})), "lacks the input 'time'"),
        (lambda: SYSTEM.predict(X, n_threads=0), "n_threads"),
        (lambda: SYSTEM.predict_one([1.0]), r"x must have shape \(2,\)"),
        (lambda: SYSTEM.predict_one([1.0, np.nan]), "x must be finite"),
        (lambda: SYSTEM.predict_one({"heat": 1}), "lacks the input 'time'"),
        (
            lambda: gaussian([[0]], 1, [0], slopes=[[9]]).predict([[0], [1e308]]),
            "row 1 .* overflow",
        ),
        (lambda: gaussian([0, 1], 1, [0, 1]), "means must have shape"),
        (lambda: gaussian([[0], [1]], [[1], [0]], [0, 1]), "sigmas must be > 0, but row 1"),
        (lambda: gaussian([[0], [1]], [1, 1, 1], [0, 1]), "sigmas must have shape"),
        (lambda: gaussian([[0], [1]], 1, [0]), "consequents must have shape"),
        (lambda: gaussian([[0]], 1, [np.nan]), "consequents must be finite"),
        (lambda: gaussian([[0]], 1, [0], mean_spread=-1), "mean_spread must be >= 0"),
        (lambda: gaussian([[0]], 1, [0], consequent_spread=-1), "consequent_spread must be >= 0"),
        (lambda: gaussian([[0]], 1, [0], input_noise=-1), "input_noise must be >= 0"),
        (lambda: gaussian([[0]], 1, [0], slopes=[[1, 2]]), "slopes must have shape"),
        (lambda: gaussian([[0]], 1, [0], tnorm="max"), "tnorm"),
        (lambda: gaussian([[0]], 1, [0], levels=10), "levels must be a Levels"),
        (lambda: gaussian(np.broadcast_to(0, (10**9, 1)), 1, [0]), "limit of 100,000"),
        (lambda: gaussian(np.zeros((1, 2001)), 1, [0]), "limit of 2,000"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_first_bad_row_is_named_whichever_thread_finds_it():
    bad = X.copy()
    bad[[31_007, 49_000], 1] = np.nan
    with pytest.raises(ValueError, match="row 31007, column 1"):
        SYSTEM.predict(bad, n_threads=4)


def test_a_system_keeps_its_own_read_only_copy():
    means = np.array([[0.0], [1.0]])
    system = gaussian(means, 1, [0, 1])
    means[:] = 7
    assert system.predict_one([0.5]) == 0.5
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(system).consequents[0] = 1
    with pytest.raises(AttributeError):
        system.tnorm = "min"


def test_threads_change_nothing():
    expected = SYSTEM.predict(X, n_threads=1)
    for n_threads in (None, 2, 7):
        assert_array_equal(SYSTEM.predict(X, n_threads), expected)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(SYSTEM.predict_one, X[:2000])), expected[:2000])
        assert_array_equal(np.hstack(list(pool.map(SYSTEM.predict, np.split(X, 10)))), expected)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_copies_and_forked_workers_agree():
    expected = SYSTEM.predict(X, n_threads=2)
    assert_array_equal(pickle.loads(pickle.dumps(SYSTEM)).predict(X), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_array_equal(pool.apply_async(SYSTEM.predict, (X, 2)).get(60), expected)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_a_batch_is_not_copied(wrap):
    rows = wrap(np.zeros((2_000_000, 2), np.float32))
    system = gaussian([[0, 0], [1, 1]], 1, [0, 1])
    tracemalloc.start()
    result = system.predict(rows, n_threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes < 5e6


def test_describe_uses_names_and_units():
    system = gaussian([[1100]], 25, [1050], input_names=["exit_temp"], output_names=["entry_temp"])
    rule = system.describe().splitlines()[-1]
    assert rule.startswith("if exit_temp is")
    assert all(part in rule for part in ("1100", "25", "then entry_temp is 1050"))

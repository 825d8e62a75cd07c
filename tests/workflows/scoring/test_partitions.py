"""Partitioned Parquet, here and on a real cluster on loopback."""

import os
import socket
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import fuzzycore as fz
from fuzzycore.formats.tables import read_table
from fuzzycore.workflows import cluster as cluster_option

PARTS = 12


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as cluster:
        yield cluster


@pytest.fixture
def expected(run):
    """Saves a model with lags and a data set of uneven parts, and gives its predictions."""
    rng = np.random.default_rng(0)
    system = fz.FuzzySystem.gaussian(
        rng.random((9, 2)), 0.3, rng.random(9), mean_spread=0.05, levels=fz.Levels.type3(100)
    )
    predictor = fz.Predictor(system, columns=("x",), lags={"x": (0, 3)}, targets=("y",))
    fz.save(predictor, "m.fz")
    parts = [rng.random(rows) for rows in [500, 1, 0, *[2000] * (PARTS - 3)]]
    for number, x in enumerate(parts):
        folder = Path(f"data/line={number // 11:03}")
        folder.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"x": x, "y": x}).to_parquet(folder / f"part.{number}.parquet")
    Path("data/_SUCCESS").touch()
    expected = predictor.predict({"x": np.concatenate(parts)})
    expected[:3] = np.nan
    return expected


def check(run, expected, output, *more):
    status, out, errors = run("predict", "m.fz", "data", "-o", output, "--by", "line", *more)
    assert status == 0, errors
    table = read_table(output)
    assert_array_equal(table.numbers("prediction"), expected)
    assert set(table.labels("line")) == {"000", "001"}
    assert not list(Path().rglob("*.part"))
    return out


def test_a_data_set_into_a_file_or_a_folder(run, expected):
    assert check(run, expected, "out.csv") == check(run, expected, "out")
    assert len(pd.read_parquet("out")) == len(expected)
    assert "not an empty folder" in run("predict", "m.fz", "data", "-o", "out")[2]
    assert "part of the input" in run("predict", "m.fz", "data", "-o", "data/out.parquet")[2]


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_a_cluster_gives_the_same_numbers(run, expected, cluster, output):
    here = check(run, expected, "here.parquet")
    assert check(run, expected, output, "--scheduler", cluster.scheduler_address) == here


def test_a_failure_on_a_worker_is_one_line_and_leaves_nothing(run, expected, cluster):
    pd.DataFrame({"z": [1.0]}).to_parquet("data/line=001/part.99.parquet")
    address = cluster.scheduler_address
    status, _, errors = run("predict", "m.fz", "data", "-o", "out", "--scheduler", address)
    assert (status, errors.count("\n")) == (1, 1)
    assert "part.99.parquet has no column 'x'" in errors
    assert sorted(os.listdir()) == ["data", "m.fz"]


def test_a_scheduler_that_does_not_answer(run, expected, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster_option, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        status, _, errors = run("predict", "m.fz", "data", "--scheduler", address)
    assert (status, errors.count("\n")) == (1, 1)
    assert f"no Dask scheduler answers at {address}" in errors


def test_joblib_runs_on_the_workers(cluster):
    def search():
        X, y = fz.datasets.hot_strip_mill(60, return_X_y=True)
        model = fz.zoo.make("EWH IT3 SFLS (OLS-BP)", max_epochs=2, random_state=0)
        return (
            GridSearchCV(model, {"n_rules": [2, 4]}, cv=2).fit(X, y).cv_results_["mean_test_score"]
        )

    with cluster_option.on_cluster(cluster.scheduler_address) as client:
        workers = set(client.run(os.getpid).values())
        assert set(joblib.Parallel()(joblib.delayed(os.getpid)() for _ in range(4))) <= workers
        there = search()
    assert_allclose(there, search(), rtol=1e-9)


def test_compare_gives_the_same_errors(run, cluster):
    fz.datasets.hot_strip_mill(60)[["exit_temp", "entry_temp"]].to_csv("d.csv", index=False)
    command = ("compare", "d.csv", "--target", "entry_temp", "--model", "T1 SFLS", "--folds", 2)

    def errors(*more):
        status, out, problem = run(*command, *more)
        assert status == 0, problem
        return next(line for line in out.splitlines() if line.startswith("T1 SFLS")).split()[:6]

    with (
        cluster.get_client() as client,
        pytest.importorskip("distributed").get_task_stream(client) as tasks,
    ):
        there = errors("--scheduler", cluster.scheduler_address)
    assert tasks.data
    assert there == errors()


def test_a_worker_dies_part_way_through_a_file(run, expected, cluster):
    def die_at_the_second_file(marker):
        synced = []

        def fsync(descriptor, real=os.fsync):
            synced.append(descriptor)
            if len(synced) == 2 and not os.path.exists(marker):
                open(marker, "w").close()
                os._exit(1)
            real(descriptor)

        os.fsync = fsync

    with cluster.get_client() as client:
        client.run(die_at_the_second_file, os.path.abspath("died"))
    check(run, expected, "out", "--scheduler", cluster.scheduler_address)
    assert os.path.exists("died")

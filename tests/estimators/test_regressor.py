import copy
import pickle
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from threadpoolctl import threadpool_info, threadpool_limits

import fuzzycore as fz
from fuzzycore import FuzzyRegressor
from fuzzycore.learning import solvers
from fuzzycore.learning.metrics import rmse
from fuzzycore.learning.problem import Solution

SOLVERS = ["auto", "lm", "anfis", "rbf", "ols-bp", "bp-bp"]
START = fz.FuzzySystem.gaussian([[-1, 0], [1, 0]], 1, [0, 1])


def wave(rows, inputs=2, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, inputs))
    return X, np.sin(3 * X[:, 0]) + X[:, 1] ** 2


@pytest.mark.parametrize(
    ("kind", "consequent", "tnorm"),
    [
        ("t1", "constant", "product"),
        ("it2", "linear", "min"),
        ("gt2", "constant", "min"),
        ("it3", "linear", "product"),
    ],
)
@pytest.mark.parametrize("solver", SOLVERS)
def test_learns_a_curved_surface(solver, kind, consequent, tnorm):
    model = FuzzyRegressor(kind, solver=solver, consequent=consequent, tnorm=tnorm, random_state=0)
    model.set_params(n_rules=25, calibrate=False)
    least = 0.93 if solver == "rbf" else 0.97  # its units have one width each; a plane scores 0.6
    assert model.fit(*wave(300)).score(*wave(300, seed=1)) > least
    assert model.system_.is_interval == (kind != "t1")
    assert (model.system_.levels is not None) == (kind in ("gt2", "it3"))


@pytest.mark.parametrize(("inputs", "rules"), [(2, 25), (3, 64), (4, 81), (9, 30)])
def test_rules_come_from_a_small_grid_or_from_clusters(inputs, rules):
    model = FuzzyRegressor(solver="ols-bp", max_epochs=0).fit(*wave(300, inputs))
    assert model.system_.n_rules == rules


@pytest.mark.parametrize("consequent", ["constant", "linear"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_units_and_origins_do_not_matter(solver, consequent):
    X, y = wave(60)
    model = fz.zoo.make("EWH IT3 NSFLS-1 (OLS-BP)", solver=solver, calibrate=False)
    plain = model.set_params(random_state=0, consequent=consequent).fit(X, y).predict(X)
    X = X * [1e4, 0.5] + [1e9, 0.5]
    assert_allclose((model.fit(X, 550 + 150 * y).predict(X) - 550) / 150, plain, atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, y: (np.c_[X, np.full(len(X), 0.1)], y),
        lambda X, y: (np.c_[X, X, X], y),
        lambda X, y: (X, 0 * y + 0.1),
        lambda X, y: (0 * X, y),
        lambda X, y: (X[:3], y[:3]),
        lambda X, y: (X[:1], y[:1]),
    ],
)
def test_degenerate_data_is_no_worse_than_the_mean(spoil, solver):
    X, y = spoil(*wave(30))
    model = FuzzyRegressor(solver=solver, random_state=0).fit(X, y)
    assert rmse(model.predict(X), y) <= y.std() + 1e-12


def test_a_constant_input_is_ignored_when_it_later_moves():
    X, y = wave(30)
    model = FuzzyRegressor(random_state=0).fit(np.c_[X, np.ones(30)], y)
    assert_array_equal(model.predict(np.c_[X, np.ones(30)]), model.predict(np.c_[X, np.arange(30)]))


@pytest.mark.parametrize("solver", ["auto", "anfis"])
def test_an_input_that_differs_only_by_rounding_is_constant(solver):
    X, y = wave(40)
    rounded = np.c_[X, np.resize([0.3, 0.1 + 0.2], 40)]
    model = FuzzyRegressor(solver=solver, random_state=0).fit(rounded, y)
    assert_allclose(model.predict(rounded.astype(np.float32)), model.predict(rounded), atol=1e-4)
    assert not model.outside(np.c_[X, np.full(40, np.float32(0.3))]).any()


def test_rules_that_train_badly_give_their_own_rows_means_and_not_one_constant(monkeypatch):
    def diverge(system, problem, epochs):
        return Solution(replace(system, consequents=system.consequents + 50), [1.0])

    monkeypatch.setitem(solvers.SOLVERS, "diverge", solvers.Solver(diverge))
    X, y = wave(200)
    assert FuzzyRegressor(solver="diverge", calibrate=False).fit(X, y).score(X, y) > 0.5


def test_a_fit_that_is_little_better_than_a_constant_says_so():
    X, y = wave(200)
    with pytest.warns(ConvergenceWarning, match="little better than a constant"):
        FuzzyRegressor(solver="anfis", n_rules=1, consequent="constant").fit(X, y)


def test_overlapping_fits_leave_the_limit_of_blas_as_they_found_it():
    def limits():
        return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}

    second_in, first_out, seen = threading.Event(), threading.Event(), []
    model = FuzzyRegressor(solver="anfis", calibrate=False)

    def outlast_the_first(done):
        second_in.set()
        first_out.wait(30)
        seen.extend(limits() if done < 1 else ())

    def start_the_second(done):
        if not second_in.is_set():
            second.start()
            second_in.wait(30)

    second = threading.Thread(
        target=lambda: clone(model).fit(*wave(30), progress=outlast_the_first)
    )
    with threadpool_limits(2, "blas"):
        before = limits()
        model.fit(*wave(30), progress=start_the_second)
        first_out.set()
        second.join()
        assert (set(seen), limits()) == ({1}, before)


def test_a_pyarrow_table_is_a_frame():
    bars = fz.datasets.hot_strip_mill(60)
    X, y = bars[["exit_temp", "product"]], bars[["entry_temp"]]
    expected = FuzzyRegressor(solver="lm", random_state=0).fit(X, y)
    model = clone(expected).fit(pa.table(X.set_axis([*range(59), 99])), pa.table(y))
    assert model.predictor_.targets == ("entry_temp",)
    for table in (pa.table(bars), pa.table(bars).to_batches()[0]):
        assert_array_equal(model.predict(table), expected.predict(X))
    assert fz.SoftSensor(model).estimate(table[:1]).value == pytest.approx(model.predict(X[:1])[0])


@pytest.mark.parametrize("solver", ["anfis", "rbf", "ols-bp", "bp-bp"])
def test_the_best_epoch_is_returned(solver):
    X, y = wave(100)
    model = FuzzyRegressor(solver=solver, max_epochs=7, random_state=0).fit(X, y)
    assert len(model.loss_curve_) == 8 + (solver == "rbf")
    assert rmse(model.predict(X), y) / y.std() == pytest.approx(model.loss_curve_.min())


def test_seven_inputs_two_outputs_ten_rows():
    X, y = wave(10, 7)
    Y = np.c_[y, 100 * X[:, 2]]
    model = FuzzyRegressor(random_state=0).fit(X, Y)
    assert model.predict(X).shape == (10, 2)
    assert model.score(X, Y) > 0


def test_a_seed_gives_one_model_and_the_data_is_left_alone():
    X, y = wave(50, 6)
    X.flags.writeable = y.flags.writeable = False
    first, second = (FuzzyRegressor(random_state=3, n_jobs=n).fit(X, y) for n in (1, 2))
    for twin in (second, pickle.loads(pickle.dumps(first)), copy.deepcopy(first)):
        assert_array_equal(twin.predict(X), first.predict(X))


def test_names_and_noise_are_in_the_users_terms():
    bars = fz.datasets.hot_strip_mill(30)
    model = FuzzyRegressor(input_noise=[2, 0.1], random_state=0)
    model.fit(bars[["exit_temp", "travel_time"]], bars["entry_temp"])
    assert_allclose(model.system_.input_noise, [2, 0.1])
    assert "then entry_temp is" in model.system_.describe()
    assert_array_equal(
        model.predict(bars[["travel_time", "exit_temp"]]),
        model.system_.predict(bars[["exit_temp", "travel_time"]].to_numpy()),
    )


def test_a_system_is_a_starting_point():
    X, y = wave(200)
    start = fz.FuzzySystem.gaussian(X[:9], 0.5, y[:9], 0.05, 0.05, slopes=np.ones((9, 2)))
    untouched = FuzzyRegressor(init=start, max_epochs=0).fit(X, start.predict(X))
    assert_allclose(untouched.predict(X), start.predict(X), atol=1e-12)
    assert FuzzyRegressor(init=start, random_state=0).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize(
    ("settings", "inputs", "message"),
    [
        ({"kind": "t4"}, 2, "kind must be one of"),
        ({"solver": "luck"}, 2, "solver must be one of"),
        ({"n_rules": 0}, 2, "n_rules"),
        ({"n_rules": 10**6}, 2, "at most 100,000"),
        ({"max_epochs": -1}, 2, "max_epochs"),
        ({"input_noise": -1}, 2, "input_noise"),
        ({"kind": "it3", "levels": 10**6}, 2, "at most 100,000"),
        ({"kind": "it2", "levels": 10}, 2, "levels is for"),
        ({"weighting": "wh"}, 2, "weighting is for"),
        ({"kind": "it3", "levels": fz.Levels.type3(3), "weighting": "wh"}, 2, "weights of its own"),
        ({"radius": 0.3, "init": "kmeans"}, 2, "radius is for"),
        ({"init": START, "kind": "it2"}, 2, "kind is 'it2', but init"),
        ({"init": START, "n_rules": 5}, 2, "n_rules is 5, but init"),
        ({"init": START, "consequent": "linear"}, 2, "consequent is"),
        ({"init": START, "tnorm": "min"}, 2, "tnorm is"),
        ({"init": START, "input_noise": 0.1}, 2, "input_noise is"),
        ({"init": START, "levels": 5}, 2, "levels is"),
        ({"init": "grid", "n_rules": 10}, 2, "makes no grid"),
        ({"init": "grid"}, 12, "244,140,625 rules.*kmeans"),
        ({"init": "grid", "solver": "ols-bp"}, 6, "memory budget.*bp-bp"),
    ],
)
def test_bad_settings(settings, inputs, message):
    with pytest.raises(ValueError, match=message):
        FuzzyRegressor(**settings).fit(*wave(20, inputs))


def test_bad_data():
    X, y = wave(20)
    with pytest.raises(NotFittedError):
        FuzzyRegressor().predict(X)
    with pytest.raises(ValueError, match="y has 19 rows"):
        FuzzyRegressor().fit(X, y[1:])
    with pytest.raises(ValueError, match=r"y\[4\] is infinity"):
        FuzzyRegressor().fit(X, np.where(np.arange(20) == 4, np.inf, y))
    X[5, 1] = np.nan
    with pytest.raises(ValueError, match=r"row 5, column 1 \('b'\) is NaN"):
        FuzzyRegressor().fit(pd.DataFrame(X, columns=["a", "b"]), y)


@pytest.mark.parametrize("init", ["grid", "kmeans", "fcm", "subtractive"])
@pytest.mark.parametrize("solver", ["auto", "anfis"])
def test_each_placement_gives_the_rules_asked_for(init, solver):
    model = FuzzyRegressor(init=init, n_rules=9, solver=solver, random_state=0).fit(*wave(38))
    assert model.system_.n_rules == 9
    assert model.score(*wave(200, seed=1)) > 0.8


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("outputs", ["numbers", "sets"])
def test_hand_written_rules_are_tuned(solver, outputs):
    low, high = ("0", "1") if outputs == "numbers" else ("triangle(-1, 0, 1)", "triangle(0, 1, 2)")
    start = fz.FuzzySystem.from_text(f"""
        input x from -1 to 1
        output y from -2 to 4
        if x is triangle(-3, -1, 1.5) then y is {low}
        if x is triangle(-1.5, 1, 3) then y is {high}
    """)
    X = wave(60)[0][:, :1]
    y = 1 + X[:, 0]
    model = FuzzyRegressor(init=start, solver=solver, random_state=0)
    if solver == "rbf":
        with pytest.raises(ValueError, match="needs Gaussian rules"):
            model.fit(X, y)
        return
    assert rmse(model.fit(X, y).predict(X), y) < 0.5 * rmse(start.predict(X), y)
    assert (model.system_.output_sets is None) == (outputs == "numbers")
    with pytest.raises(ValueError, match="no rule of init fires for row 60"):
        model.fit(np.r_[X, [[9]]], np.r_[y, 0])

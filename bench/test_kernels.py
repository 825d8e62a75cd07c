"""Each kernel beside its twin in the numpy reference. test_matrix.py has whole predictions."""

import copy

import numpy as np
import pytest

import fuzzycore as fz
from fuzzycore.learning.backpropagation import plan_steps
from fuzzycore.learning.gradients import TrainableSystem
from fuzzycore.learning.least_squares import new_factor
from fuzzycore.learning.scaling import Scaler, convert
from fuzzycore.model.engine import build_engine
from systems import make_rows, make_system

both = pytest.mark.parametrize("who", ["fuzzycore", "reference"])
KINDS = ["t1", "it2", "gt2", "it3"]


@both
@pytest.mark.parametrize("tnorm", ["product", "min"])
def test_firing(race, who, tnorm):
    system = make_system("it2", tnorm=tnorm)
    X = make_rows(system, 2000)
    call = {
        "fuzzycore": lambda: system.firing(X, 1),
        "reference": lambda: fz.reference.firing(system, X),
    }
    race(f"kernels: firing, {tnorm}", who, call[who], len(X))


@both
def test_karnik_mendel(race, who):
    system = make_system("it2")
    lower, upper = system.firing(make_rows(system, 2000))
    c, e = system.consequents[:, 0], system.consequent_spreads[:, 0]
    reduce = (fz if who == "fuzzycore" else fz.reference).karnik_mendel
    race("kernels: Karnik-Mendel, 25 rules", who, lambda: reduce(lower, upper, c - e, c + e), 2000)


@both
@pytest.mark.parametrize("kind", KINDS)
def test_gradient(race, who, kind):
    system = make_system(kind)
    X = make_rows(system, 20 if who == "reference" else 2000)
    call = {
        "fuzzycore": lambda: TrainableSystem(system).jacobian(X),
        "reference": lambda: [fz.reference.gradient(system, x) for x in X],
    }
    race(f"kernels: gradient, {kind}", who, call[who], len(X))


@both
@pytest.mark.parametrize("features", [25, 200])
def test_givens(race, who, features):
    X = np.random.default_rng(0).normal(size=(100, features))
    factor = new_factor(np.zeros(features), 1)
    call = {
        "fuzzycore": lambda: fz.RecursiveLeastSquares(features).update(X, X[:, 0]),
        "reference": lambda: [fz.reference.absorb(factor, x, x[0]) for x in X],
    }
    race(f"kernels: Givens update, {features} features", who, call[who], len(X))


@both
@pytest.mark.parametrize("solver", ["OLS-BP", "BP-BP"])
def test_the_papers_training(race, who, solver):
    """175 bars, 25 rules, 202 levels, 20 epochs: our whole `fit`, and the reference's steps."""
    X, y = fz.datasets.hot_strip_mill(175, return_X_y=True)
    model = fz.zoo.make(f"EWH IT3 NSFLS-1 ({solver})", random_state=0)
    job = f"fit: the type-3 paper's setting, {solver}, per fit"
    if who == "fuzzycore":
        race(job, who, lambda: model.fit(X, y))
        return
    weights, Y = np.ones(175), y[:, None]
    inputs, outputs = Scaler.standard(X, weights), Scaler.standard(Y, weights)
    start = model.set_params(max_epochs=0).fit(X, y).system_
    start = convert(start, inputs.inverse(), outputs.inverse())
    rows = (inputs.transform(X), outputs.transform(Y), weights, np.tile(np.arange(175), 20))
    steps = plan_steps(start, least_squares=solver == "OLS-BP")
    engine = build_engine(start, trainable=True)
    fz.kernels.active.learn_rows(engine, *rows, *copy.deepcopy(steps))
    trained = race(job, who, lambda: fz.reference.learn_rows(start, *rows, *steps), rounds=1)
    np.testing.assert_allclose(trained.sets.means, engine.parameters[:50], atol=1e-6)

"""Fitting and online updates for every kind of system, with one size varied at a time."""

import copy
from itertools import count

import numpy as np
import pytest

import fuzzycore as fz
from fuzzycore.learning.backpropagation import plan_steps
from fuzzycore.model import parameters
from fuzzycore.model.engine import build_engine
from systems import describe, make_rows, make_system

SIZES = [
    {},
    *({"inputs": inputs} for inputs in (1, 50)),
    *({"rules": rules} for rules in (4, 200, 2000)),
]
CASES = [(kind, sizes) for kind in ("T1", "IT2", "GT2", "IT3") for sizes in SIZES]
CASES += [(kind, {"n_alphas": n}) for kind in ("GT2", "IT3") for n in (1, 10, 1000)]
each_case = pytest.mark.parametrize("case", CASES, ids=[describe(*case) for case in CASES])


def measured(case, rows):
    system = make_system(case[0].lower(), **case[1])
    X = make_rows(system, rows)
    return system, X, system.predict(X) + np.random.default_rng(0).normal(0, 1, rows)


@pytest.mark.parametrize("who", ["fuzzycore", "reference"])
@pytest.mark.parametrize("solver", ["BP-BP", "OLS-BP"])
@each_case
def test_a_step(race, case, solver, who):
    """One row's step of the papers' solvers, beside the reference's."""
    if (who, solver, case[1]) == ("reference", "OLS-BP", {"rules": 2000}):
        pytest.skip("the reference's rotations take too long")
    system, X, y = measured(case, 20 if case[1] == {"rules": 2000} else 200)
    steps = plan_steps(system, least_squares=solver == "OLS-BP")
    steps.rates[:] *= 1e-4  # they are for standard units, and these systems are not in them
    rows, few = (X, y[:, None], np.ones(len(y))), np.arange(4)
    engine, job = (
        build_engine(system, trainable=True),
        f"training step: {solver}, {describe(*case)}",
    )

    def reference():
        return fz.reference.learn_rows(system, *rows, few, *copy.deepcopy(steps))

    if who == "fuzzycore":
        order = np.arange(len(y))
        race(job, who, lambda: fz.kernels.active.learn_rows(engine, *rows, order, *steps), len(y))
        assert np.isfinite(engine.parameters).all()
        return
    expected = parameters.pack(race(job, who, reference, len(few), rounds=3))
    fz.kernels.active.learn_rows(engine, *rows, few, *steps)
    np.testing.assert_allclose(engine.parameters, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("rows", [10, 1000, 1_000_000])
@pytest.mark.parametrize("kind", ["T1", "IT2", "GT2", "IT3"])
def test_a_whole_fit(race, kind, rows):
    _, X, y = measured((kind, {}), rows)
    model = fz.FuzzyRegressor(
        kind.lower(), solver="bp-bp", max_epochs=1, calibrate=False, n_jobs=1, random_state=0
    )
    job = f"fit: {kind}, one epoch of BP-BP on {rows:,} rows, per fit"
    race(job, "fuzzycore", lambda: model.fit(X, y), rounds=1 if rows > 1000 else None)
    assert model.loss_curve_.min() < 1


@each_case
def test_an_online_update(race, case):
    system, X, y = measured(case, 1000)
    sensor, keys, X, y = fz.SoftSensor(system), count(), X.tolist(), y.tolist()

    def bar():
        sensor.estimate(X[(key := next(keys)) % 1000], key)
        sensor.observe(key, y[key % 1000])

    race(f"soft sensor: one bar, {describe(*case)}", "fuzzycore", bar)
    assert np.isfinite(sensor.health().rmse)

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.placement import Placement
from fuzzycore.learning.problem import Solution
from fuzzycore.learning.solvers import SOLVERS, Solver


def test_an_entry_is_all_that_a_new_solver_needs(monkeypatch):
    calls = []

    def tune(system, problem, epochs):
        calls.append((epochs, problem.time_order))
        return Solution(system, [problem.error(system)])

    def place(problem, n_rules):
        return Placement(problem.X[:3], np.ones((3, 2)))

    entry = Solver(tune, "linear", place, prepare=lambda problem: replace(problem, time_order=True))
    monkeypatch.setitem(SOLVERS, "new", entry)
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = fz.FuzzyRegressor("it2", solver="new", max_epochs=7).fit(X, X @ [1, 2])
    assert set(calls) == {(7, True)}
    assert (model.system_.n_rules, model.system_.is_interval) == (3, True)
    assert_allclose(model.system_.slopes[:, 0], [[1, 2]] * 3, rtol=0.01)
    assert np.isfinite(model.predict_interval(X)).all()

import numpy as np
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.learning.distillation.pruning import pruned
from problems import problem_of

X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
MEANS, CONSEQUENTS = np.array([[-1.0, 0, 0], [1, 0.5, 0], [0, 0, 0]]), np.array([0.0, 1, 3])
SIGMAS = np.array([[0.5, 2, 1e4], [0.5, 0.7, 1e4], [1e4, 1e3, 1e4]])
SYSTEM = fz.FuzzySystem.gaussian(MEANS, SIGMAS, CONSEQUENTS)
PROBLEM = problem_of(X, SYSTEM.predict(X))


def test_terms_that_hardly_vary_are_dropped_but_each_rule_keeps_one():
    shorter = pruned(SYSTEM, PROBLEM, 1.0)
    kept = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0]], bool)
    firing = np.exp(-0.5 * (kept * ((X[:, None] - MEANS) / SIGMAS) ** 2).sum(axis=2))
    assert ((shorter.rules >= 0) == kept).all()
    assert len(shorter.sets) == 4
    assert_allclose(shorter.predict(X), firing @ CONSEQUENTS / firing.sum(axis=1))


def test_a_term_stays_if_dropping_it_costs_more_than_is_allowed():
    shorter = pruned(SYSTEM, PROBLEM, 1e-6)
    assert (shorter.rules >= 0).sum(axis=1).tolist() == [2, 2, 1]
    assert PROBLEM.error(shorter) < 1e-6
    assert pruned(SYSTEM, PROBLEM, 0) is SYSTEM

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.distillation import default
from fuzzycore.learning.distillation.committee import Committee
from fuzzycore.learning.distillation.default import distil, rounded
from fuzzycore.learning.distillation.distiller import Distiller
from fuzzycore.learning.problem import Solution
from fuzzycore.learning.start import Structure
from problems import held_out, problem_of

X = np.random.default_rng(0).normal(size=(300, 2))
TYPE1 = Structure(None, None, True, False, "product", np.zeros(2), None)
ONE_RULE = fz.FuzzySystem.gaussian([[0, 0]], 1, [0], slopes=[[1, -1]])
TWO_RULES = fz.FuzzySystem.gaussian([[-1, 0], [1, 0]], 1, [0, 0], slopes=[[-1, 0], [1, 0.5]])


def committee_of(function, error):
    return Committee(function, held_out(np.resize([error, -error], 300)))


@pytest.mark.parametrize(
    ("truth", "error", "rules"), [(ONE_RULE, 0.2, 1), (TWO_RULES, 0.2, 2), (TWO_RULES, 10.0, 1)]
)
def test_it_takes_the_committees_own_size_unless_its_error_hides_that(
    monkeypatch, truth, error, rules
):
    monkeypatch.setattr(default, "fit_committees", lambda _: [committee_of(truth.predict, error)])
    problem = problem_of(X, truth.predict(X))
    system = distil(TYPE1, problem, None).system
    assert system.n_rules == rules
    assert problem.error(system) < 0.2 * error


@pytest.mark.parametrize(
    ("gaps", "chosen"),
    [
        ({1: 50, 2: 5, 4: 0.9}, 4),
        ({1: 50, 2: 30, 8: 11, 32: 0.5}, 32),
        ({1: 9, 2: 8, 4: 5, 8: 3.9, 16: 3.5, 32: 3, 64: 3.2}, 8),
    ],
    ids=["the first that is close", "in fours while far", "the smallest near the closest"],
)
def test_the_sizes_that_are_tried_and_the_one_that_is_kept(gaps, chosen):
    tried = []

    class Scripted(Distiller):  # a system is just its number of rules
        def begin(self, structure, count):
            return count

        def train(self, start, steps, done=0.5):
            tried.append(start)
            return Solution(start, [])

        def gap(self, system):
            return gaps[system]

    own = Scripted(problem_of(X, X[:, 0]), [committee_of(ONE_RULE.predict, 0.1)], None)
    assert own.smallest(TYPE1, 64).system == chosen
    assert tried == list(gaps)


def test_a_gap_of_one_is_two_percent_of_the_committees_squared_error():
    def shifted(rows):
        return ONE_RULE.predict(rows) + 0.1

    own = Distiller(problem_of(X, shifted(X)), [committee_of(shifted, 0.5)], None)
    assert own.gap(ONE_RULE) == pytest.approx(0.1**2 / (0.02 * 0.5**2))
    assert_allclose(own.held_out(ONE_RULE).errors[:, 0], np.resize([0.4, -0.6], 300))


def test_rounding_hides_the_last_digits_and_no_more():
    even = np.linspace(-2, 2, 2**17 + 1)[:, None]  # half of these lie between two grains
    first, second = (rounded(problem_of(even + shift, even)).X for shift in (1e-14, -1e-14))
    assert_array_equal(first, second)
    assert_allclose(first, even, atol=1e-4)

"""Each path of type reduction and each fallback, with the engine's own word that it was taken."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.gradients import TrainableSystem
from fuzzycore.model import level_plan

pytestmark = pytest.mark.usefixtures("variant")
X = np.random.default_rng(0).random((45, 2))
FEW, SOME, MANY = fz.Levels([0.5, 1], [1, 1]), fz.Levels.type3(15), fz.Levels.general(900)
NEAR_ONE = fz.Levels(1 - np.linspace(0, 9e-4, 40), np.ones(40))


def make(rules, levels=None, linear=False, spread=0.5):
    rng = np.random.default_rng(rules)
    return fz.FuzzySystem.gaussian(
        rng.random((rules, 2)), 0.4, rng.normal(size=rules), mean_spread=0.1,
        consequent_spread=spread * rng.random(rules), levels=levels,
        slopes=rng.normal(size=(rules, 2)) if linear else None,
    )  # fmt: skip


def paths_of(system, rows=X):
    """The paths that single rows take. Their answers must be a batch's, and the reference's."""
    assert_array_equal([system.predict_one(x) for x in rows], system.predict(rows))
    assert_allclose(system.type_reduce(rows), fz.reference.type_reduce(system, rows), atol=1e-9)
    bits = fz.kernels.enum_members("PATH_")
    return {name.lower() for name, bit in bits.items() if system._engine.paths & bit}


# The walk and the sweep leave the last level to one of the first three.
@pytest.mark.parametrize(
    ("arguments", "paths"),
    [
        ((20,), {"scan"}),
        ((8, None, True), {"pairs"}),
        ((9, None, True), {"iteration"}),
        ((20, SOME), {"walk", "scan"}),
        ((20, MANY), {"sweep", "scan"}),
        ((8, MANY, True), {"sweep", "pairs"}),
        ((60, MANY, True), {"sweep", "iteration"}),
    ],
)
def test_each_path(arguments, paths):
    assert paths_of(make(*arguments)) == paths


@pytest.mark.parametrize("levels", [FEW, NEAR_ONE], ids=["too few to sweep", "too near 1"])
@pytest.mark.parametrize(
    ("rules", "linear", "path"), [(20, False, "scan"), (8, True, "pairs"), (20, True, "iteration")]
)
def test_level_by_level(levels, rules, linear, path):
    assert paths_of(make(rules, levels, linear)) == {path}


@pytest.mark.parametrize(("rules", "path"), [(8, "pairs"), (20, "iteration")])
def test_without_room_for_the_orders_there_is_no_scan(rules, path, monkeypatch):
    monkeypatch.setattr(level_plan, "MOST_PRESORTED", 1)
    assert paths_of(make(rules)) == {path}
    assert paths_of(make(rules, MANY)) == {"sweep", path}


@pytest.mark.parametrize(("count", "paths"), [(10, {"scan"}), (60, {"sweep", "scan"})])
def test_where_too_many_lines_pass_there_is_no_walk(count, paths, monkeypatch):
    assert "walk" in paths_of(make(20, fz.Levels.general(count)))
    monkeypatch.setattr(level_plan, "MOST_PASSING", 1)
    assert paths_of(make(20, fz.Levels.general(count))) == paths


@pytest.mark.parametrize(("linear", "path"), [(False, "scan"), (True, "iteration")])
def test_a_row_with_too_many_crossings_goes_level_by_level(linear, path, monkeypatch):
    """At this limit some rows fall back and some do not, so one block holds both."""
    monkeypatch.setattr(level_plan, "MOST_CROSSING", 4)
    system = make(12, MANY, linear)
    assert paths_of(system) == {"sweep", "sweep_fallback", path}
    expected = [fz.reference.gradient(system, x)[1] for x in X]
    assert_allclose(TrainableSystem(system).jacobian(X)[1][0], expected, atol=1e-9)


def test_a_row_whose_squares_would_overflow_goes_level_by_level():
    system = fz.FuzzySystem.gaussian(
        [[0, 0], [0, 1]], [1e200, 1], [0, 0], 0.1, 1, [[1, 0], [2, 0]], levels=MANY
    )
    assert paths_of(system, np.array([[1.0, 0.5]])) == {"sweep", "pairs"}
    assert "sweep_fallback" in paths_of(system, np.array([[1e160, 0.5]]))

"""Tuning a user's system: its sets keep their meaning, and what is locked stays."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.learning.problem import outputs_of
from fuzzycore.learning.tuning.constrained import _least_within
from rule_bases import random_rule_base, rows_for

SYSTEM = """
input water from 120 to 250
  dry = falling(130, 240)
  wet = rising(130, 240)
input age from 0 to 100
  young = triangle(0, 0, 40)
  set = triangle(0, 40, 100)
  old = triangle(40, 100, 100)
output strength from 0 to 90
  weak = {}
  fair = {}
  strong = {}
if water is wet and age is young then strength is weak
if water is dry and age is young then strength is fair
if water is wet and age is not young then strength is fair
if water is dry and age is set then strength is strong
if age is old then strength is strong
"""
OUTPUTS = {
    "sugeno": (10, 40, 70),
    "mamdani": ("triangle(0, 10, 40)", "triangle(10, 40, 70)", "triangle(40, 70, 90)"),
}


def system_of(form="sugeno", text=SYSTEM):
    return fz.FuzzySystem.from_text(text.format(*OUTPUTS[form]))


def mixes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"water": rng.uniform(120, 250, 300), "age": rng.uniform(0, 100, 300)})
    return X, 60 + 8 * np.log1p(X.age) - 0.28 * X.water + rng.normal(0, 1, 300)


def corners(sets):
    return {name: np.array(sets[at].upper.parameters) for at, name in enumerate(sets.names)}


@pytest.mark.parametrize("form", OUTPUTS)
@pytest.mark.parametrize("solver", ["auto", "anfis", "ols-bp"])
def test_sets_stay_near_in_order_and_in_range(form, solver):
    (X, y), start = mixes(), system_of(form)
    tuned = fz.FuzzyRegressor(init=start, solver=solver, random_state=0).fit(X, y).system_
    before, after = corners(start.sets), corners(tuned.sets)
    assert rmse(tuned.predict(X), y) < 0.75 * rmse(start.predict(X), y)
    for name, (low, high) in {"dry": (120, 250), "young": (0, 100), "old": (0, 100)}.items():
        assert low <= after[name].min() <= after[name].max() <= high
        assert np.abs(after[name] - before[name]).max() <= 0.15 * (high - low) + 1e-9
    grades = tuned.sets.grades(np.linspace(0, 100, 50))[1]
    assert_allclose(grades[2:].sum(axis=0), 1)  # they are still a partition of the range
    rules = [line for line in start.describe().splitlines() if line.startswith("if ")]
    assert tuned.describe().splitlines()[-5:] == rules
    assert (np.diff(tuned.consequents[[0, 1, 3], 0]) > 0).all()


def test_named_numbers_keep_their_order_against_the_data():
    X, y = mixes()
    with pytest.warns(ConvergenceWarning):
        tuned = fz.FuzzyRegressor(init=system_of()).fit(X, 90 - y).system_
    assert (np.diff(tuned.consequents[[0, 1, 3], 0]) >= 7.5 - 1e-6).all()


def test_a_system_within_reach_is_found():
    truth = SYSTEM.format(14, 38, 66).replace("130, 240", "141, 228").replace("40", "33")
    X, truth = mixes()[0], fz.FuzzySystem.from_text(truth)
    model = fz.FuzzyRegressor(init=system_of()).fit(X, truth.predict(X))
    assert_allclose(corners(model.system_.sets)["dry"], [141, 228], atol=0.1)
    assert_allclose(model.predict(X), truth.predict(X), atol=0.02)


def test_max_shift_sets_the_limit_or_lifts_it():
    X, y = mixes()
    fits = [fz.FuzzyRegressor(init=system_of(), max_shift=own).fit(X, y) for own in (0, 0.02, None)]
    still, near, free = (corners(model.system_.sets)["young"][2] for model in fits)
    assert (still, near) == (40, pytest.approx(38))
    assert abs(free - 40) > 2


@pytest.mark.parametrize("form", OUTPUTS)
@pytest.mark.parametrize("solver", ["auto", "anfis"])
def test_what_is_locked_stays_and_the_summary_says_what_moved(form, solver):
    start, locked = system_of(form), ["water", "rule 1", "strength.strong"]
    model = fz.FuzzyRegressor(init=start, solver=solver, locked=locked).fit(*mixes())
    for name in ("dry", "wet"):
        assert_array_equal(corners(model.system_.sets)[name], [130, 240])
    assert_array_equal(model.system_.consequents[[0, 3]], start.consequents[[0, 3]])
    moved = {change.name: change for change in model.changes_.moved}
    assert {"water.dry", "strength.weak", "rule 1"} <= {*model.changes_.unchanged}
    assert moved["age.young"].before == "triangle(0, 0, 40)"
    assert f"age.young: triangle(0, 0, 40) -> {moved['age.young'].after}" in str(model.changes_)


def test_a_locked_rule_keeps_the_sets_that_are_written_in_it():
    X, y = mixes()
    start = fz.FuzzySystem.gaussian([[150, 20], [220, 70]], [40, 30], [40, 30])
    model = fz.FuzzyRegressor(init=start, locked=[2]).fit(X.to_numpy(), y)
    assert [change.name for change in model.changes_.moved] == ["rule 1"]


def test_columns_match_by_name_in_any_order():
    X, y = mixes()
    usual = fz.FuzzyRegressor(init=system_of(), random_state=0).fit(X, y)
    other = X.assign(note="text")[["age", "note", "water"]]
    model = fz.FuzzyRegressor(init=system_of(), random_state=0).fit(other, y)
    assert model.system_.describe() == usual.system_.describe()
    assert_array_equal(model.predict(other), usual.predict(X))
    assert_array_equal(model.predict(X[["age", "water"]].to_numpy()), usual.predict(X))
    assert_allclose(model.feature_importances_[::-1], usual.feature_importances_)
    assert fz.SoftSensor(model).estimate([28, 180]).value == usual.predict([[180, 28]])[0]
    assert model.partial_fit(other, y).score(X, y) > usual.score(X, y) - 0.01


def test_many_calls_of_partial_fit_do_not_add_up_their_shifts():
    X, y = mixes()
    model = fz.FuzzyRegressor(init=system_of(), max_shift=0.02).fit(X, y)
    for start in range(0, 300, 100):
        model.partial_fit(X[start : start + 100], y[start : start + 100])
    assert corners(model.system_.sets)["young"][2] >= 38 - 1e-9


def test_edited_readable_rules_are_tuned_with_their_terms_and_bounds():
    text = "defuzzifier sum\nat_most 60\ninput water\ninput age\n  low = falling(0, 30)\noutput y\n"
    text += "if true then y is 80 - 0.2 * water\nif age is low then y is -10"
    X, y = mixes()
    tuned = fz.FuzzyRegressor(init=fz.FuzzySystem.from_text(text)).fit(X, y).system_
    assert_allclose(tuned.slopes[:, 0], [[-0.28, 0], [0, 0]], rtol=0.05)
    assert tuned.at_most == 60
    assert np.std(tuned.predict(X) - y) < 3


def test_a_large_system_is_limited_too():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (600, 5))
    y = np.sin(5 * X[:, 0]) + X[:, 1] * X[:, 2]
    start = fz.FuzzySystem.gaussian(X[:40], 0.3, np.zeros(40), slopes=np.zeros((40, 5)))
    model = fz.FuzzyRegressor(init=start, max_epochs=4, calibrate=False).fit(X, y)
    assert np.abs(model.system_.sets.means - start.sets.means).max() <= 0.15
    assert model.system_.sets.sigmas.max() <= 0.6 + 1e-9
    assert model.score(X, y) > 0.98


@pytest.mark.parametrize("seed", range(12))
def test_any_rule_base_is_tuned_and_gets_no_worse(seed):
    rng = np.random.default_rng(seed)
    start = random_rule_base(rng)
    X = rows_for(rng, start)
    Y = outputs_of(start, X)
    X, Y = (own[(np.abs(np.hstack([X, Y])) < 1e6).all(axis=1)] for own in (X, Y))
    Y = Y + 0.1 * Y.std(axis=0) * np.sin(X[:, :1])
    model = fz.FuzzyRegressor(init=start, max_epochs=3, calibrate=False, screen=False).fit(X, Y)
    before, after = (
        np.square((outputs_of(s, X) - Y) / Y.std(axis=0)).sum() for s in (start, model.system_)
    )
    assert after <= before
    assert model.system_.sets.names == start.sets.names


def test_a_step_within_limits_agrees_with_a_general_solver():
    rng = np.random.default_rng(0)
    root, descent, rows = rng.normal(size=(9, 6)), rng.normal(size=6), rng.normal(size=(10, 6))
    gram, ends = root.T @ root, -0.05 * rng.random(10)
    limits = {"type": "ineq", "fun": lambda x: rows @ x - ends}
    best = minimize(
        lambda x: x @ gram @ x / 2 - descent @ x, np.zeros(6), constraints=limits, tol=1e-14
    )
    assert_allclose(_least_within(gram, descent, rows, ends), best.x, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"locked": ["age.yung"]}, "did you mean 'age.young'"),
        ({"locked": [6]}, "locked names 6, which is no variable, set or rule"),
        ({"locked": ["water"], "init": "auto"}, "they need init"),
        ({"max_shift": -1}, "max_shift must be"),
        ({"max_shift": 15}, "max_shift must be"),
        ({"init": SYSTEM}, "give FuzzySystem.from_text"),
        ({"init": system_of(text=SYSTEM.replace("from 0 to 100", "from 200 to 300"))}, "its units"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        fz.FuzzyRegressor(**{"init": system_of()} | settings).fit(*mixes())

"""readable=True: the limits on size, the words, and the text as the model."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.model.rule_base import disassemble

WORDS = ["very_low", "low", "no", "medium", "yes", "high", "very_high"]
FIVE_RULES = """
defuzzifier sum
input a
  low = falling(2, 4)
  high = rising(6, 8)
input b
  high = s_curve(4, 7)
input c
  low = sigmoid(3, -2)
input d
  high = rising(5, 8)
input e
input idle
input spare
output y
if true then y is 20 + 1.5 * e
if a is low then y is -8
if a is high and b is high then y is 12
if c is low then y is -2 + 2 * e
if d is high and c is not low then y is -10
"""


def readable(**settings):
    return fz.FuzzyRegressor(**{"readable": True, "max_epochs": 3, "random_state": 0} | settings)


def rugged(rows=300, seed=0):
    """It would take more terms than readable rules may have."""
    X = np.random.default_rng(seed).uniform(-2, 2, (rows, 6))
    y = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) * X[:, 4] + np.cos(2 * X[:, 5])
    return X * [1, 10, 1e-3, 1, 5e4, 1] + [0, 1e6, 0, -7, 0, 0], y


def conditions_of(system):
    """The inputs that each rule has conditions on."""
    rules = disassemble(system).rules
    return sorted(sorted({clause.variable for clause in rule.conditions}) for rule in rules)


@pytest.fixture(scope="module")
def fitted():
    X, y = rugged(900)
    return readable().fit(X, y), X, y


def test_the_rules_keep_to_their_size_and_still_learn(fitted):
    model = fitted[0]
    rules = [line for line in model.system_.describe().splitlines() if line.startswith("if ")]
    parts = [line.split("#")[0].split(" then ") for line in rules]
    counts = [condition.count(" is ") for condition, _ in parts]
    assert 8 <= len(rules) <= 10
    assert max(counts) <= 3
    assert sum(counts) + sum(len(re.split(" [+-] ", answer)) for _, answer in parts) <= 50
    assert model.score(*rugged(seed=1)) > 0.85


def test_sets_are_few_named_ordered_distinct_and_inside_the_data(fitted):
    model, X, _ = fitted
    sets = model.system_.sets
    for column, x in enumerate(X.T):
        own, points = np.flatnonzero(sets.inputs == column), np.linspace(x.min(), x.max(), 2001)
        grades = sets.grades(points)[1][own]
        places = [WORDS.index(sets.names[at]) for at in own]
        assert len(own) <= 5
        assert places == sorted(places)
        assert (np.diff(grades @ points / grades.sum(axis=1)) > 0).all()
        for pair in combinations(grades, 2):
            assert np.minimum(*pair).sum() < 0.8 * np.maximum(*pair).sum()
        assert all(
            x.min() <= corner <= x.max() for at in own for corner in sets[at].upper.parameters
        )


def test_the_printed_text_is_the_model(fitted):
    model, X, _ = fitted
    printed = fz.FuzzySystem.from_text(model.system_.describe(digits=4))
    assert_allclose(printed.predict(X), model.predict(X), atol=2e-3)


def test_rules_are_listed_by_importance_with_their_share_of_the_rows(fitted):
    model, X, _ = fitted
    system = model.system_
    firings = system.firing(X)[1]
    outputs = firings * (system.consequents[:, 0] + X @ system.slopes[:, 0].T)
    printed = [float(share) for share in re.findall(r"# ([\d.]+)% of rows", system.describe())]
    assert_allclose(printed, 100 * firings.mean(axis=0), atol=1.5)
    assert printed[0] == 100
    assert (np.diff(outputs.std(axis=0)[1:]) < 0.02).all()


def test_a_known_system_of_five_rules_is_recovered():
    truth, recovered = fz.FuzzySystem.from_text(FIVE_RULES), 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.uniform(0, 10, (1000, 7))
        model = readable(max_epochs=None, random_state=seed)
        system = model.fit(X, truth.predict(X) + rng.normal(0, 1, len(X))).system_
        has_slopes = system.slopes.any(axis=(0, 1))
        recovered += conditions_of(system) == conditions_of(truth) and not has_slopes[5:].any()
    assert recovered >= 8


def test_a_line_is_one_rule_that_names_only_the_inputs_that_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    X[:, 3] = X[:, 0] + 0.01 * X[:, 3]  # a second gauge of the first input
    system = readable().fit(X, 5 + 2 * X[:, 0] - X[:, 1] + rng.normal(0, 0.1, 200)).system_
    slopes = system.slopes[0, 0]
    assert system.n_rules == 1
    assert_allclose([slopes[0] + slopes[3], slopes[1]], [2, -1], atol=0.03)
    assert slopes[2] == 0 <= slopes[0] * slopes[3]
    assert_array_equal(fz.FuzzySystem.from_text(system.describe()).predict(X), system.predict(X))


def test_a_band_is_called_medium():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (500, 2))
    y = np.interp(X[:, 0], [2, 4, 6, 8], [0, 1, 1, 0]) * X[:, 1] + rng.normal(0, 0.1, 500)
    assert "if x1 is medium then" in readable(max_epochs=30).fit(X, y).system_.describe()


@pytest.mark.parametrize("kind", ["it2", "gt2", "it3"])
def test_an_interval_kind_predicts_alike_and_its_spreads_cover_nine_rows_in_ten(kind):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (2400, 2))
    y = 8 * np.maximum(X[:, 0], 0.5) + rng.normal(0, 0.3, len(X))
    model, type1 = (readable(kind=own).fit(X[:400], y[:400]) for own in (kind, "t1"))
    left, right = model.system_.type_reduce(X[400:])
    assert (model.system_.levels is None) == (kind == "it2")
    assert_allclose(model.predict(X), type1.predict(X), atol=1e-9)
    assert 0.86 < np.mean((left < y[400:]) & (y[400:] < right)) < 0.95


def test_categories_and_a_baseline():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"speed": rng.uniform(0, 4, 300), "grade": rng.choice([*"ABC"], 300)})
    X["estimate"] = rng.uniform(900, 1000, 300)
    y = X["estimate"] + 5 * X["speed"] * (X["grade"] == "B") + rng.normal(0, 0.1, 300)
    model = fz.GreyBoxRegressor(readable(), baseline="estimate").fit(X, y)
    assert 'if "grade=B" is yes then' in model.system_.describe()
    assert np.std(model.predict(X) - y) < 0.12


def test_dynamics():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1200, 3)), columns=["feed", "heat", "idle"])
    y = (
        2 * X["feed"].shift(3, fill_value=0)
        + 2 * np.maximum(X["heat"], 0)
        + rng.normal(0, 0.1, 1200)
    )
    model = readable(lags="auto").fit(X[:900], y[:900])
    assert model.dynamics_["feed"].delay == 3
    assert "idle" not in model.system_.describe()
    assert np.std(model.predict(X)[900:] - y[900:]) < 0.3


def test_a_wide_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 120))
    system = readable().fit(X, 3 * X[:, 7].clip(0, 1) + X[:, 99] + rng.normal(0, 0.1, 400)).system_
    assert conditions_of(system) == [[], [7]]
    assert np.flatnonzero(system.slopes.any(axis=(0, 1))).tolist() == [99]


def test_fewer_rules_and_constant_consequents():
    system = readable(n_rules=4, consequent="constant").fit(*rugged()).system_
    assert (system.n_rules, system.slopes) == (4, None)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [3]),
        ([[1.0], [2.0]], [3, 3]),
        (np.ones((30, 2)), np.full(30, 3)),
        (np.arange(60.0).reshape(30, 2), np.full(30, 3)),
        (np.ones((30, 2)), [2, 4] * 15),
    ],
)
@pytest.mark.parametrize("kind", ["t1", "it2"])
def test_rows_with_nothing_to_learn_give_their_mean(X, y, kind):
    assert_allclose(readable(kind=kind).fit(X, y).predict(X), 3, atol=0.01)


def test_it_is_saved_and_learns_from_more_rows(fitted, tmp_path):
    fz.save(fitted[0], tmp_path / "model.fz")
    model = fz.load(tmp_path / "model.fz")
    assert model.system_.describe() == fitted[0].system_.describe()
    system = model.partial_fit(*rugged(100, 2)).system_
    assert system.n_rules <= 10
    assert {*system.sets.names} <= {*WORDS}
    assert model.score(*rugged(seed=1)) > 0.8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solver": "anfis"}, "solver='anfis' cannot keep readable=True"),
        ({"init": "grid"}, "init='grid' cannot keep"),
        ({"tnorm": "min"}, "tnorm='min' cannot keep"),
        ({"input_noise": "auto"}, "input_noise='auto' cannot keep"),
        ({"consequent": "mamdani"}, "consequent='mamdani' cannot keep"),
        ({"n_rules": 11}, "at most 10, not 11"),
        ({"readable": "yes"}, "readable must be True or False"),
    ],
)
def test_settings_that_would_not_be_readable_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        readable(**settings).fit(*rugged(30))


def test_several_targets_are_refused():
    X, y = rugged(30)
    with pytest.raises(ValueError, match="one target, but y has 2"):
        readable().fit(X, np.column_stack([y, y]))


def test_edited_text_goes_back_into_a_model_with_categories_and_a_baseline(run):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"grade": rng.choice([*"AB"], 60), "estimate": rng.uniform(900, 1000, 60)})
    model = fz.GreyBoxRegressor(readable(), "estimate").fit(X, X["estimate"] + (X["grade"] == "B"))
    fz.save(model, "model.fz")
    text = run("show", "model.fz")[1] + 'if "grade=A" is rising(0, 1) then estimate_error is 5\n'
    Path("edited.txt").write_text(text, encoding="utf-16")
    assert run("export", "model.fz", "--rules", "edited.txt", "-o", "new.fz")[0] == 0
    assert_allclose(fz.load("new.fz").predict(X), model.predict(X) - 5 * (X["grade"] == "A"))
    with pytest.raises(ValueError, match="must declare the inputs grade=A, grade=B"):
        model.predictor_.with_rules(FIVE_RULES)
    with pytest.raises(ValueError, match="lost its line 'defuzzifier sum'"):
        model.predictor_.with_rules(text.replace("defuzzifier sum", ""))
    with pytest.raises(ValueError, match="defuzzifier is set twice"):
        model.predictor_.with_rules(text + "defuzzifier average")


def test_a_rules_effect_is_what_it_adds_whatever_the_bounds():
    found = fz.FuzzySystem.from_text(FIVE_RULES + "at_least 19").explain([1, 0, 30, 0, 2, 0, 0])
    assert found.prediction == 19
    assert [rule.effect for rule in found.rules[:2]] == pytest.approx([23, -8])

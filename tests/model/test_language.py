import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore import Variable, shapes
from oracles import random_system
from rule_bases import random_rule_base, rows_for

pytestmark = pytest.mark.filterwarnings("ignore::fuzzycore.NoRuleWarning")
INPUTS = [
    Variable("exit_temp", {"hot": shapes.rising(1100, 1200), "cold": shapes.falling(1100, 1200)}),
    Variable("travel", {"long": shapes.rising(16, 21)}),
]
OUTPUT = Variable("entry_temp", {"high": 1120, "low": 1040})
RULE = "if exit_temp is hot and travel is not long then entry_temp is high"


@pytest.mark.parametrize("make", [random_rule_base, random_system])
@pytest.mark.parametrize("seed", range(40))
def test_a_description_and_a_saved_file_read_back_exactly(seed, make, tmp_path):
    rng = np.random.default_rng(seed)
    system = make(rng)
    X = rows_for(rng, system)
    fz.save(system, tmp_path / "system.fz")
    for twin in (fz.FuzzySystem.from_text(system.describe()), fz.load(tmp_path / "system.fz")):
        assert_array_equal(twin.predict(X), system.predict(X))
        assert twin.describe() == system.describe()


def test_rules_are_written_as_they_were_given():
    system = fz.FuzzySystem.from_rules(INPUTS, OUTPUT, ["# a note", RULE.replace("if", "IF") + "."])
    assert system.describe().splitlines()[-1] == RULE


def test_rounding_keeps_a_narrow_set_in_its_place():
    system = fz.FuzzySystem.gaussian([[1e9 + 1.23456]], 0.123456, [1 / 3])
    assert "gaussian(1000000001.235, 0.1235) then y is 0.3333" in system.describe(digits=4)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (RULE.replace("hot", "hott"), "'hott' is not a set of exit_temp; did you mean 'hot'"),
        (RULE.replace("travel", "speed"), "'speed' is not an input; there is exit_temp, travel"),
        (RULE.replace("then", "than"), "expected 'then', but found 'than'"),
        (RULE.replace("is high", "is"), "found the end of the line"),
        (RULE.replace("then", "or travel is long then"), "'or' mixes"),
        (RULE + " and entry_temp is low", "'entry_temp' is concluded twice"),
        (RULE + " with weight 2", "weight 2"),
        (RULE + " indeed", "found 'indeed'"),
        (RULE.replace("hot", "triangle(3, 2, 1)"), "rising order"),
        (RULE.replace("hot", '"hot'), "quotes"),
    ],
)
def test_a_mistake_names_the_rule_and_the_word(rule, message):
    with pytest.raises(ValueError, match=f"rule 2: .*{message}"):
        fz.FuzzySystem.from_rules(INPUTS, OUTPUT, f"{RULE}\n\n{rule}")


@pytest.mark.parametrize("seed", range(25))
def test_garbled_text_gives_a_system_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    words = random_rule_base(rng).describe().replace("(", " ( ").replace("\n", " \n ").split(" ")
    spare = [
        *words,
        "",
        "1e999",
        "-",
        "0",
        "interval(",
        "levels",
        "fallback",
        "=",
        "\n",
        "²",
        "+/-",
    ]
    for _ in range(40):
        garbled = list(words)
        for at in rng.integers(len(words), size=rng.integers(1, 4)):
            garbled[at] = spare[rng.integers(len(spare))]
        with contextlib.suppress(ValueError):
            system = fz.FuzzySystem.from_text(" ".join(garbled))
            assert len(system.predict(np.zeros((1, system.n_inputs)))) == 1


def test_explain():
    rules = [RULE, "if exit_temp is cold then entry_temp is low", "if false then entry_temp is 0"]
    system = fz.FuzzySystem.from_rules(INPUTS, OUTPUT, rules)
    explanation = system.explain({"exit_temp": 1125, "travel": 16})
    assert explanation.prediction == pytest.approx(1060)
    assert [(rule.number, rule.text) for rule in explanation.rules] == [(2, rules[1]), (1, RULE)]
    found = [(rule.upper, rule.share, rule.consequent, rule.effect) for rule in explanation.rules]
    assert_allclose(found, [(0.75, 0.75, 1040, -60), (0.25, 0.25, 1120, 20)])
    assert "rule 2: fires 0.75, share 75.0%, effect -60" in str(explanation)
    assert "no rule fires" in str(system.explain([1200, 30]))


def test_explain_far_from_every_gaussian():
    system = fz.FuzzySystem.gaussian([[0], [1]], 0.01, [10, 20])
    (rule,) = system.explain([5]).rules
    assert (rule.number, rule.upper, rule.share, rule.effect) == (2, 0, 1, 10)

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.reporting.holdout import linear_fit


@pytest.mark.parametrize("solver", ["BP-BP", "OLS-BP"])
@pytest.mark.parametrize("inputs", ["SFLS", "NSFLS-1"])
@pytest.mark.parametrize(("kind", "levels"), [("GT2", fz.Levels.general), ("IT3", fz.Levels.type3)])
@pytest.mark.parametrize("weighting", ["WH", "EWH"])
def test_the_type_3_papers_systems_on_the_simulated_mill(weighting, kind, levels, inputs, solver):
    name = f"{weighting} {kind} {inputs} ({solver})"
    assert name in fz.zoo.names()
    X, y = fz.datasets.hot_strip_mill(350, return_X_y=True)
    held = np.arange(350) % 2 == 1
    model = fz.zoo.make(name, random_state=0, calibrate=False).fit(X[~held], y[~held])
    system = model.system_
    assert system.n_rules == 25
    assert system.input_noise.all() == (inputs == "NSFLS-1")
    assert_array_equal(system.levels.weights, levels(100, weighting.lower()).weights)
    linear = linear_fit(X[~held], y[~held])
    assert rmse(model.predict(X[held]), y[held]) < 2 * rmse(linear.predict(X[held]), y[held])


@pytest.mark.parametrize("name", fz.zoo.names("type3"))
def test_no_system_of_the_type_3_paper_is_twice_as_wrong_as_a_line(name):
    X, y = fz.datasets.hot_strip_mill(350, random_state=1, return_X_y=True)
    model = fz.zoo.make(name, random_state=0, calibrate=False).fit(X[:175], y[:175])
    line = linear_fit(X[:175], y[:175])
    assert rmse(model.predict(X[175:]), y[175:]) < 2 * rmse(line.predict(X[175:]), y[175:])


@pytest.mark.parametrize("name", fz.zoo.names("grey-box"))
def test_the_grey_box_papers_systems(name):
    bars = fz.datasets.hot_strip_mill(400)
    X, y = (
        bars[["exit_temp", "travel_time"] + ["model_estimate"] * ("GB" in name)],
        bars["entry_temp"],
    )
    model = fz.zoo.make(name, random_state=0, calibrate=False).fit(X[::2], y[::2])
    system = model.system_
    assert system.n_rules == int(name.split()[2])
    assert system.is_interval == name.startswith("T2")
    assert (system.defuzzifier == "centroid") == ("Mamdani" in name)
    assert model.score(X[1::2], y[1::2]) > (0.85 if "HL" in name else 0.4)


def test_the_zoo_is_whole():
    assert [len(fz.zoo.names(paper)) for paper in ("type3", "grey-box", None)] == [23, 64, 87]
    assert len({fz.zoo.find(name) for name in fz.zoo.names()}) == 87


def test_spelling_and_overrides():
    assert fz.zoo.make("ewh it3 nsfls–1 (ols–bp)", n_rules=9).n_rules == 9
    with pytest.raises(ValueError, match=r"did you mean 'EWH IT3 SFLS \(OLS-BP\)'"):
        fz.zoo.make("EWH IT3 SFLS (OLS)")
    with pytest.raises(ValueError, match="rulez"):
        fz.zoo.make("WH GT2 SFLS (BP-BP)", rulez=9)

"""Rows that are unlike the training rows: beyond a range, in a gap, or a new combination."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning.support import support_of
from fuzzycore.online.outcomes import Flag
from fuzzycore.reference.novelty import novelty_terms
from problems import plant_rows

USUAL = {"a": 0.5, "b": 0.5, "c": 0.5, "valve": 10.0}
NOVEL = {"beyond": {"valve": 70}, "gap": {"valve": 30}, "combination": {"b": -0.6}}


def quick(**settings):
    return fz.FuzzyRegressor(solver="lm", n_rules=2, max_epochs=5, random_state=0, **settings)


@pytest.fixture(scope="module")
def model():
    return quick().fit(*plant_rows(1500))


@pytest.mark.parametrize(
    ("cause", "blamed"), [("beyond", "valve"), ("gap", "valve"), ("combination", "b")]
)
def test_each_cause_is_found_blamed_and_widens_the_interval(model, cause, blamed):
    rows = pd.DataFrame([USUAL, USUAL | NOVEL[cause]])
    found, (low, high) = model.novelty(rows), model.predict_interval(rows)
    assert model.outside(rows).tolist() == (found.score > 1).tolist() == [False, True]
    assert found.columns[found.contributions[1].argmax()] == blamed
    assert high[1] - low[1] > 1.5 * (high[0] - low[0])
    assert not model.outside(rows, margin=(found.score[1] - 0.99) / 2).any()


def test_a_hole_between_clusters_that_no_single_input_shows():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 2000)
    X = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (2000, 2))
    assert quick().fit(X, X[:, 0]).outside([[0, 0], [0, 1]]).tolist() == [True, False]


@pytest.mark.parametrize(("rows", "inputs"), [(60, 3), (250, 13), (3000, 4), (1500, 120)])
@pytest.mark.parametrize("draw", ["normal", "exponential", "uniform", "poisson"])
def test_few_unseen_rows_are_flagged(rows, inputs, draw):
    shares = []
    for seed in range(4):
        X = getattr(np.random.default_rng(seed), draw)(size=(rows + 1000, inputs)) * 1.0
        X[:, 0] += X[:, 1]
        support = support_of(X[:rows], np.zeros(inputs, bool), time_order=False)
        check = support.check(np.array([X[:rows].min(axis=0), X[:rows].max(axis=0)]))
        shares.append(np.mean(check.scores(X[rows:]) > 1))
    assert np.mean(shares) < (0.03 if rows > 100 else 0.08)


@pytest.mark.parametrize("inputs", [4, 40])
def test_the_kernel_matches_the_reference(variant, inputs):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, inputs)) @ rng.normal(size=(inputs, inputs))
    X[:, 1], X[:, 2] = X[:, 1] > 0, (X[:, 2] / X[:, 2].std()).round()
    support = support_of(X, np.arange(inputs) == 1, time_order=False)
    check, rows = support.check(np.array([X.min(axis=0), X.max(axis=0)])), 1.7 * X[:101]
    expected = novelty_terms(check.arrays, rows)
    assert (expected.max(axis=(0, 2)) > 1).all()
    assert_allclose(check.terms(rows), expected, atol=1e-7)
    assert_allclose(check.scores(np.asfortranarray(rows)), expected.max(axis=(1, 2)), atol=1e-7)


def test_it_is_saved_and_holds_no_row(model, tmp_path):
    fz.save(model.predictor_, tmp_path / "model.fz")
    loaded, X = fz.load(tmp_path / "model.fz"), 2 * plant_rows(50, 1)[0]
    assert_array_equal(loaded.novelty(X).score, model.novelty(X).score)
    assert len(loaded.support.centres) <= 12


def test_an_invalid_or_vast_reading_is_outside(model):
    rows = pd.DataFrame([USUAL | {"a": -9999}, USUAL | {"a": 1e25}])
    assert model.novelty(rows).score[0] == np.inf
    assert model.outside(rows).all()


def test_a_rare_category_is_not_novel():
    X, y = plant_rows(500)
    X["grade"] = ["B"] * 2 + ["A"] * 498
    assert not quick().fit(X, y).outside(X[:2]).any()


def test_the_sensor_names_the_input_until_measurements_bear_it_out(model):
    sensor, row = fz.SoftSensor(model), USUAL | NOVEL["combination"]
    usual, novel = sensor.estimate(USUAL), sensor.estimate(row, key=0)
    assert (usual.status, novel.flags) == ("ok", Flag.OUTSIDE)
    assert novel.status == "b is outside the training data: used as read"
    assert novel.high - novel.low > 1.5 * (usual.high - usual.low)
    sensor.observe(0, novel.high - 0.01)  # within the interval only because that was widened
    again = sensor.estimate(row, key=1)
    assert again.flags == Flag.OUTSIDE
    sensor.observe(1, again.value)
    assert sensor.estimate(row).status == "ok"


def test_predict_gives_the_cause_and_judges_its_intervals(model, run):
    X, y = plant_rows(400, 1)
    fz.save(model, "model.fz")
    pd.DataFrame([USUAL | own for own in ({}, *NOVEL.values())]).to_csv("rows.csv", index=False)
    assert [
        line.split(",")[4] for line in run("predict", "model.fz", "rows.csv")[1].splitlines()[1:]
    ] == [
        "ok",
        "outside training range: valve",
        "in a gap in the training data: valve",
        "new combination of values: b",
    ]
    X.assign(y=y).to_csv("rows.csv", index=False)
    out = run("predict", "model.fz", "rows.csv", "--target", "y", "-o", "out.csv")[1]
    low, high = model.predict_interval(X)
    expected = f"all {np.mean((low <= y) & (y <= high)):.1%} {np.mean(high - low):.4g}"
    assert f"The 90% intervals coverage mean width {expected}" in " ".join(out.split())
    assert "low" not in pd.read_csv("out.csv")


def test_an_absurd_baseline_is_outside(run):
    X, y = plant_rows(200)
    grey = fz.GreyBoxRegressor(quick(), "estimate").fit(X.assign(estimate=y + 100), y + 100)
    rows = pd.DataFrame([USUAL | {"estimate": own} for own in (100.7, 0, 700)])
    assert grey.outside(rows).tolist() == [False, True, True]
    assert grey.novelty(rows).contributions[1].argmax() == 4
    fz.save(grey, "model.fz")
    rows.to_csv("rows.csv", index=False)
    assert run("predict", "model.fz", "rows.csv")[1].count("outside training range: estimate") == 2


def test_the_sensor_sees_a_shift_that_only_a_filter_shows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1))
    y = np.convolve(X[:, 0], np.full(30, 1 / 30))[:1500] + rng.normal(0, 0.01, 1500)
    sensor = fz.SoftSensor(fz.FuzzyRegressor(lags="auto", random_state=0).fit(X, y))
    found = [sensor.estimate(x, key=row) for row, x in enumerate(1.5 + X[:200] / 10)]
    assert found[-1].flags == Flag.OUTSIDE


def test_intervals_do_not_shrink_when_partial_fit_learns_a_new_region():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (2600, 2)) + np.outer(np.arange(2600) >= 300, [2, 0])
    y = X.sum(axis=1) + rng.normal(0, 0.1, 2600)
    model = quick().fit(X[:300], y[:300]).partial_fit(X[300:600], y[300:600])
    low, high = model.predict_interval(X[600:])
    assert 0.85 < np.mean((low <= y[600:]) & (y[600:] <= high)) < 0.96

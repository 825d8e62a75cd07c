"""monotonic_cst and bounds, on data that pulls against them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz

SIGNS = {"up": 1, "down": -1}
ROUNDING = 1e-9


def rows(count=400, seed=0):
    """The target follows its constraints on the whole, and goes against them in places."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 1, (count, 3)), columns=["up", "free", "down"])
    y = 4 * X.up + np.sin(9 * X.up) + 3 * X.down * (X.free - 0.8) + np.cos(7 * X.free) * X.up
    return X, y + rng.normal(0, 0.1, count)


def constrained(**settings):
    usual = {"monotonic_cst": SIGNS, "max_epochs": 1, "n_rules": 10, "random_state": 0}
    return fz.FuzzyRegressor(**usual | settings)


def worst_step(predict, X, name, sign):
    """The least change in the right direction, over steps of all sizes at random places."""
    rng = np.random.default_rng(1)
    probes = pd.DataFrame(rng.uniform(X.min(), X.max(), (5000, X.shape[1])), columns=X.columns)
    moved = probes.assign(**{name: probes[name] + 10 ** rng.uniform(-3, 0, 5000)})
    return (sign * (predict(moved) - predict(probes))).min()


@pytest.mark.parametrize(
    "settings",
    [
        {"n_rules": None},
        {"readable": True},
        {"kind": "it3", "bounds": (0, 3)},
        {"consequent": "constant"},
    ],
)
def test_the_constraints_hold_everywhere(settings):
    X, y = rows()
    model = constrained(**settings).fit(X, y)
    printed = fz.FuzzySystem.from_text(model.system_.describe(digits=4))
    for name, sign in SIGNS.items():
        assert worst_step(model.predict, X, name, sign) > -ROUNDING
        assert worst_step(printed.predict, X, name, sign) > -ROUNDING
    assert worst_step(model.predict, X, "free", 1) < -0.1
    assert model.score(*rows(seed=1)) > 0.7


def test_the_data_does_pull_against_them():
    X, y = rows()
    free = constrained(monotonic_cst=None, readable=True).fit(X, y)
    assert all(worst_step(free.predict, X, name, sign) < -0.05 for name, sign in SIGNS.items())


def test_a_list_is_the_same_as_a_dict_and_later_rows_keep_to_it():
    X, y = rows(150)
    model = constrained(monotonic_cst=[1, 0, -1]).fit(X, y)
    assert model.predictor_.monotonic == SIGNS
    assert_allclose(model.predict(X), constrained().fit(X, y).predict(X))
    model.partial_fit(X[:30], -y[:30])
    assert worst_step(model.predict, X, "up", 1) > -ROUNDING


def test_a_grey_box_constrains_its_prediction_and_not_the_error():
    X, y = rows()
    X["estimate"] = 10 * X.free
    model = fz.GreyBoxRegressor(constrained(bounds=(2, 9)), "estimate").fit(X, y + X.estimate)
    for name, sign in (SIGNS | {"estimate": 1}).items():
        assert worst_step(model.predict, X, name, sign) > -ROUNDING
    assert (model.predict(X).min(), model.predict(X).max()) == (2, 9)
    assert np.median(np.abs(model.predict(X) - y - X.estimate)) < 0.7


@pytest.mark.parametrize("lags", ["auto", 2])
def test_no_earlier_reading_works_against_its_constraint(lags):
    X, _ = rows(600)
    y = (
        3 * X.up
        - X.up.shift(2, fill_value=0.5)
        + X.free
        + np.random.default_rng(0).normal(0, 0.05, 600)
    )
    model = constrained(lags=lags, monotonic_cst={"up": 1}).fit(X, y)
    changes = model.predict(X.assign(up=X.up + 0.3 * (X.index == 300))) - model.predict(X)
    assert changes.min() > -ROUNDING
    assert changes[300] > 0.3


@pytest.mark.parametrize("settings", [{"solver": "lm", "kind": "it2"}, {"readable": True}, {}])
def test_bounds_hold_for_predictions_intervals_and_the_text(settings):
    X, y = rows(150)
    model = fz.FuzzyRegressor(bounds=(0.123456, 3), max_epochs=3, random_state=0, **settings).fit(
        X, y
    )
    printed = fz.FuzzySystem.from_text(model.system_.describe(digits=4))
    far = X * 3 - 1
    for values in (
        model.predict(far),
        printed.predict(far),
        np.hstack(model.predict_interval(far)),
    ):
        assert (values.min(), values.max()) == (0.123456, 3)
    assert_allclose(fz.reference.predict(model.system_, far), model.predict(far), atol=1e-9)
    assert_allclose(fz.reference.type_reduce(printed, far), printed.type_reduce(far), atol=1e-9)


@pytest.mark.parametrize("time_order", [False, True])
def test_the_sensor_keeps_them_whatever_it_measures(time_order, tmp_path):
    X, y = rows()
    sensor = fz.SoftSensor(constrained(bounds=(-1, 4), time_order=time_order).fit(X, y))
    for key, (row, value) in enumerate(zip(*(np.array(own) for own in rows(600, 2)), strict=True)):
        estimate = sensor.estimate(row, key=key)
        assert -1 <= estimate.low <= estimate.value <= estimate.high <= 4
        sensor.observe(key, value + key / 600 * (4 - 9 * row[0] + 5 * row[2]))  # the slopes turn
    fz.save(sensor, tmp_path / "sensor.fz")

    def next_estimates(name):
        probes = (X.iloc[0].to_dict() | {name: value} for value in np.linspace(0.02, 0.98, 12))
        return [fz.load(tmp_path / "sensor.fz").estimate(row).value for row in probes]

    for name, sign in SIGNS.items():
        assert (sign * np.diff(next_estimates(name))).min() > -ROUNDING


def test_what_cannot_keep_them_refuses(tmp_path):
    model = constrained(bounds=(0, None)).fit(*rows(60))
    with pytest.raises(ValueError, match="cannot keep monotonic_cst"):
        fz.SoftSensor(model, method="ols-bp")
    with pytest.raises(ValueError, match="outside the bounds"):
        fz.SoftSensor(model, limits=(-5, -1))
    with pytest.raises(ValueError, match="cannot express bounds"):
        fz.write_fis(model, tmp_path / "model.fis")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solver": "lm"}, "solver='lm' cannot keep monotonic_cst"),
        ({"init": fz.FuzzySystem.gaussian([[0] * 4], 1, [0])}, "cannot keep monotonic_cst"),
        ({"monotonic_cst": {"upp": 1}}, "monotonic_cst names the column 'upp'"),
        ({"monotonic_cst": {"up": 2}}, "1, -1 or 0 for 'up', not 2"),
        ({"monotonic_cst": {"grade": 1}}, "'grade', whose categories have no order"),
        ({"monotonic_cst": [1, 0]}, "each of the 4 columns"),
        ({"monotonic_cst": "up"}, "each of the 4 columns"),
        ({"bounds": (3, 1)}, r"bounds must be \(low, high\)"),
        ({"bounds": (1, 1)}, r"bounds must be \(low, high\)"),
        ({"bounds": 0}, r"bounds must be \(low, high\)"),
        ({"bounds": (100, 200)}, "leave out every target"),
    ],
)
def test_impossible_constraints_are_named(settings, message):
    X, y = rows(30)
    with pytest.raises(ValueError, match=message):
        constrained(**settings).fit(X.assign(grade=[*"AB"] * 15), y)

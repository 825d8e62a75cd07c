"""A sensor gives what `predict` does for a model with filters."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.online.outcomes import Flag
from processes import answers_by_hand, filtering_model


def test_through_gaps_a_stop_and_a_restart(variant):
    table = np.random.default_rng(0).normal(size=(200, 3))
    table[40:44, 0] = table[100:130] = table[:, 2] = np.nan
    present = np.r_[0:100, 130:200]
    sensor, found = fz.SoftSensor(filtering_model(), max_pending=3), []
    for row in present:
        found.append(sensor.estimate(table[row], key=int(row), time=1.7e9 + 60 * row))
        sensor = pickle.loads(pickle.dumps(sensor)) if row % 45 == 0 else sensor
    assert_allclose([own.value for own in found], answers_by_hand(table)[present], atol=1e-12)
    flagged = {row: own.flags for row, own in zip(present, found, strict=True) if own.flags}
    assert flagged == dict.fromkeys(range(40, 44), Flag.MISSING) | dict.fromkeys(
        range(130, 134), Flag.WARMING_UP
    )


@pytest.mark.parametrize(("seconds", "is_off"), [(60, False), (75, False), (10, True), (120, True)])
def test_a_sample_that_is_off_the_period_says_so(seconds, is_off):
    sensor = fz.SoftSensor(filtering_model())
    sensor.estimate([0.1, 0.2, 0], key=0, time=1e9)
    assert ("not the period" in sensor.estimate([0, 0, 0], time=1e9 + seconds).status) == is_off


def test_a_checkpoint_knows_its_own_filters_and_no_others(tmp_path):
    model, path = fz.load(Path(__file__).parents[1] / "fixtures/v2_dynamics.fz"), tmp_path / "s.fz"
    with fz.SoftSensor(model, checkpoint=path) as sensor:
        sensor.estimate([120, 18, 85, 4.2, 15], key=1)
    with fz.SoftSensor(model, checkpoint=path) as sensor:
        assert sensor.health().pending == 1
    others = [replace(own, taps=own.taps[1:]) for own in model.predictor_.filters]
    with pytest.raises(ValueError, match="another model"):
        fz.SoftSensor(replace(model.predictor_, filters=others), checkpoint=path)


def test_readings_are_judged_by_their_own_range_and_not_the_filters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1))
    y = np.convolve(X[:, 0], np.full(30, 1 / 30))[:1500] + rng.normal(0, 0.01, 1500)
    model = fz.FuzzyRegressor(lags="auto", screen=False, random_state=0).fit(X, y)
    sensor = fz.SoftSensor(model)
    found = [sensor.estimate(x, key=row) for row, x in enumerate(X)]
    assert {own.status for own in found} == {"ok"}
    assert_allclose([own.value for own in found], model.predict(X), atol=1e-12)

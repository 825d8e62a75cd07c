"""A shadow runs beside the model in service, and takes its place with every pending key."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import fuzzycore as fz
from streams import feed, mill_arrays


@pytest.fixture(scope="module")
def models():
    """The second takes its columns in the other order."""
    model, X, y = mill_arrays(count=300)
    columns = {"travel_time": X[:, 1], "exit_temp": X[:, 0]}
    new = fz.FuzzyRegressor(solver="lm", n_rules=1, random_state=0).fit(columns, y).predictor_
    return model, replace(new, targets=("entry_temp",)), X, y


@pytest.fixture
def files(tmp_path):
    return {"checkpoint": tmp_path / "sensor.fz", "journal": tmp_path / "sensor.db"}


def test_each_model_answers_as_if_it_had_always_been_in_service(models, files):
    old, new, X, y = models
    expected = feed(fz.SoftSensor(old), X, y, 5), feed(fz.SoftSensor(new), X[:, ::-1].copy(), y, 5)

    def check(sensor, which, rows):
        np.testing.assert_array_equal(feed(sensor, X, y, 5, rows=rows), expected[which][rows])

    with fz.SoftSensor(old, **files) as sensor:
        check(sensor, 0, range(100))
        sensor.shadow(new)
        check(sensor, 0, range(100, 130))
    with fz.SoftSensor(old, **files) as sensor:
        check(sensor, 0, range(130, 160))
        score = sensor.health().shadow
        sensor.promote()
        check(sensor, 1, range(160, 200))
    with fz.SoftSensor(old, **files) as sensor:
        assert (
            sensor.identity == score.model == sensor.explain(160).model != sensor.explain(159).model
        )
        check(sensor, 1, range(200, 250))
        sensor.promote()
        check(sensor, 0, range(250, 300))
    errors = [np.sqrt(np.mean((own[95:155, 0] - y[95:155]) ** 2)) for own in expected]
    assert score[1:4] == pytest.approx((60, errors[1], errors[0]))


def test_a_restart_may_name_the_promoted_model_but_not_a_mere_shadow(models, files):
    old, new, X, y = models
    with fz.SoftSensor(old, **files) as sensor:
        feed(sensor, X[:20], y, 5)
        sensor.shadow(new)
    with pytest.raises(ValueError, match="made for another model"):
        fz.SoftSensor(new, **files)
    with fz.SoftSensor(old, **files) as sensor:
        sensor.promote()
        sensor.shadow(None)
    with fz.SoftSensor(new, **files) as sensor:
        assert (sensor.health().pending, sensor.health().shadow) == (5, None)


def test_without_a_journal_the_pending_keys_still_carry_over(models):
    old, new, X, y = models
    sensor = fz.SoftSensor(old)
    feed(sensor, X[:20], y, 5)
    sensor.shadow(new)
    sensor = pickle.loads(pickle.dumps(sensor))
    sensor.promote()
    assert [sensor.observe(key, y[key]) for key in (17, 17, 99)] == [
        "learned",
        "repeated",
        "unknown",
    ]


def test_a_shadow_that_lacks_an_input_is_not_promoted(models):
    old, _, X, y = models
    sensor = fz.SoftSensor(old)
    sensor.shadow(fz.FuzzySystem.gaussian([[0, 0]], 1, [0], input_names=["exit_temp", "speed"]))
    feed(sensor, X[:3], y)
    with pytest.raises(ValueError, match="needs 'speed', which no sample has supplied"):
        sensor.promote()


def test_rolling_back_past_a_promotion_brings_the_old_model_back(models, files):
    with fz.SoftSensor(models[0], **files) as sensor:
        first = sensor.identity
        sensor.save_checkpoint()
        sensor.shadow(models[1])
        sensor.promote()
        sensor.roll_back()
        assert (sensor.identity, sensor.health().shadow) == (first, None)


def test_what_cannot_be_a_shadow_is_named(models):
    old, new, *_ = models
    sensor = fz.SoftSensor(old)
    with pytest.raises(ValueError, match="no shadow to promote"):
        sensor.promote()
    with pytest.raises(ValueError, match="and not 'entry_temp'"):
        sensor.shadow(replace(new, targets=("width",)))
    with pytest.raises(ValueError, match="none of the sensor's inputs"):
        sensor.shadow(fz.FuzzySystem.gaussian([[0]], 1, [0], input_names=["speed"]))

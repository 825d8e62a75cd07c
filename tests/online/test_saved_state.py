"""A sensor's state is saved by field name, and version 1 opens through its migration.

v1_sensor_lags.fz and v2_sensor.fz are one sensor, as each version saves it: a grey box with
a lag and a category, after eight groups, a step and a spell of bad inputs, with 3 keys pending.
"""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import fuzzycore as fz
from fuzzycore.formats import model_file
from fuzzycore.formats.migrations import MIGRATIONS
from fuzzycore.online import named_fields
from fuzzycore.online.named_fields import from_table, listing, to_table
from streams import same_state, trained

FIXTURES = Path(__file__).parents[1] / "fixtures"
OLD, NEW = FIXTURES / "v1_sensor_lags.fz", FIXTURES / "v2_sensor.fz"
RUN = [("value", float), ("length", float)]


def test_the_migration_gives_every_field_its_name():
    same_state(fz.load(OLD), fz.load(NEW))


@pytest.mark.parametrize("fixture", [OLD, NEW], ids=["v1", "v2"])
def test_a_saved_sensor_resumes_with_its_pending_keys(fixture, tmp_path):
    path = shutil.copy(fixture, tmp_path / "sensor.fz")
    with fz.SoftSensor(fz.load(fixture).model, checkpoint=path) as sensor:
        assert (sensor.health().pending, len(sensor.group_biases())) == (3, 8)
        assert [sensor.observe(key, 1148) for key in (56, 59)] == ["repeated", "learned"]
        row = {"exit_temp": 1130, "product": "A", "model_estimate": 1085}
        # The first release gave 1120.5, between 1042.8 and 1198.3.
        assert sensor.estimate(row, group=3)[:3] == pytest.approx([1127.0786, 1069.6822, 1184.4751])


def test_the_migration_keeps_each_products_bias():
    released = [3.41124, -1.42072, 2.35423, 3.87498, -11.31499, -17.77146, 4.99230, 5.05036]
    assert list(fz.load(OLD).group_biases().values()) == pytest.approx(released, abs=1e-5)


def test_a_pickle_of_the_first_release_opens(monkeypatch):
    class Released:
        def __init__(self, **arguments):
            self.reduced = rebuild, (arguments,)

        def __reduce__(self):
            return self.reduced

    rebuild, class_of = fz.load(NEW).__reduce__()[0], model_file._class_of
    with monkeypatch.context() as patch:
        patch.delitem(MIGRATIONS, (1, "SoftSensor"))
        patch.setattr(
            model_file, "_class_of", lambda tag: Released if tag == "SoftSensor" else class_of(tag)
        )
        pickled = pickle.dumps(fz.load(OLD))
    same_state(pickle.loads(pickled), fz.load(NEW))


def test_the_names_in_the_format_have_not_changed(monkeypatch):
    """A field that is renamed in the kernels needs a line in `SAVED_AS`."""
    saved = {}
    monkeypatch.setattr(fz.SoftSensor, "__init__", lambda _, state, **__: saved.update(state))
    fz.load(NEW)
    monkeypatch.undo()
    np.testing.assert_equal(fz.load(NEW).state, saved)


def test_reordering_a_struct_changes_nothing_that_is_saved():
    one = np.dtype([("step", float), ("runs", RUN, (2,)), ("trend", float, (3,))])
    other = np.dtype([("trend", float, (3,)), ("runs", RUN[::-1], (2,)), ("step", float)])
    array = np.arange(16.0).view(one)
    moved = from_table(to_table(array), listing(one), other)
    assert listing(other) == listing(one)
    np.testing.assert_array_equal(to_table(moved), to_table(array))
    assert (
        moved["runs"]["length"].tolist() == array["runs"]["length"].tolist() == [[2, 4], [10, 12]]
    )


def test_a_renamed_field_keeps_its_saved_name(monkeypatch):
    monkeypatch.setitem(named_fields.SAVED_AS, "repeats", "length")
    renamed = np.dtype([("value", float), ("repeats", float)])
    assert listing(renamed) == listing(np.dtype(RUN)) == "length:1 value:1"
    assert from_table(np.array([[3.0, 7.0]]), "length:1 value:1", renamed)["repeats"] == 3


@pytest.mark.parametrize("fault", ["model", "field", "width", "not finite", "unnamed"])
def test_a_state_that_does_not_fit_is_refused(fault):
    sensor = trained(count=20)[0]
    state = fz.load(NEW).state if fault == "model" else sensor.state
    if fault == "field":
        state["fields"]["gates"] = state["fields"]["gates"].replace("band.scale", "band.size")
    elif fault == "width":
        state["history"] = state["history"][:, :1]
    elif fault == "not finite":
        state["learned"][5] = np.nan
    elif fault == "unnamed":
        del state["fields"]
    with pytest.raises(ValueError, match="state does not fit"):
        fz.SoftSensor(sensor.model, state=state)

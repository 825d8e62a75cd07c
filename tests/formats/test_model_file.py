import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

import fuzzycore as fz
from oracles import random_system

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fz"


@pytest.mark.parametrize("seed", range(15))
def test_systems_reload_exactly(seed, path):
    rng = np.random.default_rng(seed)
    system = random_system(rng)
    X = rng.random((20, system.n_inputs))
    fz.save(system, path)
    assert_array_equal(fz.load(path).type_reduce(X), system.type_reduce(X))


@pytest.mark.parametrize("seed", [np.int64(1), np.random.RandomState(1)])
def test_an_estimator_reloads_with_its_settings(path, seed):
    bars = fz.datasets.hot_strip_mill(60)
    X = bars[["exit_temp", "travel_time"]]
    model = fz.FuzzyRegressor("it3", levels=fz.Levels([1, 0.3], [1, 2]), random_state=seed)
    fz.save(model.fit(X, bars["entry_temp"]), path)
    loaded = fz.load(path)
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.feature_names_in_, X.columns)
    assert loaded.predictor_.provenance == model.predictor_.provenance
    refits = [twin.fit(X, bars["entry_temp"]).predict(X) for twin in (model, loaded)]
    assert_array_equal(*refits)


def test_least_squares_continues_after_reloading(path):
    fit = fz.RecursiveLeastSquares(2, forgetting=0.9).update([[1, 2]], [3])
    fz.save(fit, path)
    assert_array_equal(fz.load(path).update([2, 1], 0).coef_, fit.update([2, 1], 0).coef_)


def test_files_of_format_version_1_open():
    system = fz.load(FIXTURES / "v1_system.fz")
    assert_allclose(system.predict([[0.5, 0.5], [-99, -99]]), [15, 10])
    assert system.input_names == ("a", "b")
    assert len(system.levels) == 7
    regressor = fz.load(FIXTURES / "v1_regressor.fz")
    assert_allclose(regressor.predict_interval([[0.5]]), 2, atol=0.05)
    assert_allclose(regressor.partial_fit([[0.2]], [1.4]).predict([[0.5]]), 2, atol=0.05)
    rules = fz.load(FIXTURES / "v1_rule_base.fz")
    assert rules.describe().endswith("if x is not low or x is high then y is big with weight 0.5")
    assert_allclose(rules.predict([[0.0], [1.0]]), [1, 3])
    assert_allclose(fz.load(FIXTURES / "v1_least_squares.fz").coef_, [1, 2])


def test_what_cannot_be_saved_leaves_the_old_file(path):
    path.write_bytes(b"old")
    with pytest.raises(TypeError, match="Ridge"):
        fz.save(Ridge().fit([[0], [1]], [0, 1]), path)
    with pytest.raises(ValueError, match="not fitted"):
        fz.save(fz.FuzzyRegressor(), path)
    assert path.read_bytes() == b"old"


def test_a_failed_write_leaves_the_old_file_and_no_other(path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match=r"No space.*model\.fz"):
        fz.save(fz.Levels.general(2), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_damage_is_refused_or_harmless(path):
    whole = (FIXTURES / "v1_system.fz").read_bytes()
    expected = fz.load(FIXTURES / "v1_system.fz").predict([[0.2, 0.9]])
    for at in range(0, len(whole), 17):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="damaged"):
            fz.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            found = fz.load(path)
        except ValueError:
            continue
        assert_array_equal(found.predict([[0.2, 0.9]]), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "version 99.*upgrade"),
        ({"format": "other"}, "not a fuzzycore model"),
        ({"model": {"class": "os.system", "arguments": {}}}, "unknown kind"),
    ],
)
def test_newer_and_foreign_files(path, change, message):
    with zipfile.ZipFile(path, "w") as archive:
        document = {"format": "fuzzycore", "format_version": 1, "model": None, **change}
        archive.writestr("model.json", json.dumps(document))
    with pytest.raises(ValueError, match=message):
        fz.load(path)

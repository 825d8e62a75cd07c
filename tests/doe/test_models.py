"""What every model of a designed experiment does."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import fuzzycore as fz
from fuzzycore import doe

X = doe.full_factorial({"speed": [100, 200, 400], "feed": [1, 2, 3], "tool": ["A", "B"]})
Y = (X["speed"] / 100 * X["feed"] + 2 * (X["tool"] == "B")).rename("wear")
SAVED = {
    "factorial_anfis": doe.FactorialAnfis(1, 2, 3),
    "response_surface": doe.ResponseSurface(),
    "tanh_network": doe.TanhNetwork(4, n_starts=10, max_epochs=50),
}
ANSWERS = {"factorial_anfis": 4.00002203, "response_surface": 4.0, "tanh_network": 4.0}
every_model = pytest.mark.parametrize("model", [*SAVED.values(), doe.GridAnfis(2, 3)], ids=repr)


@every_model
def test_columns_are_matched_by_name(model):
    model = clone(model).fit(X, Y)
    assert model.score(X[["tool", "feed", "speed"]], Y) == model.score(X, Y) > 0.97
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    with pytest.raises(ValueError, match="feed"):
        model.predict(X.drop(columns="feed"))
    with pytest.raises(ValueError, match="training did not see"):
        model.predict(X.assign(tool="C"))


@every_model
def test_a_constant_response_and_a_constant_factor(model):
    fixed = X.assign(depth=2.0)
    np.testing.assert_allclose(clone(model).fit(fixed, Y * 0 + 7).predict(fixed), 7, atol=1e-3)
    assert clone(model).fit(fixed, Y).score(fixed, Y) > 0.97


@every_model
def test_bad_runs(model):
    with pytest.raises(ValueError, match="y must be finite"):
        clone(model).fit(X, Y.where(Y > 1))
    with pytest.raises(ValueError, match="one response"):
        clone(model).fit(X, np.c_[Y, Y])
    with pytest.raises(ValueError, match="not fitted"):
        clone(model).predict(X)


@pytest.mark.parametrize("name", SAVED)
def test_saved_models_open(name, tmp_path):
    model = clone(SAVED[name]).fit(X, Y)
    fz.save(model, tmp_path / "model.fz")
    assert (fz.load(tmp_path / "model.fz").predict(X) == model.predict(X)).all()
    kept = fz.load(Path(__file__).parents[1] / "fixtures" / f"v1_{name}.fz")
    assert kept.predict(X[7:8])[0] == pytest.approx(ANSWERS[name])

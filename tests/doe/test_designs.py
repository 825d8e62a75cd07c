import numpy as np
import pandas as pd
import pytest

from fuzzycore import doe
from fuzzycore.doe.columns import not_factors
from fuzzycore.doe.layout import folds_of, why_not_factorial

LEVELS = {"speed": [100, 150, 300], "tool": ["A", "B"], "feed": 2}
CUBE = doe.full_factorial([2] * 3).to_numpy()


def test_every_combination_is_run_as_often_as_asked():
    design = doe.full_factorial(LEVELS, replicates=2, random_state=0)
    assert design.value_counts().tolist() == [2] * 12
    assert not design.equals(doe.full_factorial(LEVELS, replicates=2))


def test_coded_and_natural_units_are_inverses():
    natural, coded = doe.full_factorial(LEVELS), doe.full_factorial(LEVELS, coded=True)
    assert sorted(set(coded["speed"])) == [-1, -0.5, 1]
    assert doe.to_natural(coded, natural).to_numpy().tolist() == natural.to_numpy().tolist()


@pytest.mark.parametrize(
    ("levels", "message"),
    [([], "at least one"), ([1], "at least 2"), ([[1, 1]], "different"), ([10] * 9, "limit")],
)
def test_impossible_designs(levels, message):
    with pytest.raises(ValueError, match=message):
        doe.full_factorial(levels)


@pytest.mark.parametrize(
    "values",
    [
        np.c_[CUBE, CUBE.prod(axis=1)],
        np.r_[CUBE, 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((6, 3))],
        doe.full_factorial([7, 3, 2]).to_numpy()[np.arange(42) % 5 > 1],
        np.r_[CUBE * 0.3, CUBE * (0.1 + 0.2)],
    ],
    ids=["fraction", "composite", "runs missing", "rounding"],
)
def test_what_counts_as_factorial(values):
    assert why_not_factorial(values, "abcd") is None


def test_replicates_are_held_out_together_whatever_the_order():
    def masks_of(values):
        return np.array([np.isin(range(16), fold.test) for fold in folds_of(values, 3, 0)])

    values = np.r_[CUBE, CUBE[::-1]]
    masks = masks_of(values)
    assert (masks.sum(axis=0) == 1).all()
    assert (masks[:, :8] == masks[:, :7:-1]).all()
    assert (masks_of(np.roll(values, 3, 0)) == np.roll(masks, 3, 1)).all()


def test_other_columns_are_told_from_factors_only_where_that_is_certain():
    X, noise = doe.full_factorial([3, 3, 3]), np.random.default_rng(0).normal(size=27)
    sheet = X.assign(wear=noise, natural=X["x1"] * 5, Block=np.arange(27) % 2, set="Train")
    assert set(not_factors(sheet)) == {"wear", "natural", "Block", "set"}
    assert not not_factors(X.assign(x3=X["x3"] + noise / 100))
    assert not not_factors(pd.DataFrame(noise.reshape(9, 3), columns=list("abc")))

"""Rows that tell too much about each other are held out together."""

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz
from fuzzycore.learning.calibration import capped
from fuzzycore.learning.groups import groups_of
from fuzzycore.learning.splits import leading_folds


def batches(rng, count, size, jitter=0.0):
    """Each batch has an error of its own, which its rows share."""
    labels = np.repeat(np.arange(count), size)
    X = rng.uniform(-1, 1, (count, 3))[labels] + jitter * rng.normal(size=(len(labels), 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=count)[labels]
    return X, y + 0.02 * rng.normal(size=len(y)), labels


def coverage(model, X, y):
    low, high = model.predict_interval(X)
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("jitter", [0, 0.001, 0.01])
def test_replicates_are_found(jitter):
    X, _, labels = batches(np.random.default_rng(0), 40, 10, jitter)
    found = groups_of(X, None)
    assert len({*zip(found, labels, strict=True)}) == 40
    assert len({*found}) >= 38


@pytest.mark.parametrize("inputs", [1, 2, 5, 20])
def test_rows_that_are_merely_dense_or_on_few_levels_make_no_groups(inputs):
    X = np.random.default_rng(0).normal(size=(3000, inputs))
    assert groups_of(X, None) is None
    assert groups_of(X[:, :3].round().clip(-1, 1), None) is None
    assert groups_of(np.eye(30)[np.arange(300) % 30], None) is None


def test_no_fold_parts_a_group():
    groups = np.repeat([3, 0, 4, 1, 2, 5], [1, 30, 2, 9, 9, 4])
    folds = leading_folds(55, 55, 5, groups)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(55))
    assert not any({*groups[train]} & {*groups[test]} for train, test in folds)


@pytest.mark.parametrize(
    ("solver", "jitter", "is_given"),
    [("auto", 0.005, False), ("lm", 0, False), ("auto", 0.05, True)],
)
def test_intervals_hold_for_new_batches(solver, jitter, is_given):
    rng = np.random.default_rng(0)
    X, y, labels = batches(rng, 40, 8, jitter)
    model = fz.FuzzyRegressor(solver=solver, random_state=0)
    model.fit(X, y, groups=[f"batch {label}" for label in labels] if is_given else None)
    assert coverage(model, *batches(rng, 1000, 1)[:2]) > 0.8


@pytest.mark.parametrize("solver", ["auto", "lm"])
@pytest.mark.parametrize("heavy", [1, 5])
def test_extreme_weights_do_not_collapse_the_intervals(solver, heavy):
    rng = np.random.default_rng(0)
    X, y, _ = batches(rng, 200, 1)
    model = fz.FuzzyRegressor(solver=solver, random_state=0).fit(
        X, y, 1 + 1e6 * (np.arange(200) < heavy)
    )
    assert coverage(model, *batches(rng, 1000, 1)[:2]) > 0.8


def test_only_extreme_weights_are_capped():
    mild, extreme = np.resize([1.0, 2.0], 300), np.r_[1e9, 1e6, np.ones(298)]
    assert capped(mild) == pytest.approx(mild / 1.5)
    assert capped(extreme)[:3] / 300 == pytest.approx([0.01, 0.01, 0.98 / 298])


def test_the_command_holds_out_whole_groups(run):
    X, y, labels = batches(np.random.default_rng(0), 30, 8, 0.05)
    pd.DataFrame(X, columns=[*"abc"]).assign(batch=labels % 30 * 7, y=y).to_csv(
        "rows.csv", index=False
    )
    result = fz.workflows.fit("rows.csv", "y", groups="batch", n_rules=2)
    tested = labels[np.isin(y.round(9), result.holdouts[0].measured.round(9))]
    assert result.model.predictor_.columns == ("a", "b", "c")
    assert {*np.bincount(tested)} == {0, 8}


@pytest.mark.parametrize(
    ("groups", "settings", "message"),
    [
        ([1, 2, 3], {}, r"groups must have shape \(30,\)"),
        ([1, 2] * 15, {}, "groups has 2 labels"),
        ([1, 2, None] * 10, {}, "row 2 of groups has no label"),
        ([1, 2, 3] * 10, {"lags": 1}, "held out in blocks"),
    ],
)
def test_impossible_groups_are_named(groups, settings, message):
    X, y, _ = batches(np.random.default_rng(0), 30, 1)
    with pytest.raises(ValueError, match=message):
        fz.FuzzyRegressor(**settings).fit(X, y, groups=groups)

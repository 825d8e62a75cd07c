from itertools import product

import numpy as np
import pytest

from fuzzycore import doe
from fuzzycore.doe.layout import folds_of

X = doe.full_factorial([4, 3]).to_numpy()
X_VAL = np.random.default_rng(0).uniform(-1, 1, (8, 2))


def truth(X):
    return np.sin(2 * X[:, 0]) + X[:, 0] * X[:, 1]


def fit(*arguments, max_epochs=3, **options):
    model = doe.FactorialAnfis(*arguments, max_epochs=max_epochs, **options)
    return model.fit(X, truth(X), X_VAL, truth(X_VAL))


def test_the_first_epoch_has_the_published_sets_in_the_users_units():
    sets = doe.FactorialAnfis(1.5, [2, 4], 1).fit(X * [30, 1] + 100, truth(X)).system_.sets
    np.testing.assert_allclose(sets.means, [70, 90, 110, 130, 99, 100, 101])
    np.testing.assert_allclose(sets.sigmas, [30, 45, 67.5, 101.25, 0.5, 0.75, 1.125])


def test_units_and_origins_do_not_matter():
    scale, shift = np.array([1e3, 1e-3]), np.array([1e9, 0])
    moved = doe.FactorialAnfis(1.1, 2, 20).fit(
        X * scale + shift, 300 * truth(X) + 1e6, X_VAL * scale + shift, 300 * truth(X_VAL) + 1e6
    )
    found = (moved.predict(X_VAL * scale + shift) - 1e6) / 300
    np.testing.assert_allclose(found, fit(1.1, 2, max_epochs=20).predict(X_VAL), atol=1e-6)


@pytest.mark.parametrize(("search", "count"), [("shared", 4), ("per_input", 16), ("divisors", 8)])
def test_a_grid_search_is_the_best_of_its_candidates_fitted_singly(search, count):
    ratios, divisors = [0.9, 1.2], [1.5, 3]
    model = fit(search=search, ratio_grid=ratios, divisor_grid=divisors)
    singly = [
        fit(
            ks if search == "per_input" else ks[0],
            ns[0] if search == "shared" else ns,
        ).validation_mse_
        for ks, ns in product(product(ratios, repeat=2), product(divisors, repeat=2))
    ]
    assert len(model.trials_["epoch"]) == count
    assert model.validation_mse_ == min(singly)


def test_each_search_frees_only_its_own_widths():
    found = {name: fit(search=name) for name in ("shared", "auto", "per_input", "divisors")}
    shapes = [(np.size(m.width_ratio_), np.size(m.width_divisor_)) for m in found.values()]
    assert shapes == [(1, 1), (1, 2), (2, 2), (1, 2)]
    assert found["divisors"].width_ratio_ == 1
    assert found["per_input"].validation_mse_ < found["shared"].validation_mse_
    assert (fit(width_ratio=1.1).width_ratio_, fit(width_divisor=2).width_divisor_) == (1.1, 2)


def test_the_search_stops_at_the_goal():
    model = fit(goal=(0.99, 0.9))
    errors, allowed = model.trials_["validation_mse"], 0.1 * truth(X_VAL).var()
    assert model.validation_mse_ == errors[-1] <= allowed
    assert len(errors) < 5
    assert (errors[:-1] > allowed).all()


def test_without_validation_runs_the_error_is_cross_validated():
    model, y = doe.FactorialAnfis(1, 2, 1, folds=12), truth(X)
    misses = [
        doe.FactorialAnfis(1, 2, 1).fit(X[train], y[train]).predict(X[out]) - y[out]
        for train, out in folds_of(X, 12, 0)
    ]
    assert model.fit(X, y).validation_mse_ == pytest.approx(np.mean(np.square(misses)), rel=0.01)


def test_unequal_levels_replicates_missing_runs_and_noise():
    design = doe.full_factorial([5, 3], replicates=2).to_numpy()
    design = np.delete(design, [7, 22, 3], axis=0)
    y = truth(design) + np.random.default_rng(0).normal(0, 0.05, len(design))
    model = doe.FactorialAnfis(max_epochs=10).fit(design, y)
    assert (model.system_.n_rules, len(model.system_.sets)) == (14, 8)
    assert model.score(X_VAL, truth(X_VAL)) > 0.97


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.random.default_rng(0).random((64, 3)), "x1 takes 64 different values"),
        (np.random.default_rng(0).random((12, 3)), "x1 and x2 are not crossed"),
        (np.random.default_rng(0).integers(10, size=(64, 3)), "cover only"),
        (np.ones((9, 2)), "no factor changes"),
    ],
)
def test_other_data_is_refused(values, cause):
    with pytest.raises(ValueError, match=f"not a factorial design: .*{cause}"):
        doe.FactorialAnfis().fit(values, np.arange(len(values)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width_ratio": 0}, "width_ratio must be > 0"),
        ({"width_divisor": [1, 2, 3]}, "width_divisor must have shape"),
        ({"max_epochs": 0}, "max_epochs"),
        ({"search": "all"}, "search must be one of"),
        ({"goal": 0.9}, "goal must be two"),
        ({"ratio_grid": [1], "width_ratio": 1}, "not both"),
        ({"ratio_grid": [1]}, "also needs width_divisor or divisor_grid"),
        ({"search": "divisors", "divisor_grid": range(1, 400)}, "159,201 candidates"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_bad_validation_runs():
    model = doe.FactorialAnfis()
    for X_val, y_val, message in [
        (X_VAL, None, "both X_val and y_val"),
        (X_VAL, [1, 2], "y_val must have a value for each of the 8"),
        (X_VAL * np.nan, truth(X_VAL), "X_val"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, truth(X), X_val, y_val)


def test_a_grid_has_one_choice_for_each_category():
    design = doe.full_factorial({"speed": 4, "tool": ["A", "B", "C"]})
    assert doe.GridAnfis(2, 1).fit(design, np.arange(12)).system_.n_rules == 6

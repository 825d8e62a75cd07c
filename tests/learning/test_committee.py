import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from fuzzycore.learning.distillation import committee
from fuzzycore.learning.distillation.committee import fit_committees, validate_teacher
from fuzzycore.learning.distillation.teachers import Teacher
from problems import problem_of


def teacher(make, **options):
    return Teacher(lambda part: make().fit(part.X, part.Y[:, 0]).predict, **options)


def plane(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    return X, X @ [1, -0.5, 0] + rng.normal(0, 0.2, rows)


@pytest.mark.parametrize(("folds", "optimism"), [(5, 0), (10, 0.25)])
def test_a_teachers_errors_are_scikit_learns_times_its_optimism(folds, optimism):
    X, y = plane(103)
    line = teacher(LinearRegression, folds=folds, optimism=optimism)
    member = validate_teacher(line, problem_of(X, y), [])
    expected = cross_val_predict(LinearRegression(), X, y, cv=KFold(folds)) - y
    assert_allclose(member.held.errors[:, 0], (1 + optimism) * expected[member.held.rows])
    assert (len(member.held.rows), len(member.fits)) == (103, folds)


def test_repeats_average_the_errors_of_fits_that_never_saw_the_row():
    X, y = plane(30)
    member = validate_teacher(teacher(DummyRegressor, folds=30, repeats=3), problem_of(X, y), [])
    assert_allclose(member.held.errors[:, 0], (y.sum() - y) / 29 - y)
    assert len(member.fits) == 90


@pytest.mark.parametrize(("rows", "is_dropped"), [(500, True), (495, False)])
def test_a_far_worse_teacher_is_dropped_once_a_fold_has_enough_rows_to_tell(rows, is_dropped):
    problem = problem_of(*plane(rows))
    line = validate_teacher(teacher(LinearRegression), problem, [])
    assert (validate_teacher(teacher(DummyRegressor), problem, [line]) is None) == is_dropped


@pytest.mark.parametrize("averaged", [False, True])
def test_each_output_is_predicted_by_its_best_teacher(monkeypatch, averaged):
    teachers = [teacher(DummyRegressor), teacher(LinearRegression, averaged=averaged)]
    monkeypatch.setattr(committee, "teachers_for", lambda problem: teachers)
    X, y = plane(200)
    Y, new = np.c_[y, X[:, 2] - y], X[:9] + 1
    parts = [train for train, _ in KFold(5).split(X)] if averaged else [slice(None)]
    expected = np.mean([LinearRegression().fit(X[at], Y[at]).predict(new) for at in parts], axis=0)
    found = fit_committees(problem_of(X, Y))
    assert_allclose(np.transpose([own.predict(new) for own in found]), expected)

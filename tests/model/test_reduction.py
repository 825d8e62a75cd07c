import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from oracles import exact_corners

pytestmark = pytest.mark.usefixtures("variant")


@pytest.mark.parametrize("reduce", [fz.karnik_mendel, fz.reference.karnik_mendel])
@pytest.mark.parametrize(
    ("lower", "upper", "left", "right", "expected"),
    [
        ([0.2, 0.4], [0.8, 0.6], [0, 2], [1, 3], (2 / 3, 2.5)),
        ([0.2, 0.2], [0.8, 0.8], [0, 1], [0, 1], (0.2, 0.8)),
        ([0.3], [0.9], [4], [5], (4, 5)),
        ([0, 0, 0], [1, 1, 1], [3, 1, 2], [3, 1, 2], (1, 3)),
        ([0, 0.5, 0], [0, 0.5, 0], [-9, 1, 9], [-9, 2, 9], (1, 2)),
        ([0.1, 0.2], [0.5, 0.9], [7, 7], [7, 7], (7, 7)),
        ([0, 1e-20], [1e-14, 1], [1000, 1001], [1000, 1001], (1000.000001, 1001)),
    ],
)
def test_known_answers(reduce, lower, upper, left, right, expected):
    assert_allclose(reduce(lower, upper, left, right), expected, rtol=1e-13)


@pytest.mark.parametrize("rules", [1, 2, 3, 5])
@pytest.mark.parametrize("copies", [1, 9])  # few rules are weighed in pairs, and more are iterated
def test_hard_cases_match_exact_arithmetic(rules, copies):
    rng = np.random.default_rng(rules)
    shape = (150, rules)
    upper = 10.0 ** -rng.choice([0, 0.3, 8, 16, 40, 250], shape) * (rng.random(shape) < 0.8)
    upper[:, 0] += 1e-280
    lower = upper * rng.choice([0, 1e-20, 1e-9, 0.4, 1], shape)
    left = 1000 + rng.choice([0, 1e-13, 1, 2, 2.5], shape)
    right = left + rng.choice([0, 1], shape)
    arguments = np.array([lower, upper, left, right])
    expected = np.transpose([exact_corners(*row) for row in arguments.swapaxes(0, 1)])
    arguments = np.tile(arguments, copies)
    arguments.flags.writeable = False
    found = fz.karnik_mendel(*arguments)
    assert_allclose(found, expected, atol=1e-10, rtol=0)
    assert_allclose(fz.reference.karnik_mendel(*arguments), expected, atol=1e-10, rtol=0)
    assert_array_equal(
        np.transpose(found), [fz.karnik_mendel(*r) for r in arguments.swapaxes(0, 1)]
    )


def test_a_batch_may_have_no_rows():
    assert np.shape(fz.karnik_mendel(*np.zeros((4, 0, 3)))) == (2, 0)


def test_one_set_of_consequents_serves_a_batch():
    left, right = fz.karnik_mendel([[0.2, 0.4]] * 3, [[0.8, 0.6]] * 3, [0, 2], [1, 3])
    assert_allclose([left, right], [[2 / 3] * 3, [2.5] * 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([np.nan, 0], [1, 1], [0, 1], [0, 1]), r"lower\[0\] is NaN"),
        (([0, 0], [1, 1], [0, 1], [0, np.inf]), r"right_ends\[1\] is infinity"),
        (([-1, 0], [1, 1], [0, 1], [0, 1]), "lower must be >= 0"),
        (([[0, 2]], [[1, 1]], [0, 1], [0, 1]), "at most upper, but row 0, column 1"),
        (([0, 0], [1, 1], [0, 2], [0, 1]), "left_ends must be at most right_ends"),
        (([0, 0], [[1, 1], [0, 0]], [0, 1], [0, 1]), "all 0 in row 1"),
        (([0, 0], [1, 1], [0], [0, 1]), "left_ends has shape"),
        (([], [], [], []), "lower must have shape"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        fz.karnik_mendel(*arguments)

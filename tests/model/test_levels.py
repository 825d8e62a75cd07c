import math

import pytest
from numpy.testing import assert_allclose

from fuzzycore import Levels


def s(alpha):
    return min(1, math.sqrt(-2 * math.log(alpha)) / 3)


@pytest.mark.parametrize(
    ("levels", "shrink", "weights"),
    [
        (Levels.general(2, "wh"), [s(0.5), 0], [1 / 3, 2 / 3]),
        (Levels.general(2), [1, s(0.5), 0], [1 / 3] * 3),
        (Levels.type3(2, "wh"), [s(0.5), 0, s(0.4), s(0.8)], [5 / 27, 10 / 27, 4 / 27, 8 / 27]),
        (Levels.type3(1), [1, 0, s(0.8)], [1 / 2, 5 / 18, 4 / 18]),
        (Levels.general(2, z=1), [1, 1, 0], [1 / 3] * 3),
    ],
)
def test_tables(levels, shrink, weights):
    assert_allclose(levels.shrink, shrink)
    assert_allclose(levels.weights, weights)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Levels.general(0), "n_alphas"),
        (lambda: Levels.general(2.5), "n_alphas"),
        (lambda: Levels.type3(10**12), "at most 100,000"),
        (lambda: Levels.general(3, "mean"), "weighting"),
        (lambda: Levels.general(3, z=0), "z must"),
        (lambda: Levels.type3(3, lower_scale=1.5), "lower_scale"),
        (lambda: Levels([1.5], [1]), "shrink must be from 0 to 1"),
        (lambda: Levels([float("nan")], [1]), "shrink"),
        (lambda: Levels([1, 0], [1, -1]), "weights must be >= 0"),
        (lambda: Levels([1], [0]), "all be 0"),
        (lambda: Levels([1, 0], [1]), "of one length"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()

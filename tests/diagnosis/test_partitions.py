import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

import fuzzycore as fz
from fuzzycore.diagnosis import lookup_error_bound, lookup_peaks, lookup_system
from fuzzycore.diagnosis.partitions import fuzzify

RANGES, SLOPES = [(0, 3), (-1, 1)], [2, 1]
POINTS = np.random.default_rng(0).uniform([0, -1], [3, 1], (5000, 2))


def known(a, b):
    return np.sin(2 * a) * np.cos(b)


@pytest.mark.parametrize("tnorm", ["min", "product"])
@pytest.mark.parametrize("error", [2, 0.5, 0.1])
def test_the_error_stays_within_the_bound(tnorm, error):
    peaks = lookup_peaks(RANGES, SLOPES, error)
    system = lookup_system(known, peaks, tnorm=tnorm)
    worst = np.abs(system.predict(POINTS) - known(*POINTS.T)).max()
    assert 0 < worst <= lookup_error_bound(peaks, SLOPES) <= error * (1 + 1e-12)


def test_the_product_form_is_multilinear_interpolation_and_an_ordinary_system(tmp_path):
    peaks = [[0, 0.3, 2, 3], [-1, 0.5, 1]]
    table = np.random.default_rng(1).normal(size=(4, 3))
    fz.save(lookup_system(table, peaks, tnorm="product"), tmp_path / "table.fz")
    system = fz.load(tmp_path / "table.fz")
    assert_allclose(
        system.predict(POINTS), RegularGridInterpolator(peaks, table)(POINTS), atol=1e-9
    )
    assert system.predict_one([-50, 50]) == pytest.approx(table[0, -1])
    assert lookup_error_bound(peaks, SLOPES) == pytest.approx(2 * 1.7 + 1.5)


def test_grades_are_hat_functions():
    grades = fuzzify(2 * POINTS, np.array([0, -1]), np.array([3, 1]), 4)
    for column, ends in enumerate(RANGES):
        hats = [np.interp(2 * POINTS[:, column], np.linspace(*ends, 4), hat) for hat in np.eye(4)]
        assert_allclose(grades[:, :, column], hats, atol=1e-12)


def test_impossible_grids_are_refused():
    with pytest.raises(ValueError, match="244,140,625 rules"):
        lookup_system(known, [range(5)] * 12)
    with pytest.raises(ValueError, match="above the limit"):
        lookup_peaks(RANGES, SLOPES, 1e-12)
    with pytest.raises(ValueError, match=r"peaks\[0\].*rising"):
        lookup_system(np.sin, [[0, 2, 1]])

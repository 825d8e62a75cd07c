import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import NearestNeighbors

from fuzzycore.learning.augmentation import Augmenter

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 3))
CLUSTERS = 0.05 * X + RNG.choice([-1, 1], (150, 1))


def augmenter(rows):
    return Augmenter(rows, np.random.default_rng(0))


def test_the_neighbours_are_scikit_learns():
    expected = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X, return_distance=False)
    assert_array_equal(augmenter(X).neighbours, np.sort(expected))


def test_blends_stay_in_their_rows_cluster_unless_they_are_far_ones():
    def share_in_own_cluster(far):
        blends = augmenter(CLUSTERS).interpolate(3000, far)
        return (np.abs(blends - np.tile(CLUSTERS, (20, 1))) < 0.5).all(axis=1).mean()

    assert share_in_own_cluster(0) == 1
    assert 0.7 < share_in_own_cluster(0.2) < 0.9


def test_blends_are_new_rows_with_about_the_same_distribution():
    blends = augmenter(X).interpolate(3000)
    assert np.isin(blends, X).all(axis=1).mean() == pytest.approx(1 / 11, abs=0.02)  # with itself
    assert blends.mean(axis=0) == pytest.approx(X.mean(axis=0), abs=0.05)
    assert blends.std(axis=0) == pytest.approx(X.std(axis=0), rel=0.1)


def test_indicators_and_constants_keep_their_values():
    own = augmenter(np.c_[X, X[:, 0] > 0, np.full(150, 0.3)])
    for rows in (own.interpolate(1000, 0.3), own.extrapolate(1000)):
        assert (set(rows[:, 3]), set(rows[:, 4])) == ({0, 1}, {0.3})


def test_extrapolated_rows_pass_the_ends_of_the_data():
    rows = augmenter(X).extrapolate(1000)
    assert ((rows < X.min(axis=0)) | (rows > X.max(axis=0))).any(axis=1).mean() > 0.1

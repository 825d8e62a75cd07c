import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.learning import clustering
from fuzzycore.reference import clustering as reference

CENTRES = np.array([[0.1, 0.1], [0.5, 0.9], [0.9, 0.3]])


def blobs(rows=150):
    return CENTRES[np.arange(rows) % 3] + np.random.default_rng(0).normal(0, 0.02, (rows, 2))


@pytest.mark.parametrize("exponent", [1.3, 2, 4])
@pytest.mark.parametrize("rows", [1, 32, 77])
def test_the_kernel_matches_the_reference(variant, rows, exponent):
    rng = np.random.default_rng(rows)
    X, weights, centres = rng.normal(size=(3, rows)).T, rng.random(rows), rng.normal(size=(5, 3))
    sums = np.zeros((5, 4))
    objective = fz.kernels.active.cmeans_pass(X, weights, centres, exponent, sums, None)
    moved, expected = reference.cmeans_step(X, weights, centres, exponent)
    assert_allclose(sums[:, :3] / sums[:, 3:], moved)
    assert objective == pytest.approx(expected)
    found = clustering.memberships(X, centres, exponent)
    assert_allclose(found, reference.memberships(X, centres, exponent))


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_blobs_are_found_in_any_unit(origin, unit, tmp_path):
    model = fz.FuzzyCMeans(3, random_state=0).fit(origin + unit * blobs())
    assert_allclose((model.cluster_centers_[model.labels_[:3]] - origin) / unit, CENTRES, atol=0.01)
    fz.save(model, tmp_path / "clusters.fz")
    assert_array_equal(
        fz.load(tmp_path / "clusters.fz").transform(model.cluster_centers_), np.eye(3)
    )


def test_more_clusters_than_distinct_rows():
    with pytest.raises(ValueError, match="more than the 3 distinct rows"):
        fz.FuzzyCMeans(4).fit(np.tile(CENTRES, (5, 1)))


def test_subtractive_clustering_starts_at_the_densest_row_and_finds_each_blob():
    X = blobs()
    rows = clustering.subtractive(X, np.ones(len(X)), 0.5)
    potential = np.exp(-16 * ((X[:, None] - X) ** 2).sum(axis=2)).sum(axis=1)
    assert rows[0] == potential.argmax()
    assert sorted(rows % 3) == [0, 1, 2]
    assert len(set(clustering.subtractive(X, np.ones(len(X)), 0.5, count=7))) == 7

"""Groups of rows that are held out together, since each tells too much about the others."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..model.checks import Array
from .scaling import Scaler, flag_columns

FEWEST_GROUPS = 6
MOST_LEVELS, FILLED = 7, 0.5  # of an input in a full factorial, and the share of its cells
RADII = (0.1, 0.03, 0.01, 0.003)  # between replicates, as the root mean square in standard units
SEPARATION = 4  # radii, from a group of replicates to the next
MOST_SEARCHED, MOST_DIMENSIONS, NEIGHBOURS, PROBES = 20_000, 8, 8, 100
LEAST_SHARE = 0.2  # of the rows have a near replicate, if any are taken to


def groups_of(X: Array, given: Array | None) -> Array | None:
    """A number for each row, or None if each is on its own.

    Rows are in one group if `given` says so, or if their inputs are the same or nearly so.
    """
    if given is not None:
        return np.unique(given, return_inverse=True)[1]
    rows, X = X, Scaler.standard(X).transform(X)
    rng = np.random.default_rng(0)
    if X.shape[1] > MOST_DIMENSIONS:
        points = X @ rng.normal(size=(X.shape[1], MOST_DIMENSIONS)) / np.sqrt(X.shape[1])
    else:
        points = X
    keys = (points.round(9) * rng.uniform(1, 2, points.shape[1])).sum(axis=1)
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) < len(X) and _is_factorial(rows[first]):
        return None
    if FEWEST_GROUPS < len(first) <= MOST_SEARCHED:
        same = _near_replicates(points[first] / np.sqrt(points.shape[1]))[same]
    return same if FEWEST_GROUPS <= same.max() + 1 < len(X) else None


def _is_factorial(cells: Array) -> bool:
    """Whether these distinct rows fill a grid of levels, which new rows will share."""
    is_flag = flag_columns(cells)
    size = len(np.unique(cells[:, is_flag], axis=0)) if is_flag.any() else 1
    for x in cells[:, ~is_flag].T:
        if (levels := len(np.unique(x))) > MOST_LEVELS:
            return False
        size *= levels
    return len(cells) >= FILLED * size


def _near_replicates(points: Array) -> Array:
    """Tight bunches that lie well apart. Points that are merely dense make none."""
    tree, every = KDTree(points), np.arange(len(points))
    nearest = tree.query(points[:: len(points) // PROBES + 1], [2], distance_upper_bound=RADII[0])[
        0
    ]
    for radius in (radius for radius in RADII if np.mean(nearest < radius) >= LEAST_SHARE):
        others = tree.query(points, NEIGHBOURS, distance_upper_bound=radius)[1]
        pairs = (
            np.repeat(every, NEIGHBOURS),
            np.where(others < len(points), others, every[:, None]).ravel(),
        )
        count, labels = connected_components(
            coo_array((np.ones(others.size), pairs)), directed=False
        )
        sizes = np.bincount(labels)
        centres = np.column_stack([np.bincount(labels, x) / sizes for x in points.T])
        is_tight = np.linalg.norm(points - centres[labels], axis=1).max() < 2 * radius
        apart = np.median(KDTree(centres).query(centres[sizes > 1], [2])[0])
        if count >= FEWEST_GROUPS and is_tight and apart > SEPARATION * radius:
            return labels
    return every


def together(order: Array, groups: Array | None) -> Array:
    """That `order` of the rows, with each group gathered where its first row stood."""
    if groups is None:
        return order
    _, first, numbers = np.unique(groups[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[numbers], kind="stable")]


def first_rows(groups: Array | None, count: int) -> Array:
    """One of `count` rows for each group, in their order."""
    return np.arange(count) if groups is None else np.sort(np.unique(groups, return_index=True)[1])

"""Where the rules start: on a grid while that stays small, otherwise at clusters of rows."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..model import checks
from ..model.checks import Array
from .problem import Problem

GRID_SETS = 5  # per input, as in the type-3 paper
SMALL_GRID = 81  # rules
CLUSTERS = 40
CLUSTERED_ROWS = 20_000  # more rows than this hardly move the centres


class Placement(NamedTuple):
    means: Array  # (rules, inputs)
    sigmas: Array


def grid(problem: Problem, n_rules: int | None) -> Placement:
    """Every combination of evenly spaced sets over each input's range."""
    low, high = problem.X.min(axis=0), problem.X.max(axis=0)
    varying = np.flatnonzero(high > low)
    count = GRID_SETS if n_rules is None else _sets_per_input(n_rules, len(varying))
    if count is None:
        raise ValueError(
            f"n_rules={n_rules} is not a whole number of sets to the power of {len(varying)} "
            "inputs, so it makes no grid; use init='kmeans'"
        )
    rules = count ** len(varying)
    if rules > checks.MAX_RULES:
        asked = f"{rules:,}" if rules < 1e15 else f"about 1e{math.log10(rules):.0f}"
        raise ValueError(
            f"a grid of {count} sets on {len(varying)} inputs has {asked} rules, above the limit "
            f"of {checks.MAX_RULES:,}; use init='kmeans' with n_rules"
        )
    spacing = np.where(high > low, (high - low) / max(count - 1, 1), 1)
    means = np.tile((low + high) / 2, (rules, 1))
    if count > 1 and len(varying):
        steps = np.indices([count] * len(varying)).reshape(len(varying), -1).T
        means[:, varying] = low[varying] + steps * spacing[varying]
    # Neighbours must overlap this much to interpolate smoothly; 0.4 is clearly worse.
    return Placement(means, np.tile(0.7 * spacing, (rules, 1)))


def kmeans(problem: Problem, n_rules: int | None) -> Placement:
    """One rule per k-means cluster, or per distinct row if those are fewer."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    X, weights = problem.X, problem.weights
    count = n_rules or int(np.clip(len(X) // 10, 2, CLUSTERS))
    if len(X) > (most := max(CLUSTERED_ROWS, 10 * count)):
        rows = problem.rng.choice(len(X), most, replace=False)
        X, weights = X[rows], weights[rows]
    means = np.unique(X, axis=0)
    if len(means) > count:
        # On one thread, the sums do not depend on the machine and a forked child cannot hang.
        with threadpool_limits(1):
            search = KMeans(count, n_init=1, random_state=int(problem.rng.integers(2**31)))
            means = search.fit(X, sample_weight=weights).cluster_centers_
    return Placement(means, np.ones_like(means) * _neighbour_widths(means)[:, None])


def automatic(problem: Problem, n_rules: int | None) -> Placement:
    inputs = int((np.ptp(problem.X, axis=0) > 0).sum())
    if n_rules is None:
        sizes = [n**inputs for n in range(GRID_SETS, 2, -1) if n**inputs <= SMALL_GRID]
        return grid(problem, sizes[0]) if sizes else kmeans(problem, None)
    on_grid = (_sets_per_input(n_rules, inputs) or 0) >= 3 or inputs == 0
    return (grid if on_grid else kmeans)(problem, n_rules)


PLACEMENTS: dict[str, Callable[[Problem, int | None], Placement]] = {
    "auto": automatic,
    "grid": grid,
    "kmeans": kmeans,
}


def _sets_per_input(n_rules: int, inputs: int) -> int | None:
    count = round(n_rules ** (1 / inputs)) if inputs else 1
    return count if count**inputs == n_rules or not inputs else None


def _neighbour_widths(means: Array) -> Array:
    """As on a grid: a share of the distance to the nearest other centres."""
    from scipy.spatial import KDTree

    if len(means) == 1:
        return np.ones(1)
    distances = KDTree(means).query(means, k=min(3, len(means)))[0][:, 1:]
    return np.maximum(0.7 * distances.mean(axis=1), 0.05)

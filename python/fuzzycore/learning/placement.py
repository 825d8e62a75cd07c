"""Where the rules start: on a grid while that stays small, otherwise at clusters of rows."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..model import checks
from ..model.checks import Array
from . import clustering
from .budget import require_room
from .problem import Problem
from .scaling import Scaler

GRID_SETS = 5  # per input, as in the type-3 paper
SMALL_GRID = 81  # rules
CLUSTERS = 40
CLUSTERED_ROWS = 20_000  # more rows than this hardly move the centres
PAIRED_ROWS = 4000  # subtractive clustering compares every pair of them
FEW_PARAMETERS = 400
RADIAL_WIDTH = 2.0
NARROWEST = 0.05


class Placement(NamedTuple):
    means: Array  # (rules, inputs)
    sigmas: Array
    outputs: Array | None = None  # (rules, outputs), from a clustering of the targets as well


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


def kmeans(problem: Problem, n_rules: int | None, rounds: int = 300) -> Placement:
    """One rule per k-means cluster, or per distinct row if those are fewer."""
    from sklearn.cluster import KMeans

    X, weights = problem.X, problem.weights
    count = _cluster_count(problem, n_rules)
    if len(X) > (most := max(CLUSTERED_ROWS, 10 * count)):
        rows = problem.rng.choice(len(X), most, replace=False)
        X, weights = X[rows], weights[rows]
    means = np.unique(X, axis=0)
    if len(means) > count:
        seed = int(problem.rng.integers(2**31))
        search = KMeans(count, n_init=1, max_iter=rounds, random_state=seed)
        means = search.fit(X, sample_weight=weights).cluster_centers_
    return Placement(means, np.ones_like(means) * _neighbour_widths(means)[:, None])


def radial(problem: Problem, n_rules: int | None) -> Placement:
    """An RBF network's units: k-means centres, so wide that the outer ones carry a trend on."""
    means, sigmas, _ = kmeans(problem, n_rules)
    return Placement(means, RADIAL_WIDTH * sigmas)


def fcm(problem: Problem, n_rules: int | None) -> Placement:
    """Fuzzy c-means on inputs and targets together, with widths that match the memberships."""
    count, inputs = _cluster_count(problem, n_rules), problem.X.shape[1]
    part = problem.take(slice(max(CLUSTERED_ROWS, 10 * count)))
    rows = np.hstack([part.X, part.Y])
    first, weights = clustering.distinct_rows(rows, part.weights)
    require_room(3 * len(first) * count, f"fuzzy c-means with {count:,} rules", "lower n_rules")
    rows = rows[first]
    centres = clustering.cmeans(rows, weights, min(count, len(rows)), problem.rng)[0]
    # A Gaussian of standard deviation |x - centre| / z would give the row its membership.
    z_scores = np.sqrt(-2 * np.log(clustering.memberships(rows, centres).clip(1e-300, 0.999)))
    sigmas = [
        np.average(np.abs(rows[:, :inputs] - centre) / z[:, None], axis=0, weights=weights)
        for centre, z in zip(centres[:, :inputs], z_scores.T, strict=True)
    ]
    return Placement(centres[:, :inputs], np.maximum(sigmas, NARROWEST), centres[:, inputs:])


def subtractive(problem: Problem, n_rules: int | None, radius: float = 0.5) -> Placement:
    """Chiu's clustering of inputs and targets together; `radius` is a share of each range."""
    part, inputs = problem.take(slice(max(PAIRED_ROWS, n_rules or 0))), problem.X.shape[1]
    rows = np.hstack([part.X, part.Y])
    span = Scaler.min_max(rows).scale
    centres = rows[clustering.subtractive(rows / span, part.weights, radius, n_rules)]
    sigmas = np.tile(radius * span[:inputs] / np.sqrt(8), (len(centres), 1))
    return Placement(centres[:, :inputs], sigmas, centres[:, inputs:])


def safe_rule_count(problem: Problem) -> int:
    """How many linear rules can be fitted straight to the rows, both quickly and safely."""
    rows, inputs = problem.X.shape
    return max(1, min(12, FEW_PARAMETERS // (3 * inputs + 1), max(2, rows // 30)))


def overlapping(problem: Problem, n_rules: int | None) -> Placement:
    """Broad rules at k-means centres, for the solvers that sharpen them as they need."""
    n_rules = n_rules or safe_rule_count(problem)
    means = kmeans(problem.take(slice(max(2000, 10 * n_rules))), n_rules, rounds=10).means
    return Placement(means, np.full_like(means, np.sqrt(means.shape[1]) / 2))


def automatic(problem: Problem, n_rules: int | None) -> Placement:
    inputs = int((np.ptp(problem.X, axis=0) > 0).sum())
    if n_rules is None:
        sizes = [n**inputs for n in range(GRID_SETS, 2, -1) if n**inputs <= SMALL_GRID]
        return grid(problem, sizes[0]) if sizes else kmeans(problem, None)
    on_grid = (_sets_per_input(n_rules, inputs) or 0) >= 3 or inputs == 0
    return (grid if on_grid else kmeans)(problem, n_rules)


PLACEMENTS: dict[str, Callable[[Problem, int | None], Placement]] = {
    "grid": grid,
    "kmeans": kmeans,
    "fcm": fcm,
    "subtractive": subtractive,
}


def _cluster_count(problem: Problem, n_rules: int | None) -> int:
    return n_rules or int(np.clip(len(problem.X) // 10, 2, CLUSTERS))


def _sets_per_input(n_rules: int, inputs: int) -> int | None:
    count = round(n_rules ** (1 / inputs)) if inputs else 1
    return count if count**inputs == n_rules or not inputs else None


def _neighbour_widths(means: Array) -> Array:
    """As on a grid: a share of the distance to the nearest other centres."""
    if len(means) == 1:
        return np.ones(1)
    distances = KDTree(means).query(means, k=min(3, len(means)))[0][:, 1:]
    return np.maximum(0.7 * distances.mean(axis=1), NARROWEST)

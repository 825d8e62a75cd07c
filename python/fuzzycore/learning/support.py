"""From the training rows to their Support, which calls about one unseen row in a hundred novel."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from ..model.checks import Array
from ..model.support import Support
from .linear_algebra import squared_distances
from .scaling import Scaler
from .splits import FEWEST_ROWS
from .time_order import thinned

FALSE_ALARMS = 0.005  # of unseen rows, for the ranges and again for the clusters
TAIL = 5  # values, that show how fast an input's rows thin out
MOST_SLACK = 0.35  # of the range
TOLERANCE = 0.08  # in a gap, of the input's usual spread
SPARSENESS = 4  # a gap is so many times as wide as the TAIL values on either side of it
MOST_GAPS = 6  # of one input
MOST_ROWS, MOST_VALUES, MOST_AXES, MOST_CLUSTERS = 4000, 1_000_000, 24, 12
ROWS_PER_CLUSTER, ROWS_PER_AXIS, FOLDS, ITERATIONS = 100, 4, 4, 8
LEAST_VARIANCE = 1e-3  # along an axis, in standard units
LEAST_SHARE = 0.05  # of that, within a cluster
PRIOR_ROWS = 10  # of the pooled variance, that each cluster is given
MARGIN = 1.15  # times the square of the threshold
MOST_DRIFT = 4  # the same, at most, for what held-out blocks show over the training rows


def support_of(X: Array, is_flag: Array, *, time_order: bool) -> Support:
    """The rows are shuffled, or else in time order. Flags take no part: a rare one is not novel."""
    found = Support.of_ranges(X.shape[1])
    if len(X) < FEWEST_ROWS:
        return found
    slack, gaps = np.zeros((2, X.shape[1])), []
    # An exponential tail passes its greatest value by c times its scale once in n * exp(c) rows.
    scales = max(math.log(2 * np.sum(~is_flag) / (FALSE_ALARMS * len(X)) + 1e-9), 0)
    for at in np.flatnonzero(~is_flag):
        x = np.sort(X[:, at])
        tails = np.array([np.mean(x[TAIL] - x[:TAIL]), np.mean(x[-TAIL:] - x[-TAIL - 1])])
        slack[:, at] = np.minimum(scales * tails, MOST_SLACK * (x[-1] - x[0]))
        gaps += [(at, *gap) for gap in _gaps(x)]
    table = np.array(gaps).reshape(-1, 4)
    found = replace(found, slack=slack, gap_inputs=table[:, 0].astype(np.intp), gaps=table[:, 1:])

    X = thinned(X, min(MOST_ROWS, MOST_VALUES // X.shape[1]))
    origins, spreads = Scaler.standard(X)
    inverses = (~is_flag & (np.ptp(X, axis=0) > 0)) / spreads
    if np.count_nonzero(inverses) < 2 or inverses.max() > 1e280:
        return found
    scaled = (X - origins) * inverses
    clusters, held = _Clusters(scaled), []
    for part in np.array_split(np.arange(len(X)), FOLDS):
        held.append(_Clusters(np.delete(scaled, part, axis=0)).squares(scaled[part]))
    limit = MARGIN * np.quantile(np.concatenate(held), 1 - FALSE_ALARMS, method="higher")
    if time_order:
        limit = min(limit, MOST_DRIFT * clusters.squares(scaled).max())
    return replace(
        found,
        origins=origins,
        inverse_scales=inverses,
        axes=clusters.axes,
        centres=clusters.centres,
        precisions=1 / (clusters.variances * limit),
        off_axes=clusters.off_axes / limit,
    )


def _gaps(x: Array) -> list[tuple[float, float, float]]:
    """The widest stretches of sorted values that are empty, and not merely thinly filled."""
    if x[0] == x[-1]:
        return []
    some = thinned(x, MOST_ROWS)
    std, quartiles = np.std((some - x[0]) / (x[-1] - x[0])) * (x[-1] - x[0]), some[len(some) // 4 :]
    middle = quartiles[len(some) // 2] - quartiles[0]
    tolerance, widths = TOLERANCE * min(std, middle / 1.35 or std), np.diff(x)
    starts = np.flatnonzero(widths[TAIL - 1 : 1 - TAIL] > 2 * tolerance) + TAIL - 1
    beside = x[starts] - x[starts + 1 - TAIL] + x[starts + TAIL] - x[starts + 1]
    starts = starts[widths[starts] > SPARSENESS * beside]
    return [(x[at], x[at + 1], tolerance) for at in starts[np.argsort(-widths[starts])][:MOST_GAPS]]


class _Clusters:
    """K-means along the whitened principal axes, with a variance for each cluster and axis."""

    def __init__(self, scaled: Array) -> None:
        rows, used = len(scaled), int(scaled.any(axis=0).sum())
        count = max(min(used, MOST_AXES, rows // ROWS_PER_AXIS), 1)
        self.axes = _principal_axes(scaled, count)
        along = scaled @ self.axes.T
        left = (np.square(scaled).sum() - np.square(along).sum()) / rows / max(used - count, 1)
        self.off_axes = 1 / (max(left, 0) + LEAST_VARIANCE) * (count < used)
        overall = along.var(axis=0) + LEAST_VARIANCE
        whitened = along / np.sqrt(overall)
        centres = thinned(whitened, int(np.clip(rows // ROWS_PER_CLUSTER, 1, MOST_CLUSTERS)))
        for _ in range(ITERATIONS if len(centres) > 1 else 1):
            members = np.eye(len(centres))[squared_distances(whitened, centres).argmin(axis=1)]
            members = members[:, members.sum(axis=0) >= min(rows, FEWEST_ROWS)]
            sizes = members.sum(axis=0)[:, None]
            centres = members.T @ whitened / sizes
        squares = members.T @ whitened**2 - sizes * centres**2
        shares = (squares + PRIOR_ROWS * squares.sum(axis=0) / rows) / (sizes + PRIOR_ROWS)
        self.centres = centres * np.sqrt(overall)
        self.variances = (shares + LEAST_SHARE) * overall + LEAST_VARIANCE

    def squares(self, scaled: Array) -> Array:
        along, precisions = scaled @ self.axes.T, 1 / self.variances
        squares = along**2 @ precisions.T - 2 * along @ (self.centres * precisions).T
        squares += (self.centres**2 * precisions).sum(axis=1)
        left = np.square(scaled).sum(axis=1) - np.square(along).sum(axis=1)
        return squares.min(axis=1) + self.off_axes * left + 1e-9


def _principal_axes(scaled: Array, count: int) -> Array:
    """(count, inputs). For a wide table they come from a few steps of subspace iteration."""
    basis = np.eye(scaled.shape[1])
    if len(basis) > 4 * MOST_AXES:
        basis = np.random.default_rng(0).normal(size=(len(basis), 2 * MOST_AXES))
        for _ in range(3):
            basis = np.linalg.qr(scaled.T @ (scaled @ basis))[0]
    along = scaled @ basis
    return (basis @ eigh(along.T @ along)[1][:, -count:]).T

"""Errors on held-out rows, turned into a Calibration."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from ..model.calibration import Calibration
from ..model.checks import Array
from ..model.system import FuzzySystem
from .groups import first_rows
from .placement import kmeans
from .problem import HeldOut, Problem, outputs_of
from .scaling import Scaler, convert
from .splits import later_folds, leading_folds
from .time_order import autocorrelation, in_time_order
from .validation import Learn, Predict, cross_validate

HELD_ROWS = 200
MOST_SCORES = 2000
GREATEST_SHARE = 0.01  # of all the weight, for one row
BINS = 5
SIGNIFICANT = 15.0  # chi-squared with BINS - 1 degrees of freedom passes it one time in 200
SPREAD_INPUTS = 4
PRIOR_ROWS = 8.0  # of the usual error, that each rule of the spread is given


def refit_and_hold_out(fit: Learn, problem: Problem, predict: Predict) -> HeldOut:
    """For a solver that holds no rows out itself. `predict` is its fit to every row."""
    every = np.arange(len(problem.X))
    timed = in_time_order(problem, HeldOut(every, predict(problem.X) - problem.Y, problem.weights))
    enough = HELD_ROWS * len(every) // len(first_rows(problem.groups, len(every)))
    folds = (
        later_folds(problem.times)
        if timed
        else leading_folds(len(every), enough, groups=problem.groups)
    )
    return cross_validate(fit, problem, folds)[0]._replace(time_order=timed)


def calibration_of(problem: Problem, held: HeldOut, inputs: Scaler, outputs: Scaler) -> Calibration:
    """In the user's units. The spread is about 1 where the errors are of their usual size."""
    sizes, held = np.abs(held.errors), held._replace(weights=capped(held.weights))
    usual = np.average(sizes, axis=0, weights=held.weights) + 1e-300
    order = np.argsort(problem.times[held.rows])
    correlation = max(autocorrelation(held.errors[order], [1])[0], 0) * held.time_order
    independent = (1 - correlation) / (1 + correlation)  # the effective sample size of one row
    tested = replace(problem.take(held.rows), Y=sizes / usual, weights=held.weights)
    independent = min(independent, len(first_rows(tested.groups, len(sizes))) / len(sizes))
    spread, scale = _spread(tested, independent)
    if independent < 1:
        # So few independent errors leave their size in doubt, which widens as Student's t does.
        sizes *= stdtrit(max(independent * len(sizes), 3), 0.95) / ndtri(0.95)
    if spread is not None:
        spread = convert(spread, inputs, Scaler(0 * usual, np.ones_like(usual)))
    scores = representative(sizes / scale * outputs.scale, held.weights)
    return Calibration(scores, spread, held.time_order)


def capped(weights: Array) -> Array:
    """With a mean of 1, and none so great that a few rows would decide what the errors are."""
    ordered, share = np.sort(weights)[::-1], max(GREATEST_SHARE, 3 / len(weights))
    counts = np.arange(min(len(weights), int(np.ceil(1 / share)) - 1) or 1)  # that are cut
    caps = share * np.cumsum(ordered[::-1])[::-1][counts] / (1 - share * counts)
    weights = np.minimum(weights, caps[np.r_[ordered[counts[:-1]] <= caps[:-1], True].argmax()])
    return weights / weights.mean()


def representative(scores: Array, weights: Array) -> Array:
    """At most MOST_SCORES scores of equal weight, with the quantiles of the weighted ones."""
    count = min(len(scores), MOST_SCORES)
    places = (np.arange(count) + 0.5) / count * weights.sum()
    orders = np.argsort(scores, axis=0).T
    picks = [order[np.searchsorted(np.cumsum(weights[order]), places)] for order in orders]
    return np.take_along_axis(scores, np.transpose(picks), axis=0)


def _spread(sizes: Problem, independent: float) -> tuple[FuzzySystem | None, Array]:
    """Rules that average the errors' sizes, and each row's average when it is itself left out."""
    evidence = _evidence(sizes) * independent
    chosen = np.argsort(-evidence)[:SPREAD_INPUTS]
    chosen = chosen[evidence[chosen] > SIGNIFICANT]
    if not len(chosen):
        return None, np.ones_like(sizes.Y)
    stretch = (evidence[chosen] / evidence.max()) ** 0.25
    count = int(np.clip(len(sizes.X) * independent / 40, 3, 8 * len(chosen)))
    found = kmeans(replace(sizes, X=sizes.X[:, chosen] * stretch), count)
    means = np.zeros((len(found.means), sizes.X.shape[1]))
    sigmas = np.ones_like(means)
    means[:, chosen], sigmas[:, chosen] = found.means / stretch, 0.7 * found.sigmas / stretch
    system = FuzzySystem.gaussian(means, sigmas, np.eye(len(means)))
    system = replace(
        system, rules=np.where(np.isin(range(means.shape[1]), chosen), system.rules, -1)
    )
    shares = outputs_of(system, sizes.X)

    own = shares * (sizes.weights * independent)[:, None]
    masses, totals = own.sum(axis=0) + PRIOR_ROWS, own.T @ sizes.Y + PRIOR_ROWS
    left_out = shares / (masses - own)
    scale = left_out @ totals - (left_out * own).sum(axis=1, keepdims=True) * sizes.Y
    return replace(system, consequents=totals / masses[:, None], consequent_spreads=0), scale


def _evidence(sizes: Problem) -> Array:
    """(inputs,): the Kruskal-Wallis statistic of the errors' sizes over bins of each input."""
    ranks = rankdata(sizes.Y.round(9), axis=0) / (len(sizes.Y) + 1) - 0.5
    edges = np.quantile(sizes.X, np.arange(1, BINS) / BINS, axis=0).T
    found = []
    for x, own in zip(sizes.X.T, edges, strict=True):
        # A value that is an edge has a bin to itself, so that a rare category is not lost.
        bins = np.searchsorted(own, x) + BINS * (np.isin(x, own) & (np.ptp(own) == 0))
        counts = np.maximum(np.bincount(bins), 1)
        found.append(max(12 * (np.bincount(bins, rank) ** 2 / counts).sum() for rank in ranks.T))
    return np.array(found)

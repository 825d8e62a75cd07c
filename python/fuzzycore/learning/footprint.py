"""The learned footprint of uncertainty: spreads that make `type_reduce` a prediction interval.

The sets stay type-1, and only the consequents become intervals. The prediction is then unchanged,
and the interval's half-width is the rules' spreads combined as their consequents are. So the
spreads are a regression, of the calibrated half-width on the rules' shares.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ..model.calibration import FOOTPRINT_COVERAGE, Calibration
from ..model.checks import Array
from ..model.sets import Sets
from ..model.system import FuzzySystem
from .time_order import thinned

MOST_ROWS, MOST_RULES, PAIRED = 3000, 256, 300
FLOOR = 0.5  # of the narrowest half-width; no spread is less
RIDGE = 0.3  # rows, that pull each spread to the usual half-width
PIECES = 4  # that each rule is split into, along an input that the errors depend on
LEAST_GAIN = 0.08  # in the relative error of the widths, that is worth a split


def with_footprint(
    system: FuzzySystem, X: Array, calibration: Calibration, *, may_split: bool = False
) -> FuzzySystem:
    """`X` are training rows. If `may_split`, there may be more rules with the same predictions."""
    X = thinned(X, MOST_ROWS)
    widths = calibration.scale(X) * calibration.footprint_quantile() + 1e-300
    best, misfit = _fitted(system, X, widths)
    own, is_exact = calibration.spread, system.tnorm == "product" and not system.input_noise.any()
    inputs = np.unique(own.sets.inputs[own.rules[own.rules >= 0]]).tolist() if own else []
    while may_split and is_exact and misfit > LEAST_GAIN and PIECES * best.n_rules <= MOST_RULES:
        tried = [_fitted(_split(best, at, X[:, at]), X, widths) for at in inputs]
        found, error = min(tried, key=lambda pair: pair[1], default=(best, misfit))
        if error > misfit - LEAST_GAIN:
            break
        best, misfit = found, error
    # Where the rules cannot follow the widths, all must grow to cover as many rows.
    ratios = thinned(widths / (best._shares_of(X) @ best.consequent_spreads), PAIRED)
    scores = thinned(calibration.scores, PAIRED) + 1e-300
    paired = (scores[:, None] * ratios).reshape(-1, scores.shape[1])
    factors = np.quantile(paired, FOOTPRINT_COVERAGE, axis=0, method="inverted_cdf")
    factors /= np.quantile(scores, FOOTPRINT_COVERAGE, axis=0, method="inverted_cdf")
    return replace(best, consequent_spreads=best.consequent_spreads * factors / system.mean_shrink)


def calibration_like(system: FuzzySystem) -> Calibration:
    """One whose intervals are the footprint that `system` has now."""
    widths = system.consequent_spreads * system.mean_shrink
    spread = replace(
        system, consequents=widths, consequent_spreads=0, slopes=None, at_least=None, at_most=None
    )
    return Calibration(np.ones((1, system.n_outputs)), spread)


def without_footprint(system: FuzzySystem) -> FuzzySystem:
    return replace(system, consequent_spreads=0)


def _fitted(system: FuzzySystem, X: Array, widths: Array) -> tuple[FuzzySystem, float]:
    """With spreads for these half-widths, (rows, outputs), and the relative error that is left."""
    shares, count = system._shares_of(X), system.n_rules
    is_sum = system.defuzzifier == "sum"
    everywhere = np.arange(count) == 0 if is_sum else np.ones(count)  # gives 1 in every row
    spreads, squares = [], []
    for own in widths.T:
        usual, floor = np.median(own), FLOOR * own.min()
        design = np.vstack([shares * (usual / own)[:, None], RIDGE**0.5 * np.eye(count)])
        wanted = np.r_[1 - floor / own, RIDGE**0.5 * (1 - floor / usual) * everywhere]
        found = usual * nnls(design, wanted, maxiter=50 * count)[0] + floor * everywhere
        spreads.append(found)
        squares.append(np.mean((shares @ found / own - 1) ** 2))
    return replace(system, consequent_spreads=np.transpose(spreads)), float(np.mean(squares)) ** 0.5


def _split(system: FuzzySystem, column: int, x: Array) -> FuzzySystem:
    """Each rule once for each of some further sets. As all gain them, no average changes."""
    low, high = np.quantile(x, [0.05, 0.95] if len(set(x)) > 2 else [0, 1])
    middles = np.linspace(low, high, PIECES)
    sigma, own = (np.ptp(middles) or np.ptp(x)) / PIECES * 0.7, system.sets
    sets = Sets(
        np.r_[own.inputs, [column] * PIECES],
        np.r_[own.means, middles],
        np.zeros(1),
        np.r_[own.sigmas, [sigma] * PIECES],
    )
    copies, added = np.repeat(np.arange(system.n_rules), PIECES), np.arange(len(own), len(sets))
    terms, added = system.terms[copies], np.tile(added, system.n_rules)
    if (terms[:, column] < 0).all():
        terms[:, column] = added
    else:
        terms = np.column_stack([terms, added])
    return replace(
        system,
        sets=sets,
        rules=terms[:, : system.n_inputs],
        extra_terms=terms[:, system.n_inputs :],
        consequents=system.consequents[copies],
        consequent_spreads=0,
        slopes=None if system.slopes is None else system.slopes[copies],
    )

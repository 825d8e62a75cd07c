"""The best linear model of rows in time order: an impulse response for each input.

It is a weighted mean of ridge regressions on smooth responses of several lengths, and of a sum of
dead times and lags. Inputs, and then the smooth responses, are dropped unless they win.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ...model.checks import Array
from ..blocks import MARGIN, Blocks
from ..drift import Drift
from ..ridge import LinearFit, Ridge
from .past import Past
from .transfer_functions import Dictionary, TransferFunctions, fit_transfer_functions

DECAYS = (1, 3, 8, 20, 50)  # rows, in which a prior response falls to 1/e
SMOOTHNESS = 3  # decay times, over which it is correlated
BASIS_SIZE = 8
DRIFTS = (Drift(), Drift(0.8), Drift(0.95))


class Responses(NamedTuple):
    fit: LinearFit
    """Its coefficients are (inputs, lags), on the standardised inputs."""
    sparse: TransferFunctions
    """The sum of dead times and lags, which tells a delay more sharply than smooth responses."""


@cache
def smooth_basis(decay: int, horizon: int) -> Array:
    """(lags, functions): the leading directions of a prior of smooth, decaying responses."""
    lags = np.arange(min(horizon, 8 * decay))
    kernel = np.exp(-(lags + lags[:, None] + np.abs(lags - lags[:, None]) / SMOOTHNESS) / decay)
    count = min(BASIS_SIZE, 4 * decay + 1, len(lags))
    values, vectors = eigh(kernel, subset_by_index=[len(lags) - count, len(lags) - 1])
    return vectors * np.sqrt(values)


def fit_responses(past: Past, dictionary: Dictionary, blocks: Blocks) -> Responses:
    found = [fit_transfer_functions(dictionary, past, blocks.y, own) for own in blocks.training]
    estimates = np.array([dictionary.output(past, own) for own in found])
    sparse = LinearFit(dictionary.responses(found[-1]), blocks.levelled(estimates))
    every, chosen = zip(*_ridge_fits(past, dictionary.is_static, blocks, found), strict=True)
    best = LinearFit.mean_of([sparse, *every], blocks)
    fewer = LinearFit.mean_of([sparse, *chosen], blocks)
    smaller = (fit for fit in (sparse, fewer) if not blocks.wins(best.estimates, fit.estimates))
    return Responses(next(smaller, best), found[-1])


def _ridge_fits(
    past: Past, is_static: Array, blocks: Blocks, found: list[TransferFunctions]
) -> Iterator[tuple[LinearFit, LinearFit]]:
    """Each on every input, and on those that have transfer functions in the same fit."""
    at_once, inputs = np.ones((1, 1)), len(past.series)
    smooth = [smooth_basis(decay, past.horizon) for decay in DECAYS if 2 * decay <= past.horizon]
    for basis in [at_once, *smooth]:
        bases = [at_once if static else basis for static in is_static]
        features = np.hstack([past.filtered(at, own) for at, own in enumerate(bases)])
        owners = np.repeat(np.arange(inputs), [own.shape[1] for own in bases])
        places = np.concatenate([np.arange(own.shape[1]) for own in bases])
        every = [np.arange(len(owners))] * len(found)
        chosen = [np.flatnonzero(np.isin(owners, list(own.terms))) for own in found]

        def by_lag(fit: LinearFit, bases: list[Array] = bases, owners: Array = owners) -> LinearFit:
            responses = np.zeros((inputs, past.horizon))
            for at, own in enumerate(bases):
                responses[at, : len(own)] = own @ fit.coefficients[owners == at]
            return LinearFit(responses, fit.estimates)

        for drift in DRIFTS:
            ridge = Ridge(features, blocks, drift)
            for groups in ((), (owners, places)):
                yield (
                    by_lag(ridge.fit(every, groups, MARGIN)),
                    by_lag(ridge.fit(chosen, groups, MARGIN)),
                )

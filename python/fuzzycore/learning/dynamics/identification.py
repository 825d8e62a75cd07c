"""From a process's rows to a filter for each input that matters, and a linear model on them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from ...model.dynamics import FEWEST_MEASUREMENTS
from ...model.filters import bridged, runs
from ..blocks import Blocks
from ..problem import Progress
from ..ridge import LinearFit
from ..scaling import Scaler
from ..selection import MOST_DENSE_INPUTS, Stepwise, static_fit
from ..time_order import thinned
from .past import Past
from .responses import fit_responses
from .transfer_functions import Dictionary, TransferFunctions, fit_transfer_functions

LONGEST_HORIZON = 512  # rows
YOUNG, AGE = 0.2, 0.25  # of the rows and of the horizon, at most, that a survey does without
MOVED = 0.25  # of its peak: a step response that has come so far is past its dead time
TRANSIENT = 2.0  # times the usual error
FAINT = 0.03  # of the model's error: an input, or the tail of its response, that adds less is cut


class Identified(NamedTuple):
    """In the units of the data."""

    rows: Array
    """Those that were learned from."""
    responses: list[dict[int, Array]]
    """For each output, the impulse response to each input that matters."""
    estimates: list[Array]
    """For each output, as `Blocks` describes them."""
    warm_up: int
    past: Past
    dictionary: Dictionary
    inputs: list[int]
    """Those that `past` and `dictionary` have."""
    sparse: list[TransferFunctions]

    def filtered(self, at: int, taps: Array) -> Array:
        """A filter's output at those rows, with the past that the responses were fitted on."""
        own, past = self.inputs.index(at), self.past
        return past.origins[own] * taps.sum() + past.scales[own] * past.filtered(own, taps)

    def delay(self, output: int, at: int, response: Array) -> int:
        """The dead time of the input's transfer function, or of the one nearest to its response."""
        if at not in self.inputs or len(lags := np.flatnonzero(response)) < 2:
            return int(np.argmax(response != 0))
        place, (terms, _, drift) = self.inputs.index(at), self.sparse[output]
        own = terms.get(place) or self.dictionary.nearest(place, response, drift)
        step = np.abs(np.cumsum(response))
        return int(np.clip(own.delay, lags[0], np.argmax(step >= MOVED * step.max())))


def identify(
    X: Array, Y: Array, weights: Array, is_static: Array, progress: Progress
) -> Identified | None:
    """None if there are no dynamics, or too few measurements to tell.

    `X` has NaN in its gaps, and a row that was not measured has no weight. An input that
    `is_static` acts at once.
    """
    running = np.zeros(len(X), bool)
    for x in X.T:
        running |= ~np.isnan(bridged(x))
    horizon, rows = _horizon(running, np.flatnonzero((weights > 0) & running))
    if len(rows) < FEWEST_MEASUREMENTS or horizon < 2:
        return None
    past, spacing = Past(X, running, rows, horizon), float(np.median(np.diff(rows)))
    scaler, weights = Scaler.standard(Y[rows]), weights[rows] / weights[rows].mean()
    Y = scaler.transform(Y[rows])

    chosen, unseen, Y = _survey(past, is_static, spacing, Y, weights)
    known = [~np.isnan(bridged(x)[rows]) for x in X.T]
    # An input that the survey passed over gets a second chance, unless its gaps would cost rows.
    is_dense = len(known) <= MOST_DENSE_INPUTS
    inputs = [
        at for at, own in enumerate(known) if at in chosen or (is_dense and own.mean() > 0.99)
    ]
    if not inputs:
        return None
    kept = np.all([known[at] for at in inputs], axis=0) & (past.ages >= unseen)
    if kept.sum() < FEWEST_MEASUREMENTS:
        return None
    past = past.take(kept, np.array(inputs))
    dictionary = Dictionary(past, is_static[inputs], spacing)
    now = np.column_stack([past.filtered(at, np.ones(1)) for at in range(len(inputs))])
    found, has_dynamics = [], False
    for output, y in enumerate(Y[kept].T):
        progress((output + 0.3) / Y.shape[1])
        blocks = Blocks(y, weights[kept] / weights[kept].mean(), past.breaks)
        fit, sparse = fit_responses(past, dictionary, blocks)
        error = blocks.error(fit.estimates)
        responses = _trimmed(past, fit, FAINT * error)
        is_lagged = any(len(own) > 1 for own in responses.values())
        has_dynamics |= is_lagged and blocks.wins(fit.estimates, static_fit(now, blocks).estimates)
        origin, scale = scaler.origin[output], scaler.scale[output]
        in_units = {inputs[at]: own * scale / past.scales[at] for at, own in responses.items()}
        found.append(
            (in_units, origin + scale * fit.estimates, _warm_up(responses.values(), error), sparse)
        )
    if not has_dynamics:
        return None
    by_output, estimates, warm_ups, sparse_fits = map(list, zip(*found, strict=True))
    return Identified(
        rows[kept], by_output, estimates, max(warm_ups), past, dictionary, inputs, sparse_fits
    )


def _horizon(running: Array, rows: Array) -> tuple[int, Array]:
    """At most half the usual stretch between stops, and the rows of those not far shorter."""
    starts, stops = runs(running).T
    lengths = (stops - starts)[stops.searchsorted(rows, "right")]
    horizon = (
        int(min(np.median(lengths) / 2, running.sum() / 3, LONGEST_HORIZON)) if len(rows) else 0
    )
    return horizon, thinned(rows[lengths >= horizon / 4])


def _survey(
    past: Past, is_static: Array, spacing: float, Y: Array, weights: Array
) -> tuple[set[int], int, Array]:
    """A coarse fit, for the inputs that clearly matter and the rows that lack a past after a start.

    It also gives `Y` without its curvature, which would blur the responses as noise does.
    """
    dictionary = Dictionary(past, is_static, spacing, per_octave=1)
    inputs, unseen = set[int](), 0
    # The first rows after a start would be explained by slow responses that are not there.
    is_old = past.ages >= min(np.quantile(past.ages, YOUNG), past.horizon * AGE)
    old = past.take(is_old)
    for y in (Y := Y.copy()).T:
        found = fit_transfer_functions(dictionary, old, y[is_old], weights[is_old])
        errors = y - dictionary.output(past, found)
        reach = np.flatnonzero(dictionary.responses(found).any(axis=0)).max(initial=0)
        inputs |= set(found.terms)
        unseen = max(unseen, _transient(past.ages, errors, reach))
        if found.terms:
            outputs = [past.filtered(at, dictionary.taps(term)) for at, term in found.terms.items()]
            y -= _curvature(np.column_stack(outputs), errors, weights * is_old)
    return inputs, unseen, Y


def _curvature(X: Array, y: Array, weights: Array) -> Array:
    """What curves and products of the inputs explain of `y`, and no line could."""
    found = Stepwise(Scaler.standard(X).transform(X), y, weights, drifts=True)
    curves, lines = found.slopes @ found.features, np.column_stack([X, np.ones(len(X))])
    return curves - lines @ np.linalg.lstsq(lines, curves, rcond=None)[0]


def _transient(ages: Array, errors: Array, reach: int) -> int:
    """The likeliest age, within `reach`, below which errors are far larger. It may well be 0."""
    order = np.argsort(ages, kind="stable")
    squares = (errors[order] - np.median(errors)) ** 2 + 1e-12
    counts = np.arange(1, min(int(np.sum(ages < reach)), len(ages) // 4) + 1)
    ratios = squares.cumsum()[: len(counts)] / counts / squares[len(counts) :].mean()
    evidence = np.where(ratios > TRANSIENT**2, counts * (ratios - 1 - np.log(ratios)), 0)
    return int(ages[order[evidence.argmax()]]) + 1 if evidence.any() else 0


def _warm_up(responses: Iterable[Array], error: float) -> int:
    """For how many rows the readings before the first would change an estimate by over `error`."""
    variances = np.zeros(LONGEST_HORIZON)
    for own in responses:
        variances[: len(own) - 1] += np.cumsum(own[:0:-1])[::-1] ** 2
    return len(np.trim_zeros(variances > error**2 / 4, "b"))


def _trimmed(past: Past, fit: LinearFit, faint: float) -> dict[int, Array]:
    """A tail that is cut is added to the last weight, so that the gain stays."""
    found = {}
    for at, own in enumerate(fit.coefficients):
        if own.any() and past.filtered(at, own).std() > faint:
            count = max(int(np.sum(np.abs(own[::-1]).cumsum() > faint / 3)), 1)
            found[at] = np.r_[own[: count - 1], own[count - 1 :].sum()]
    return found

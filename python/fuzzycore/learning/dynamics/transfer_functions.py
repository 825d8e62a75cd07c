"""A sum of dead times and lags, one for each input that matters, found by stepwise regression.

The errors are prewhitened, and the extended Bayesian information criterion says which inputs
matter. One cross-correlation with the residuals scores every dead time and lag of every input.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.signal import lfilter

from ...model.checks import Array
from ..drift import Drift
from .past import Past

LONGEST_DELAY = 0.6  # of the horizon
SECOND_LAGS = (0, 1 / 3, 1)  # time constants, as shares of the first
MOST_INPUTS = 30
MOST_PASSES = 25
DRIFT_ROUNDS = 3
SLIGHT_DRIFT = Drift(0.3)


class Term(NamedTuple):
    shape: int
    """A row of `lag_responses`."""
    delay: int


class TransferFunctions(NamedTuple):
    terms: dict[int, Term]
    """By input."""
    gains: Array
    drift: Drift


@cache
def lag_responses(horizon: int, per_octave: int) -> Array:
    """(shapes, horizon): the impulse responses of no lag, and of lags of first and second order."""
    shapes = [impulse := np.eye(1, horizon)[0]]
    for constant in 2 ** np.arange(-1, np.log2(horizon), 1 / per_octave):
        for share in SECOND_LAGS:
            if 3 * constant * (1 + share) <= horizon and not 0 < share * constant < 0.5:
                poles = np.exp(-1 / (constant * np.array([1, share] if share else [1])))
                response = lfilter([1], np.poly(poles), impulse)
                response[response[::-1].cumsum()[::-1] < 1e-3 * response.sum()] = 0
                shapes.append(response / response.sum())
    return np.array(shapes)


class Dictionary:
    """Every lag at every dead time, and how well each would explain a cross-correlation."""

    def __init__(self, past: Past, is_static: Array, spacing: float, per_octave: int = 4) -> None:
        """An input that `is_static` acts at once. Measurements are `spacing` rows apart."""
        self.horizon, self.is_static = past.horizon, is_static
        self.shapes = lag_responses(past.horizon, per_octave)
        self.transforms = fft.rfft(self.shapes, 2 * past.horizon)
        self.spectra = fft.dct(past.autocovariances, 1)
        self.frequencies = np.linspace(0, np.pi, past.horizon + 1) * spacing
        # Twice the negative log of a prior on dead times that favours the short ones.
        self.prices = 2 * np.log1p(np.arange(max(int(LONGEST_DELAY * past.horizon), 1)))

    def taps(self, term: Term) -> Array:
        taps = np.r_[np.zeros(term.delay), self.shapes[term.shape]][: self.horizon]
        return taps / taps.sum()

    def responses(self, found: TransferFunctions) -> Array:
        """(inputs, lags)"""
        responses = np.zeros((len(self.spectra), self.horizon))
        for (at, term), gain in zip(found.terms.items(), found.gains, strict=True):
            responses[at] = gain * self.taps(term)
        return responses

    def output(self, past: Past, found: TransferFunctions) -> Array:
        responses = self.responses(found)
        return sum((past.filtered(at, responses[at]) for at in found.terms), 0.0 * past.starts)

    def nearest(self, at: int, response: Array, drift: Drift) -> Term:
        """The term that differs least from a response, on this input's whitened readings."""
        scores = self.explained(at, self.covariances(at, response, drift), drift)
        return Term(*divmod(int(scores.argmax()), scores.shape[1]))

    def covariances(self, at: int, taps: Array, drift: Drift) -> Array:
        """(lags,): of the input's whitened readings with their sum under `taps`."""
        spectrum = self.spectra[at] * drift.power_gain(self.frequencies)
        return fft.irfft(fft.rfft(taps, 2 * self.horizon) * spectrum)[: self.horizon]

    def explained(self, at: int, covariances: Array, drift: Drift) -> Array:
        """(shapes, delays): the variance that each term explains of what has such `covariances`."""
        spectrum = self.spectra[at] * drift.power_gain(self.frequencies)
        spectrum[1:-1] *= 2
        variances = np.abs(self.transforms) ** 2 @ spectrum / (2 * self.horizon)
        products = fft.rfft(covariances, 2 * self.horizon) * self.transforms.conj()
        sums = fft.irfft(products)[:, : len(self.prices)]
        found = sums**2 / np.where(variances > 1e-12, variances, np.inf)[:, None]
        return found[:1, :1] if self.is_static[at] else found


def fit_transfer_functions(
    dictionary: Dictionary, past: Past, y: Array, weights: Array
) -> TransferFunctions:
    """The terms and the drift are each fitted in turn to suit the other.

    A slow input that is left out looks like drift, which then hides it. And a drift that is
    left out looks like slow inputs. So the search starts with little drift, and again with much.
    """
    search = _Search(dictionary, past, y, np.sqrt(weights / weights[weights > 0].mean()))
    found = []
    for drift in (SLIGHT_DRIFT, Drift.of(y, search.breaks)):
        for _ in range(DRIFT_ROUNDS):
            fit = search.run(drift)
            found.append((fit.criterion, TransferFunctions(fit.terms, fit.gains, drift)))
            if drift == (drift := Drift.of(search.errors(fit), search.breaks)):
                break
    return min(found, key=lambda pair: pair[0])[1]


class _Fit(NamedTuple):
    criterion: float
    terms: dict[int, Term]
    gains: Array
    residuals: Array


class _Search:
    def __init__(self, dictionary: Dictionary, past: Past, y: Array, roots: Array) -> None:
        self.dictionary, self.past, self.y, self.roots = dictionary, past, y, roots
        self.rows, self.breaks = int(np.count_nonzero(roots)), past.breaks
        self.price = (
            np.log(self.rows) + 2 * np.log(len(past.series)) + 2 * np.log(len(dictionary.shapes))
        )
        self.terms: dict[int, Term] = {}
        self.outputs: dict[tuple[int, Term], Array] = {}

    def run(self, drift: Drift) -> _Fit:
        """Add, move and drop terms for as long as that lowers the criterion."""
        self.drift, self.whitened = drift, dict[tuple[int, Term], Array]()
        self.level, self.target = self._whiten(np.ones(len(self.y))), self._whiten(self.y)
        best = self._fit(self.terms)
        for _ in range(MOST_PASSES):
            before = best
            for at, term in self._proposals(best):
                best = min(best, self._fit(best.terms | {at: term}), key=lambda fit: fit.criterion)
            for at in best.terms:
                fewer = {other: term for other, term in best.terms.items() if other != at}
                best = min(best, self._fit(fewer), key=lambda fit: fit.criterion)
            if best is before:
                break
        self.terms = best.terms
        return best

    def errors(self, fit: _Fit) -> Array:
        """Before they are whitened."""
        outputs = [self.outputs[own] for own in fit.terms.items()]
        return self.y - fit.gains @ np.reshape(outputs, (-1, len(self.y)))

    def _whiten(self, values: Array) -> Array:
        return self.roots * self.drift.whiten(values, self.breaks)

    def _fit(self, terms: dict[int, Term]) -> _Fit:
        for own in terms.items():
            if own not in self.outputs:
                self.outputs[own] = self.past.filtered(own[0], self.dictionary.taps(own[1]))
            if own not in self.whitened:
                self.whitened[own] = self._whiten(self.outputs[own])
        A, rows = np.array([*map(self.whitened.get, terms.items()), self.level]), self.rows
        gains = np.linalg.solve(A @ A.T + 1e-9 * np.eye(len(A)), A @ self.target)
        residuals = self.target - gains @ A
        price = sum(self.price + self.dictionary.prices[term.delay] for term in terms.values())
        price *= rows / max(rows - 2 * len(A), 1)  # as in Akaike's criterion for small samples
        criterion = rows * np.log(residuals @ residuals / rows + 1e-12) + price
        return _Fit(
            criterion if len(terms) <= MOST_INPUTS else np.inf, terms, gains[:-1], residuals
        )

    def _proposals(self, fit: _Fit) -> list[tuple[int, Term]]:
        """The best term of each input that has one, and of the likeliest others, the best first."""
        dictionary, drift, rows = self.dictionary, self.drift, self.rows
        covariances = self.past.correlate(
            drift.whiten_transposed(self.roots * fit.residuals, self.breaks) / rows
        )
        for (at, term), gain in zip(fit.terms.items(), fit.gains, strict=True):
            covariances[at] += gain * dictionary.covariances(at, dictionary.taps(term), drift)
        unit, found = rows / (fit.residuals @ fit.residuals / rows + 1e-12), []
        for at, own in enumerate(covariances):
            scores = unit * dictionary.explained(at, own, drift)
            scores -= dictionary.prices[: scores.shape[1]]
            term = Term(*divmod(int(scores.argmax()), scores.shape[1]))
            if term != (present := fit.terms.get(at)):
                found.append((scores[term] - (scores[present] if present else 0), at, term))
        found.sort(reverse=True)
        new = [at for _, at, _ in found if at not in fit.terms][: 2 + len(fit.terms) // 2]
        return [(at, term) for _, at, term in found if at in fit.terms or at in new]

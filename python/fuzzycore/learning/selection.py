"""Input selection: the few inputs of a wide table that the rules should look at."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..model.checks import Array
from ..model.sets import Sets
from ..model.system import FuzzySystem
from .blocks import Blocks
from .drift import Drift
from .problem import Problem
from .ridge import LinearFit, Ridge
from .time_order import thinned

MOST_INPUTS = 30  # that rules look at; a table with more is wide
MOST_DENSE_INPUTS = 60  # that each get a prior variance, or a smooth response
FORGETTING = 1  # the log of the last row's weight over the first's, as later rows are more like it
MOST_STEPS = 100
MOST_VALUES = 4_000_000


class Selection(NamedTuple):
    inputs: Array
    """Those that the rules look at."""
    slopes: Array
    """(inputs, outputs): what every other input adds to each rule's consequent."""
    problem: Problem
    """The chosen inputs, and what the others leave of the targets."""


def select_inputs(problem: Problem, *, drifts: bool, linear: bool) -> Selection:
    """Inputs that are each too weak to be chosen still get `linear` terms, if those win."""
    rows = thinned(np.argsort(problem.times), max(MOST_VALUES // problem.X.shape[1], 1000))
    part = problem.take(rows)
    steps = [Stepwise(part.X, y, part.weights, drifts=drifts) for y in part.Y.T]
    ranked = [(rank, at) for own in steps for rank, at in enumerate(own.inputs)]
    chosen = np.sort(list(dict.fromkeys(at for _, at in sorted(ranked)))[:MOST_INPUTS] or [0])
    others = np.delete(np.arange(problem.X.shape[1]), chosen)
    slopes, Y = np.zeros((problem.X.shape[1], len(steps))), problem.Y.copy()
    for output, own in enumerate(steps if linear else ()):
        known = np.column_stack([*own.features, part.X[:, chosen]])
        table = np.column_stack([part.X[:, others], part.Y[:, output]])
        table -= known @ np.linalg.lstsq(known, table, rcond=1e-9)[0]
        blocks = Blocks(table[:, -1], part.weights)
        every = [np.arange(len(others))] * len(blocks.training)
        fit = Ridge(table[:, :-1], blocks, Drift()).fit(every)
        if blocks.error(fit.estimates) < 0.99 * blocks.error(0 * fit.estimates):
            slopes[others, output] = fit.coefficients
            # With the held-out errors of these slopes, so that later cross-validation is honest.
            Y[:, output] -= problem.X @ slopes[:, output]
            Y[rows, output] += fit.estimates[-1] - blocks.y - blocks.errors(fit.estimates)
    narrow = replace(problem, X=np.ascontiguousarray(problem.X[:, chosen]), Y=Y)
    return Selection(chosen, slopes, narrow)


def static_fit(X: Array, blocks: Blocks) -> LinearFit:
    """The best linear model of rows in time order, without dynamics.

    It is a plain ridge regression, which one with a prior variance for each input joins if that
    wins. For very many inputs it is one on those that are selected, which the plain one may join.
    """
    recency = np.exp(np.linspace(-FORGETTING, 0, len(X)))
    blocks = Blocks(blocks.y, blocks.weights * recency / recency.mean(), blocks.breaks)
    ridge, inputs, fits = Ridge(X, blocks, Drift()), np.arange(X.shape[1]), len(blocks.training)
    first = plain = ridge.fit([inputs] * fits)
    if len(inputs) <= MOST_DENSE_INPUTS:
        both = zip(plain, ridge.fit([inputs] * fits, [inputs, 0 * inputs]), strict=True)
        mean = LinearFit(*(np.mean(parts, axis=0) for parts in both))
    else:
        chosen = Stepwise(X, blocks.y, blocks.weights, drifts=True).inputs
        first = ridge.fit([np.array(chosen, int)] * fits)
        mean = LinearFit.mean_of([plain, first], blocks)
    return mean if blocks.wins(mean.estimates, first.estimates) else first


def widened(system: FuzzySystem, inputs: Array, slopes: Array, noise: Array) -> FuzzySystem:
    """A system on some `inputs` as one on all, with `slopes` added to every consequent."""
    own, rules = system.sets, np.full((system.n_rules, len(slopes)), -1)
    rules[:, inputs] = system.rules
    lines = None
    if system.slopes is not None:
        lines = np.tile(slopes.T, (system.n_rules, 1, 1))
        lines[..., inputs] += system.slopes
    sets = Sets(inputs[own.inputs], own.means, own.mean_spreads, own.sigmas)
    return replace(system, sets=sets, rules=rules, slopes=lines, input_noise=noise)


def narrowed(system: FuzzySystem, groups: Array) -> tuple[FuzzySystem, Array]:
    """The reverse: without the `groups` of inputs that no rule uses, and which inputs remain."""
    terms, own = system.terms.copy(), system.sets
    sets, places = np.unique(terms[terms >= 0], return_inverse=True)
    terms[terms >= 0], is_used = places, np.isin(np.arange(system.n_inputs), own.inputs[sets])
    if system.slopes is not None:
        is_used |= system.slopes.any(axis=(0, 1))
    kept = np.flatnonzero(np.isin(groups, groups[is_used] if is_used.any() else groups[0]))
    names = [own.names[at] for at in sets] if own.names else ()
    inputs, members = np.searchsorted(kept, own.inputs[sets]).tolist(), [own[at] for at in sets]
    columns = np.r_[kept, system.n_inputs : terms.shape[1]]
    return replace(
        system,
        sets=Sets.of(inputs, members, names) if members else Sets.placeholder(),
        rules=terms[:, kept],
        extra_terms=terms[:, system.n_inputs :],
        negated=None if system.negated is None else system.negated[:, columns],
        slopes=None if system.slopes is None else system.slopes[..., kept],
        input_noise=system.input_noise[kept],
    ), kept


class Stepwise:
    """Forward selection among each input's line and two curves, and the products of pairs.

    It stops by the extended Bayesian information criterion, which allows for the many candidates.
    `inputs` are in the order in which they were chosen, and `features` start with a constant.
    """

    def __init__(self, X: Array, y: Array, weights: Array, *, drifts: bool) -> None:
        """Where the errors may drift, the rows are in time order and are prewhitened."""
        ranks = 2 * rankdata(X, axis=0) / (len(X) + 1) - 1
        self.ranks, self.roots = ranks / (ranks.std(axis=0) + 1e-9), np.sqrt(weights)
        self.singles = np.hstack([X, ranks**2, ranks**3])
        self._search(y, Drift())
        for _ in range(2 * drifts):
            known = np.column_stack(self.features)
            self._search(y, Drift.of(y - known @ self.slopes))

    def _search(self, y: Array, drift: Drift) -> None:
        rows, count = self.ranks.shape
        self.inputs: list[int] = []
        self.features: list[Array] = []
        # The candidates and the target, less what the features so far explain of them.
        left = drift.whiten(np.column_stack([self.singles, y])) * self.roots[:, None]
        target, axes, floor = left[:, -1].copy(), np.empty((rows, 0)), 1e-9 * rows

        def axis_of(feature: Array) -> Array:
            own = drift.whiten(feature) * self.roots
            own -= axes @ (own @ axes)
            return own / np.sqrt(own @ own + floor)

        def is_worth(feature: Array, candidates: int) -> bool:
            share = (axis_of(feature) @ left[:, -1]) ** 2 / (left[:, -1] @ left[:, -1] + floor)
            gain = -(rows - 2 * len(self.features)) * np.log1p(-min(share, 1 - 1e-12))
            return gain > np.log(rows) + 2 * np.log(candidates)

        feature, owners = np.ones(rows), list[int]()
        while len(self.features) < MOST_STEPS and len({*self.inputs, *owners}) <= MOST_INPUTS:
            axes = np.column_stack([axes, axis := axis_of(feature)])
            left -= np.outer(axis, axis @ left)
            self.features.append(feature)
            self.inputs += [at for at in owners if at not in self.inputs]
            scores = (left[:, -1] @ left) ** 2 / (np.einsum("ij,ij->j", left, left) + floor)
            best = int(scores[:-1].argmax())
            feature, owners = self.singles[:, best], [best % count]
            if not is_worth(feature, 3 * count):
                pull = drift.whiten_transposed(left[:, -1] * self.roots)
                sums = np.triu(np.abs((self.ranks.T * pull) @ self.ranks), 1)
                owners = list(divmod(int(sums.argmax()), count))
                feature = self.ranks[:, owners].prod(axis=1)
                if not is_worth(feature, count ** len({*owners} - {*self.inputs}) + count):
                    break
        known = drift.whiten(np.column_stack(self.features)) * self.roots[:, None]
        self.slopes = np.linalg.lstsq(known, target, rcond=None)[0]

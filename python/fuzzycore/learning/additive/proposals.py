"""The terms that might be added to additive rules, and what each is expected to gain.

A gain is that of a linearised fit: the new term's column, less what the present coefficients and
ramps could already explain of it, against the residuals.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.checks import Array
from .rules import SINGLE, AdditiveRules, Condition, Rule

MOST_CONDITIONS = 3
FEWEST_PARENTS = 8  # lists of conditions that are extended at one step
SHORTLIST = 12  # new rules with a slope that are scored exactly, for each parent
DAMPING = 0.01
# Of a column's square. One that the others nearly explain gains little, so that no pair of large
# coefficients comes to cancel each other.
TOLERANCE = 0.003
NARROWING = 0.7  # of the gain of a further condition, which is scored as if it had its own factor


class Size(NamedTuple):
    """The most that the rules may have. A term is a condition, a constant or a slope."""

    rules: int
    terms: int
    linear: bool = True


class Proposal(NamedTuple):
    gain: float
    """For each term that it adds."""
    rules: list[Rule]
    inputs: Array
    ends: Array


def proposals(model: AdditiveRules, size: Size, rng: np.random.Generator) -> list[Proposal]:
    """Those that promise half their price at least, the best first."""
    if (room := size.terms - model.size) < 1:
        return []
    scorer = _Scorer(model)
    found = [*(scorer.slopes() if size.linear else ()), *scorer.conditions()]
    if len(model.rules) < size.rules and len(scorer.inputs):
        known = {rule.conditions for rule in model.rules}
        shorter = {own[:at] + own[at + 1 :] for own in known for at in range(len(own))}
        parents = sorted(own for own in known | shorter if len(own) < MOST_CONDITIONS)
        for at in rng.permutation(len(parents))[: max(FEWEST_PARENTS, size.rules // 2)]:
            if (left := room - len(parents[at]) - 2) >= 0:
                found += scorer.rules(parents[at], with_slope=size.linear and left > 0)
    worthy = (own for own in found if own.gain > model.rows.price / 2)
    return sorted(worthy, key=lambda own: -own.gain)


class _Scorer:
    """Its ramps are the model's, and then the new ones that there is room for."""

    def __init__(self, model: AdditiveRules) -> None:
        self.model, self.rows = model, model.rows
        jacobian, _, descent = model.linearised
        # Summed in single precision, the Gram matrix may fall short of positive definite.
        values, vectors = np.linalg.eigh(model.damped_gram(DAMPING))
        whitening = (vectors / np.sqrt(values.clip(self.rows.ridge))).T
        axes = whitening.astype(SINGLE) @ jacobian
        self.residuals = model.residuals - (whitening @ descent).astype(SINGLE) @ axes
        self.axes = np.vstack([axes, self.residuals])

        inputs, ends, grades = self.rows.first_ramps
        own = [model.ends[model.inputs == at].tolist() for at in range(len(self.rows.ranges))]
        fits = [
            self.rows.allows(at, [*own[at], pair])
            for at, pair in zip(inputs.tolist(), ends.tolist(), strict=True)
        ]
        self.inputs = np.r_[model.inputs, inputs[fits]]
        self.ends = np.vstack([model.ends, ends[fits]])
        self.grades = np.vstack([model.grades[True], grades[fits]])
        self.squares = self.grades**2
        self.prices = self.rows.price * (np.arange(len(self.inputs)) >= len(model.inputs))
        self.signs = np.outer([-1, 1], self.rows.directions[self.inputs])

    def slopes(self) -> Iterator[Proposal]:
        """The best further slope of each rule."""
        for at, (conditions, slopes) in enumerate(self.model.rules):
            if not self.model.signs_asked(conditions):
                gains = self._of_columns(
                    self.model.firings[at] * self.rows.X[:-1], self.rows.directions
                )
                gains[list(slopes)] = 0
                rule = Rule(conditions, (*slopes, int(gains.argmax())))
                yield self._proposal(gains.max(), self.model.replacing(at, rule))

    def conditions(self) -> Iterator[Proposal]:
        """The best further condition of each rule but the first."""
        model = self.model
        for at, (conditions, slopes) in enumerate(model.rules):
            if 0 < len(conditions) < MOST_CONDITIONS:
                output = model.firings[at] * model.consequents[at]
                gains = self._of_conditions(output, conditions, 1)
                sign = 0 if slopes else np.sign(model.table[at, -1])
                gains[(self.signs != 0) & (self.signs != sign)] = 0
                rises, ramp = np.unravel_index(gains.argmax(), gains.shape)
                rule = Rule((*conditions, (int(ramp), bool(rises))), slopes)
                yield self._proposal(NARROWING * gains.max(), model.replacing(at, rule))

    def rules(self, parent: tuple[Condition, ...], *, with_slope: bool) -> Iterator[Proposal]:
        """The best new rule of one condition more than `parent`, and the best that has a slope."""
        model, asked = self.model, self.model.signs_asked(parent)
        firing, sign = model.firing(parent), min(asked, default=0)
        gains = self._of_conditions(firing, parent, np.where(self.signs, self.signs, sign))
        gains[self.signs * sign < 0] = 0
        is_open = self._is_open(parent)
        for conditions, _ in model.rules:
            if len(conditions) == len(parent) + 1 and len(more := {*conditions} - {*parent}) == 1:
                ramp, rises = more.pop()
                is_open[int(rises), ramp] = False
        gains *= is_open
        found = [(gains.max(), int(gains.argmax()), tuple[int, ...]())]
        if with_slope and not asked:
            found.append(self._with_slope(firing, gains.clip(0), is_open & (self.signs == 0)))
        for gain, place, slopes in found:
            side, ramp = divmod(place, len(self.inputs))
            rule = Rule((*parent, (ramp, bool(side))), slopes)
            yield self._proposal(gain / (len(parent) + 2 + len(slopes)), [*model.rules, rule])

    def _with_slope(
        self, firing: Array, of_constants: Array, is_open: Array
    ) -> tuple[float, int, tuple[int, ...]]:
        """A shortlist comes from each input's covariance with the residuals, under each ramp."""
        X, square = self.rows.X, firing * firing
        pulls = self._sums(X * (firing * self.residuals))
        moments = self._sums_by_squares(np.vstack([X[:-1] ** 2, X]) * square)
        masses = moments[..., -1:] + 1e-5
        means = moments[..., len(X) - 1 : -1] / masses
        variances = (moments[..., : len(X) - 1] - means**2 * masses).clip(0) + 1e-3
        rough = (pulls[..., :-1] - means * pulls[..., -1:]) ** 2 / variances * is_open[..., None]
        best = np.argsort(-rough, axis=None)[:SHORTLIST]
        rises, ramp, inputs = places = np.unravel_index(best, rough.shape)
        grades = np.where(rises[:, None], self.grades[ramp], 1 - self.grades[ramp])
        columns = firing * grades * (X[inputs] - means[places][:, None])
        gains = self._of_columns(columns, self.rows.directions[inputs])
        gains = (gains + (gains > 0) * of_constants[rises, ramp] / 2) * is_open[rises, ramp]
        at = gains.argmax()
        return gains[at], int(rises[at] * len(self.inputs) + ramp[at]), (int(inputs[at]),)

    def _of_conditions(
        self, column: Array, parent: tuple[Condition, ...], signs: Array | int
    ) -> Array:
        """(falling and rising, ramps): the gain of `column` times each grade, less its price."""
        squares = self._sums_by_squares(column[None] ** 2)[..., 0]
        gains = self._gains(self._sums(self.axes * column), squares, signs)
        return (gains - self.prices) * self._is_open(parent)

    def _of_columns(self, columns: Array, signs: Array) -> Array:
        return self._gains(columns @ self.axes.T, np.einsum("ij,ij->i", columns, columns), signs)

    def _gains(self, products: Array, squares: Array, signs: Array | int) -> Array:
        """From some columns' products with `axes`. A coefficient against its sign gains nothing."""
        left = (squares - np.einsum("...i,...i", products[..., :-1], products[..., :-1])).clip(0)
        pulls = products[..., -1] * (products[..., -1] * signs >= 0)
        return pulls**2 / (left + self.rows.ridge + TOLERANCE * squares.clip(0))

    def _sums(self, lines: Array) -> Array:
        """(falling and rising, ramps, lines): over the rows, of each line times each grade."""
        rising = self.grades @ lines.T
        return np.stack([lines.sum(axis=1) - rising, rising])

    def _sums_by_squares(self, lines: Array) -> Array:
        rising = self.squares @ lines.T
        return np.stack([lines.sum(axis=1) - 2 * (self.grades @ lines.T) + rising, rising])

    def _is_open(self, parent: tuple[Condition, ...]) -> Array:
        """A rule names an input twice only to ask for a band, with a rising and a falling set."""
        mask = np.ones((2, len(self.inputs)), bool)
        for ramp, rises in parent:
            mask[:, ramp] = mask[int(rises), self.inputs == self.inputs[ramp]] = False
        return mask

    def _proposal(self, gain: float, rules: list[Rule]) -> Proposal:
        return Proposal(float(gain), rules, self.inputs, self.ends)

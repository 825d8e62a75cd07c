"""Additive rules on ramps, fitted to rows by least squares.

The output is the sum of each rule's firing times its consequent. It is linear in the consequents,
so those are solved for, and Levenberg-Marquardt moves only the ramps (variable projection).

A constrained input is kept monotonic by each rule on its own, with signs alone. A rule with a
condition on that input concludes a constant, whose sign follows from the set. In any other rule,
the slope on that input has the right sign.
"""

from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ...model.checks import Array
from . import ramps

SINGLE = np.float32
CONSTANT = -1  # among a rule's slopes; `Rows.X` ends with a line of ones
FIRST_DAMPING, DAMPING_GROWTH, DAMPING_RELIEF, TRIES = 1e-3, 15, 3, 3
SETTLED = 0.05  # of the price of a term: a smaller gain ends the tuning
STIFF = 1e6  # on the diagonal, for a parameter that is held at a limit

Condition: TypeAlias = tuple[int, bool]
"""A ramp's number, and whether it is taken as rising."""


class Rule(NamedTuple):
    conditions: tuple[Condition, ...] = ()
    slopes: tuple[int, ...] = ()
    """The inputs that its consequent names."""


class Objective(NamedTuple):
    directions: Array
    """By input: 1 or -1 where the output must be monotonic, and else 0."""
    ridge: float
    price: float
    """By so much a term must lower the mean square error."""
    is_named: bool
    """Whether the sets must be fit to bear names."""
    is_smooth: bool = False


class Rows:
    """What rules are fitted to. Arrays have a line for each input, in single precision."""

    def __init__(self, X: Array, y: Array, weights: Array, objective: Objective) -> None:
        self.X = np.vstack([X.T, np.ones(len(X))]).astype(SINGLE, order="C")
        self.roots = np.sqrt(weights / weights.sum()).astype(SINGLE)
        self.y = (y * self.roots).astype(SINGLE)
        self.directions, self.ridge, self.price, self.is_named, self.is_smooth = objective
        self.ranges = np.column_stack([X.min(axis=0), X.max(axis=0)])

    @cached_property
    def first_ramps(self) -> tuple[Array, Array, Array]:
        """Their inputs, their ends and their grades."""
        inputs, ends = ramps.first_ramps(self.X[:-1].T)
        positions = ramps.positions(self.X[inputs], ends)
        return inputs, ends, ramps.grades(positions, smooth=self.is_smooth)

    def allows(self, at: int, ends: list[list[float]]) -> bool:
        """Whether one input may have all these ramps."""
        is_free = not self.is_named or len(ends) < 2
        return is_free or bool(ramps.falling_counts(ends, *self.ranges[at]))

    def refuses(self, inputs: Array, ends: Array) -> Array:
        """Which ramps are on an input that may not have them all."""
        mask = np.zeros(len(inputs), bool)
        for at in np.flatnonzero(np.bincount(inputs) > 1).tolist() if self.is_named else ():
            mask[inputs == at] = not self.allows(at, ends[inputs == at].tolist())
        return mask


class Linearised(NamedTuple):
    """The parameters are the coefficients, then the ramps' starts, then their stops."""

    jacobian: Array  # (parameters, rows)
    gram: Array
    descent: Array


class AdditiveRules:
    """`rules` on the ramps of these `inputs` and `ends`. Those that no rule uses are dropped."""

    def __init__(self, rows: Rows, rules: list[Rule], inputs: Array, ends: Array) -> None:
        used = sorted({ramp for rule in rules for ramp, _ in rule.conditions})
        self.rows, self.inputs = rows, inputs[used]
        self.ends = ramps.within(ends[used], rows.ranges[self.inputs])
        self.rules = [
            Rule(tuple(sorted((used.index(ramp), rises) for ramp, rises in conditions)), slopes)
            for conditions, slopes in rules
        ]
        terms = [(at, q) for at, rule in enumerate(rules) for q in (CONSTANT, *rule.slopes)]
        self.owners, self.columns = np.array(terms).T  # of each coefficient
        self.size = len(terms) + sum(len(rule.conditions) for rule in rules)
        self.positions = ramps.positions(rows.X[self.inputs], self.ends)
        rising = ramps.grades(self.positions, smooth=rows.is_smooth)
        self.grades = 1 - rising, rising
        self.firings = np.array([self.firing(rule.conditions) for rule in self.rules])
        self.design = self.firings[self.owners] * rows.X[self.columns]
        self.coefficients = self._solve()
        self.residuals = rows.y - self.coefficients.astype(SINGLE) @ self.design
        self.error = float(self.residuals @ self.residuals)
        self.error += rows.ridge * float(self.coefficients @ self.coefficients)
        self.cost = self.error + rows.price * (self.size + len(used))
        if rows.refuses(self.inputs, self.ends).any():
            self.cost = np.inf

    @classmethod
    def constant(cls, rows: Rows) -> Self:
        return cls(rows, [Rule()], np.zeros(0, np.intp), np.zeros((0, 2)))

    def with_rules(self, rules: list[Rule]) -> Self:
        return type(self)(self.rows, rules, self.inputs, self.ends)

    def replacing(self, at: int, *rules: Rule) -> list[Rule]:
        return [*self.rules[:at], *rules, *self.rules[at + 1 :]]

    def firing(self, conditions: tuple[Condition, ...]) -> Array:
        """Times the root of each row's weight."""
        product = self.rows.roots
        for ramp, rises in conditions:
            product = product * self.grades[rises][ramp]
        return product

    def signs_asked(self, conditions: tuple[Condition, ...]) -> set[int]:
        """The sign that each condition on a constrained input asks of the rule's constant."""
        own = self.rows.directions
        return {int(own[self.inputs[ramp]]) * (2 * rises - 1) for ramp, rises in conditions} - {0}

    def _solve(self) -> Array:
        """A coefficient of the wrong sign is held at 0, the worst first."""
        gram = (self.design @ self.design.T).astype(np.float64)
        gram.flat[:: len(gram) + 1] += self.rows.ridge
        right = (self.design @ self.rows.y).astype(np.float64)
        if not self.rows.directions.any():
            return np.linalg.solve(gram, right)
        signs, free = np.r_[self.rows.directions, 0][self.columns], np.ones(len(gram), bool)
        for at, rule in enumerate(self.rules):
            if asked := self.signs_asked(rule.conditions):
                own = self.owners == at
                signs[own], free[own] = (
                    min(asked),
                    (self.columns[own] == CONSTANT) & (len(asked) < 2),
                )
        while True:
            found = np.zeros(len(gram))
            found[free] = np.linalg.solve(gram[np.ix_(free, free)], right[free])
            if (signs * found).min() >= 0:
                return found
            free[(signs * found * np.sqrt(gram.diagonal())).argmin()] = False

    @cached_property
    def table(self) -> Array:
        """(rules, inputs + 1): the slopes, and then the constant."""
        table = np.zeros((len(self.rules), len(self.rows.X)))
        table[self.owners, self.columns] = self.coefficients
        return table

    @cached_property
    def consequents(self) -> Array:
        """(rules, rows)"""
        return self.table.astype(SINGLE) @ self.rows.X

    @cached_property
    def linearised(self) -> Linearised:
        by_grade = np.zeros_like(self.positions)
        for consequent, (conditions, _) in zip(self.consequents, self.rules, strict=True):
            for ramp, rises in conditions:
                others = tuple(own for own in conditions if own[0] != ramp)
                by_grade[ramp] += (2 * rises - 1) * consequent * self.firing(others)
        by_grade *= ramps.steepness(self.positions, smooth=self.rows.is_smooth)
        by_grade /= np.diff(self.ends).astype(SINGLE)
        by_stop = -by_grade * self.positions
        jacobian, count = np.vstack([self.design, -by_grade - by_stop, by_stop]), len(self.design)
        gram, descent = (
            (jacobian @ own).astype(np.float64) for own in (jacobian.T, self.residuals)
        )
        descent[:count] -= self.rows.ridge * self.coefficients
        ends, (low, high) = self.ends.T.ravel(), np.tile(self.rows.ranges[self.inputs].T, 2)
        is_held = np.where(descent[count:] < 0, ends <= low, ends >= high)
        gram.flat[:: len(gram) + 1] += (
            self.rows.ridge + STIFF * np.r_[self.coefficients == 0, is_held]
        )
        return Linearised(jacobian, gram, descent)

    def damped_gram(self, damping: float) -> Array:
        """Only the ramps are damped."""
        gram, of_ramps = self.linearised.gram.copy(), np.arange(-2 * len(self.ends), 0)
        gram[of_ramps, of_ramps] += damping * (gram[of_ramps, of_ramps] + self.error)
        return gram

    def tuned(self, steps: int) -> Self:
        """With its ramps moved. An input's ramps stay where the step would not be allowed."""
        best, rows, damping = self, self.rows, FIRST_DAMPING
        for _ in range(steps if len(self.ends) else 0):
            for _ in range(TRIES):
                step = np.linalg.solve(best.damped_gram(damping), best.linearised.descent)
                ends = best.ends + step[len(best.design) :].reshape(2, -1).T
                ends = ramps.within(ends, rows.ranges[best.inputs])
                stay = rows.refuses(best.inputs, ends)[:, None]
                moved = type(self)(rows, best.rules, best.inputs, np.where(stay, best.ends, ends))
                if (gain := best.error - moved.error) > 0:
                    best, damping = moved, damping / DAMPING_RELIEF
                    break
                damping *= DAMPING_GROWTH
            if gain < SETTLED * rows.price:
                break
        return best

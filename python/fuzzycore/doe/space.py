"""The settings that a search may choose from: the factors' ranges, less what the user rules out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.encoding import label
from ..model.validity import read_limits
from .factors import Factors

TOLERANCE = 1e-9  # of the range of a weighted sum


class Space:
    """*Shares* are (settings, factors), and run from 0 to 1 over each factor's range."""

    def __init__(self, factors: Factors, fixed: Any, constraints: Any) -> None:
        self.factors, self.low, self.high = factors, factors.low.copy(), factors.high.copy()
        for name, value in dict(fixed or {}).items():
            at = factors.columns.index(checks.choice("a key of fixed", name, factors.columns))
            if texts := factors.categories.get(name):
                value = texts.index(checks.choice(f"fixed[{name!r}]", label(value), texts))
            self.low[at] = self.high[at] = checks.real(f"fixed[{name!r}]", value, -np.inf)
        self.span = self.high - self.low + factors.is_category
        parts = list(constraints or ())
        if not all(isinstance(own, tuple | list) and len(own) == 3 for own in parts):
            raise ValueError("constraints must be a list of (weights by factor, low, high)")
        forms = [linear_form("constraints", own[0], factors) for own in parts]
        self.forms = np.reshape(forms, (len(parts), len(self.span)))
        self.limits = np.reshape(
            [read_limits("a constraint's limits", own[1:]) for own in parts], (-1, 2)
        ).T
        # A search never meets an equation by chance, so its settings are projected onto them.
        self.is_equation = self.limits[0] == self.limits[1]
        self.corrections = np.linalg.pinv(self.forms[self.is_equation] * self.span).T * self.span

    def values(self, shares: Array) -> Array:
        found = self.low + self.span * shares
        found = np.minimum(np.where(self.factors.is_category, np.floor(found), found), self.high)
        misses = self.limits[0, self.is_equation] - found @ self.forms[self.is_equation].T
        return (found + misses @ self.corrections).clip(self.low, self.high)

    def shares_of(self, values: Array) -> Array:
        offsets = values - self.low + self.factors.is_category / 2
        return (offsets / np.where(self.span, self.span, np.inf)).clip(0, 1)

    def violation(self, values: Array) -> Array:
        """(rows,): by how much they break the constraints, as shares of the sums' ranges."""
        sums, units = (
            values @ self.forms.T,
            np.abs(self.forms) @ (self.factors.high - self.factors.low),
        )
        beyond = np.maximum(self.limits[0] - sums, sums - self.limits[1]) / np.where(
            units, units, 1
        )
        return (beyond - TOLERANCE * self.is_equation).clip(0).sum(axis=1)


def linear_form(argument: str, weights: Any, factors: Factors) -> Array:
    """A weight for each factor, from a dict by name."""
    if not isinstance(weights, Mapping):
        raise ValueError(f"{argument} needs a dict of numbers by factor, not {weights!r}")
    numbers = [name for name in factors.columns if name not in factors.categories]
    for name, weight in weights.items():
        checks.real(
            f"{argument}[{checks.choice(f'a factor in {argument}', name, numbers)!r}]",
            weight,
            -np.inf,
        )
    return np.array([weights.get(name, 0) for name in factors.columns], float)

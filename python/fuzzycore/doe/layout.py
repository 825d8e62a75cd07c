"""How runs lie in a design: their levels, whether they are factorial, and how to hold some out."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..learning.splits import Fold, group_folds
from ..model.checks import Array

MOST_LEVELS = 20
MOST_SETTINGS = 1000
SPARSE_LEVELS = 5  # as in a central composite design
LEAST_FILL = 0.25  # of the combinations, where a factor has more levels than that
SAME_LEVEL = 1e-9  # of the range: 0.1 + 0.2 is the level 0.3


class DesignLayout(NamedTuple):
    levels: list[Array]
    """Each factor's, in rising order."""
    settings: Array
    """(distinct settings, factors): the number of each factor's level."""
    setting_of: Array
    """(runs,): replicates share a setting."""


def layout_of(values: Array) -> DesignLayout:
    levels = []
    for column in values.T:
        distinct = np.unique(column)
        levels.append(distinct[np.diff(distinct, prepend=-np.inf) > SAME_LEVEL * np.ptp(distinct)])
    numbers = [
        np.searchsorted(own, column, "right") - 1
        for own, column in zip(levels, values.T, strict=True)
    ]
    settings, setting_of = np.unique(np.transpose(numbers), axis=0, return_inverse=True)
    return DesignLayout(levels, settings, setting_of.ravel())


def why_not_factorial(values: Array, names: Sequence[str]) -> str | None:
    """Full designs pass with runs missing, and so do fractions and composite designs."""
    levels, settings, _ = layout_of(values)
    counts = [len(own) for own in levels]
    most, varied = max(counts), [at for at, count in enumerate(counts) if count > 1]
    if most > MOST_LEVELS:
        name = names[counts.index(most)]
        return f"{name} takes {most:,} different values, where a factor has {MOST_LEVELS} at most"
    if most == 1:
        return "no factor changes"
    for a, b in combinations(varied, 2):
        pairs = len(np.unique(settings[:, a] * most + settings[:, b]))
        if pairs <= max(counts[a], counts[b]):
            return f"{names[a]} and {names[b]} are not crossed: the level of one fixes the other"
    if most > SPARSE_LEVELS and len(settings) / math.prod(counts) < LEAST_FILL:
        shape = " x ".join(map(str, counts))
        return f"they cover only {len(settings):,} combinations of {shape} levels"
    return None


def require_factorial(values: Array, names: Sequence[str]) -> None:
    if reason := why_not_factorial(values, names):
        raise ValueError(
            f"these runs are not a factorial design: {reason}. Give only the factors (--inputs), "
            "at their planned levels; for other data, use FuzzyRegressor or `fuzzycore fit`"
        )
    if (count := len(layout_of(values).settings)) > MOST_SETTINGS:
        raise ValueError(
            f"{count:,} different settings are above the limit of {MOST_SETTINGS:,}; "
            "use FuzzyRegressor or `fuzzycore fit`"
        )


def folds_of(values: Array, count: int, random_state: Any) -> list[Fold]:
    """Folds of the settings. The order of the runs does not matter.

    Replicates leave together, or a model would be scored on repeating a run that it has seen.
    A centre point, known by having more replicates than any other setting and at least three times
    the usual number, never leaves: a composite design cannot tell its squares apart without it.
    """
    setting_of = layout_of(values).setting_of
    sizes = np.bincount(setting_of)
    if len(sizes) < 3:
        raise ValueError(
            f"holding runs out takes at least 3 different settings, and there are {len(sizes)}"
        )
    leaves = (sizes <= np.sort(sizes)[-2]) | (sizes < 3 * np.median(sizes))
    return group_folds(setting_of, leaves, count, random_state)

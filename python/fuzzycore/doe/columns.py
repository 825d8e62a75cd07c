"""Which columns of an experiment's sheet are its factors."""

import re

import numpy as np
import pandas as pd

from ..model.checks import Array
from .factors import read_factors
from .layout import layout_of, why_not_factorial

SPLITS = ("train", "validation", "test")
_BOOKKEEPING = re.compile(
    r"(rep|replicate|replication|repeat|block|blocks|center_?pt|pt_?type)[ _.]?(no\.?|#)?"
    r"|(std|standard|run)[ _.]?order",
    re.IGNORECASE,
)


def split_of(column: pd.Series) -> Array | None:
    """Each run's word among SPLITS, if the column holds nothing else."""
    words = column.astype(str).str.strip().str.lower()
    return words.to_numpy() if words.isin(SPLITS).all() else None


def not_factors(X: pd.DataFrame) -> dict[str, str]:
    """The reason to leave out each column that records the runs or holds another response.

    Where every setting seems replicated, a column that varies between replicates could as well be
    a factor that was measured rather than set. It gets no reason, so the user has to say.
    """
    reasons = {}
    for name in X:
        if split_of(X[name]) is not None:
            reasons[name] = "it divides the runs; see --split"
        elif _BOOKKEEPING.fullmatch(name):
            reasons[name] = "it numbers the runs, their blocks or their replicates"
    names = [name for name in X if name not in reasons]
    if not names:
        return reasons
    _, values = read_factors(X[names])
    counts = [len(own) for own in layout_of(values).levels]
    kept: list[int] = []
    for at in np.argsort(counts, kind="stable").tolist():
        if not why_not_factorial(values[:, [*kept, at]], names):
            kept.append(at)

    def settings(columns: list[int]) -> int:
        return len(layout_of(values[:, columns]).settings)

    for at, name in enumerate(names):
        if at in kept or len(kept) < 2:
            continue
        twins = [one for one in kept if counts[one] == counts[at] == settings([one, at])]
        adds_nothing = len(X) < 2 * settings(kept) or settings([*kept, at]) == settings(kept)
        if twins:
            reasons[name] = f"its levels are those of {names[twins[0]]}"
        elif adds_nothing and counts[at] > 2 * counts[kept[-1]]:
            reasons[name] = f"with {counts[at]:,} different values, it is a result and no factor"
    return reasons

"""The warning for rows that fire no rule."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import numpy as np

from .checks import Array
from .rows import Rows

if TYPE_CHECKING:
    from .system import FuzzySystem


class NoRuleWarning(UserWarning):
    """Some rows fire no rule, and their output is NaN."""


def warn_of_silent_rows(system: FuzzySystem, rows: Rows, results: Array) -> None:
    if not results.size or not np.isnan(results.min()):
        return
    silent = np.flatnonzero(np.isnan(results).any(axis=1))
    first = int(silent[0])
    listed = ", ".join(map(str, silent[:10]))
    more = f" and {len(silent) - 10:,} more" if len(silent) > 10 else ""
    output = system.output_labels[np.isnan(results[first]).argmax()]
    warnings.warn(
        f"no rule fires for row{'s' * (len(silent) > 1)} {listed}{more}, so {output} is NaN: "
        f"in row {first}, {why_silent(system, rows.take(first, first + 1)[0])}",
        NoRuleWarning,
        stacklevel=4,
    )


def why_silent(system: FuzzySystem, x: Array) -> str:
    sets = system.sets
    covered = np.ones(system.n_inputs, bool)
    covered[sets.inputs] = False
    covered[sets.inputs[sets.grades(x[sets.inputs, None])[1][:, 0] > 0]] = True
    gaps = [f"{system.input_labels[q]} = {x[q]:g}" for q in np.flatnonzero(~covered)]
    return f"no set covers {', '.join(gaps)}" if gaps else "no rule joins the sets that cover it"

"""The warning for rows that fire no rule."""

import warnings
from collections.abc import Callable

import numpy as np

from .checks import Array
from .fields import SystemFields
from .rows import Rows


class NoRuleWarning(UserWarning):
    """Some rows fire no rule, and their output is NaN."""


def warn_of_unanswered_rows(
    system: SystemFields, rows: Rows, results: Array, shares: Callable[[Array], Array]
) -> None:
    """`shares` gives each rule's share of the firing for one row."""
    if not results.size or not np.isnan(results.min()):
        return
    empty = np.flatnonzero(np.isnan(results).any(axis=1))
    first = int(empty[0])
    listed = ", ".join(map(str, empty[:10]))
    more = f" and {len(empty) - 10:,} more" if len(empty) > 10 else ""
    output, x = int(np.isnan(results[first]).argmax()), rows.take(first, first + 1)[0]
    missed = _missed_set(system, shares(x), output)
    warnings.warn(
        f"{'the output set is empty' if missed else 'no rule fires'} for "
        f"row{'s' * (len(empty) > 1)} {listed}{more}, so {system.output_labels[output]} is NaN: "
        f"in row {first}, {missed or why_no_rule_fires(system, x)}",
        NoRuleWarning,
        stacklevel=4,
    )


def _missed_set(system: SystemFields, shares: Array, output: int) -> str | None:
    """Names a rule that does fire, but whose set the output's points all miss."""
    sets, ranges = system.output_sets, system.output_ranges
    if sets is not None and ranges is not None:
        for rule in np.flatnonzero(sets.missed(ranges)[:, output] & (shares > 0))[:1]:
            return sets.why_missed(rule, output, ranges)
    return None


def why_no_rule_fires(system: SystemFields, x: Array) -> str:
    sets = system.sets
    covered = np.ones(system.n_inputs, bool)
    covered[sets.inputs] = False
    covered[sets.inputs[sets.grades(x[sets.inputs, None])[1][:, 0] > 0]] = True
    gaps = [f"{system.input_labels[q]} = {x[q]:g}" for q in np.flatnonzero(~covered)]
    return f"no set covers {', '.join(gaps)}" if gaps else "no rule joins the sets that cover it"

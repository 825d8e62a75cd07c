"""`locked`: the parts of a system that tuning must leave as they are."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ...model.checks import Array
from ...model.system import FuzzySystem


class Locks(NamedTuple):
    """Masks."""

    input_sets: Array
    output_sets: Array
    consequents: Array  # (rules, outputs)


def read_locks(locked: Any, system: FuzzySystem) -> Locks:
    """A locked rule keeps its consequent, and the sets that are written in it and have no name."""
    mamdani, sets = system.output_sets, system.sets
    outputs = mamdani.sets if mamdani else None
    found = Locks(
        np.zeros(len(sets), bool),
        np.zeros(len(outputs) if outputs else 0, bool),
        np.zeros(system.consequents.shape, bool),
    )
    parts: dict[str, list[tuple[Array, Any]]] = {}
    for i, terms in enumerate(system.terms):
        own = [at for at in terms if at >= 0 and not (sets.names and sets.names[at])]
        parts[f"rule {i + 1}"] = [(found.consequents, i), (found.input_sets, own)]
        for output, name in enumerate(
            system.consequent_names[i] if system.consequent_names else ()
        ):
            key = f"{system.output_labels[output]}.{name}"
            parts.setdefault(key, []).append((found.consequents, (i, output)))
    for labels, table, mask in (
        (system.input_labels, sets, found.input_sets),
        (system.output_labels, outputs, found.output_sets),
    ):
        for at, name in enumerate(table.names or () if table else ()):
            parts[f"{labels[table.inputs[at]]}.{name}"] = [(mask, at)]  # type: ignore[union-attr]
        for at, label in enumerate(labels):
            parts[label] = [(mask, table.inputs == at)] if table else []
    for at, label in enumerate(system.output_labels):
        parts[label].append((found.consequents, (slice(None), at)))

    is_one = isinstance(locked, str) or not isinstance(locked, Iterable)
    for item in () if locked is None else [locked] if is_one else locked:
        key = f"rule {item}" if isinstance(item, Integral) else str(item)
        if key not in parts or key.endswith("."):
            names = [own for own in parts if own[-1] != "." and not own.startswith("rule ")]
            close = difflib.get_close_matches(key, names, n=1)
            usual = f"write 'x', 'x.low', or 'rule 1' to 'rule {system.n_rules}'"
            raise ValueError(
                f"locked names {item!r}, which is no variable, set or rule of init; "
                + (f"did you mean {close[0]!r}?" if close else usual)
            )
        for mask, place in parts[key]:
            mask[place] = True
    if mamdani:
        found.output_sets[mamdani.index[found.consequents & (mamdani.index >= 0)]] = True
    return found

"""The lags of a table's inputs, as the user gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..formats.tables import Table, TrainingRows
from ..model import checks
from ..model.encoding import MAX_LAG

Lags = dict[str, tuple[int, ...]]


def lags_by_input(given: Any, table: Table, rows: TrainingRows, baseline: str | None) -> Lags:
    """`given` is the `lags` of `fit`. The result names columns as the table spells them."""
    if not isinstance(given, Mapping):
        given = {} if given is None else {"": given}
    inputs = [name for name in rows.X if name != baseline]
    lags = {name: given[""] for name in inputs if "" in given and name not in rows.categorical}
    for name in filter(None, given):
        if table.find(name) not in inputs:
            raise ValueError(f"--lags names {name!r}, which is not among {', '.join(inputs)}")
        lags[table.find(name)] = given[name]
    return {name: steps for name, own in lags.items() if (steps := _steps(own)) != (0,)}


def _steps(lags: Any) -> tuple[int, ...]:
    if isinstance(lags, str) or not isinstance(lags, Iterable) or not (steps := set(lags)):
        return tuple(range(checks.whole("lags", lags, 0, MAX_LAG) + 1))
    return tuple(sorted(checks.whole("lags", lag, 0, MAX_LAG) for lag in steps))

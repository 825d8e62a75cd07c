"""From a table and the user's choice of columns to rows that a model can learn from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...model.checks import Array
from .pivot import refuse_if_values
from .roles import CATEGORY, NUMBER, kind_of, reason_to_leave
from .screening import FAULTS, screen
from .table import Table
from .times import is_time_column

if TYPE_CHECKING:
    import pandas as pd

NEAR_COPY = 0.99  # the correlation with the target that is pointed out


@dataclass(frozen=True)
class ColumnChoice:
    """Each field is the command-line option of the same name."""

    target: str
    inputs: tuple[str, ...] = ()
    """Empty: every column that is not a time stamp, an identifier, constant or mostly empty."""
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    baseline: str | None = None
    """A column of numbers that is added to the inputs, and is meant to resemble the target."""


@dataclass(frozen=True)
class TrainingRows:
    X: pd.DataFrame
    """Float64 and `category` columns, named as in the file. The index is the row in the table."""
    y: pd.Series
    left_out: dict[str, str]
    """The reason, by column."""
    dropped: dict[str, int]
    """The number of rows, by a cause such as "speed is not a number". A row may have several."""
    remarks: list[str]
    every_row: pd.DataFrame
    """The inputs and the target on all rows of the table, with NaN or None where unusable."""

    @property
    def categorical(self) -> list[str]:
        return [name for name in self.X if self.X[name].dtype == "category"]

    def summary(self) -> list[str]:
        """Lines that tell the user what was used, and why the rest was not."""
        sizes = {name: len(self.X[name].cat.categories) for name in self.categorical}
        inputs = (
            f"{name} ({sizes[name]} categories)" if name in sizes else name for name in self.X
        )
        return [
            f"Target: {self.y.name}",
            f"Inputs: {', '.join(inputs)}",
            *(f"Left out {name}: {reason}" for name, reason in self.left_out.items()),
            *(f"Dropped {n:,} row{'s' * (n > 1)} where {why}" for why, n in self.dropped.items()),
            *self.remarks,
        ]


def training_rows(table: Table, choice: ColumnChoice, *, keep_wild: bool = True) -> TrainingRows:
    """The complete rows of `table`, in order. Print `summary()` to say what was used and left.

    Without `keep_wild`, far values that prove to be failed readings count as missing.
    """
    import pandas as pd

    source = table.source
    target = table.find(choice.target)
    baseline = choice.baseline and table.find(choice.baseline)
    for name in source.options.ranges:
        table.find(name)
    if not choice.inputs:
        refuse_if_values(table, target)
    y, faults = screen(table, target)
    measured = np.flatnonzero(faults == 0)
    if not len(measured) or kind_of(table, target, np.arange(len(table))) != NUMBER:
        raise ValueError(
            f"the target {target!r} in {source.name} is not a column of usable numbers"
        )
    kinds, left_out = _choose_inputs(table, choice, target, measured)

    columns: dict[str, Array] = {}
    causes = _causes(target, faults)
    for name, kind in kinds.items():
        if kind == NUMBER:
            columns[name], faults = screen(table, name)
            causes |= _causes(name, faults)
        else:
            columns[name] = table.labels(name)
            causes[f"{name} has no value"] = pd.isna(columns[name])
    if not keep_wild:
        complete = np.flatnonzero(~np.any([np.isnan(y), *causes.values()], axis=0))
        columns[target] = y
        causes |= _blank_wild_values(table, columns, complete)
        y = columns.pop(target)
    dropped = {cause: int(rows.sum()) for cause, rows in causes.items() if rows.any()}
    kept = np.flatnonzero(~np.any([np.isnan(y), *causes.values()], axis=0))
    if len(kept) < 2:
        why = "".join(f"; in {count:,}, {cause}" for cause, count in dropped.items())
        raise ValueError(
            f"{source.name} has fewer than two complete rows among {len(table):,}{why}"
        )

    every_row = pd.DataFrame({**columns, target: y}, copy=False)
    X = every_row[list(columns)].iloc[kept]
    X = X.astype({name: "category" for name, kind in kinds.items() if kind == CATEGORY})
    numbers = {name: columns[name][kept] for name, kind in kinds.items() if kind == NUMBER}
    remarks = [*source.notes, *_suspected_codes({**numbers, target: y[kept]})]
    numbers.pop(baseline or "", None)
    remarks += _near_copies(numbers, y[kept], target)
    measurements = pd.Series(y[kept], X.index, name=target)
    return TrainingRows(X, measurements, left_out, dropped, remarks, every_row)


def _blank_wild_values(table: Table, columns: dict[str, Array], rows: Array) -> dict[str, Array]:
    """Set them to NaN, and return their rows by cause. The last column is the target."""
    import pandas as pd

    from ...learning.wild import wild_cells

    numbers = [c[rows] if c.dtype == float else pd.factorize(c[rows])[0] for c in columns.values()]
    cells, causes = np.column_stack(numbers), {}
    limited = {table.find(name) for name in table.source.options.ranges}
    for name, wild in zip(columns, wild_cells(cells[:, :-1], cells[:, -1:]).T, strict=True):
        if wild.any() and name not in limited and columns[name].dtype == float:
            at = np.isin(np.arange(len(table)), rows[wild])
            first = columns[name][at][0]
            causes[f"{name} is a failed reading such as {first:.10g}; --range would allow it"] = at
            columns[name] = np.where(at, np.nan, columns[name])
    return causes


def _near_copies(numbers: dict[str, Array], y: Array, target: str) -> Iterator[str]:
    for name, values in numbers.items() if len(y) >= 10 else ():
        with np.errstate(all="ignore"):
            correlation = np.corrcoef(values, y)[0, 1]
        if abs(correlation) >= NEAR_COPY:
            yield (
                f"Note: {name} nearly copies the target (correlation {correlation:.4f}); "
                f"--exclude it unless it is known before {target} is"
            )


def _suspected_codes(numbers: dict[str, Array]) -> Iterator[str]:
    """A least or greatest value that is several ranges away from all the others."""
    for name, values in numbers.items():
        distinct, counts = np.unique(values, return_counts=True)
        for end, others in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 10 else ():
            if np.abs(others - distinct[end]).min() > 3 * np.ptp(others):
                yield (
                    f"Note: {name} is {distinct[end]:.10g} in {counts[end]:,} of the rows, far "
                    "from its other values; if that is a code, give --missing or --range"
                )


def _causes(name: str, faults: Array) -> dict[str, Array]:
    return {f"{name} {FAULTS[fault]}": faults == fault for fault in np.unique(faults) if fault}


def _choose_inputs(
    table: Table, choice: ColumnChoice, target: str, rows: Array
) -> tuple[dict[str, str], dict[str, str]]:
    """The kind of each input, and the reason for leaving each other column."""
    named = list(map(table.find, choice.inputs))
    categorical = list(map(table.find, choice.categorical))
    baseline = [table.find(choice.baseline)] if choice.baseline else []
    excluded = {
        column for name in choice.exclude for column in table.like(name) or [table.find(name)]
    }
    asked = dict.fromkeys([*named, *categorical, *baseline])
    if target in asked:
        raise ValueError(f"{target!r} is the target, so it cannot also be an input")
    for name in excluded.intersection(asked):
        raise ValueError(f"{name!r} is both asked for and excluded")

    kinds, left_out = {}, {}
    repeated = table.source.repeated
    for name in dict.fromkeys([*named, *table.columns]):
        reason = None
        if name == target:
            continue
        if name in excluded:
            reason = "excluded"
        elif named and name not in asked:
            reason = "not among --inputs"
        elif name not in asked and repeated & {name, name.rpartition(" (")[0]}:
            reason = "several columns have this name"
        elif name in categorical:
            kinds[name] = CATEGORY
        else:
            kind = kind_of(table, name, rows)
            reason = reason_to_leave(table, name, kind, rows)
            if name in asked:
                if kind == CATEGORY and name in baseline:
                    raise ValueError(f"the baseline {name!r} is not a column of numbers")
                if kind == CATEGORY and reason and reason != "it never changes":
                    hint = "" if is_time_column(table, name) else "; --categorical would use it"
                    raise ValueError(f"the input {name!r} is not numbers ({reason}){hint}")
                reason = None
            if not reason:
                kinds[name] = kind
        if reason:
            left_out[name] = reason
    if not kinds:
        why = "".join(f"; {name}: {reason}" for name, reason in left_out.items())
        raise ValueError(f"{table.source.name} has no input to learn from{why}; see --inputs")
    return kinds, left_out

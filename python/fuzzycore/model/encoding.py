"""From the user's columns to a system's inputs: categories become indicators, and lags and filters
are applied.

A *table* is the user's rows as float64, (rows, columns), with each category replaced by its
position in the column's list of categories, and NaN for a value that is missing.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import checks
from .checks import Array
from .filters import MAX_GAP, Filter
from .rows import Rows, column_labels

MAX_LAG = 10_000


class InputSource(NamedTuple):
    """Where one input of the system comes from."""

    name: str
    """As in the rules: `speed`, `speed[t-2]`, `speed[filtered]` or `grade=A`."""
    column: int
    lag: int
    """How many rows earlier the column is read."""
    category: int
    """The input is 1 where the table holds this code, and 0 elsewhere; -1 for a number."""
    filter: Filter | None = None


def label(value: Any) -> str | None:
    """A category as text, so that 7, 7.0 and "7" are one. None for a missing value."""
    if isinstance(value, float | np.floating):
        if value != value:
            return None
        return str(int(value)) if float(value).is_integer() else str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return str(value).strip() or None


def is_named(X: Any) -> bool:
    return isinstance(X, Mapping) or hasattr(X, "columns")


class Encoding:
    """The inputs are the columns but `baseline`, in order, each by lag and then by category.

    A column's filters follow its lags. With `gaps`, the user's rows may lack values. No input
    comes from the `unused` columns, and the `current` ones are read in the row itself. `numbers`
    are the columns that inputs come from, other than those of categories. If `order` has just the
    inputs' names, they come in that order instead.
    """

    def __init__(
        self,
        columns: Sequence[str],
        categories: Mapping[str, Sequence[str]],
        lags: Mapping[str, Sequence[int]],
        baseline: str | None = None,
        filters: Sequence[Filter] = (),
        gaps: bool = False,
        order: Sequence[str] | None = None,
    ) -> None:
        self.columns, self.gaps = tuple(columns), gaps
        filtered = [own.column for own in filters]
        if clash := {*filtered} & {*categories, baseline}:
            raise ValueError(f"the column {clash.pop()!r} is not an input of numbers, to filter")
        for name in [*categories, *lags, *filtered, *([] if baseline is None else [baseline])]:
            if name not in self.columns:
                raise ValueError(f"there is no column {name!r} among {self.columns}")
        self.codes = {
            name: {text: code for code, text in enumerate(texts)}
            for name, texts in categories.items()
        }
        lagged = [
            InputSource(
                name + (f"[t-{lag}]" if lag else "") + ("" if code < 0 else f"={text}"),
                column,
                checks.whole(f"a lag of {name!r}", lag, 0, MAX_LAG),
                code,
            )
            for column, name in enumerate(self.columns)
            if name != baseline
            for lag in lags.get(name, (0,))
            for text, code in self.codes.get(name, {"": -1}).items()
        ]
        places = {name: at for at, name in enumerate(self.columns)}
        others = [InputSource(own.name, places[own.column], 0, -1, own) for own in filters]
        self.sources = tuple(sorted(lagged + others, key=lambda source: source.column))
        named = {source.name: source for source in self.sources}
        if order and len(order) == len(self.sources) and named.keys() == {*order}:
            self.sources = tuple(named[name] for name in order)
        self.filtered_columns = sorted({source.column for source in others})
        read = {self.columns[source.column] for source in self.sources}
        self.unused = frozenset(self.columns) - read - {baseline}
        now = {self.columns[source.column] for source in self.sources if not source.lag}
        self.current = tuple(name for name in self.columns if name in now or name == baseline)
        self.numbers = tuple(
            name for name in self.columns if name in read and name not in categories
        )
        reaches = (checks.whole("taps", len(own.taps), 1, MAX_LAG) - 1 + MAX_GAP for own in filters)
        self.max_lag = max([0, *(source.lag for source in lagged), *reaches])

    def table(self, X: Any, *, strict: bool = True, argument: str = "X") -> Array:
        """Unless `strict`, missing values, infinities and unseen categories become NaN."""
        rows = self._rows(self._coded(X, strict, argument) if self.codes else X, argument)
        table = rows.take(0, rows.count)
        finite = np.isfinite(table)
        if finite.all():
            return table
        if strict:
            rows.require_finite(0, rows.count)
        return np.where(finite, table, np.nan)

    def tables(self, X: Any, step: int) -> tuple[int, Iterator[Array]]:
        """The number of rows, and their table `step` rows at a time."""
        if not self.codes:
            rows = self._rows(X, "X")
            return rows.count, rows.blocks(step)
        columns = [X[name] for name in self.columns if name in X] if isinstance(X, Mapping) else [X]
        counts = {len(column) if hasattr(column, "__len__") else 0 for column in columns}
        if len(counts) != 1 or (count := counts.pop()) <= step:
            whole = self.table(X)
            return len(whole), iter([whole])
        return count, (self._part(X, slice(at, at + step)) for at in range(0, count, step))

    def _rows(self, X: Any, argument: str) -> Rows:
        """Named columns that the model does not use need not be there."""
        if self.unused and (present := {*column_labels(X)} & {*self.columns} - self.unused):
            X = {name: X[name] for name in column_labels(X) if name in present}
            X |= dict.fromkeys(self.unused, np.zeros(np.shape(X[present.pop()])[:1]))
        return Rows(X, len(self.columns), self.columns, argument, self.gaps)

    def _part(self, X: Any, rows: slice) -> Array:
        def cut(values: Any) -> Any:
            return getattr(values, "iloc", values)[rows]

        try:
            if isinstance(X, Mapping):
                return self.table({name: cut(X[name]) for name in self.columns if name in X})
            return self.table(cut(X))
        except ValueError:
            self.table(X)  # for an error that counts rows from the start
            raise

    def inputs(self, table: Array, earlier: Array | None = None) -> Array:
        """(rows, inputs), with NaN where a value is missing or lies before the `earlier` rows."""
        if self.max_lag:
            past = np.full((self.max_lag, table.shape[1]), np.nan)
            if earlier is not None and len(earlier):
                past[-len(earlier) :] = earlier[-self.max_lag :]
            table = np.concatenate([past, table])
        return self.later_inputs(table)

    def later_inputs(self, table: Array) -> Array:
        """The inputs of all but the first `max_lag` rows."""
        inputs = np.empty((len(self.sources), len(table) - self.max_lag))
        for line, (_, column, lag, category, own) in zip(inputs, self.sources, strict=True):
            if own:
                own.apply(table[:, column], line)
                continue
            values = table[self.max_lag - lag : len(table) - lag, column]
            line[:] = values if category < 0 else (values == category) + 0 * values
        return inputs.T

    def table_of(self, inputs: Array) -> Array:
        """The reverse of `inputs`, with each column as it is at its least lag, or else NaN."""
        table = np.full((len(inputs), len(self.columns)), np.nan)
        pairs = sorted(zip(inputs.T, self.sources, strict=True), key=lambda own: -own[1].lag)
        for line, source in pairs:
            own = table[:, source.column]
            if not source.filter:
                own[:] = line if source.category < 0 else np.where(line, source.category, own)
        return table

    def _coded(self, X: Any, strict: bool, argument: str) -> Any:
        if not is_named(X):
            cells = np.asarray(X, dtype=object)
            if cells.ndim != 2 or cells.shape[1] != len(self.columns):
                raise ValueError(
                    f"{argument} must have shape (rows, {len(self.columns)}), not {cells.shape}"
                )
            X = dict(zip(self.columns, cells.T, strict=True))
        coded = {name: X[name] for name in column_labels(X)}
        for name in self.codes.keys() & coded.keys() - self.unused:
            codes, cells = self.codes[name], np.asarray(coded[name], dtype=object)
            if cells.ndim != 1:
                raise ValueError(f"{argument}[{name!r}] must be one column, not {cells.shape}")
            values = cells.tolist()
            found = {value: codes.get(label(value) or "", np.nan) for value in set(values)}
            coded[name] = np.fromiter(map(found.__getitem__, values), float, len(values))
            for row in np.flatnonzero(np.isnan(coded[name])) if strict else ():
                if (text := label(values[row])) is None and self.gaps:
                    continue
                fault = "is missing" if text is None else f"is {text!r}, which training did not see"
                raise ValueError(
                    f"row {row} of {argument}[{name!r}] {fault}; "
                    f"its categories are {', '.join(map(repr, codes))}"
                )
        return coded

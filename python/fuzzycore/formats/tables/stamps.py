"""Which columns of a table hold the time of each row, and those times in seconds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...model.checks import Array
from ...model.sampling import Sampling, as_seconds
from .cells import CLOCK, is_text, matches
from .dates import ORDERS, DateOrderError
from .roles import NUMBER, TIME_STAMPS, kind_of, reason_to_leave
from .table import Table
from .times import is_time_column, parse_times, times_of_day
from .zones import has_zone

HEAD = 200  # rows, from which a column is judged
DAY = 86_400


class Stamps(NamedTuple):
    columns: tuple[str, ...]
    """One, or a date and then a time of day."""
    seconds: Array
    """Since 1970, with NaN for a row that has no time."""
    is_count: bool = False
    """Whether they are plain numbers instead, in a unit that is not known."""
    date_order: str | None = None
    """The one that was taken, where the dates allow several."""

    @property
    def name(self) -> str:
        return " and ".join(self.columns)


def time_columns(table: Table, given: str | None = None) -> list[tuple[str, ...]]:
    """The candidates in the table's order, with a date and the time of day after it as one."""
    head = replace(table, cells=table.cells.slice(0, HEAD))
    named = [table.find(given)] if given else []
    names = [name for name in head.distinct_columns if name in named or _holds_times(head, name)]
    clocks = [name for name in names if _is_clock(head, name)]
    found: list[tuple[str, ...]] = []
    for name in (name for name in names if name not in clocks):
        own = [*(clock for clock in clocks if names.index(clock) > names.index(name)), *clocks][:1]
        found.append((name, *own) if own and _is_date(head, name) else (name,))
    found += [(clock,) for clock in clocks if not any(clock in own for own in found)]
    return [own for own in found if set(named) <= set(own)]


def readable_stamps(table: Table, given: str | None = None) -> Iterator[Stamps]:
    """Those of each candidate. One that cannot be read is an error only if it was `given`."""
    for columns in time_columns(table, given):
        with suppress(*(() if given else (ValueError,))):
            yield read_stamps(table, columns)


def read_stamps(table: Table, columns: tuple[str, ...], date_order: str | None = None) -> Stamps:
    """Dates that allow several orders take `date_order`, or else the one with the least steps."""
    try:
        return Stamps(columns, _seconds(table, columns))
    except DateOrderError:
        found = []
        for order in ORDERS:
            with suppress(DateOrderError):
                own = replace(table, source=replace(table.source, date_order=order))
                found.append(Stamps(columns, _seconds(own, columns), date_order=order))

        def doubt(own: Stamps) -> tuple[int, bool, float]:
            known = own.seconds[~np.isnan(own.seconds)]
            return -len(known), own.date_order != date_order, np.abs(np.diff(known)).sum()

        return min(found, key=doubt)
    except ValueError:
        if (
            is_time_column(table, columns[0])
            or np.isnan(numbers := table.numbers(columns[0])).all()
        ):
            raise
        return Stamps(columns, numbers, is_count=True)


def is_zoned(table: Table, stamps: Stamps) -> bool:
    """Whether the stamps say their time zone."""
    head, name = replace(table, cells=table.cells.slice(0, HEAD)), stamps.columns[0]
    column = head.column(name)
    if is_text(column):
        return any(map(has_zone, filter(None, head.labels(name))))
    return bool(getattr(column.type, "tz", None))


def require_shared_times(table: Table) -> None:
    """An export with a column of times before each tag has rows only as far as those agree."""
    head, names = replace(table, cells=table.cells.slice(0, HEAD)), table.columns[::2]
    if len(table.columns) < 6 or {*names} - {*head.distinct_columns}:
        return
    if not all(is_time_column(head, name) for name in names):
        return
    first, *others = (read_stamps(table, (name,)).seconds for name in names)
    slack = sampling.period / 2 if (sampling := Sampling.of(np.unique(first))) else np.inf
    for name, seconds in zip(names[1:], others, strict=True):
        for row in np.flatnonzero(np.abs(seconds - first) > slack):
            raise ValueError(
                f"in data row {table.start + row + 1:,} of {table.source.name}, {name!r} is not "
                f"the time in {names[0]!r}; export the tags at shared times, or one below the "
                "other for --pivot"
            )


class ChunkTimes:
    """The seconds of consecutive chunks, whose days count on from one chunk to the next."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self.columns = columns
        self._last: Any = None  # the cells of the latest row that had a time
        self._seconds = 0.0

    def of(self, table: Table) -> Array:
        cells = table.cells.select(list(map(table.find, self.columns)))
        follows = self._last is not None and self._last.schema == cells.schema
        cells = pa.concat_tables([self._last, cells]) if follows else cells
        own = Table(cells, table.source, table.start)
        seconds = read_stamps(own, tuple(cells.column_names)).seconds
        if follows and not np.isnan(seconds[0]):
            seconds = seconds + (self._seconds - seconds[0])
        for row in np.flatnonzero(~np.isnan(seconds))[-1:]:
            self._last, self._seconds = cells.take([row]), seconds[row]
        return seconds[int(follows) :]


def _holds_times(head: Table, name: str) -> bool:
    rows = np.arange(len(head))
    with suppress(ValueError):  # numbers that cannot be read are no times
        return is_time_column(head, name) or (
            kind_of(head, name, rows) == NUMBER
            and reason_to_leave(head, name, NUMBER, rows) == TIME_STAMPS
        )
    return False


def _is_clock(head: Table, name: str) -> bool:
    column = head.column(name)
    if is_text(column):
        return bool(matches(column, rf"(?i)\s*{CLOCK}\s*").sum() * 2 > len(column))
    return pa.types.is_time(column.type)


def _is_date(head: Table, name: str) -> bool:
    with suppress(ValueError):
        return not np.nansum(read_stamps(head, (name,)).seconds % DAY)
    return False


def _seconds(table: Table, columns: tuple[str, ...]) -> Array:
    try:
        seconds = as_seconds(parse_times(table, columns[0]))
    except DateOrderError:
        raise
    except ValueError:
        seconds = as_seconds(parse_times(table, columns[0], any_zone=True))
    for clock in columns[1:]:
        seconds = seconds + times_of_day(table, clock)
    return seconds

"""Exports with one row per tag and time: recognising them, and giving each tag a column."""

import shlex
from contextlib import suppress
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import MAX_INPUTS
from .cells import as_text, is_text, plain
from .table import Table
from .times import is_time_column

MOST_CELLS = 200_000_000
_TAGS = {"tag", "tagname", "tagid", "variable", "parameter", "signal", "point", "item", "sensor"}
_VALUES = {"value", "val", "reading", "measurement"}


def refuse_if_tag(table: Table, name: str) -> None:
    """Raise if `name`, which is not a column, comes again and again in the cells of one."""
    for column in table.distinct_columns:
        if is_text(cells := table.column(column)):
            for found in pc.value_counts(cells.drop_null())[:MAX_INPUTS].to_pylist():
                if found["counts"] > 1 and plain(found["values"]) == plain(name):
                    _refuse(table, column)


def refuse_if_values(table: Table, target: str) -> None:
    """Raise if `target` is the column that holds every tag's values."""
    if plain(target) in _VALUES:
        for column in table.distinct_columns:
            if plain(column) in _TAGS | {"name"} and is_text(table.column(column)):
                _refuse(table, column)


def _refuse(table: Table, tag: str) -> NoReturn:
    others = [name for name in table.distinct_columns if name != tag]
    time = next((name for name in others if is_time_column(table, name)), "TIME")
    value = next((name for name in others if plain(name) in _VALUES), "VALUE")
    raise ValueError(
        f"{table.source.name} has one row per tag and time, with the tags in {tag!r}; to give "
        f"each tag a column, pivot it with --pivot {shlex.quote(f'{time},{tag},{value}')}"
    )


def pivoted(table: Table) -> Table:
    """One row per time, in time order. Times must agree exactly: nothing is interpolated."""
    time, tag, value = map(table.find, table.source.options.pivot or ())
    name = table.source.name
    times, tags = (
        pc.dictionary_encode(pc.utf8_trim_whitespace(as_text(table.column(column))))
        for column in (time, tag)
    )
    rows, columns = len(times.dictionary), len(tags.dictionary)
    if columns > MAX_INPUTS or rows * columns > MOST_CELLS:
        raise ValueError(
            f"--pivot would give {name} {rows:,} rows of {columns:,} columns; check that it names "
            "the time, the tag and the value in that order, or export fewer tags"
        )
    row, column = times.indices.to_numpy(), tags.indices.to_numpy()
    place = np.full((columns, rows), -1, np.int32)
    place[column, row] = np.arange(len(table))
    values = table.column(value)
    written = as_text(values)
    clash = pc.not_equal(written, written.take(place[column, row]))
    if (at := pc.index(clash, True).as_py()) >= 0:
        raise ValueError(f"{name} has two values of {tags[at].as_py()!r} at {times[at].as_py()}")
    if columns > 1 and (place >= 0).sum(axis=0).max() == 1:
        raise ValueError(f"no two tags of {name} share a time; export them at a fixed interval")

    first = np.unique(row, return_index=True)[1]
    order = np.arange(rows)
    with suppress(ValueError):  # keys that are not times keep the file's order
        order = np.argsort(table.times(time)[first], kind="stable")
    wide = {time: table.column(time).take(first[order])}
    for label, found in zip(tags.dictionary.to_pylist(), place[:, order], strict=True):
        wide[f"{label} (tag)" if label == time else label] = values.take(
            pa.array(found, mask=found < 0)
        )
    table.source.decimal_marks = table.source.header_row = None
    return Table(pa.table(wide), table.source)

"""Exports with one row per tag and time: giving each tag a column."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import MAX_INPUTS, Array
from .alignment import scans, without_repeated_hours
from .cells import as_text, matches
from .quality import good_readings
from .table import Table
from .times import is_time_column, possible_times

MOST_CELLS = 200_000_000
_PANEL_EVENT = r"\$RT_\w+\$"  # a Siemens panel's marks for its stops and its count of lines


def pivoted(table: Table) -> Table:
    """One row per scan, in time order, less the values of bad quality. Nothing is interpolated."""
    source = table.source
    time, tag, value = map(table.find, source.options.pivot or ())
    unplaced = matches(as_text(table.column(tag)), rf"\s*|{_PANEL_EVENT}")
    table = _without(table, unplaced | matches(as_text(table.column(time)), r"\s*"))
    tags, values = _coded(table, tag), _coded(table, value).indices.to_numpy()
    column = tags.indices.to_numpy()
    _require_modest(len(tags.dictionary), 1, table)
    row = _rows(table, time, column, values)
    rows, columns = int(row.max()) + 1, len(tags.dictionary)
    _require_modest(columns, rows, table)

    place = np.full((columns, rows), -1, np.int32)
    place[column, row] = 0
    if columns > 1 and (place == 0).sum(axis=0).max() == 1:
        raise ValueError(
            f"no two tags of {source.name} share a time; export them at a fixed interval"
        )
    others = [name for name in table.distinct_columns if name not in (time, tag, value)]
    good = np.flatnonzero(good_readings(table, others))
    place[:] = -1
    place[column[good], row[good]] = good
    for at in good[values[good] != values[place[column[good], row[good]]]][:1].tolist():
        when = as_text(table.column(time).slice(at, 1))[0].as_py()
        raise ValueError(f"{source.name} has two values of {tags[at].as_py()!r} at {when}")

    wide = {time: table.column(time).take(np.unique(row, return_index=True)[1])}
    readings = table.column(value)
    for label, found in zip(tags.dictionary.to_pylist(), place, strict=True):
        wide[f"{label} (tag)" if label == time else label] = readings.take(
            pa.array(found, mask=found < 0)
        )
    source.rows, source.decimal_marks, source.header_row = rows, None, None
    return Table(pa.table(wide), source)


def _coded(table: Table, name: str) -> Any:
    return pc.dictionary_encode(pc.utf8_trim_whitespace(as_text(table.column(name))))


def _without(table: Table, unplaced: Array) -> Table:
    source = table.source
    if unplaced.all():
        raise ValueError(f"no row of {source.name} has both a time and a tag")
    if not unplaced.any():
        return table
    source.notes.append(f"{unplaced.sum():,} rows of {source.name} lack a time or a tag")
    return Table(table.cells.filter(~unplaced), source)


def _require_modest(columns: int, rows: int, table: Table) -> None:
    if columns > MAX_INPUTS or rows * columns > MOST_CELLS:
        size = f"{rows:,} rows of " * (rows > 1) + f"{columns:,} columns"
        raise ValueError(
            f"--pivot would give {table.source.name} {size}; check that it names the time, the "
            "tag and the value in that order, or export fewer tags"
        )


def _rows(table: Table, time: str, tags: Array, values: Array) -> Array:
    """Each reading's row. Keys that are not times, such as batch numbers, keep the file's order."""
    keys = _coded(table, time)
    try:
        readings = list(possible_times(table, time, tags))
    except ValueError:
        if is_time_column(table, time):
            raise
        seconds = table.numbers(time)
        if not (np.abs(seconds) < 1e12).all() or (seconds == np.round(seconds)).all():
            return keys.indices.to_numpy()
        return scans(np.round(seconds * 1e6).astype("datetime64[us]"), tags)
    for at in np.flatnonzero(np.isnat(readings[0]))[:1].tolist():
        raise ValueError(f"{keys[at].as_py()!r} in {time!r} of {table.source.name} is not a time")
    first, *others = (scans(without_repeated_hours(own, tags, values), tags) for own in readings)
    if any((other != first).any() for other in others):
        table.times(time)  # raises, as the order of day and month matters
    return first

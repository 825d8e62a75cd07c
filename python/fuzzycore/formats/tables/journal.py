"""A sensor's journal as a table: a row for each sample, with its readings and its measurement.

The sensor's own estimates are left out, or a fit would take them for inputs.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from ...model.encoding import label
from .. import journal
from ..atomic import PathLike
from ..model_file import from_bytes
from .options import TableFile

ROWS = 50_000
# A sample that was estimated again counts once.
SAMPLES = f"""{journal.RECORDS} WHERE e.key IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM estimates WHERE key = e.key AND sample = e.sample AND sequence > e.sequence
    AND clock >= e.clock AND m.sequence IS NULL
) ORDER BY e.sequence"""
# Of each reading: how often it is text, and how often a number.
COLUMNS = """SELECT j.key, sum(j.type = 'text'), sum(j.type IN ('real', 'integer'))
FROM estimates, json_each(readings) j GROUP BY j.key ORDER BY min(j.id)"""


def journal_chunks(path: PathLike, source: TableFile) -> Iterator[Any]:
    try:
        with closing(journal.connect(path)) as database:
            database.execute("BEGIN")  # one view of a journal that is still being written
            yield from _chunks(database, source)
    except sqlite3.Error as error:
        raise ValueError(f"{source.name} is a damaged journal: {error}") from None


def _chunks(database: sqlite3.Connection, source: TableFile) -> Iterator[Any]:
    counts = 'SELECT count(key), count(time), count("group") FROM estimates'
    total, times, groups = database.execute(counts).fetchone()
    if not total:
        raise ValueError(f"the journal {source.name} has no estimate with a key")
    output, file = database.execute(
        "SELECT output, file FROM models ORDER BY rowid DESC"
    ).fetchone()
    source.categorical = frozenset([*from_bytes(file).categories, *["group"] * bool(groups)])
    is_text = {
        name: texts > numbers or name in source.categorical
        for name, texts, numbers in database.execute(COLUMNS)
    }
    is_text.pop(output, None)
    cursor = database.execute(SAMPLES)
    while records := cursor.fetchmany(ROWS):
        rows = [journal.readings_of(own["corrected"] or own["readings"]) for own in records]
        columns = {
            name: _column([row.get(name) for row in rows], is_text[name]) for name in is_text
        }
        if times:
            stamps = [own["time"] and round(own["time"] * 1e6) for own in records]
            columns = {"time": pa.array(stamps, pa.timestamp("us", "UTC"))} | columns
        if groups and "group" not in columns:
            columns["group"] = _column([own["group"] for own in records], True)
        measured = [
            own["measured"] if own["outcome"] in journal.BELIEVED else None for own in records
        ]
        source.rows += len(records)
        source.done = source.rows / total
        yield pa.table(columns | {output: _column(measured, False)})


def _column(cells: list[Any], is_text: bool) -> Any:
    if is_text:
        return pa.array(list(map(label, cells)), pa.string())
    return pa.array(list(map(_number, cells)), pa.float64())


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return None

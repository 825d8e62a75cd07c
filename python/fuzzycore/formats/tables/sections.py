"""Files that were joined end to end: each further header starts a section of the one table."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .buffers import cells_with, string_bytes
from .cells import are_readings, as_text, is_no_value, is_number, is_text, normalised
from .layout import Row, has_readings
from .options import Layout, TableFile
from .schemas import column_keys


class Piece(NamedTuple):
    cells: Any
    section: int
    """The number of further headers above it."""


def sections(chunks: Iterator[Any], source: TableFile) -> Iterator[Piece]:
    """The chunks less empty rows and further headers, with the columns in the first one's order."""
    section, start = 0, 0
    order: list[int | None] | None = None
    units: list[Row] = []
    for cells in chunks:
        layout = source.layout
        assert layout
        source.rows += len(cells)
        headers = dict(_headers(cells, layout, source, start))
        first = 0
        for end in [*headers, len(cells)]:
            rows = _without_empty_rows(cells.slice(first, end - first))
            while units and len(rows):
                if _cells_of(row_of(rows, 0, layout)) == _cells_of(units[0]):
                    rows, units = rows.slice(1), units[1:]
                else:
                    units = []
            source.rows -= end - first - len(rows)
            yield Piece(rows if order is None else _reordered(rows, order), section)
            if end in headers:
                section, order, units = section + 1, headers[end], layout.below
                source.rows -= 1
            first = end + 1
        start += len(cells)
    if section:
        times = "once more" if section == 1 else f"{section:,} more times"
        source.notes.append(f"{source.name} has its header {times}; columns are matched by name")


def row_of(cells: Any, at: int, layout: Layout) -> Row:
    """The filled cells of a row of an Arrow table, by their position in the file."""
    texts = (as_text(column.slice(at, 1))[0].as_py().strip() for column in cells.columns)
    return {position: text for position, text in zip(layout.names, texts, strict=True) if text}


def without_titles(cells: Any, layout: Layout) -> Any:
    """The end of a section, less the rows that stand above the next header as above the first."""
    for title in reversed(layout.above):
        row = row_of(cells, len(cells) - 1, layout) if len(cells) else {}
        if not row or row.keys() != title.keys() & layout.names.keys():
            break
        first = min(row)
        if normalised(row[first]) != normalised(title[first]) and (
            has_readings(row) or len(row) == len(layout.names)
        ):
            break
        cells = cells.slice(0, len(cells) - 1)
    return cells


def _cells_of(row: Row) -> list[str]:
    """What a row of units or limits has again below a further header. Limits may change."""
    return sorted(cell for cell in row.values() if not is_number(cell))


def _headers(
    cells: Any, layout: Layout, source: TableFile, start: int
) -> Iterator[tuple[int, list[int | None] | None]]:
    """Each row that is a header, and where it has each column; None if in the same places."""
    if not (layout.header and len(cells)):
        return
    first = [layout.header.get(position, "") for position in layout.names]
    keys, known = column_keys(first), set(map(normalised, filter(None, first)))
    numeric = [at for at, position in enumerate(layout.names) if position in layout.numeric]
    titles = {normalised(row[min(row)]) for row in layout.above}
    units = [_cells_of(row) for row in layout.below if row != layout.header]
    rows = _rows_of_words(cells, numeric, first)
    columns = (as_text(column.take(rows)).to_pylist() for column in cells.columns if len(rows))
    for at, texts in zip(rows.tolist(), zip(*columns, strict=True), strict=True):
        names = [text.strip("\ufeff").strip() for text in texts]
        own = column_keys(names)
        unknown = [name for name, key in zip(names, own, strict=True) if name and key not in keys]
        named = sum(normalised(name) in known for name in names)
        if (normalised(names[0]) in titles and not named) or sorted(filter(None, names)) in units:
            continue
        if own == keys and (numeric or len(names) > 1):
            yield at, None
        elif not unknown and named > 1 and (numeric or named == len(known)):
            yield at, [own.index(key) if key in own else None for key in keys]
        elif numeric and _is_another_header(cells, at, names, numeric, source):
            raise ValueError(
                f"{source.name} has a second header in data row {start + at + 1:,}, with other "
                f"columns than the first ({', '.join(filter(None, names[:10]))}); save each table "
                "as a file of its own, or give --missing if these words stand for no value"
            )


def _is_another_header(
    cells: Any, at: int, names: list[str], numeric: list[int], source: TableFile
) -> bool:
    """Different words where the numbers go. Excuses for missing values are rarely all different."""
    words = [names[column] for column in numeric if names[column]]
    if any(is_no_value(word) or word in source.options.missing for word in words):
        return False
    if not words or len(set(words)) < len(words):
        return False
    first = list(map(normalised, cells.column_names))
    if any(normalised(word) in first for word in words):
        return True
    if not all(names) or len(set(names)) < len(names):
        return False
    apart = at > 0 and not len(_without_empty_rows(cells.slice(at - 1, 1)))
    return any(map(operator.eq, map(normalised, names), first)) or apart or len(words) > 2


def _rows_of_words(cells: Any, numeric: list[int], names: list[str]) -> Any:
    """Those with letters where the numbers go, and no number or time stamp that is not a name."""
    lettered = np.full(len(cells), not numeric)
    for column in (cells.column(at) for at in numeric):
        if is_text(column):
            characters, offsets = string_bytes(
                column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            )
            if characters.max(initial=0) > ord("9"):
                letters = (characters > ord("9")) & (characters | 32 != ord("e"))  # an exponent
                lettered |= cells_with(letters, offsets)
    rows, known = np.flatnonzero(lettered), pa.array(names)
    for column in cells.columns:
        if len(rows):
            text = as_text(column.take(rows))
            rows = rows[~are_readings(text) | pc.is_in(text, known).to_numpy()]
    return rows


def _reordered(cells: Any, order: list[int | None]) -> Any:
    blank = pa.repeat("", len(cells))
    columns = [blank if at is None else cells.column(at) for at in order]
    columns = [
        column if column.type == field.type else as_text(column).cast(field.type)
        for column, field in zip(columns, cells.schema, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=cells.schema)


def _without_empty_rows(cells: Any) -> Any:
    """In a table of one column an empty row is an empty cell, and stays."""
    filled = None
    for column in cells.columns if cells.num_columns > 1 else ():
        here = pc.is_valid(column)
        if is_text(column):
            here = pc.not_equal(pc.utf8_trim_whitespace(column), "").fill_null(False)
        filled = here if filled is None else pc.or_(filled, here)
        if pc.all(filled).as_py():
            return cells
    return cells if filled is None else cells.filter(filled)

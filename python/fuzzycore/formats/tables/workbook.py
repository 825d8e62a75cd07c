"""Writing an Excel workbook. Text is written as text, so that no cell becomes a formula."""

import datetime
import io
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ...model.checks import Array
from .cells import as_text, matches, normalised
from .options import TableFile
from .table import Table

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_AS_A_NUMBER_SHOWS = r"|0|-?[1-9]\d{0,10}|-?(0|[1-9]\d{0,6})\.(0|\d{0,7}[1-9])"


@contextmanager
def workbook_writer(file: IO[bytes], numbers: Sequence[str]) -> Iterator[Callable[..., None]]:
    """Chunks are gathered first, so that too many rows are refused before the slow part."""
    chunks: list[Any] = []
    readings: list[list[Array | None]] = []
    known = set(map(normalised, numbers))

    def gather(cells: Any, origin: Table | None = None) -> None:
        chunks.append(cells)
        if sum(map(len, chunks)) > MOST_ROWS or cells.num_columns > MOST_COLUMNS:
            raise ValueError(
                f"an Excel sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns; "
                "write .csv or .parquet instead"
            )
        own = Table(cells, TableFile(""))
        readings.append(
            [
                _measured(column, name, origin if origin and origin.like(name) else own, known)
                for name, column in zip(own.columns, cells.columns, strict=True)
            ]
        )

    yield gather
    measured = [
        None if any(part is None for part in parts) else np.concatenate(parts)
        for parts in zip(*readings, strict=True)
    ]
    file.write(_workbook(pa.concat_tables(chunks), measured))


def _workbook(cells: Any, measured: list[Array | None]) -> bytes:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    names = cells.column_names
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = Workbook(content, {**settings, "default_date_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet("predictions")
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 19)
        try:
            sheet.write_row(0, 0, names)
            for start in range(0, len(cells), 10_000):
                columns = [
                    _values(column.slice(start, 10_000), None if own is None else own[start:])
                    for column, own in zip(cells.columns, measured, strict=True)
                ]
                for row, values in enumerate(zip(*columns, strict=True), start + 1):
                    sheet.write_row(row, 0, values)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    if len(text) > MOST_CHARACTERS:
        raise ValueError(
            f"row {row:,} has a cell of over {MOST_CHARACTERS:,} characters, which Excel cannot "
            "hold; write .csv or .parquet instead"
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, column, text) if text else 0


def _measured(column: Any, name: str, origin: Table, known: set[str]) -> Array | None:
    """The numbers that a column was read as, if it is `known` to be numbers or looks like them."""
    kind = column.type
    if pa.types.is_primitive(kind) and not pa.types.is_duration(kind):
        return None
    amounts = pa.types.is_duration(kind) or normalised(name) in known
    if amounts or matches(as_text(column), _AS_A_NUMBER_SHOWS).all():
        with suppress(ValueError, KeyError):  # a decimal mark in doubt, or a repeated name
            return origin.numbers(name)
    return None


def _values(column: Any, numbers: Any) -> list[Any]:
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        column = column.cast(pa.timestamp("us"), safe=False)
    elif not (
        pa.types.is_floating(kind)
        or pa.types.is_integer(kind)
        or pa.types.is_boolean(kind)
        or pa.types.is_date(kind)
    ):
        column = as_text(column)
    values = [_held_exactly(value) for value in column.to_pylist()]
    if numbers is None:
        return values
    return [
        v if np.isnan(n) else n
        for v, n in zip(values, numbers[: len(values)].tolist(), strict=True)
    ]


def _held_exactly(value: Any) -> Any:
    """As text, if Excel has no such number or date."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    too_long = isinstance(value, int) and abs(value) >= 10**15
    return (
        str(value)
        if too_long or (isinstance(value, datetime.date) and value.year < 1901)
        else value
    )

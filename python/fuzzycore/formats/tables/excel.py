"""One sheet of a workbook. A column of numbers, dates or durations keeps its type."""

import datetime
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa

from .cells import reads_either_way
from .layout import HEAD_ROWS, find_layout, numeric_positions
from .options import TableFile


def excel_chunks(file: IO[bytes], source: TableFile) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    from .xlsx import read_package

    package = read_package(file, source.name)
    try:
        with warnings.catch_warnings():  # merged cells are not used, so either default will do
            warnings.filterwarnings("ignore", "The default load_merged_cells")
            sheet = _sheet(CalamineWorkbook.from_filelike(file), source)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"{source.name} is not a workbook, or is damaged: {error}") from None
    if uncalculated := package.uncalculated(sheet.name) if package else []:
        source.notes.append(
            f"{len(uncalculated):,} formulas in {source.name} were never calculated, and are "
            "empty; to use them, recalculate the workbook in a spreadsheet and save it"
        )
    for row, column in uncalculated:
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = ""
    layout = find_layout(_head(rows, source.options.header_row or 0), source)
    body = rows[layout.first_row :]
    names = {
        at: layout.names.get(at, f"column_{at + 1}")
        for at in range(len(rows[0]))
        if at in layout.names or any(row[at] != "" for row in body)
    }
    source.layout = replace(layout, names=names)
    yield pa.table({name: _column([row[at] for row in body]) for at, name in names.items()})


def _sheet(book: Any, source: TableFile) -> Any:
    """The sheet that was asked for, or the only visible one that holds a table of numbers."""
    from python_calamine import SheetVisibleEnum

    names, wanted = book.sheet_names, source.options.sheet
    if wanted is not None:
        for name in sorted(names, key=lambda name: name != wanted):
            if name.casefold() == wanted.casefold():
                return book.get_sheet_by_name(name)
        raise ValueError(f"{source.name} has no sheet {wanted!r}; it has {', '.join(names)}")
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name) for name in shown or names]
    tables = [
        sheet
        for sheet in sheets
        if sheet.height > 1 and numeric_positions(_head(sheet.to_python(nrows=HEAD_ROWS)))
    ]
    if len(tables) > 1:
        found = ", ".join(repr(sheet.name) for sheet in tables)
        raise ValueError(f"{source.name} has tables on the sheets {found}; choose one with --sheet")
    return (tables or sheets)[0]


def _head(rows: list[list[Any]], more: int = 0) -> list[list[str]]:
    return [list(map(_text, row)) for row in rows[: HEAD_ROWS + more]]


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + "0" * reads_either_way(text)  # a true number's point is never for thousands


def _as_clock(cell: Any) -> str:
    """Formatted as h:mm:ss, a day or more comes as a date just after the workbook's epoch."""
    if not isinstance(cell, datetime.date):
        return _text(cell)
    moment = datetime.datetime.fromisoformat(str(cell))
    hours = 24 * (moment.timetuple().tm_yday - (cell.year == 1904)) + moment.hour
    return f"{hours}{moment.time().isoformat()[2:]}"


def _column(cells: list[Any]) -> Any:
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        return pa.array([None if value is None else float(value) for value in values])
    dates = (value for value in values if isinstance(value, datetime.date))
    if kinds & {datetime.date, datetime.datetime} and all(
        date.year in (1900, 1904) and date.month < 3 for date in dates
    ):
        return pa.array(list(map(_as_clock, cells)), "str")
    if kinds == {datetime.date, datetime.datetime}:  # midnight is read as a bare date
        return pa.array([value and datetime.datetime.fromisoformat(str(value)) for value in values])
    if kinds in ({datetime.date}, {datetime.datetime}, {datetime.timedelta}):
        return pa.array(values)
    return pa.array(list(map(_text, cells)), "str")

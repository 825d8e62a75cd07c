"""Finding the header, a row of units and rows of totals in a grid of text, whatever its format."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median_high
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .cells import as_text, is_no_value, is_number, is_text, is_time_stamp
from .options import Source

HEAD_ROWS = 500  # the header is looked for among these
_UNIT_SIGN = re.compile(r"^[\[(]|[°%/]")
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|min(imum)?|max(imum)?|count):?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]
    """By position in a row. A position with neither a name nor values is left out."""
    first_row: int
    """Where the data starts, counted from 0."""


def find_layout(head: list[list[str]], source: Source) -> Layout:
    rows = [{at: cell.strip() for at, cell in enumerate(row) if cell.strip()} for row in head]
    if not any(rows):
        raise ValueError(f"{source.name} is empty")
    numeric = numeric_positions(head)
    given = source.options.header_row
    if given and not (given <= len(rows) and rows[given - 1]):
        raise ValueError(f"row {given} of {source.name} is empty, so it cannot be the --header-row")
    header = given - 1 if given else _find_header(rows, numeric, source)
    source.header_row = header + 1
    if any(rows[:header]) and not given:
        source.notes.append(f"The header of {source.name} is row {header + 1}")

    first = header + 1
    below = next((at for at in range(first, len(rows)) if rows[at]), None)
    units = source.options.units_row
    if below and (_is_units(rows[below], rows[below + 1 :], numeric) if units is None else units):
        source.notes.append(f"Row {below + 1} of {source.name} is taken as units, not as data")
        first = below + 1

    width = len(head[header])
    used = sorted({at for row in rows[header:] for at in row if at < width})
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for at in used:
        name = " ".join(rows[header].get(at, f"column_{at + 1}").splitlines())
        while seen[name]:
            source.repeated.add(name)
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        names[at] = name
    return Layout(names, first)


def numeric_positions(head: list[list[str]]) -> set[int]:
    """The columns that hold mostly numbers, judged on the last rows, below any preamble."""
    filled = [row for row in head if any(map(str.strip, row))]
    votes: Counter[int] = Counter()
    for row in filled[len(filled) // 2 :][-50:]:
        for at, cell in enumerate(row):
            votes[at] += 2 if is_number(cell) else 0 if is_no_value(cell) else -1
    return {at for at, vote in votes.items() if vote > 0}


def _find_header(rows: list[dict[int, str]], numeric: set[int], source: Source) -> int:
    """Of the full rows above the first numbers, the one with the most different words."""
    sizes = [len(row) for row in rows if row]
    usual = median_high(sizes[len(sizes) // 2 :])
    found: list[int] = []
    for at, row in enumerate(rows):
        if len(row) <= usual / 2 and not (len(row) == 1 and usual == 2 and 0 not in row):
            continue
        cells = [cell for position, cell in row.items() if position in numeric]
        if not any(map(is_number, cells)):
            if not (found and numeric and all(map(is_no_value, cells))):
                found.append(at)
            continue
        if not found and not all(is_number(cell) or is_no_value(cell) for cell in cells):
            return at  # some names are numbers, as wavelengths are
        if found or len(row) > 2 or usual <= 2:  # a pair above a wider table is a detail of it
            break
    if not found:
        raise ValueError(
            f"{source.name} has no row of column names above its numbers; add one, or name the "
            "row with --header-row, or the separator with --separator"
        )
    if not numeric:
        return max(found, key=lambda at: len(rows[at]))
    named = [at for at in found if not any(map(is_time_stamp, rows[at].values()))] or found
    most = max(len(set(rows[at].values())) for at in named)
    best = [at for at in named if len(set(rows[at].values())) == most]
    # Of equals, the first; unless an empty row sets it apart, as it does the details of an export.
    apart = [at for at in best if at and not rows[at - 1]]
    return apart[-1] if apart and not _is_units(rows[apart[-1]], [], numeric, True) else best[0]


def _is_units(
    row: dict[int, str], later: list[dict[int, str]], numeric: set[int], surely: bool = False
) -> bool:
    """Words where the numbers go, which do not come again as a historian's excuses would."""
    if any(is_number(cell) or is_time_stamp(cell) for cell in row.values()):
        return False
    words = {cell for at, cell in row.items() if at in numeric and not is_no_value(cell)}
    if surely:
        return any(map(_UNIT_SIGN.search, words))
    for at in row.keys() - numeric:
        if re.search(r"(?<!m)\d", row[at]) or any(other.get(at) == row[at] for other in later):
            return False  # an identifier or a category
    if set(row.values()) == {"-"}:
        return True
    if not any(len(word) <= 10 or _UNIT_SIGN.search(word) for word in words):
        return False
    return not any(other.get(at) in words for other in later for at in numeric)


def without_empty_rows(cells: Any) -> Any:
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


def without_footer(cells: Any, source: Source) -> Any:
    """The last chunk of a table, less rows such as "Total" at its end."""
    count = len(cells)
    while count:
        row = [as_text(column.slice(count - 1, 1))[0].as_py() for column in cells.columns]
        at, word = next(((at, cell) for at, cell in enumerate(row) if cell.strip()), (0, ""))
        if word:
            if count == 1 or not _SUMMARY.fullmatch(word.strip()):
                break
            above = as_text(cells.column(at).slice(0, count - 1))
            if pc.any(pc.equal(above, pa.scalar(word))).as_py():  # a category, such as "Average"
                break
            source.notes.append(f"The {word!r} row at the end of {source.name} is not data")
        count -= 1
    return cells.slice(0, count)

"""Tables of figures as text, for a terminal or a page."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any


def format_cell(cell: Any) -> str:
    """A cell of a table as text."""
    if isinstance(cell, Integral):
        return f"{int(cell):,}"
    if isinstance(cell, Real):
        number = float(cell)
        if math.isnan(number):
            return ""
        return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
    return "" if cell is None else str(cell)


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns: labels on the left, then numbers as a report shows them."""
    lines = [list(header), *(list(map(format_cell, row)) for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        label.ljust(first)
        + "".join(cell.rjust(max(width, 8) + 2) for cell, width in zip(cells, widths, strict=True))
        for label, *cells in lines
    )


def header_and_rows(frame: Any) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """Of a data frame, with its index as the first column."""
    return [frame.index.name or "", *map(str, frame.columns)], frame.itertuples(name=None)

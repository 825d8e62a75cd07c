"""Tables that are in memory: pandas, polars and Arrow frames, and dicts of columns."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ...model import checks
from .options import ReadOptions, TableFile
from .pivot import pivoted
from .table import Table
from .totals import without_footer


def frame_table(data: Any, options: ReadOptions) -> Table:
    """What `read_table` does for a file."""
    try:
        cells = _cells(data)
    except (TypeError, ValueError) as error:
        raise ValueError(f"data must be a path or a table with named columns: {error}") from None
    checks.names("data", cells.column_names, cells.num_columns)
    source = TableFile("the table", options)
    table = Table(without_footer(cells, source), source)
    source.rows = len(table)
    return pivoted(table) if options.pivot else table


def _cells(data: Any) -> Any:
    if isinstance(data, Mapping) and any(map(_needs_aligning, data.values())):
        import pandas as pd

        data = pd.DataFrame(dict(data))
    if hasattr(data, "select_dtypes"):
        data = _for_arrow(data)
    return data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)


def _needs_aligning(column: Any) -> bool:
    """Arrow would read a dict's keys, a string's letters, and a Series without its index."""
    return isinstance(column, Mapping | str) or hasattr(column, "reindex")


def _for_arrow(frame: Any) -> Any:
    """A copy of a pandas frame, with the named levels of its index as columns."""
    import pandas as pd

    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels).reset_index(drop=True)
    for at, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.PeriodDtype):  # which Arrow keeps as a count of periods
            frame.isetitem(at, frame.iloc[:, at].dt.to_timestamp())
        elif kind == "O":  # which may mix numbers with "Bad"
            frame.isetitem(at, frame.iloc[:, at].astype("string"))
    return frame

"""Time stamps as people write them. Whether 01/02 is in January is never guessed."""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array
from .cells import is_text, is_time_stamp

if TYPE_CHECKING:
    from .table import Table

# Counts that can only be recent times: a spreadsheet's days, and Unix seconds or milliseconds.
_COUNTS = [(2e4, 8e4, "1899-12-30", 864e5), (3e8, 5e9, "1970", 1e3), (3e11, 5e12, "1970", 1.0)]
_OFFSET = r"(:\d\d(?:\.\d+)?) ?[+-]\d\d(?::?\d\d)?$"
_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"


def is_time_column(table: Table, name: str) -> bool:
    column = table.column(name)
    if pa.types.is_temporal(column.type):
        return True
    if not is_text(column):
        return False
    sample = [label for label in table.labels(name)[:200] if label is not None]
    return sum(map(is_time_stamp, sample)) * 2 > len(sample)


def require_oldest_first(table: Table) -> None:
    """Historians often export the newest row first, and then a lag would read the future."""
    head = replace(table, cells=table.cells.slice(0, 200))
    for name in (name for name in head.distinct_columns if is_time_column(head, name)):
        backwards = []
        for order in ("dmy", "mdy"):  # whichever is right
            source = replace(head.source, date_order=order)
            times = replace(head, source=source).times(name)
            steps = np.diff(times[~np.isnat(times)]).astype(np.int64)
            backwards += [(steps < 0).sum() > 4 * (steps > 0).sum() + 1] if len(steps) else []
        if backwards and all(backwards):
            raise ValueError(
                f"{table.source.name} runs backwards in {name!r}; lags need the oldest row first"
            )


def parse_times(table: Table, name: str, local: bool) -> Array:
    import pandas as pd

    column = table.column(name)
    if local and getattr(column.type, "tz", None):
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.to_numpy(zero_copy_only=False).astype("datetime64[us]")
    labels = pd.Series(table.labels(name), dtype=object)
    if labels.isna().all():
        return np.full(len(labels), "NaT", "datetime64[us]")
    if not is_time_column(table, name):
        return _from_counts(table, name)
    labels = _year_first(labels, table, name)
    if local:
        labels = labels.str.replace(_OFFSET, r"\1", regex=True)
    times = pd.to_datetime(labels, errors="coerce", utc=True, format="ISO8601")
    if (others := times.isna() & labels.notna()).any():
        with warnings.catch_warnings(action="ignore"):
            slow = pd.to_datetime(labels[others], errors="coerce", utc=True, format="mixed")
        times = times.dt.as_unit("us").fillna(slow.dt.as_unit("us"))
    return times.dt.tz_localize(None).to_numpy("datetime64[us]")


def _from_counts(table: Table, name: str) -> Array:
    counts = table.numbers(name)
    known = counts[~np.isnan(counts)]
    for low, high, origin, milliseconds in _COUNTS:
        if len(known) and low <= known.min() and known.max() <= high:
            since = np.round(counts * milliseconds).astype("timedelta64[ms]")
            return np.datetime64(origin, "us") + since
    raise ValueError(f"the column {name!r} of {table.source.name} does not hold dates and times")


def _year_first(labels: Any, table: Table, name: str) -> Any:
    """Dates such as 31/01/2024, rewritten as 2024-01-31."""
    parts = labels.str.extract(_DAY_AND_MONTH).dropna()
    if parts.empty:
        return labels
    source, example = table.source, labels[parts.index[0]]
    first, second = parts[0].astype(int), parts[1].astype(int)
    order = source.options.date_order or source.date_order
    if order is None:
        day_first, month_first = (first > 12).any() or "." in example[:3], (second > 12).any()
        if day_first == month_first:
            raise ValueError(
                f"{source.name}: {example!r} in {name!r} may have the day or the month first; "
                "give --date-order dmy or --date-order mdy"
            )
        order = source.date_order = "dmy" if day_first else "mdy"

    def rewrite(match: re.Match[str]) -> str:
        day, month = match.group(1, 2) if order == "dmy" else match.group(2, 1)
        century = "" if len(match[3]) == 4 else "20" if match[3] < "70" else "19"
        return f"{century}{match[3]}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "?"

    return labels.str.replace(_DAY_AND_MONTH, rewrite, regex=True)

"""Time stamps as people write them. One that can be read in two ways is refused."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array
from ...model.sampling import as_seconds
from .cells import CLOCK, is_text, is_time_stamp
from .columns import Columns
from .dates import ORDERS, DateOrderError, year_first
from .zones import offsets, split_zones

# Counts that can only be recent times: a spreadsheet's days, and Unix seconds or milliseconds.
_COUNTS = [(2e4, 8e4, "1899-12-30", 864e5), (3e8, 5e9, "1970", 1e3), (3e11, 5e12, "1970", 1.0)]
_OVER_A_DAY = re.compile(r"(2[5-9]|[3-9]\d|\d{3,}):\d\d:.*|24:(?!00:00).*|.* day.*")
_DAY = np.timedelta64(1, "D")


def is_time_column(table: Columns, name: str) -> bool:
    column = table.column(name)
    if pa.types.is_temporal(column.type):
        return True
    if not is_text(column):
        return False
    sample = [label for label in table.labels(name)[:200] if label is not None]
    if any(map(_OVER_A_DAY.fullmatch, sample)) and table.notation(name).durations:
        return False
    return sum(map(is_time_stamp, sample)) * 2 > len(sample)


def backwards_column(table: Columns) -> str | None:
    """Historians often export the newest row first, and then lags and sensors read the future."""
    head = replace(table, cells=table.cells.slice(0, 200))
    for name in (name for name in head.distinct_columns if is_time_column(head, name)):
        backwards = []
        with suppress(ValueError):  # stamps that cannot be read show no direction
            for times in possible_times(head, name):
                steps = np.diff(times[~np.isnat(times)]).astype(np.int64)
                backwards += [(steps < 0).sum() > 4 * (steps > 0).sum() + 1] if len(steps) else []
        if backwards and all(backwards):
            return name
    return None


def require_oldest_first(table: Columns, hint: str = "") -> None:
    if name := backwards_column(table):
        raise ValueError(
            f"{table.source.name} runs backwards in {name!r}; put the oldest row first{hint}"
        )


def possible_times(table: Columns, name: str, series: Array | None = None) -> Iterator[Array]:
    """Times for putting rows in order: one reading, or one for each order that the dates allow.

    A zone that all of them share need not be known. `series` numbers the rows of each tag.
    """
    try:
        yield parse_times(table, name, series, any_zone=True)
    except DateOrderError:
        readings = []
        for order in ORDERS:
            own = replace(table, source=replace(table.source, date_order=order))
            with suppress(DateOrderError):
                readings.append(parse_times(own, name, series, any_zone=True))
        fewest = min(np.isnat(times).sum() for times in readings)
        yield from (times for times in readings if np.isnat(times).sum() == fewest)


def parse_times(
    table: Columns,
    name: str,
    series: Array | None = None,
    *,
    local: bool = False,
    any_zone: bool = False,
) -> Array:
    import pandas as pd

    column, place = table.column(name), f"{name!r} in {table.source.name}"
    if is_text(column):
        with suppress(pa.ArrowInvalid):  # ISO 8601 with no zone and no gap, which is quick
            column = column.cast(pa.timestamp("us"))
    if local and getattr(column.type, "tz", None):
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.to_numpy(zero_copy_only=False).astype("datetime64[us]")
    distinct, rows = table.coded_labels(name)
    labels = pd.Series(distinct, dtype=object)
    if labels.isna().all():
        return np.full(len(rows), "NaT", "datetime64[us]")
    if not is_time_column(table, name):
        return _from_counts(table, name)

    stamps, zones = split_zones(labels)
    clocks = stamps.str.fullmatch(CLOCK, case=False, na=False).to_numpy(bool)
    undated = clocks.sum() * 2 > labels.notna().sum()
    if undated and local:
        raise ValueError(f"{place} has times of day without a date")
    if undated:
        stamps = "1970-01-01 " + stamps.where(clocks, "?")
    times = _instants(stamps if undated else year_first(stamps.mask(clocks), name, table.source))
    for label in labels[np.isnat(times) & labels.notna().to_numpy()]:
        if is_time_stamp(label) and any(map(str.isalpha, label.replace("T", ""))):
            raise ValueError(f"cannot read the time {label!r} of {place}; write it as 2025-01-31")

    zones = zones.where(~np.isnat(times), "")
    east = offsets(set(zones))
    if not (local or (any_zone and len(east.keys() - {""}) == 1)):
        for zone in (zone for zone, hours in east.items() if hours is None):
            raise ValueError(
                f"the time zone {zone!r} of {place} is unknown or names several; write it as an "
                "offset such as +01:00"
            )
        times = times - (zones.map(east).to_numpy(float) * 60).astype("timedelta64[m]")
    return _across_midnight(times[rows], series, place) if undated else times[rows]


def times_of_day(table: Columns, name: str) -> Array:
    """The seconds since midnight, or NaN, of a column that stands beside one of dates."""
    import pandas as pd

    distinct, rows = table.coded_labels(name)
    return as_seconds(_instants("1970-01-01 " + pd.Series(distinct, dtype=object).fillna("?")))[
        rows
    ]


def _instants(stamps: Any) -> Array:
    """Of a pandas series of stamps that have no zone, and the year first or a month's name."""
    import pandas as pd

    times = pd.to_datetime(stamps, errors="coerce", utc=True, format="ISO8601").dt.as_unit("us")
    if len(others := stamps[times.isna() & stamps.notna()]):
        others = others[others.map(is_time_stamp)]  # the parser would fill in today's date
        others = others.str.replace(r"(:\d\d:\d\d)[:,](\d)", r"\1.\2", regex=True)
        day_ends = others.str.contains(r"[ T]24:00(?::00)?$")
        others = others.str.replace(r"([ T])24:00(:00)?$", r"\g<1>00:00", regex=True)
        with warnings.catch_warnings(action="ignore"):
            slow = pd.to_datetime(others, errors="coerce", utc=True, format="mixed")
        slow += pd.to_timedelta(day_ends.astype(int), "D")
        times = times.fillna(slow.dt.as_unit("us"))
    return times.dt.tz_localize(None).to_numpy("datetime64[us]")


def _across_midnight(clocks: Array, series: Array | None, place: str) -> Array:
    """Times of day, moved on by a day at each midnight. Tags that follow one another start anew."""
    known = np.flatnonzero(~np.isnat(clocks))
    starts: Any = [] if series is None else np.flatnonzero(np.diff(series[known])) + 1
    grouped = series is not None and len(starts) < len(np.unique(series[known]))
    times = clocks.copy()
    for rows in np.split(known, starts if grouped else []):
        days = (clocks[rows] - clocks[known[:1]]) / _DAY
        steady = days if (np.diff(days) >= 0).all() else np.unwrap(days, period=1)
        # Either way in time, and out of order by no more than the hour that autumn repeats.
        if all((np.maximum.accumulate(own) - own > 1.001 / 24).any() for own in (steady, -steady)):
            raise ValueError(
                f"{place} has times of day that go back and forth, so their days are in doubt; "
                "put the date in the same column"
            )
        times[rows] += np.round(steady - days - np.round(days[:1])).astype(int) * _DAY
    return times


def _from_counts(table: Columns, name: str) -> Array:
    import pandas as pd

    counts = table.numbers(name)
    known = counts[~np.isnan(counts)]
    for digits in (8, 10, 12, 14):  # 20240120 to 20240120060000, which are no counts
        if (
            len(known)
            and (np.abs(known / 10 ** (digits - 4) - 2000) < 100).all()
            and not (known % 1).any()
        ):
            written = pd.Series(counts * 10 ** (14 - digits)).astype("Int64").astype("string")
            times = pd.to_datetime(written, format="%Y%m%d%H%M%S", errors="coerce")
            if times.count() == len(known):
                return times.to_numpy("datetime64[us]")
    for low, high, origin, milliseconds in _COUNTS:
        if len(known) and low <= known.min() and known.max() <= high:
            since = np.round(counts * milliseconds).astype("timedelta64[ms]")
            return np.datetime64(origin, "us") + since
    raise ValueError(f"the column {name!r} of {table.source.name} does not hold dates and times")

"""The order of day, month and year in dates such as 24/01/31. It is shown or given, not guessed."""

import datetime
import re
from typing import Any

import numpy as np

from .options import TableFile

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAMED = re.compile(rf"^(\d\d)[- /]({'|'.join(_MONTHS)})[a-z]*[- /](\d\d)(?![\d:])", re.IGNORECASE)
_SHORT = r"^((\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d))(?!\d)"


class DateOrderError(ValueError):
    """The dates can be read in more than one order."""


def year_first(labels: Any, name: str, source: TableFile) -> Any:
    """A pandas series of time stamps, with dates such as 31/01/24 rewritten as 2024-01-31."""
    named = labels.str.match(_NAMED, na=False).any()
    numbered = labels.str.replace(_NAMED, _with_month_number, regex=True) if named else labels
    parts = numbered.str.extract(_SHORT).dropna()
    if parts.empty:
        return labels
    distinct = parts.drop_duplicates(0).to_numpy()
    readings = {
        order: {date: _iso(fields, order) for date, *fields in distinct}
        for order in ORDERS
        if not (named and order == "mdy")
    }
    order = source.options.date_order or source.date_order
    if order not in readings or (order == "ymd" and not any(readings[order].values())):
        order = _shown_order(parts[0], readings)
        if order is None:
            *others, last = (f"--date-order {own}" for own in _possible(readings) or readings)
            raise DateOrderError(
                f"{source.name}: the day and the month of {labels[parts.index[0]]!r} in {name!r} "
                f"are in doubt; give {', '.join(others)} or {last}"
            )
        source.date_order = source.date_order or (None if named else order)
    return numbered.str.replace(_SHORT, lambda date: readings[order][date[1]] or "?", regex=True)


def _with_month_number(date: re.Match[str]) -> str:
    return f"{date[1]}.{_MONTHS.index(date[2].lower()) + 1}.{date[3]}"


def _iso(fields: list[str], order: str) -> str | None:
    day, month, year = (fields[order.index(letter)] for letter in "dmy")
    century = "" if len(year) == 4 else "20" if year < "70" else "19"
    date = f"{century}{year}-{month:0>2}-{day:0>2}"
    try:
        datetime.date.fromisoformat(date)
    except ValueError:
        return None
    return date


def _possible(readings: dict[str, dict[str, str | None]]) -> list[str]:
    """The orders in which every cell is a date, but for those that are one in no order."""
    real = {date for own in readings.values() for date, iso in own.items() if iso}
    return [order for order, own in readings.items() if all(own[date] for date in real)]


def _shown_order(dates: Any, readings: dict[str, dict[str, str | None]]) -> str | None:
    orders = _possible(readings)
    if not any(any(own.values()) for own in readings.values()):
        return "dmy"  # there is no date to misread
    if "ymd" in orders and len(orders) > 1:
        # With the day taken for the year, the rows leap a year from one day to the next.
        travel = {}
        for order in orders:
            days = dates.map(readings[order]).dropna().to_numpy("datetime64[D]")
            travel[order] = np.abs(np.diff(days).astype(np.int64)).sum()
        year_last = min(days for order, days in travel.items() if order != "ymd")
        if travel["ymd"] * 4 < year_last:
            return "ymd"
        if year_last * 4 < travel["ymd"]:
            orders.remove("ymd")
    if "dmy" in orders and "." in dates.iloc[0]:  # by custom, wherever points are used
        return "dmy"
    return orders[0] if len(orders) == 1 else None

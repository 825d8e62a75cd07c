"""The options for reading a table, as the command spells them or as Python values.

The command line imports this for its help, so it needs only the standard library.
"""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def as_strings(given: Any) -> tuple[str, ...]:
    """One item may stand alone."""
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    return () if given is None else tuple(map(str, given if listed else [given]))


def as_names(given: Any) -> tuple[str, ...]:
    """A string lists names or codes as a CSV row does: a,"b, c",d. A list's items stay whole."""
    if not isinstance(given, str):
        return as_strings(given)
    rows = csv.reader(io.StringIO(given, newline=""), skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


def _separator(given: Any) -> str:
    mark = _SEPARATORS.get(str(given).lower(), str(given))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise ValueError(f"separator must be one character, or tab or space, not {given!r}")
    return mark


def _decimal(given: Any) -> str:
    if str(given) not in _DECIMALS:
        raise ValueError(f"decimal must be point or comma, not {given!r}")
    return _DECIMALS[given]


def _pivot(given: Any) -> tuple[str, ...]:
    if len(found := as_names(given)) != 3:
        raise ValueError(f"pivot must be three columns, TIME,TAG,VALUE, not {given!r}")
    return found


def _quality(given: Any) -> tuple[str, ...]:
    if not isinstance(given, str):
        return as_strings(given)
    column, _, good = given.partition("=")
    if not column:
        raise ValueError("quality must name a column, as in Quality or Quality=0,133, or be none")
    return () if given == "none" else (column, *as_names(good))


def _ranges(given: Any) -> dict[str, tuple[float, float]]:
    return dict(given) if isinstance(given, Mapping) else dict(map(_range, as_strings(given)))


def as_limits(given: str) -> tuple[float, float]:
    """LOW:HIGH, of which either may be left out."""
    try:
        least, greatest = given.split(":")
        low, high = float(least or -math.inf), float(greatest or math.inf)
    except ValueError:
        low = high = math.nan
    if not low <= high:
        raise ValueError(f"{given!r} is not like 0:20, 0: or :20")
    return low, high


def _range(given: str) -> tuple[str, tuple[float, float]]:
    name, _, span = given.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, as_limits(span)
    raise ValueError(f"the range {given!r} is not like speed=0:20, speed=0: or speed=:20")


# By field of ReadOptions. Each leaves what it has already parsed as it is.
PARSERS: dict[str, Callable[[Any], Any]] = {
    "separator": _separator,
    "decimal": _decimal,
    "pivot": _pivot,
    "missing": as_names,
    "ranges": _ranges,
    "names": as_names,
    "quality": _quality,
}

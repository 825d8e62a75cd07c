"""Rows, keys and times as level-2 code passes them, in the forms that a sensor keeps."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from ..model.encoding import label
from ..model.predictor import Predictor
from ..model.rows import column_labels

_EPOCH, _SECOND = np.datetime64(0, "s"), np.timedelta64(1, "s")
_NUMBERS = (int, float, np.integer, np.floating)


def number(value: Any) -> float:
    """NaN for whatever is not a number, such as None or a historian's "Bad"."""
    try:
        return math.nan if value is np.ma.masked else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def is_good(quality: Any) -> bool:
    """A quality flag as a historian may give it. One that is missing is not good."""
    if isinstance(quality, str):
        return quality.strip().casefold().startswith(("good", "ok", "true"))
    return abs(number(quality)) > 0


def named(x: Any, columns: tuple[str, ...], by_name: bool) -> dict[str, Any]:
    """A copy of the readings by name. A row of the wrong shape is an error.

    Unless `by_name`, a row with none of those names is taken by position.
    """
    if type(x) is not dict:
        if hasattr(x, "columns") and len(x) == 1:
            x = {name: np.asarray(x[name], object)[0] for name in column_labels(x)}
        elif hasattr(x, "to_frame") and hasattr(x, "items"):
            x = dict(x.items())
        else:
            x = x._asdict() if set(columns) <= set(getattr(x, "_fields", ())) else x
        if type(x) is dict and x.keys().isdisjoint(columns):
            by_name = by_name and any(isinstance(name, str) for name in x)
            x = x if by_name else list(x.values())
    if isinstance(x, Mapping):
        if x and x.keys().isdisjoint(columns):
            raise ValueError(f"x has none of the inputs {columns}; it has {list(x)[:20]}")
        return dict(x)
    shape = np.shape(x) if hasattr(x, "shape") else np.array(x, object).shape
    if shape != (len(columns),):
        raise ValueError(f"x must have shape ({len(columns)},), for {columns}, not {shape}")
    return dict(zip(columns, x, strict=True))


def readings(x: dict[str, Any], predictor: Predictor) -> list[float]:
    """A float for each column, with NaN for a bad reading."""
    columns = predictor.columns
    cells = [x.get(name) for name in columns]
    row = [cell if type(cell) is float else number(cell) for cell in cells]
    for name, codes in predictor.encoding.codes.items():
        at = columns.index(name)
        text = label(cells[at])
        is_missing = text is None or text in predictor.validity.columns[at].missing
        row[at] = math.nan if is_missing else float(codes.get(text or "", -1))
    return row


def builtin_key(key: Any) -> Any:
    """A key that a checkpoint can hold, and that is equal for equal keys."""
    if isinstance(key, np.datetime64):
        key = key.astype("datetime64[us]")
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, tuple):
        return tuple(map(builtin_key, key))
    if isinstance(key, datetime):
        return ("<time>", key.isoformat())
    if key is None or isinstance(key, str | int) or (isinstance(key, float) and key == key):
        return key
    return (f"<{type(key).__name__}>", str(key))


def seconds(time: Any) -> float:
    """0 stands for an unknown time. One without a zone is taken as UTC, as the fit takes it."""
    if isinstance(time, str):
        time = datetime.fromisoformat(time)
    if time is None or time != time:
        return 0.0
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if isinstance(time, np.datetime64):
        return float((time - _EPOCH) / _SECOND)
    if not isinstance(time, _NUMBERS):
        raise ValueError(f"time must be a datetime or a number of seconds, not {time!r}")
    return float(time) if math.isfinite(time) else 0.0

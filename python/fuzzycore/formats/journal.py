"""A sensor's journal: the tables of its SQLite file, and how their values are spelled.

Estimates, measurements and notes share one `sequence`, which is the order in which they happened.
Keys and readings are JSON, and `used` and `inputs` are arrays of doubles.
"""

import json
import math
import sqlite3
from pathlib import Path
from typing import Any

from ..model.encoding import label
from .atomic import PathLike

APPLICATION_ID, VERSION = 0x465A4A4C, 1  # "FZJL"
MAGIC = b"SQLite format 3\0"
CORRECTIONS = ("bias", "group_bias", "regression", "recent_errors", "other")
BELIEVED = ("learned", "step", "frozen", "bad inputs")  # the outcomes of a good measurement
SCHEMA = f"""
BEGIN;
CREATE TABLE models (identity TEXT PRIMARY KEY, output TEXT, file BLOB);
CREATE TABLE estimates (
    sequence INTEGER PRIMARY KEY, clock REAL, key TEXT, sample INTEGER, time REAL, "group" TEXT,
    model TEXT, readings TEXT, status TEXT, used BLOB, inputs BLOB,
    model_value REAL, value REAL, low REAL, high REAL, {", ".join(f"{c} REAL" for c in CORRECTIONS)}
);
CREATE INDEX estimates_by_key ON estimates (key);
CREATE TABLE measurements (
    sequence INTEGER PRIMARY KEY, clock REAL, key TEXT, value REAL, outcome TEXT, readings TEXT,
    estimate INTEGER
);
CREATE INDEX measurements_by_estimate ON measurements (estimate);
CREATE TABLE notes (sequence INTEGER PRIMARY KEY, clock REAL, text TEXT);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
# Each estimate with its latest measurement, preferring one that was believed.
RECORDS = f"""
SELECT e.*, m.value AS measured, m.outcome, m.readings AS corrected FROM estimates e
LEFT JOIN measurements m ON m.sequence = (
    SELECT sequence FROM measurements WHERE estimate = e.sequence
    ORDER BY outcome IN {BELIEVED} DESC, outcome = 'repeated', sequence DESC LIMIT 1
)
"""
_encode = json.JSONEncoder(separators=(",", ":"), default=str, skipkeys=True).encode


def connect(path: PathLike, *, writing: bool = False) -> sqlite3.Connection:
    """A writer makes the tables of a new file. Nothing is written to another program's file."""
    uri = f"{Path(path).resolve().as_uri()}?mode={'rwc' if writing else 'ro'}"
    try:
        database = sqlite3.connect(uri, uri=True, check_same_thread=False, timeout=5)
    except sqlite3.Error as error:
        raise ValueError(f"the journal {path} cannot be opened: {error}") from None
    try:
        if writing and not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            database.executescript(SCHEMA)
        owner, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version")
        )
        if owner != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > VERSION:
            raise sqlite3.DatabaseError("a newer release wrote it")
        if writing:
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    except sqlite3.Error as error:
        database.close()
        raise ValueError(f"{path} cannot be used as a sensor's journal: {error}") from None
    database.row_factory = sqlite3.Row
    return database


def key_text(key: Any) -> str | None:
    """Equal keys have one text."""
    return None if key is None else _encode(_whole(key))


def key_of(text: str | None) -> Any:
    return None if text is None else _tuples(json.loads(text))


def readings_text(readings: dict[str, Any] | None) -> str | None:
    if readings is None:
        return None
    return _encode({name: _cell(value) for name, value in readings.items()})


def readings_of(text: str | None) -> Any:
    return text and json.loads(text)


def _cell(value: Any) -> Any:
    """A finite number, text, or null for a value that is missing."""
    if isinstance(value, str | bool) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    try:
        return float(value) if math.isfinite(value) else None
    except TypeError:
        return label(value)
    except (ValueError, OverflowError):
        return None


def _whole(key: Any) -> Any:
    if isinstance(key, tuple):
        return [_whole(part) for part in key]
    return int(key) if isinstance(key, float | bool) and float(key).is_integer() else key


def _tuples(key: Any) -> Any:
    return tuple(map(_tuples, key)) if isinstance(key, list) else key

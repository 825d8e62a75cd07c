"""The writer of a sensor's journal. A sensor only queues events; a thread turns them into rows."""

import os
import sqlite3
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..formats import journal
from ..formats.atomic import PathLike
from .checkpoints import lock_file
from .health import log
from .outcomes import ESTIMATE, MEASUREMENT, NOTE

MODEL = -1  # beside the kinds of event
EVERY, RETRY = 0.05, 1.0  # seconds between writes, and after one has failed
MOST_QUEUED = 50_000  # events; beyond that the oldest are lost, and an alarm says so
BATCH = 400
PATIENCE = 2.0  # seconds that a sensor waits for the disk, once it has outrun the thread
RESULTS = struct.Struct(f"{4 + len(journal.CORRECTIONS)}d")  # at the start of the kernel's trace
_LINK = "(SELECT max(sequence) FROM estimates WHERE key = ? AND sequence < ?)"
_INSERTS = {  # the statement, and one row of it
    MODEL: ("INSERT OR IGNORE INTO models", "(?, ?, ?)"),
    ESTIMATE: ("INSERT INTO estimates", f"({', '.join('?' * (11 + RESULTS.size // 8))})"),
    MEASUREMENT: ("INSERT INTO measurements", f"(?, ?, ?, ?, ?, ?, {_LINK})"),
    NOTE: ("INSERT INTO notes", "(?, ?, ?)"),
}
_TABLES = ("estimates", "measurements", "notes")
_EVENTS = f"""
SELECT sequence, {ESTIMATE}, key, readings, "group", time, model FROM estimates
WHERE sequence > ?1 AND key IS NOT NULL UNION ALL
SELECT sequence, {MEASUREMENT}, key, readings, value, outcome, NULL FROM measurements
WHERE sequence > ?1 ORDER BY sequence"""


class Journal:
    """An event is its kind, its sequence number, the clock, and then what `_row` takes of it."""

    def __init__(self, path: PathLike, max_records: int) -> None:
        self.path, self.max_records = Path(os.path.realpath(path)), max_records
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise ValueError(f"journal must be a file in a folder that exists, not {path}")
        self._file_lock = lock_file(self.path, "journal")
        try:
            self._database = journal.connect(self.path, writing=True)
        except BaseException:
            self._file_lock.close()
            raise
        ends = (
            self._database.execute(f"SELECT max(sequence) FROM {t}").fetchone() for t in _TABLES
        )
        self.last = max(end or 0 for (end,) in ends)  # the sequence number that was written last
        self.needed: float = 0  # what follows is kept, as the checkpoint does not hold it yet
        self.queue: deque[tuple[Any, ...]] = deque(maxlen=MOST_QUEUED)
        self.failure: str | None = None
        self.lost, self._lost_at = 0, -float("inf")
        self._models: list[tuple[Any, ...]] = []
        self._batch: list[tuple[Any, ...]] = []
        self._writing, self._stop, self._pid = threading.RLock(), threading.Event(), os.getpid()
        threading.Thread(target=self._run, name="fuzzycore journal", daemon=True).start()

    @property
    def alarm(self) -> str | None:
        if self.failure:
            return f"the journal cannot be written: {self.failure}"
        is_recent = time.monotonic() - self._lost_at < 3600
        return f"the journal has lost {self.lost:,} records" if is_recent else None

    def add_model(self, identity: str, output: str, file: bytes) -> None:
        with self._writing:
            self._models.append((identity, output, file))

    def sync(self) -> None:
        """Write what is queued by now."""
        if os.getpid() != self._pid:
            raise OSError(f"the journal {self.path} belongs to the parent process")
        with self._writing:
            try:
                for _ in range(len(self.queue) // BATCH + 2):
                    self._write_batch()
            except Exception as error:  # whatever it is, it must show as an alarm
                if self.failure is None:
                    log.error("the journal %s could not be written: %s", self.path, error)
                self.failure = str(error)
                raise OSError(f"the journal {self.path} could not be written: {error}") from None
            self.failure = None

    def catch_up(self) -> None:
        """For a sensor that outruns the thread. It does not wait for a journal that is failing."""
        if self.failure:
            return
        if not self._writing.acquire(timeout=PATIENCE):
            self.failure = "the disk does not answer"
            return
        try:
            with suppress(OSError):
                self.sync()
        finally:
            self._writing.release()

    def _write_batch(self) -> None:
        """A batch that fails is kept, and tried again."""
        if not self._batch:
            self._batch = [self.queue.popleft() for _ in range(min(len(self.queue), BATCH))]
        if not (self._batch or self._models):
            return
        rows: dict[int, list[Any]] = {kind: [] for kind in _INSERTS} | {MODEL: self._models}
        for event in self._batch:
            rows[event[0]].append(_row(*event))
        last = self._batch[-1][1] if self._batch else self.last
        with self._database as database:
            for table in _TABLES:
                oldest = min(last - self.max_records, self.needed)
                database.execute(f"DELETE FROM {table} WHERE sequence <= ?", (oldest,))
            # One statement for many rows, as each must wait for the interpreter's lock.
            for kind, (start, row) in _INSERTS.items():
                if own := rows[kind]:
                    cells = [cell for one in own for cell in one]
                    database.execute(f"{start} VALUES {', '.join([row] * len(own))}", cells)
        if (lost := last - self.last - len(self._batch)) > 0:
            self.lost, self._lost_at = self.lost + lost, time.monotonic()
        self.last, self._batch, self._models = last, [], []

    def _run(self) -> None:
        while not self._stop.wait(RETRY if self.failure else EVERY):
            with self._writing, suppress(OSError):  # a full disk must not stop the retries
                if not self._stop.is_set():
                    self.sync()

    def select(self, query: str, *arguments: Any) -> Iterator[sqlite3.Row]:
        """On a connection of its own, so that reading holds up no write."""
        with suppress(OSError):
            if not self._stop.is_set():
                self.sync()
        with closing(journal.connect(self.path)) as database:
            yield from database.execute(query, arguments)

    def events(self, after: int) -> Iterator[tuple[Any, ...]]:
        """The sequence number, kind, key and readings, then the group, time and model of an
        estimate, or the value and outcome of a measurement."""
        for sequence, kind, key, readings, *rest in self.select(_EVENTS, after):
            yield sequence, kind, journal.key_of(key), journal.readings_of(readings), *rest

    def close(self) -> None:
        if os.getpid() != self._pid:  # a forked child must not wait for its parent's lock
            return
        with self._writing:
            if self._stop.is_set():
                return
            try:
                self.sync()
            finally:
                self._stop.set()
                self._database.close()
                self._file_lock.close()


def _row(kind: int, sequence: int, clock: float, *rest: Any) -> tuple[Any, ...]:
    if kind == NOTE:
        return sequence, clock, _text(rest[0])
    key = journal.key_text(rest[0])
    if kind == MEASUREMENT:
        _, value, outcome, readings = rest
        return (
            sequence,
            clock,
            key,
            value,
            str(outcome),
            journal.readings_text(readings),
            key,
            sequence,
        )
    _, sample, time, group, identity, columns, readings, status, width, trace = rest
    named = readings if type(readings) is dict else dict(zip(columns, readings, strict=True))
    end = RESULTS.size + 8 * width
    return (
        *(sequence, clock, key, sample, time or None, group and _text(group), identity),
        *(journal.readings_text(named), _text(status), trace[RESULTS.size : end], trace[end:]),
        *RESULTS.unpack_from(trace),
    )


def _text(text: str) -> str:
    """SQLite refuses half of a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()

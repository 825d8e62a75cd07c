"""The part of a SoftSensor that outlasts its process: the checkpoint and the journal.

The journal is written before each checkpoint, which notes how far it then was. At a restart, the
events after that are run again. So the two agree, and no event is lost or taken twice.
"""

import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, Self

from ..formats.atomic import PathLike
from ..model import checks
from .arguments import builtin_key
from .health import log
from .outcomes import ESTIMATE, MEASUREMENT, NOTE
from .settings import SensorSettings

if TYPE_CHECKING:
    from .records import EstimateRecord

BACKLOG = 5000  # queued events, beyond which the sensor waits for its journal
UNUSED = frozenset({"unknown", "repeated", "expired", "invalid"})  # they change nothing


class PersistentSensor(SensorSettings):
    _checkpoints: Any = None
    _journal: Any = None
    _queue: Any = None  # the journal's, while events are to be added to it
    _sequence: int | None = None  # of the last event
    _changes = _written = 0
    _lock: Any
    _resume: Callable[..., None]
    _lineage: list[str]  # the identities of the models that have been in service
    estimate: Callable[..., Any]
    observe: Callable[..., Any]

    def explain(self, key: Any) -> "EstimateRecord":
        """Read an estimate back from the journal as it was, even one by an earlier model.

        Parameters
        ----------
        key : hashable
            The one given to `estimate`. If it was used again, this is the latest.

        Returns
        -------
        EstimateRecord
            The inputs, the model's value, each correction, the rules and the measurement.

        Raises
        ------
        ValueError
            If the sensor has no journal, or that has no such key.
        """
        from .records import read_record

        return read_record(self._require("journal"), builtin_key(key))

    def sync(self) -> None:
        """Wait until the journal has everything so far on disk, as it otherwise does within 0.1 s.

        Raises
        ------
        ValueError
            If the sensor has no journal.
        OSError
            If it cannot be written.
        """
        self._require("journal").sync()

    def save_checkpoint(self) -> None:
        """Write the checkpoint now, and keep the one that it replaces for `roll_back`.

        Raises
        ------
        ValueError
            If the sensor has no checkpoint, or has closed it.
        OSError
            If the file cannot be written.
        """
        self._flush(keep=True)

    def roll_back(self, back: int = 1) -> None:
        """Continue from an earlier checkpoint, with its pending keys.

        Parameters
        ----------
        back : int
            Which, from 1 for the latest to 3.

        Raises
        ------
        ValueError
            If there is no such checkpoint, or it is damaged.
        OSError
            If the present checkpoint cannot be written.
        """
        checkpoints = self._require("checkpoint")
        if not checkpoints.earlier(checks.whole("back", back, 1)).exists():
            raise ValueError(f"there is no earlier checkpoint {checkpoints.earlier(back)}")
        saved = checkpoints.read(self, back)
        with self._lock:
            sequence, lineage = self._sequence, self._lineage
            self._resume(saved)
            self._sequence, self._lineage = sequence, [*dict.fromkeys(lineage + self._lineage)]
            self._register_model()
            self._changes += 1
            log.info("rolled back to %s", checkpoints.earlier(back))
        self._flush(keep=True)

    def close(self) -> None:
        """Write the last checkpoint and records, and release the files. The sensor runs on.

        Raises
        ------
        OSError
            If the file cannot be written. The path is released all the same.
        """
        with ExitStack() as stack:
            if self._journal:
                stack.callback(self._journal.close)
                stack.callback(setattr, self, "_queue", None)
            if self._checkpoints and not self._checkpoints.closed:
                stack.callback(self._checkpoints.close)
                self._flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __del__(self) -> None:
        try:
            self.close()
        except OSError as error:
            log.error("the last checkpoint or records could not be written: %s", error)

    def _open(
        self,
        checkpoint: PathLike | None,
        every: float,
        journal: PathLike | None,
        max_records: int,
        *,
        resume: bool,
    ) -> None:
        from .checkpoints import Checkpoints, close_at_exit

        try:
            if journal is not None:
                from .journal import Journal

                if checkpoint is not None and os.path.realpath(journal) == os.path.realpath(
                    checkpoint
                ):
                    raise ValueError("journal and checkpoint must be different files")
                self._journal = Journal(journal, max_records)
            checkpoints = self._checkpoints = (
                None if checkpoint is None else Checkpoints(checkpoint, self)
            )
            if checkpoints and checkpoints.path.exists():
                if not resume:
                    raise ValueError(
                        f"give state or an existing checkpoint such as {checkpoint}, not both"
                    )
                self._resume(checkpoints.read(self))
                log.info("resumed from %s", checkpoint)
            if self._journal:
                self._catch_up(self._sequence if resume else None)
            if checkpoints:
                self._changes += self._journal is not None or not checkpoints.path.exists()
                self._flush()
                checkpoints.start(every, PersistentSensor._flush)
            close_at_exit(self)
        except BaseException:
            for own in filter(None, (self._checkpoints, self._journal)):
                with suppress(OSError):
                    own.close()
            self._checkpoints = self._journal = self._queue = None
            raise

    def _catch_up(self, after: int | None) -> None:
        """Run the events that the checkpoint lacks, and then start to add new ones."""
        journal = self._journal
        if after is not None:
            replay(self, journal.events(after), {self.identity, *self._lineage})
        journal.last = journal.needed = self._sequence = max(journal.last, after or 0)
        if not self._checkpoints:
            journal.needed = math.inf
        self._queue = journal.queue
        self._register_model()

    def _register_model(self) -> None:
        from ..formats.model_file import to_bytes

        if self._journal:
            self._journal.add_model(self.identity, self.output, to_bytes(self.model))

    def _add_event(self, kind: int, *rest: Any) -> None:
        self._sequence += 1  # type: ignore[operator]
        self._queue.append((kind, self._sequence, time.time(), *rest))
        if len(self._queue) > BACKLOG:
            self._journal.catch_up()

    def _note(self, event: str, *, save: bool = False) -> None:
        """The journal does not replay such a change, so with one the checkpoint is written now."""
        self._changes += 1
        log.info("%s", event)
        if self._queue is not None:
            self._add_event(NOTE, event)
        if (save or self._queue is not None) and self._checkpoints and not self._checkpoints.closed:
            try:
                self._flush()
            except OSError as error:
                self._checkpoints.failure = str(error)

    def _require(self, name: str) -> Any:
        if (
            own := getattr(self, {"journal": "_journal", "checkpoint": "_checkpoints"}[name])
        ) is None:
            raise ValueError(f"this sensor has no {name}; give SoftSensor {name}=PATH")
        return own

    def _flush(self, *, keep: bool = False) -> None:
        if keep or self._changes != self._written:
            with self._lock:
                snapshot, changes = self._snapshot(), self._changes
            if self._queue is not None:
                with suppress(OSError):  # it has its own alarm
                    self._journal.sync()
            self._require("checkpoint").write(snapshot, changes, keep=keep)
            self._written = changes
            if self._journal:
                self._journal.needed = snapshot.state["sequence"]

    def _snapshot(self) -> Self:
        """Enough of a sensor to be saved, which takes no lock: a signal handler may hold it."""
        snapshot = object.__new__(type(self))
        snapshot._settle(**{name: getattr(self, name) for name in self.__dataclass_fields__})
        return snapshot


def replay(sensor: Any, events: Any, models: set[str] | None = None) -> int | None:
    """Give a sensor a journal's events, or those of some `models`. Returns the last number."""
    sequence, is_own = None, True
    for sequence, kind, key, readings, first, second, model in events:  # noqa: B007
        if kind == ESTIMATE and (is_own := models is None or model in models):
            sensor.estimate(sensor._filled(readings, first), key, first, second)
        elif kind == MEASUREMENT and is_own and second not in UNUSED:
            sensor.observe(key, first, readings and sensor._filled(readings))
        elif kind == MEASUREMENT and is_own and second == "expired":
            sensor._expire(key)
    return sequence

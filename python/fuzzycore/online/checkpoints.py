"""A sensor's checkpoint file: one writer, whole files only, and a few earlier ones."""

import atexit
import glob
import os
import shutil
import sys
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..formats.atomic import PathLike, replacing
from ..formats.model_file import load, save
from .health import log
from .settings import SensorSettings

KEPT = 3  # earlier checkpoints, as PATH.1 (the latest) to PATH.3
KEEP_EVERY = 3600.0  # seconds between them, unless the caller asks for one
_OPEN: "weakref.WeakSet[Checkpoints]" = weakref.WeakSet()
_SENSORS: "weakref.WeakSet[Any]" = weakref.WeakSet()


class Checkpoints:
    def __init__(self, path: PathLike, sensor: SensorSettings) -> None:
        self.path = Path(os.path.realpath(path))
        if self.path.is_dir():
            raise ValueError(f"checkpoint must be a file, but {path} is a folder")
        if not self.path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {self.path.parent}")
        self.failure: str | None = None
        self.closed, self._version = False, 0
        self.sensor = weakref.ref(sensor)  # so that a sensor that is dropped closes itself
        self._writing, self._stop = threading.RLock(), threading.Event()
        self._lock = lock_file(self.path, "checkpoint")
        _OPEN.add(self)

    def earlier(self, back: int) -> Path:
        return self.path.with_name(f"{self.path.name}.{back}") if back else self.path

    def read(self, sensor: SensorSettings, back: int = 0) -> SensorSettings:
        """It must have been made with the same method, by a sensor that has had the same model."""
        path = self.earlier(back)
        try:
            saved = load(path)
        except ValueError as error:
            hint = f"; to roll back, copy {self.earlier(1)} over it"
            raise ValueError(f"{error}{hint * (not back and self.earlier(1).exists())}") from error
        if not isinstance(saved, SensorSettings):
            raise ValueError(f"{path} holds a {type(saved).__name__}, not a sensor's checkpoint")
        saved_lineage = saved.state.get("lineage", ())
        is_known = sensor.identity in (saved.identity, *saved_lineage)
        is_known |= saved.identity in getattr(sensor, "_lineage", ())
        same_output = saved.output == sensor.output or sensor.identity != saved.identity
        for name, agrees in (
            ("model", is_known),
            ("output", same_output),
            ("method", saved.method == sensor.method),
        ):
            if not agrees:
                raise ValueError(
                    f"the checkpoint {path} was made for another {name}; give this one a new path"
                )
        return saved

    def write(self, sensor: SensorSettings, version: int, *, keep: bool = False) -> None:
        """`keep` holds on to the present checkpoint as an earlier one, however recent the last."""
        with self._writing:
            if self.closed:
                raise ValueError(f"the sensor has closed its checkpoint {self.path}")
            if version < self._version:  # another thread has written a later state
                return
            last = self.earlier(1)
            due = not last.exists() or abs(time.time() - last.stat().st_mtime) > KEEP_EVERY
            if (keep or due) and self.path.exists():
                self._keep()
            save(sensor, self.path)
            if sys.platform != "win32":  # the renaming must reach the disk too
                folder = os.open(self.path.parent, os.O_RDONLY)
                try:
                    os.fsync(folder)
                finally:
                    os.close(folder)
            self.failure, self._version = None, version

    def _keep(self) -> None:
        """The copy is made before any is dropped, so that a full disk loses none."""
        with open(self.path, "rb") as source, replacing(self.earlier(1)) as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            if self.earlier(1).exists():
                for back in range(KEPT - 1, 0, -1):
                    if self.earlier(back).exists():
                        os.replace(self.earlier(back), self.earlier(back + 1))

    def start(self, every: float, flush: Callable[[Any], None]) -> None:
        """Call `flush` on the sensor every so many seconds, from a thread of its own."""
        for back in range(KEPT + 1):  # left by a process that was killed as it wrote
            name = glob.escape(self.earlier(back).name)
            for draft in self.path.parent.glob(f".{name}.{'[0-9a-f]' * 8}.part"):
                draft.unlink()

        def run() -> None:
            while not self._stop.wait(every):
                try:
                    if (sensor := self.sensor()) is not None:
                        flush(sensor)
                except Exception as error:  # a full disk must not stop the mill, nor the retries
                    if self.failure is None and not self.closed:
                        log.error("the checkpoint %s could not be written: %s", self.path, error)
                    self.failure = str(error)
                sensor = None

        threading.Thread(target=run, name="fuzzycore checkpoints", daemon=True).start()

    def close(self) -> None:
        with self._writing:
            self.closed = True
            self._stop.set()
            self._lock.close()


def lock_file(path: Path, what: str) -> Any:
    """An open file whose lock the system lifts when the process ends, however it ends."""
    file = open(f"{path}.lock", "ab")  # noqa: SIM115
    for _ in range(25):  # the last writer may be just finishing
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except (BlockingIOError, PermissionError):
            time.sleep(0.02)
    file.close()
    raise ValueError(f"another sensor is writing the {what} {path}; close it first")


def close_at_exit(sensor: SensorSettings) -> None:
    _SENSORS.add(sensor)


@atexit.register
def _close_all() -> None:
    for sensor in list(_SENSORS):
        sensor.__del__()


def _disown_all() -> None:
    """A forked child neither writes its parent's files nor keeps them locked."""
    for checkpoints in _OPEN:
        checkpoints.closed, checkpoints._writing = True, threading.RLock()
        checkpoints._lock.close()
    for sensor in _SENSORS:
        if sensor._journal:
            sensor._queue = None
            sensor._journal._file_lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)

"""Recordings in files: tables, WAV, and numpy's .npy and .npz."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..formats.archives import require_modest_inflation
from ..formats.tables import ReadOptions, Table, read_table
from ..formats.tables.roles import NUMBER, kind_of, reason_to_leave
from ..formats.tables.screening import screen
from ..formats.tables.times import is_time_column
from ..model import checks
from ..model.checks import Array
from ..model.validity import NOT_A_NUMBER
from .signals import regular_grid
from .wav import read_wav

SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".parquet", ".wav", ".npy", ".npz"}


@dataclass(frozen=True)
class Recording:
    name: str
    path: Path
    signals: Array
    """(channels, samples)"""
    channels: tuple[str, ...] | None = None
    rate: float | None = None
    label: str | None = None

    @property
    def folder(self) -> str:
        return self.path.absolute().parent.name


@dataclass
class RecordingReader:
    """Each name is a column of a table, or for `label` also an array of an .npz file."""

    label: str | None = None
    recording: str | None = None
    time: str | None = None
    channels: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on what was left out or mended."""
    spellings: dict[str, str] = field(default_factory=dict)

    def spelled(self, label: str) -> str:
        """A label as it was first written, so that "Worn" and "worn" are one class."""
        key = unicodedata.normalize("NFKC", label).casefold().strip()
        return self.spellings.setdefault(key, label)

    def read(self, paths: Sequence[str]) -> list[Recording]:
        """The recordings in files, and in folders at any depth."""
        files = {file.resolve(): file for path in paths for file in _files(Path(path))}
        readers = {".npz": self._archive, ".npy": self._array, ".wav": self._sound}
        found: list[Recording] = []
        for file in files.values():
            reader = readers.get(file.suffix.lower())
            try:
                found += (reader or self._table)(file)
            except Exception as error:  # zip, numpy and the WAV reader each have their own
                if reader is None or isinstance(error, OSError):
                    raise
                raise ValueError(f"cannot read {file}: {error}") from None
        return found

    def _archive(self, path: Path) -> Iterator[Recording]:
        with open(path, "rb") as file, np.load(file) as arrays:
            require_modest_inflation(arrays.zip, "it")
            for key in ("signals", self.label or "signals"):
                if key not in arrays:
                    raise ValueError(f"it has no array {key!r}, only {', '.join(arrays)}")
            signals = checks.as_numbers("signals", arrays["signals"])
            labels = arrays.get(self.label or "label")
            rate = checks.real("fs", arrays["fs"].item(), 0) if "fs" in arrays else None
        if signals.ndim not in (2, 3) or not signals.size:
            raise ValueError(
                f"signals must be (recordings, channels, samples), not {signals.shape}"
            )
        if labels is not None and labels.shape != signals.shape[:1]:
            raise ValueError(f"it has {len(signals)} recordings but labels of shape {labels.shape}")
        for number, signal in enumerate(signals):
            label = None if labels is None else labels.astype(str)[number].item()
            yield Recording(f"{path}[{number}]", path, np.atleast_2d(signal), None, rate, label)

    def _array(self, path: Path) -> Iterator[Recording]:
        signal = np.atleast_2d(checks.as_numbers("it", np.load(path)))
        if signal.ndim > 2:
            raise ValueError(f"one recording is (channels, samples), not {signal.shape}")
        yield Recording(str(path), path, signal.T if len(signal) > signal.shape[1] else signal)

    def _sound(self, path: Path) -> Iterator[Recording]:
        rate, signals = read_wav(path)
        yield Recording(str(path), path, signals, None, rate)

    def _table(self, path: Path) -> Iterator[Recording]:
        table = read_table(path, self.options)
        self.notes += table.source.notes
        label = _column(table, self.label, "label", "fault")
        recording = _column(table, self.recording, "recording")
        labels = table.labels(label) if label else np.full(len(table), None)
        spelling = {text: text and self.spelled(text) for text in dict.fromkeys(labels)}
        labels = np.array([spelling[text] for text in labels], object)
        keys = table.labels(recording) if recording else np.full(len(table), None)
        pieces = _pieces(keys, labels)
        time, channels = self._roles(table, max(pieces, key=len), {label, recording})
        signals = np.array([_readings(table, name) for name in channels])
        times = _seconds(table, time) if time else None
        for rows in pieces:
            part = keys[rows[0]] if recording else f"from row {rows[0] + 1}"
            name = f"{path}[{part}]" if len(pieces) > 1 else str(path)
            found = Recording(name, path, signals[:, rows], channels, None, labels[rows[0]])
            if label and found.label is None:
                found = replace(found, label="")
            yield found if times is None else self._timed(found, times[rows])

    def _roles(self, table: Table, rows: Array, taken: set) -> tuple[str | None, tuple[str, ...]]:
        """The column of times, and those of signals."""
        time, channels = self.time and table.find(self.time), []
        for name in self.channels:
            table.find(name)
        for name in table.columns:
            if name in taken or name == time:
                continue
            kind = kind_of(table, name, rows)
            reason = reason_to_leave(table, name, kind, rows) or ""
            if reason == "time stamps":
                time = time or name
            elif kind == NUMBER and "identifier" not in reason:
                channels.append(name)
        if not (self.channels or channels):
            raise ValueError(f"{table.source.name} has no column of readings; give --channels")
        return time, self.channels or tuple(channels)

    def _timed(self, recording: Recording, times: Array) -> Recording:
        known = ~np.isnan(times)
        try:
            grid = regular_grid(times[known], recording.signals[:, known])
        except ValueError as error:
            if self.time or "gap" in str(error):
                raise ValueError(f"{recording.name}: {error}") from None
            self.notes.append(f"{recording.name} is taken in the order of its rows: {error}")
            return recording
        if grid.gaps or grid.repeats:
            self.notes.append(
                f"{recording.name}: {grid.gaps:,} readings never arrived, and {grid.repeats:,} "
                "arrived twice"
            )
        return replace(recording, signals=grid.signals, rate=1 / grid.period)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]
    if not found:
        raise ValueError(f"the folder {path} has no file ending in {', '.join(sorted(SUFFIXES))}")
    return found


def _column(table: Table, given: str | None, *usual: str) -> str | None:
    name = given or next((name for name in usual if table.like(name)), None)
    return name and table.find(name)


def _pieces(keys: Array, labels: Array) -> list[Array]:
    """The rows of each recording: those with one key, cut wherever the label changes."""
    import pandas as pd

    codes = pd.factorize(keys)[0]
    order = np.argsort(codes, kind="stable")
    cuts = (np.diff(codes[order]) != 0) | (labels[order][1:] != labels[order][:-1])
    return np.split(order, np.flatnonzero(cuts) + 1)


def _readings(table: Table, name: str) -> Array:
    """NaN where a reading failed. Numbers written in an unknown way are no such failure."""
    values, faults = screen(table, name)
    if (unread := faults == NOT_A_NUMBER).mean() > 0.1:
        odd = {text for text in table.labels(name)[unread] if text and re.search(r"\d", text)}
        if len(odd) > 10:
            raise ValueError(
                f"{table.source.name}: {min(odd)!r} in {name!r}, and many like it, are not numbers"
            )
    return values


def _seconds(table: Table, name: str) -> Array:
    if not is_time_column(table, name):
        return table.numbers(name)
    times = table.times(name)
    return (times - np.nanmin(times)) / np.timedelta64(1, "s")


def matched(
    recordings: list[Recording], channels: tuple[str, ...] | None, rate: float | None, whose: str
) -> list[Recording]:
    """The recordings with their channels in the order of `channels`, and their rates checked."""
    result = []
    for recording in recordings:
        if rate and recording.rate and abs(recording.rate / rate - 1) > 0.01:
            raise ValueError(
                f"{recording.name} is sampled at {recording.rate:.6g} Hz, but {whose} at "
                f"{rate:.6g} Hz; resample it"
            )
        if channels and recording.channels:
            own = {name.casefold(): place for place, name in enumerate(recording.channels)}
            for name in channels:
                if name.casefold() not in own:
                    raise ValueError(f"{recording.name} lacks the channel {name!r} of {whose}")
            order = [own[name.casefold()] for name in channels]
            recording = replace(recording, signals=recording.signals[order], channels=channels)
        result.append(recording)
    return result


def varying_channels(recordings: list[Recording]) -> tuple[str, ...] | None:
    """The named channels that change within some recording, as a load or a set speed does not."""
    names: dict[str, str] = {}
    for recording in recordings:
        for name, signal in zip(recording.channels or (), recording.signals, strict=False):
            if np.fmax.reduce(signal) > np.fmin.reduce(signal):
                names.setdefault(name.casefold(), name)
    return tuple(names.values()) or None

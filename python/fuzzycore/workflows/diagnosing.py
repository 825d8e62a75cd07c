"""Training a fault diagnoser on recordings in files, and its verdict on new ones."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnosis import FaultDiagnoser, cut_windows, hold_out_recordings
from ..diagnosis.diagnoser import Diagnosis
from ..diagnosis.evaluation import confusion
from ..diagnosis.recordings import Recording, RecordingReader, matched, varying_channels
from ..formats.model_file import load
from ..formats.spellings import as_names, as_strings
from ..model import checks
from ..model.checks import Array
from ..reporting.confusion import ConfusionMatrix
from .arguments import MAX_SEED, Progress, is_path, read_options

OnRead = Callable[[list[Recording], list[str]], object]

DOUBTS = ("novel", "noise", "clipped", "dead channel")


@dataclass(frozen=True)
class TrainDiagnoserResult:
    """What `train_diagnoser` learned, and how well that does on recordings held out.

    Attributes
    ----------
    model : FaultDiagnoser
        Fitted on all the recordings. `fuzzycore.save` writes it.
    held_out : array of bool
        For each recording, whether it was tested on.
    untested : list of str
        The faults that have only one recording.
    windows : Diagnosis
        The model's findings on its own training windows, such as their bad readings.
    confusion : ConfusionMatrix or None
        On the recordings held out, of a model fitted on the others.
    notes : list of str
        What was left out or mended as the files were read.
    """

    model: FaultDiagnoser
    held_out: Array
    untested: list[str]
    windows: Diagnosis
    confusion: ConfusionMatrix | None
    notes: list[str]


@dataclass(frozen=True)
class DiagnoseResult:
    """What `diagnose` found.

    Attributes
    ----------
    verdicts : list of dict
        For each recording: its name as `recording`, its number of `windows` and of `bad_readings`,
        its `status`, and the `fault` with the greatest mean `membership`. The last two are None if
        it is unusable. A window's verdict has its `first_sample` in place of `windows`.
    windows : Diagnosis
        The findings on every window.
    confusion : ConfusionMatrix or None
        Where true faults are known.
    notes : list of str
        What was left out or mended as the files were read.
    """

    verdicts: list[dict[str, Any]]
    windows: Diagnosis
    confusion: ConfusionMatrix | None
    notes: list[str]


def train_diagnoser(
    paths: Any,
    *,
    window: int = 1024,
    channels: Any = (),
    seed: int = 0,
    on_read: OnRead | None = None,
    on_start: Callable[[list[str]], object] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> TrainDiagnoserResult:
    """Learn to name faults from labelled recordings, and test on a quarter of each fault's.

    The label is the column `label` or `fault`, or else the name of the file's folder.

    Parameters
    ----------
    paths : path or list of paths
        Tables, .wav, .npy or .npz files, or folders of them.
    window : int
        The samples in a window, at least 16.
    channels : list of str, optional
        The columns of signals; all that vary within a recording if omitted.
    seed : int
    on_read : callable, optional
        Called with the list of recordings and the result's `notes`, as soon as the files are read.
    on_start : callable, optional
        Called with lines that count the recordings and name the channels, before training starts.
    progress : callable, optional
        Called with the share of the training that is done.
    **options
        The columns of a table: `label` has the true fault, `recording` tells recordings apart, and
        `time` has time stamps or sequence numbers. The rest say how a table is read: the fields of
        `formats.tables.ReadOptions`.

    Returns
    -------
    TrainDiagnoserResult

    Raises
    ------
    ValueError
        If there is only one fault, a label is empty, every recording is shorter than a window, or
        the recordings differ in their channels or their sampling rate.
    OSError
        If a file cannot be read.
    """
    checks.whole("seed", seed, 0, MAX_SEED)
    channels, window = as_names(channels), checks.whole("window", window, 16)
    recordings, notes = _read(paths, window, channels, None, on_read, options)
    for recording in recordings:
        if recording.label == "":
            raise ValueError(f"{recording.name} has an empty label; fill it in on every row")
    labels = np.array([recording.label for recording in recordings])
    if len(set(labels)) < 2:
        raise ValueError(
            f"every recording is labelled {labels[0].item()!r}; give --label, or put each fault's "
            "files in a folder named after it"
        )
    channels = channels or varying_channels(recordings)
    rate = next((recording.rate for recording in recordings if recording.rate), None)
    recordings = matched(recordings, channels, rate, "the other recordings")
    first = recordings[0]
    windows, source = _windows(recordings, len(first.signals), window, first.name)
    if on_start:
        counts = f"{len(recordings):,} recordings of {len(set(labels))} classes"
        sizes = f"{counts}, in {len(windows):,} windows of {window:,} samples"
        on_start([sizes, f"Channels: {', '.join(channels or [str(len(first.signals))])}"])
    held = hold_out_recordings(labels, seed)
    truth, tested = labels[source], held[source]

    def fit(chosen: Any, done: int) -> FaultDiagnoser:
        note = progress and (lambda share: progress((done + share) / (1 + held.any())))
        diagnoser, X, y = FaultDiagnoser(random_state=seed), windows[chosen], truth[chosen]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # see their status
            return diagnoser.fit(X, y, channel_names=channels, rate=rate, progress=note)

    model, matrix = fit(slice(None), 0), None
    if held.any():
        matrix = _confusion(truth[tested], fit(~tested, 1).diagnose(windows[tested]))
    untested = np.setdiff1d(labels, labels[held]).tolist()
    return TrainDiagnoserResult(model, held, untested, model.diagnose(windows), matrix, notes)


def diagnose(
    model: Any,
    paths: Any,
    *,
    each_window: bool = False,
    on_read: OnRead | None = None,
    **options: Any,
) -> DiagnoseResult:
    """Name the fault in each recording, from the mean memberships of its usable windows.

    Parameters
    ----------
    model : path or FaultDiagnoser
        A path names a model file.
    paths : path or list of paths
        Tables, .wav, .npy or .npz files, or folders of them.
    each_window : bool
        Whether to give a verdict on each window, and not on each recording.
    on_read : callable, optional
        Called with the list of recordings and the result's `notes`, as soon as the files are read.
    **options
        The columns of a table: `label` has the true fault, `recording` tells recordings apart, and
        `time` has time stamps or sequence numbers. The rest say how a table is read: the fields of
        `formats.tables.ReadOptions`.

    Returns
    -------
    DiagnoseResult

    Raises
    ------
    ValueError
        If the model is not a fitted diagnoser, every recording is shorter than its window, or a
        recording lacks one of its channels or has another sampling rate.
    OSError
        If a file cannot be read.
    """
    diagnoser, name = (load(model), str(model)) if is_path(model) else (model, "the model")
    if not (isinstance(diagnoser, FaultDiagnoser) and hasattr(diagnoser, "classifier_")):
        raise ValueError(f"{name} is not a fault diagnoser; make one with diagnose train")
    (count, window), channels = diagnoser.window_shape_, diagnoser.channel_names_
    classes = diagnoser.classes_.astype(str).tolist()
    recordings, notes = _read(paths, window, channels or (), classes, on_read, options)
    recordings = matched(recordings, channels, diagnoser.rate_, "the training recordings")
    windows, source = _windows(recordings, count, window, name)
    found, verdicts = diagnoser.diagnose(windows), []
    starts = np.searchsorted(source, np.arange(len(recordings) + 1)).tolist()
    for recording, start, stop in zip(recordings, starts, starts[1:], strict=False):
        step = 1 if each_window else stop - start
        for at in range(start, stop, step):
            extent = {"first_sample": (at - start) * window} if each_window else {"windows": step}
            verdict = _verdict(found, classes, slice(at, at + step))
            verdicts.append({"recording": recording.name, **extent, **verdict})
    truth = np.array([recording.label or "" for recording in recordings])
    return DiagnoseResult(verdicts, found, _confusion(truth[source], found), notes)


def _read(
    paths: Any,
    window: int,
    channels: tuple[str, ...],
    classes: list[str] | None,
    on_read: OnRead | None,
    options: dict[str, Any],
) -> tuple[list[Recording], list[str]]:
    """Unlabelled files take their folder's name, unless `classes` are given and lack it."""
    columns = {key: options.pop(key, None) for key in ("label", "recording", "time")}
    reading = read_options(*columns, **options)
    reader = RecordingReader(channels=channels, options=reading, **columns)
    known = None if classes is None else set(map(reader.spelled, classes))
    if hasattr(paths, "columns") or not (recordings := reader.read(as_strings(paths))):
        raise ValueError("paths must name one file or folder of recordings, or more")
    short = [recording for recording in recordings if recording.signals.shape[1] < window]
    if len(short) == len(recordings):
        raise ValueError(
            f"{short[0].name} has {short[0].signals.shape[1]:,} samples, fewer than a window of "
            f"{window:,}; train with a shorter --window"
        )
    for place, recording in enumerate(recordings):
        label, signals = recording.label, recording.signals
        if label is None and (known is None or reader.spelled(recording.folder) in known):
            label = recording.folder
        if (lack := window - signals.shape[1]) > 0:
            reader.notes.append(f"{recording.name} is {lack:,} samples short of one window")
            signals = np.pad(signals.astype(float), ((0, 0), (0, lack)), constant_values=np.nan)
        recordings[place] = replace(
            recording, signals=signals, label=label and reader.spelled(label)
        )
    if on_read:
        on_read(recordings, reader.notes)
    return recordings, reader.notes


def _windows(
    recordings: list[Recording], channels: int, window: int, whose: str
) -> tuple[Array, Array]:
    for recording in recordings:
        if (own := len(recording.signals)) != channels:
            raise ValueError(f"{recording.name} has {own} channels, but {whose} has {channels}")
    return cut_windows([recording.signals for recording in recordings], window)


def _verdict(found: Diagnosis, classes: list[str], windows: slice) -> dict[str, Any]:
    status = found.status[windows]
    usable = status != "unusable"
    bad = sum(int(counts[windows].sum()) for counts in found.bad_readings.values())
    if not usable.any():
        return {"bad_readings": bad, "status": "unusable", "membership": None, "fault": None}
    memberships = found.memberships[windows][usable].mean(axis=0)
    doubts = {name: np.mean(status[usable] == name) for name in DOUBTS}
    overall = "repaired" if bad else "ok"
    if sum(doubts.values()) >= 0.5:
        overall = max(doubts, key=doubts.__getitem__)
    greatest, fault = float(memberships.max().round(3)), classes[memberships.argmax()]
    return {"bad_readings": bad, "status": overall, "membership": greatest, "fault": fault}


def _confusion(truth: Array, found: Diagnosis) -> ConfusionMatrix | None:
    judged = (truth != "") & (found.status != "unusable")
    if not judged.any():
        return None
    return ConfusionMatrix(*confusion(truth[judged], found.labels[judged].astype(str)))

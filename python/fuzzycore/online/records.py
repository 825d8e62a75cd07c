"""An estimate as it was, read back from the journal."""

from typing import Any, NamedTuple

import numpy as np

from ..formats import journal
from ..formats.model_file import from_bytes
from ..model.explanation import Explanation
from .journal import Journal


class EstimateRecord(NamedTuple):
    """What `SoftSensor.explain` returns. Print it, or read its fields.

    Attributes
    ----------
    key, time, group
        As given to `estimate`, with the time in seconds or None.
    clock : float
        When the estimate was made, in seconds since 1970.
    model : str
        The identity of the model that made it.
    readings, used : dict
        The inputs as they were read, and as they were used once bad ones were replaced.
    model_value : float
        The model's own estimate, before the sensor corrected it.
    corrections : dict of float
        What led from that to `value`: the `bias` of all samples, the `group_bias`, the `regression`
        on the inputs, what `recent_errors` carried over, and `other` for limits, fading, fallbacks
        and any method but "kalman".
    value, low, high, status
        The estimate, as it was given.
    measured : float or None
        Its measurement, if one has arrived.
    outcome : str or None
        What became of that.
    rules : Explanation
        The rules that fired, and each input's part in the system's output.
    """

    key: Any
    time: float | None
    group: str | None
    clock: float
    model: str
    readings: dict[str, Any]
    used: dict[str, Any]
    model_value: float
    corrections: dict[str, float]
    value: float
    low: float
    high: float
    status: str
    measured: float | None
    outcome: str | None
    rules: Explanation

    def __str__(self) -> str:
        lines = [f"{self.key}: {self.value:.6g} ({self.low:.6g} to {self.high:.6g}), {self.status}"]
        if self.outcome:
            lines.append(f"measured {self.measured}: {self.outcome}")
        for name, used in self.used.items():
            read = self.readings.get(name)
            lines.append(f"{name} = {read}" + f", used as {used}" * (read != used))
        lines.append(f"the model {self.model} gave {self.model_value:.6g}")
        lines += [f"  {own:+.4g} {name}" for name, own in self.corrections.items() if own]
        return "\n".join([*lines, str(self.rules)])


def read_record(source: Journal, key: Any) -> EstimateRecord:
    """The latest estimate under that key."""
    query = f"{journal.RECORDS} WHERE e.key = ? ORDER BY e.sequence DESC LIMIT 1"
    if not (rows := list(source.select(query, journal.key_text(key)))):
        raise ValueError(f"the journal has no estimate with the key {key!r}")
    (row,) = rows
    ((file,),) = source.select("SELECT file FROM models WHERE identity = ?", row["model"])
    model = from_bytes(file)
    used = dict(zip(model.columns, np.frombuffer(row["used"]).tolist(), strict=True))
    for name, texts in model.categories.items():
        used[name] = texts[int(used[name])] if used[name] >= 0 else None
    numbers: dict[str, Any] = {
        name: np.nan if row[name] is None else row[name]
        for name in ("model_value", "value", "low", "high", *journal.CORRECTIONS)
    }
    return EstimateRecord(
        key=key,
        readings=journal.readings_of(row["readings"]),
        used={name: own for name, own in used.items() if name not in model.encoding.unused},
        corrections={name: numbers.pop(name) for name in journal.CORRECTIONS},
        rules=model.system.explain(np.nan_to_num(np.frombuffer(row["inputs"]))),
        **numbers,
        **{
            name: row[name]
            for name in ("time", "group", "clock", "model", "status", "measured", "outcome")
        },
    )

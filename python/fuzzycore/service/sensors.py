"""The sensors that a configuration names, and what is said of them as JSON."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.journal import RECORDS, key_of
from ..formats.model_file import load_predictor
from ..model.predictor import Predictor
from ..online.sensor import SoftSensor
from .config import Config

CHECKPOINT_EVERY = 60.0  # seconds; the journal has whatever is later
_RECENT = f"{RECORDS} WHERE e.key IS NOT NULL ORDER BY e.sequence DESC LIMIT ?"
_SHOWN = ("time", "clock", "value", "low", "high", "status", "measured", "outcome")


@dataclass
class ServedSensor:
    name: str
    sensor: SoftSensor
    link_alarm: str | None = None
    """What is wrong with its OPC UA connection."""

    def health(self) -> dict[str, Any]:
        sensor, health = self.sensor, self.sensor.health()
        alarms = [*filter(None, [self.link_alarm]), *health.alarms]
        own = {"output": sensor.output, "model": sensor.identity, "inputs": sensor.model.columns}
        return as_json(own | health._asdict() | {"alarms": alarms})

    def recent(self, count: int) -> list[dict[str, Any]]:
        """The latest estimates that had a key, the oldest first."""
        rows = list(self.sensor._journal.select(_RECENT, count))[::-1]
        return [as_json({"key": key_of(row["key"])} | {k: row[k] for k in _SHOWN}) for row in rows]


def load_model(folder: Path, name: str) -> Predictor:
    """Only from that folder, wherever the name or a link may point."""
    path = (folder / name).resolve()
    if not (path.is_relative_to(folder.resolve()) and path.is_file()):
        raise ValueError(f"the folder of models has no file {name!r}")
    return load_predictor(path)


def open_sensors(config: Config, stack: ExitStack) -> dict[str, ServedSensor]:
    """Each has a checkpoint and a journal, which `stack` closes."""
    config.state.mkdir(parents=True, exist_ok=True)
    served = {}
    for name, own in config.sensors.items():
        settings = own.model_dump(exclude={"model", "opcua"}, exclude_none=True)
        settings |= {
            "checkpoint": config.state / f"{name}.fz",
            "journal": config.state / f"{name}.db",
        }
        where = f"sensors.{name}.model"
        try:
            model, where = load_model(config.models, own.model), f"sensors.{name}"
            sensor = SoftSensor(model, checkpoint_every=CHECKPOINT_EVERY, **settings)
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
        served[name] = ServedSensor(name, stack.enter_context(sensor))
        if lacking := untagged(config, name, sensor.model):
            raise ValueError(f"sensors.{name}.opcua.inputs has no tag for {lacking!r}")
    return served


def untagged(config: Config, name: str, model: Predictor) -> str | None:
    """A column that the model needs, and that the sensor's OPC UA tags do not supply."""
    if (tags := config.sensors[name].opcua) is None:
        return None
    known = {*tags.inputs, *model.encoding.unused, *(["group"] if tags.group else [])}
    return next((column for column in model.columns if column not in known), None)


def as_json(value: Any) -> Any:
    """Plain lists and dicts, with null for a number that is not finite."""
    if hasattr(value, "_asdict") or is_dataclass(value):
        value = value._asdict() if hasattr(value, "_asdict") else vars(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: as_json(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(own) for own in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

"""How a sensor is doing: its recent errors, what became of its measurements, and its alarms."""

import logging
import math
from collections import deque
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .outcomes import MeasurementOutcome

log = logging.getLogger("fuzzycore.sensor")
log.addHandler(logging.NullHandler())

WINDOW = 200
REJECTED = frozenset(map(MeasurementOutcome, ("wild", "stuck", "invalid", "not finite")))
ALARMS = {"limit": "adaptation is at its limit", "stuck": "the measurement is stuck"}


class Health(NamedTuple):
    """What `SoftSensor.health` returns.

    The first four are over the last 200 measurements that were not rejected, and NaN before any.

    Attributes
    ----------
    rmse : float
        Of the estimates.
    bias : float
        The mean of estimate minus measurement.
    coverage : float
        The share of the measurements that were within their intervals.
    model_rmse : float
        Of the model without adaptation.
    rejections : int
        How many measurements have been outliers, stuck, invalid or not finite.
    outcomes : dict of str to int
        How often `observe` has returned each outcome.
    pending : int
        How many keys wait for a measurement.
    alarms : tuple of str
        What is wrong at present.
    """

    rmse: float
    bias: float
    coverage: float
    model_rmse: float
    rejections: int
    outcomes: dict[str, int]
    pending: int
    alarms: tuple[str, ...]


class Monitor:
    """Keeps what `Health` is made from."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.alarms = dict.fromkeys(ALARMS, False) | saved.get("alarms", {})
        self.outcomes = {
            one: saved.get("outcomes", {}).get(one.value, 0) for one in MeasurementOutcome
        }
        # For each measurement: the error, whether it was covered, and the model's own error.
        self.recent = deque(saved.get("recent", np.empty(0)).tolist(), WINDOW)

    def saved(self) -> dict[str, Any]:
        return {
            "alarms": dict(self.alarms),
            "outcomes": {one.value: count for one, count in self.outcomes.items() if count},
            "recent": np.fromiter(chain.from_iterable(self.recent), float).reshape(-1, 3),
        }

    def set_alarm(self, name: str, raised: bool) -> None:
        if raised != self.alarms[name]:
            self.alarms[name] = raised
            level, word = (logging.ERROR, "alarm") if raised else (logging.INFO, "alarm cleared")
            log.log(level, "%s: %s", word, ALARMS[name])

    def health(self, pending: int, checkpoint_failure: str | None) -> Health:
        errors, hits, own = self.saved()["recent"].T
        alarms = [text for name, text in ALARMS.items() if self.alarms[name]]
        if checkpoint_failure:
            alarms.append(f"the checkpoint cannot be written: {checkpoint_failure}")
        return Health(
            rmse=_root_mean_square(errors),
            bias=float(errors.mean()) if len(errors) else math.nan,
            coverage=float(hits.mean()) if len(hits) else math.nan,
            model_rmse=_root_mean_square(own[~np.isnan(own)]),
            rejections=sum(self.outcomes[outcome] for outcome in REJECTED),
            outcomes={one.value: count for one, count in self.outcomes.items()},
            pending=pending,
            alarms=tuple(alarms),
        )


def _root_mean_square(values: Any) -> float:
    return math.hypot(*values) / math.sqrt(len(values)) if len(values) else math.nan

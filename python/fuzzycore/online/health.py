"""How a sensor is doing: its recent errors, what became of its measurements, and its alarms."""

import logging
import math
from collections import deque
from copy import deepcopy
from dataclasses import asdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .alarms import TEXTS, ErrorWatch
from .outcomes import MeasurementOutcome
from .thresholds import ALARMS

log = logging.getLogger("fuzzycore.sensor")
log.addHandler(logging.NullHandler())

shadow_log = logging.getLogger(
    "fuzzycore.shadow"
)  # kept apart, as a shadow's alarms need no action
shadow_log.addHandler(logging.NullHandler())
shadow_log.propagate = False

WINDOW = 200
REJECTED = frozenset(map(MeasurementOutcome, ("wild", "stuck", "invalid", "not finite")))


class ShadowHealth(NamedTuple):
    """A shadow beside the model in service, on the last 200 measurements since it was started.

    Attributes
    ----------
    model : str
        The shadow's identity.
    measurements : int
        How many measurements both have been scored on.
    rmse, active_rmse : float
        Of the shadow's estimates, and of those in service. They are NaN before any measurement.
    coverage, active_coverage : float
        Of their intervals.
    alarms : tuple of str
        The shadow's own.
    """

    model: str
    measurements: int
    rmse: float
    active_rmse: float
    coverage: float
    active_coverage: float
    alarms: tuple[str, ...]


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
    age : int or None
        How many samples have been estimated since the latest one that is in the first four figures.
    age_seconds : float or None
        The same in seconds, if the samples had times.
    span : int
        The samples that those figures stretch over.
    shadow : ShadowHealth or None
        How any shadow compares.
    """

    rmse: float
    bias: float
    coverage: float
    model_rmse: float
    rejections: int
    outcomes: dict[str, int]
    pending: int
    alarms: tuple[str, ...]
    age: int | None
    age_seconds: float | None
    span: int
    shadow: ShadowHealth | None = None


class Monitor:
    """Keeps what `Health` is made from."""

    log = log

    def __init__(self, saved: dict[str, Any], model_rmse: float | None) -> None:
        self.alarms: dict[str, str] = dict(saved.get("alarms", {}))  # the texts of those raised
        self.outcomes = {
            one: saved.get("outcomes", {}).get(one.value, 0) for one in MeasurementOutcome
        }
        # For each measurement: the error, whether it was covered, the model's own error, and the
        # sample's number and time.
        self.recent = deque(saved.get("recent", np.empty(0)).tolist(), WINDOW)
        self.watch, self.model_rmse = ErrorWatch(**deepcopy(saved.get("watch", {}))), model_rmse

    def saved(self) -> dict[str, Any]:
        return {
            "alarms": dict(self.alarms),
            "outcomes": {one.value: count for one, count in self.outcomes.items() if count},
            "recent": np.fromiter(chain.from_iterable(self.recent), float).reshape(-1, 5),
            "watch": asdict(self.watch),
        }

    def set_alarm(self, name: str, raised: bool, subject: str = "") -> None:
        if raised and name not in self.alarms:
            self.alarms[name] = TEXTS[name].format(subject)
            self.log.error("alarm: %s", self.alarms[name])
        elif not raised and name in self.alarms:
            self.log.info("alarm cleared: %s", self.alarms.pop(name))

    def note_limit(self, is_reached: bool) -> None:
        watch = self.watch
        watch.since_limit = 0 if is_reached else watch.since_limit + 1
        if is_reached or watch.since_limit == ALARMS.limit_count:
            self.set_alarm("limit", is_reached)

    def judge(self, measured: float, value: float, model: float, row: int, overlap: float) -> None:
        """An alarm is cleared well below its limit, so that one fault raises it once.

        `model` is the unadapted estimate, or NaN for an outlier, which says nothing of the model.
        """
        if "limit" in (alarms := self.alarms):  # the errors only follow from that
            return
        correction = model - measured
        most = ALARMS.largest_correction * (self.model_rmse or math.inf)
        correction = min(max(correction, -most), most) if model == model else self.watch.correction
        is_due = row // ALARMS.check_every != self.watch.row // ALARMS.check_every
        self.watch.add(value - measured, correction, row, overlap)
        if model == model:
            is_alarmed = "error" in alarms or "bias" in alarms or "flat" in alarms
            self.watch.add_to_block(value - measured, measured, model, is_alarmed)
        for name, level in self.watch.levels(self.model_rmse).items() if is_due else ():
            if level > 1 or alarms:
                self.set_alarm(name, level > (ALARMS.clearing if name in alarms else 1))

    def health(self, pending: int, failures: list[str], row: int, time: float) -> Health:
        """`failures` are those of its files, and the last two are of the latest sample."""
        errors, hits, own, rows, times = self.saved()["recent"].T
        return Health(
            rmse=_root_mean_square(errors),
            bias=float(errors.mean()) if len(errors) else math.nan,
            coverage=float(hits.mean()) if len(hits) else math.nan,
            model_rmse=_root_mean_square(own[~np.isnan(own)]),
            rejections=sum(self.outcomes[outcome] for outcome in REJECTED),
            outcomes={one.value: count for one, count in self.outcomes.items()},
            pending=pending,
            alarms=(*self.alarms.values(), *failures),
            age=row - int(rows.max()) if len(rows) else None,
            age_seconds=time - float(times.max()) if time and times.any() else None,
            span=int(np.ptp(rows)) + 1 if len(rows) else 0,
        )


def _root_mean_square(values: Any) -> float:
    return math.hypot(*values) / math.sqrt(len(values)) if len(values) else math.nan

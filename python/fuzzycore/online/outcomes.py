"""What a sensor answers: estimates, and the fate of a measurement."""

from collections.abc import Sequence
from enum import IntFlag, StrEnum
from typing import NamedTuple

from .. import kernels
from ..model.validity import FAULTS

ESTIMATE, MEASUREMENT, NOTE = range(3)  # the kinds of event in a journal


class Flag(IntFlag):
    """What `Estimate.status` says, for programs.

    Attributes
    ----------
    MISSING, IMPLAUSIBLE
        An input was not a number, or not believed, and was replaced.
    STUCK, OUTSIDE
        An input has repeated for too long, or is outside the training data, and was used.
    NO_RULE
        No rule fires.
    ADAPTATION_LIMIT, CORRECTION_LIMIT, OUTPUT_LIMIT
        The estimate is at `max_adaptation`, `max_correction` or `limits`.
    PHYSICAL, HELD
        The estimate is the physical one, or the last good one.
    OFF_PERIOD, WARMING_UP
        For a model with dynamics: the sample is not one period after the last, or follows a stop.
    UNCONFIRMED
        The measurements have jumped, and it is not yet known whether that is real.
    """

    MISSING = kernels.active.MISSING
    IMPLAUSIBLE = kernels.active.IMPLAUSIBLE
    STUCK = kernels.active.STUCK
    OUTSIDE = kernels.active.OUTSIDE
    NO_RULE = kernels.active.NO_RULE
    ADAPTATION_LIMIT = kernels.active.ADAPTATION_LIMIT
    CORRECTION_LIMIT = kernels.active.CORRECTION_LIMIT
    OUTPUT_LIMIT = kernels.active.OUTPUT_LIMIT
    PHYSICAL = kernels.active.PHYSICAL
    HELD = kernels.active.HELD
    OFF_PERIOD = kernels.active.OFF_PERIOD
    WARMING_UP = kernels.active.WARMING_UP
    UNCONFIRMED = kernels.active.UNCONFIRMED


class Estimate(NamedTuple):
    """What `SoftSensor.estimate` returns.

    Attributes
    ----------
    value : float
        The estimate. It is NaN only for a grey box that has had nothing to go on.
    low, high : float
        Its interval, at the sensor's `coverage`.
    status : str
        "ok", or what is wrong and what was done about it.
    flags : Flag
        The same, for programs.
    """

    value: float
    low: float
    high: float
    status: str
    flags: Flag


class MeasurementOutcome(StrEnum):
    """What became of a measurement. Each member is equal to its text.

    Attributes
    ----------
    LEARNED, STEP
        It was learned; for a step, the sensor jumped to it.
    OUTLIER, STUCK, NOT_FINITE
        It was rejected as "wild", as a stuck gauge's, or because the update overflowed.
    HELD
        It only repeats the analyser's last result, which has been counted.
    INVALID
        It was not a valid reading, and the key still waits.
    BAD_INPUTS, FROZEN
        It was not learned, as the sample had a bad reading or learning is frozen.
    UNKNOWN, REPEATED, EXPIRED
        The key is not pending.
    """

    LEARNED = "learned"
    STEP = "step"
    OUTLIER = "wild"
    STUCK = "stuck"
    NOT_FINITE = "not finite"
    BAD_INPUTS = "bad inputs"
    FROZEN = "frozen"
    HELD = "held"
    INVALID = "invalid"
    UNKNOWN = "unknown"
    REPEATED = "repeated"
    EXPIRED = "expired"


NEVER_GOOD, FAULT_SHIFT = kernels.active.NEVER_GOOD, kernels.active.FAULT_SHIFT
_FAULTS = {
    Flag.MISSING: "is missing",
    Flag.IMPLAUSIBLE: "is implausibly far outside its range",
    Flag.STUCK: "is stuck",
    Flag.OUTSIDE: "is outside the training data",
}
_REMEDIES = {
    Flag.NO_RULE: "no rule fires",
    Flag.PHYSICAL: "fell back to the physical estimate",
    Flag.HELD: "fell back to the last good value, if any",
    Flag.OFF_PERIOD: "the time since the last sample is not the period of the model",
    Flag.WARMING_UP: "warming up after a stop",
    Flag.UNCONFIRMED: "the measurements have jumped, which is not yet confirmed",
    Flag.ADAPTATION_LIMIT: "alarm: adaptation is at its limit",
    Flag.CORRECTION_LIMIT: "the correction is at its limit",
    Flag.OUTPUT_LIMIT: "the output is at its limit",
}


def describe(flags: int, faults: bytes, columns: Sequence[str]) -> str:
    """`faults` holds each column's own flags."""
    parts = []
    for name, own in zip(columns, faults, strict=True):
        if not own:
            continue
        part = f"{name} {' and '.join(text for flag, text in _FAULTS.items() if own & flag)}"
        if own & Flag.IMPLAUSIBLE and own >> FAULT_SHIFT:
            part = f"{name} {FAULTS[own >> FAULT_SHIFT]}"
        if flags & (Flag.PHYSICAL | Flag.HELD):
            parts.append(part)
        elif not own & (Flag.MISSING | Flag.IMPLAUSIBLE):
            parts.append(f"{part}: used as read")
        else:
            used = "the middle of its range" if own & NEVER_GOOD else "its last good value"
            parts.append(f"{part}: used {used}")
    return "; ".join([*parts, *(text for flag, text in _REMEDIES.items() if flags & flag)])

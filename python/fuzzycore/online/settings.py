"""A sensor's arguments, checked. These fields are what a model file holds of it."""

import hashlib
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..model import checks
from ..model.predictor import Predictor, predictor_of
from ..model.record import Record
from ..model.validity import read_limits

METHODS = ("kalman", "ols-bp", "pi")
MOST_KEPT = 1_000_000  # pending keys, or groups
PENDING, PENDING_READINGS = 20_000, 2_000_000  # by default: keys, and the readings kept for them


@dataclass(frozen=True, eq=False, repr=False, init=False)
class SensorSettings(Record):
    """The arguments of `SoftSensor`, which describes them."""

    model: Predictor
    coverage: float
    method: str
    output: str
    limits: tuple[float, float]
    max_correction: float | None
    max_adaptation: float | None
    input_limits: dict[str, tuple[float, float]]
    stop_time: float | None
    max_pending: int
    max_groups: int
    state: dict[str, Any]

    @cached_property
    def identity(self) -> str:
        """A name for the model in use, which is equal for models that compute the same."""
        return hashlib.sha256(repr(_digest(self.model)).encode()).hexdigest()[:12]

    def _configure(self, model: Any, **given: Any) -> None:
        predictor = predictor_of(model)
        if checks.real("coverage", given["coverage"], 0, 1) == 1:
            raise ValueError("coverage must be below 1, as in 0.9 for 90%")
        if given["max_correction"] is not None and predictor.baseline is None:
            raise ValueError(
                "max_correction limits the correction to a physical estimate, and only a grey box "
                "has one; use max_adaptation or limits"
            )
        if given["output"] is None and len(predictor.targets) == 1:
            given["output"] = predictor.targets[0]
        if given["max_pending"] is None:
            given["max_pending"] = min(
                max(PENDING_READINGS // len(predictor.columns), 1000), PENDING
            )
        if predictor.monotonic and given["method"] == "ols-bp":
            raise ValueError("method='ols-bp' retrains the rules, so it cannot keep monotonic_cst")
        numbers = [name for name in predictor.columns if name not in predictor.categories]
        self._settle(
            model=predictor,
            coverage=float(given["coverage"]),
            method=checks.choice("method", given["method"], METHODS),
            output=checks.choice("output", given["output"], predictor.targets),
            limits=_limits("limits", given["limits"]),
            input_limits={
                checks.choice("a key of input_limits", name, numbers): _limits(
                    f"input_limits[{name!r}]", pair
                )
                for name, pair in dict(given["input_limits"] or {}).items()
            },
            **{
                name: None if given[name] is None else checks.real(name, given[name], 0)
                for name in ("max_correction", "max_adaptation", "stop_time")
            },
            **{
                name: checks.whole(name, given[name], 1, MOST_KEPT)
                for name in ("max_pending", "max_groups")
            },
        )


def _digest(value: Any) -> Any:
    """Empty fields are left out, so that a release that adds one changes no digest."""
    if is_dataclass(value):
        own = {f.name: getattr(value, f.name) for f in fields(value)}
        return _digest({k: v for k, v in own.items() if k not in ("provenance", "validity")})
    if isinstance(value, dict):
        return sorted(
            (key, own) for key, item in value.items() if (own := _digest(item)) not in (None, [])
        )
    if isinstance(value, tuple):
        return list(map(_digest, value))
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256((value + 0.0).tobytes()).hexdigest()
    return float(value) if isinstance(value, Real) else value


def _limits(name: str, pair: Any) -> tuple[float, float]:
    low, high = read_limits(name, pair)
    if not low < high:
        raise ValueError(f"{name} must be (low, high), with None for an open end, not {pair!r}")
    return low, high

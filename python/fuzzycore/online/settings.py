"""A sensor's arguments, checked. These fields are what a model file holds of it."""

from dataclasses import dataclass
from typing import Any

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


def _limits(name: str, pair: Any) -> tuple[float, float]:
    low, high = read_limits(name, pair)
    if not low < high:
        raise ValueError(f"{name} must be (low, high), with None for an open end, not {pair!r}")
    return low, high

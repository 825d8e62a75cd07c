"""A fitted system with the facts about its data that running it needs."""

from dataclasses import dataclass, field
from typing import Any

from . import checks
from .checks import Array
from .record import Record
from .system import FuzzySystem


@dataclass(frozen=True, eq=False)
class Predictor(Record):
    """Plain data, which runs on numpy alone. Fitted estimators expose one as `predictor_`."""

    system: FuzzySystem
    training_range: Array | None = None
    """(2, inputs): the least and the greatest value of each input in training."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """The fuzzycore `version`, the `seed`, the number of `rows` and their `data_sha256`."""

    def __post_init__(self) -> None:
        if not isinstance(self.system, FuzzySystem):
            raise ValueError(f"system must be a FuzzySystem, not {type(self.system).__name__}")
        if self.training_range is not None:
            shape = (2, self.system.n_inputs)
            self._settle(
                training_range=checks.parameter("training_range", self.training_range, shape)
            )

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row must have, in order."""
        return self.system.input_labels

    def predict(self, X: Any, n_threads: int | None = None) -> Array:
        return self.system.predict(X, n_threads)


def predictor_of(model: Any) -> Predictor:
    """The predictor of a fitted estimator or a plain system."""
    if isinstance(model, FuzzySystem):
        return Predictor(model)
    predictor = getattr(model, "predictor_", model)
    if isinstance(predictor, Predictor):
        return predictor
    if type(model).__module__.startswith("fuzzycore.") and hasattr(model, "fit"):
        raise ValueError(f"this {type(model).__name__} is not fitted; call fit first")
    raise TypeError(
        f"expected a FuzzySystem or a fitted fuzzycore regressor, not {type(model).__name__}"
    )

"""The table of fuzzy sets that rules refer to."""

from dataclasses import dataclass

from . import checks
from .checks import Array
from .record import Record


@dataclass(frozen=True, eq=False)
class Sets(Record):
    """Gaussian sets with an uncertain mean. Each array has one entry per set."""

    inputs: Array
    """Which input the set is on."""
    means: Array
    mean_spreads: Array
    """Half the width of the interval that the mean lies in; 0 for a type-1 set."""
    sigmas: Array

    def __post_init__(self) -> None:
        inputs = checks.indices("inputs", self.inputs, 1, 0, checks.MAX_INPUTS)
        self._settle(
            inputs=inputs,
            means=checks.parameter("means", self.means, inputs.shape),
            mean_spreads=checks.parameter("mean_spreads", self.mean_spreads, inputs.shape, ">= 0"),
            sigmas=checks.parameter("sigmas", self.sigmas, inputs.shape, "> 0"),
        )

    def __len__(self) -> int:
        return len(self.inputs)

"""Where the training rows lay, and so how novel a row is.

A row's score is the greatest of three terms, each of which is 1 at the edge of what is familiar:

- beyond an input's range and its slack, 1 plus twice the distance as a share of the range;
- in a gap between an input's values, the root of the distance from its edge over its tolerance;
- Mahalanobis's distance to the nearest cluster of rows, along their principal axes and off them.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .record import Record

BEYOND_RANGE, IN_GAP = kernels.active.BEYOND_RANGE, kernels.active.IN_GAP
NEW_COMBINATION = kernels.active.NEW_COMBINATION
CAUSES = {
    BEYOND_RANGE: "outside training range",
    IN_GAP: "in a gap in the training data",
    NEW_COMBINATION: "new combination of values",
}
ROUNDING = 1e-6  # of an input that was constant in training: so little off it is not outside


class Novelty(NamedTuple):
    """How unlike the training rows each row is.

    Attributes
    ----------
    score : (rows,) array
        Above 1 where the row is `outside`, and infinite where it needs an invalid reading.
    contributions : (rows, columns) array
        How far each column is to blame. A row's greatest is its score.
    columns : tuple of str
        Their names.
    """

    score: Array
    contributions: Array
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Support(Record):
    """What a Predictor knows of its training rows besides their range. It holds none of them.

    Parameters
    ----------
    slack : (2, inputs) array
        How far below and above its range an input is still familiar.
    gap_inputs : (gaps,) array of int
    gaps : (gaps, 3) array
        The start, the stop and the tolerance of each.
    origins, inverse_scales : (inputs,) array
        They standardise a row. An input with 0 for the second takes no part in the clusters.
    axes : (axes, inputs) array
        Orthonormal.
    centres, precisions : (clusters, axes) array
    off_axes : float
        The precision of what the axes leave.
    """

    slack: Array
    gap_inputs: Array
    gaps: Array
    origins: Array
    inverse_scales: Array
    axes: Array
    centres: Array
    precisions: Array
    off_axes: float

    def __post_init__(self) -> None:
        inputs, axes, clusters = len(self.origins), len(self.axes), len(self.centres)
        forms: dict[str, Any] = {
            "slack": ((2, inputs), ">= 0"),
            "gaps": ((len(self.gap_inputs), 3),),
            "origins": ((inputs,),),
            "inverse_scales": ((inputs,), ">= 0"),
            "axes": ((axes, inputs),),
            "centres": ((clusters, axes),),
            "precisions": ((clusters, axes), "> 0"),
        }
        self._settle(
            gap_inputs=checks.indices("gap_inputs", self.gap_inputs, 1, 0, inputs),
            off_axes=checks.real("off_axes", self.off_axes, 0, closed=True),
            **{key: checks.parameter(key, getattr(self, key), *own) for key, own in forms.items()},
        )
        checks.require("gaps", self.gaps[:, 2], self.gaps[:, 2] > 0, "of a tolerance above 0")

    @classmethod
    def of_ranges(cls, inputs: int) -> Self:
        """One that adds nothing to the ranges."""
        zeros, none = np.zeros(inputs), np.zeros((0, 0))
        gaps = np.zeros(0, np.intp), np.zeros((0, 3))
        return cls(np.zeros((2, inputs)), *gaps, zeros, zeros, np.zeros((0, inputs)), none, none, 0)

    def check(self, ranges: Array | None) -> Any:
        """The kernels' SupportCheck. `ranges` are (2, inputs), or None for no limit."""
        ones = np.ones(len(self.origins))
        low, high, span = -np.inf * ones, np.inf * ones, ones
        if ranges is not None:
            low, high = ranges
            span = np.where(high > low, high - low, np.maximum(np.abs(low), 1))
            slack = self.slack + (low == high) * ROUNDING * np.maximum(np.abs(low), ROUNDING)
            low, high = low - slack[0], high + slack[1]
        arrays = {key: getattr(self, key) for key in self.__dataclass_fields__}
        arrays["gaps"] = np.column_stack([self.gaps[:, :2], 1 / self.gaps[:, 2]])
        return kernels.active.SupportCheck(
            SimpleNamespace(low=low, high=high, steepness=2 / span, **arrays)
        )


def blamed(terms: Array) -> tuple[Array, Array]:
    """Of novel rows, (rows, causes, inputs): the first cause that applies, and its worst input."""
    causes = (terms.max(axis=2) > 1).argmax(axis=1)
    return causes, terms[np.arange(len(terms)), causes].argmax(axis=1)

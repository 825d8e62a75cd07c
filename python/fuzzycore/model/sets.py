"""The table of fuzzy sets that rules refer to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .record import Record
from .shapes import CODES, SHAPES, Family, MembershipFunction


class FuzzySet(NamedTuple):
    """One set, as made by the functions in `fuzzycore.shapes`."""

    lower: MembershipFunction
    upper: MembershipFunction
    height: float = 1.0
    """What the lower function is multiplied by."""
    mean_spread: float = 0.0


@dataclass(frozen=True, eq=False)
class Sets(Record):
    """Each array has one entry per set. Without `shapes`, all are Gaussians with an uncertain mean.

    Sets of other shapes also have a mean and a standard deviation, their centre and width.
    Replacing those shifts and stretches the membership functions, so that every shape changes its
    units in the same way.
    """

    inputs: Array
    """Which variable the set is on."""
    means: Array
    mean_spreads: Array
    """Half the width of the interval that a Gaussian's mean lies in."""
    sigmas: Array
    shapes: Array | None = None
    """(sets, 2): the lower and the upper function's places in `shapes.SHAPES`."""
    parameters: Array | None = None
    """(sets, 2, 4): their parameters."""
    heights: Array | None = None
    """What each lower function is multiplied by."""
    names: tuple[str, ...] | None = None
    """An empty name leaves a set unnamed."""

    def __post_init__(self) -> None:
        inputs = checks.indices("inputs", self.inputs, 1, 0, checks.MAX_INPUTS)
        self._settle(
            inputs=inputs,
            means=checks.parameter("means", self.means, inputs.shape),
            mean_spreads=checks.parameter("mean_spreads", self.mean_spreads, inputs.shape, ">= 0"),
            sigmas=checks.parameter("sigmas", self.sigmas, inputs.shape, "> 0"),
        )
        if self.names is not None:
            self._settle(names=tuple(map(str, self.names)))
            named = [pair for pair in zip(inputs.tolist(), self.names, strict=True) if pair[1]]
            if len(set(named)) < len(named):
                raise ValueError("names must differ among the sets of one variable")
        if self.shapes is not None:
            self._settle_parameters()

    def _settle_parameters(self) -> None:
        count = len(self)
        shapes = checks.indices("shapes", self.shapes, 2, 0, len(SHAPES))
        if shapes.shape != (count, 2):
            raise ValueError(f"shapes must have shape ({count}, 2), not {shapes.shape}")
        heights = checks.parameter("heights", self.heights, (count,), ">= 0")
        checks.require("heights", heights, heights <= 1, "at most 1")
        parameters = checks.parameter("parameters", self.parameters, (count, 2, 4))
        self._settle(shapes=shapes, heights=heights, parameters=parameters)
        members = []
        for at, place in enumerate(zip(self.means.tolist(), self.sigmas.tolist(), strict=True)):
            lower, upper, *rest = self[at]
            lower.check()
            upper.check()
            if rest[1] and (lower.code or upper.code):
                raise ValueError(f"only a Gaussian can have a mean spread, not {upper}")
            if (old := upper.place()) != place:
                lower, upper = lower.moved(old, place), upper.moved(old, place)
            members.append(FuzzySet(lower, upper, *rest))
        self._settle(**{key: checks.frozen(value) for key, value in _arrays_of(members).items()})
        self._require_nested(members)

    def _require_nested(self, members: list[FuzzySet]) -> None:
        """Compares the two functions at and beside their corners, and at points all around."""
        doubtful = [at for at, member in enumerate(members) if member.lower != member.upper]
        if not doubtful or self.parameters is None:
            return
        centres, widths = self.means[doubtful, None], self.sigmas[doubtful, None]
        corners = self.parameters[doubtful].reshape(-1, 8)
        around = centres + widths * np.sinh(np.linspace(-4, 4, 80))
        points = np.hstack([around, corners - 1e-9 * widths, corners + 1e-9 * widths])
        grades = _grade(self.curves()[doubtful], points)
        for row, column in np.argwhere(grades[:, 0] > grades[:, 1] + 1e-6)[:1]:
            member = members[doubtful[row]]
            raise ValueError(
                f"the lower function {member.lower} is above the upper {member.upper} "
                f"at {points[row, column]:g}"
            )

    @classmethod
    def of(
        cls, variables: Sequence[int], members: Sequence[FuzzySet], names: Sequence[str] = ()
    ) -> Self:
        arrays: dict[str, Any] = _arrays_of(members)
        if all(m.lower == m.upper and m.height == 1 and not m.upper.code for m in members):
            del arrays["parameters"]
        else:
            arrays["shapes"] = np.array([(m.lower.code, m.upper.code) for m in members])
            arrays["heights"] = [member.height for member in members]
        return cls(
            np.array(variables, np.intp),
            mean_spreads=np.array([member.mean_spread for member in members]),
            names=tuple(names) if any(names) else None,
            **arrays,
        )

    @classmethod
    def placeholder(cls) -> Self:
        """For rules without conditions, as the kernels need one set at least."""
        return cls.of([0], [make_set("gaussian", 0, 1)])

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, at: int) -> FuzzySet:
        spread = float(self.mean_spreads[at])
        if self.shapes is None or self.parameters is None or self.heights is None:
            function = MembershipFunction(0, (float(self.means[at]), float(self.sigmas[at])))
            return FuzzySet(function, function, 1.0, spread)
        lower, upper = (
            MembershipFunction(code, tuple(values[: len(SHAPES[code].roles)]))
            for code, values in zip(
                self.shapes[at].tolist(), self.parameters[at].tolist(), strict=True
            )
        )
        return FuzzySet(lower, upper, float(self.heights[at]), spread)

    @cached_property
    def is_interval(self) -> bool:
        """Whether any set's lower function differs from its upper."""
        curves = self.curves() if self.shapes is not None else np.zeros((1, 2))
        return bool(self.mean_spreads.any() or (curves[:, 0] != curves[:, 1]).any())

    def curves(self) -> Array:
        """(sets, 2): the kernels' Curve for each lower and upper function, without noise."""
        curves = kernels.struct_array("Curve", (len(self), 2), family=Family.GAUSSIAN.value)
        if self.shapes is None or self.parameters is None or self.heights is None:
            curves["a"], curves["b"] = self.means[:, None], self.sigmas[:, None]
        else:
            for code in set(self.shapes.ravel().tolist()):
                shape, chosen = SHAPES[code], self.shapes == code
                values = shape.curve(*self.parameters[chosen].T[: len(shape.roles)])
                for field, value in zip(("family", *"abcd"), (shape.family, *values), strict=True):
                    curves[field][chosen] = value
            with np.errstate(divide="ignore"):
                curves["height"][:, 0] = np.abs(np.log2(self.heights))
        curves["c"] += (curves["family"] == Family.GAUSSIAN) * self.mean_spreads[:, None]
        return curves

    def grades(self, points: Any) -> tuple[Array, Array]:
        """Lower and upper grades, (sets, points), at shared points or at each set's own."""
        points = np.atleast_1d(checks.finite("points", points))
        grades = _grade(self.curves(), np.broadcast_to(points, (len(self), points.shape[-1])))
        return np.minimum(grades[:, 0], grades[:, 1]), grades[:, 1]

    def extent(self, variable: int) -> tuple[float, float]:
        """A range that shows the variable's sets."""
        own = self.inputs == variable
        if not own.any():
            return 0.0, 1.0
        reach = 2 * self.sigmas[own] + self.mean_spreads[own]
        return float((self.means[own] - reach).min()), float((self.means[own] + reach).max())


def make_set(shape: str, *parameters: float) -> FuzzySet:
    """A Gaussian's third number is the spread of its mean, and a bell's slope is 2 if omitted."""
    spread = 0.0
    if shape == "gaussian" and len(parameters) == 3:
        spread = checks.real("mean_spread", parameters[2], 0, closed=True)
        parameters = parameters[:2]
    parameters += (2,) * (shape == "bell" and len(parameters) == 2)
    function = MembershipFunction(CODES[shape], tuple(checks.finite(shape, parameters).tolist()))
    function.check()
    return FuzzySet(function, function, mean_spread=spread)


def interval_set(lower: FuzzySet, upper: FuzzySet, height: float = 1) -> FuzzySet:
    if not (isinstance(lower, FuzzySet) and isinstance(upper, FuzzySet)):
        raise ValueError("lower and upper must be sets, as from triangle or gaussian")
    if lower.mean_spread != upper.mean_spread:
        raise ValueError("lower and upper must have the same mean_spread")
    height = checks.real("height", height, 0, 1, closed=True) * lower.height
    joined = FuzzySet(lower.lower, upper.upper, height, upper.mean_spread)
    Sets.of([0], [joined])
    return joined


def _arrays_of(members: Sequence[FuzzySet]) -> dict[str, Array]:
    places = np.array([member.upper.place() for member in members]).reshape(-1, 2)
    parameters = [[(*function.parameters, 0, 0)[:4] for function in m[:2]] for m in members]
    return {
        "means": places[:, 0],
        "sigmas": places[:, 1],
        "parameters": np.array(parameters, float),
    }


def _grade(curves: Array, points: Array) -> Array:
    grades = np.empty((len(curves), 2, points.shape[1]))
    kernels.active.grade(curves, points, grades)
    return grades

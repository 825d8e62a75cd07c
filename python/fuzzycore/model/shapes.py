"""The shapes that a membership function can have. A shape is one row of this table."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, cast

from .. import kernels

INF = math.inf
# The curves that the kernels evaluate.
Family: Any = cast(Any, IntEnum)("Family", kernels.enum_members("FAMILY_"))


class Shape(NamedTuple):
    name: str
    roles: str
    """A letter per parameter: a Position, a Width, a Rate (one over a width) or an Exponent."""
    family: Family
    curve: Callable[..., tuple[float, float, float, float]] = lambda *four: four
    """From its parameters to the family's."""

    @property
    def has_corners(self) -> bool:
        return self.family in (Family.TRAPEZOID, Family.SPLINE)


# Model files hold a shape's place in this table, so new ones go at the end.
SHAPES = (
    Shape("gaussian", "PW", Family.GAUSSIAN, lambda mean, sigma: (mean, sigma, 0, 0)),
    Shape("triangle", "PPP", Family.TRAPEZOID, lambda a, b, c: (a, b, b, c)),
    Shape("trapezoid", "PPPP", Family.TRAPEZOID),
    Shape("rising", "PP", Family.TRAPEZOID, lambda a, b: (a, b, INF, INF)),
    Shape("falling", "PP", Family.TRAPEZOID, lambda a, b: (-INF, -INF, a, b)),
    Shape("s_curve", "PP", Family.SPLINE, lambda a, b: (a, b, INF, INF)),
    Shape("z_curve", "PP", Family.SPLINE, lambda a, b: (-INF, -INF, a, b)),
    Shape("pi_curve", "PPPP", Family.SPLINE),
    Shape("two_gaussians", "PWPW", Family.TWO_GAUSSIANS),
    Shape("bell", "PWE", Family.BELL, lambda centre, width, slope: (centre, width, slope, 0)),
    Shape("sigmoid", "PR", Family.SIGMOID_PRODUCT, lambda centre, slope: (centre, slope, -INF, 1)),
    Shape("sigmoid_product", "PRPR", Family.SIGMOID_PRODUCT),
    Shape("sigmoid_difference", "PRPR", Family.SIGMOID_DIFFERENCE),
)
CODES = {shape.name: code for code, shape in enumerate(SHAPES)}


class MembershipFunction(NamedTuple):
    """One membership function."""

    code: int
    parameters: tuple[float, ...]

    @property
    def shape(self) -> Shape:
        return SHAPES[self.code]

    def __str__(self) -> str:
        return f"{self.shape.name}({', '.join(f'{value:g}' for value in self.parameters)})"

    def check(self) -> None:
        shape, values = self.shape, self.parameters
        if len(values) != len(shape.roles):
            raise ValueError(f"{shape.name} takes {len(shape.roles)} numbers, not {len(values)}")
        if not all(abs(value) <= 1e290 for value in values):
            raise ValueError(f"{self} must have finite parameters")
        if any(value <= 0 for value in self._with("W")):
            raise ValueError(f"{self} must have a width above 0")
        if 0 in self._with("E"):
            raise ValueError(f"{self} must have a slope other than 0")
        if shape.has_corners:
            a, b, c, d = shape.curve(*values)
            if a > b or c > d:  # the two sides may cross, as in MATLAB
                raise ValueError(f"{self} must have its corners in rising order")

    def place(self) -> tuple[float, float]:
        """Its centre and width, which for a Gaussian are the mean and the standard deviation."""
        positions = self._with("P")
        widths = self._with("W") + [2 / abs(rate) for rate in self._with("R") if abs(rate) > 1e-280]
        width = (max(positions) - min(positions)) / 4 + max(widths, default=0)
        return sum(positions) / len(positions), width or 1.0

    def moved(self, old: tuple[float, float], new: tuple[float, float]) -> "MembershipFunction":
        """Shifted and stretched as from one place to another."""
        stretch = new[1] / old[1]
        values = [
            {
                "P": new[0] + (value - old[0]) * stretch,
                "W": value * stretch,
                "R": value / stretch,
                "E": value,
            }[role]
            for role, value in zip(self.shape.roles, self.parameters, strict=True)
        ]
        return MembershipFunction(self.code, tuple(values))

    def _with(self, role: str) -> list[float]:
        return [v for r, v in zip(self.shape.roles, self.parameters, strict=True) if r == role]

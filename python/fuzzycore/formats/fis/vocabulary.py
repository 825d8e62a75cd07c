"""MATLAB's names for operators and shapes, and its way of giving a lower membership function."""

import math
from collections.abc import Sequence

from ...model.sets import FuzzySet
from ...model.shapes import CODES, Family, MembershipFunction

# Key -> our setting, and MATLAB's word -> ours.
OPERATORS = {
    "AndMethod": ("tnorm", {"min": "min", "prod": "product"}),
    "OrMethod": ("tconorm", {"max": "max", "probor": "probor", "sum": "sum"}),
    "ImpMethod": ("implication", {"min": "min", "prod": "product"}),
    "AggMethod": ("aggregation", {"max": "max", "sum": "sum", "probor": "probor"}),
}
DEFUZZIFIERS = {
    "mamdani": {name: name for name in ("centroid", "bisector", "mom")}
    | {"som": "som_abs", "lom": "lom_abs"},
    "sugeno": {"wtaver": "average", "wtsum": "sum"},
}
SIGNED = {"som_abs": "som", "lom_abs": "lom"}  # the same where no output is negative
DEFAULTS = {
    "mamdani": dict(zip(OPERATORS, ("min", "max", "min", "max"), strict=True)),
    "sugeno": dict(zip(OPERATORS, ("prod", "probor", "prod", "sum"), strict=True)),
}
TYPE_REDUCERS = ("karnikmendel", "ekm", "iasc", "eiasc")  # all find the same ends

# MATLAB's shape -> ours, and which of its parameters each of ours is.
SHAPES = {
    "gaussmf": ("gaussian", (1, 0)),
    "trimf": ("triangle", (0, 1, 2)),
    "trapmf": ("trapezoid", (0, 1, 2, 3)),
    "linsmf": ("rising", (0, 1)),
    "linzmf": ("falling", (0, 1)),
    "smf": ("s_curve", (0, 1)),
    "zmf": ("z_curve", (0, 1)),
    "pimf": ("pi_curve", (0, 1, 2, 3)),
    "gauss2mf": ("two_gaussians", (1, 0, 3, 2)),
    "gbellmf": ("bell", (2, 0, 1)),
    "sigmf": ("sigmoid", (1, 0)),
    "psigmf": ("sigmoid_product", (1, 0, 3, 2)),
    "dsigmf": ("sigmoid_difference", (1, 0, 3, 2)),
}
_BY_CODE = {CODES[ours]: (theirs, order) for theirs, (ours, order) in SHAPES.items()}
# At the point of a vertical side, MATLAB's linzmf is 0 and its zmf is 1. Ours are the other way.
_STEPS = {"linzmf": "zmf", "zmf": "linzmf"}
GAUSSIAN_FOOT = 0.01  # the grade that counts as 0 where a lag narrows a Gaussian


def function_from(kind: str, values: Sequence[float]) -> MembershipFunction:
    if kind not in SHAPES:
        raise ValueError(f"{kind!r} is not one of MATLAB's shapes ({', '.join(SHAPES)})")
    name, order = SHAPES[kind]
    if len(values) < len(order):  # MATLAB ignores any more
        raise ValueError(f"{kind} takes {len(order)} parameters, not {len(values)}")
    ours = [values[at] for at in order]
    if kind == "trapmf" and ours[0] == -math.inf:
        name, ours = "falling", ours[2:]
    elif kind == "trapmf" and ours[3] == math.inf:
        name, ours = "rising", ours[:2]
    shape = MembershipFunction(CODES[name], ()).shape
    # Training can leave a width negative, and the formulas square it.
    ours = [abs(v) if role == "W" else v for role, v in zip(shape.roles, ours, strict=True)]
    if shape.family == Family.SPLINE:
        for at in range(0, len(ours), 2):
            if ours[at] > ours[at + 1]:  # MATLAB makes this a step at the middle
                ours[at : at + 2] = [(ours[at] + ours[at + 1]) / 2] * 2
    if kind in _STEPS and ours[0] == ours[1]:
        name = SHAPES[_STEPS[kind]][0]
    elif kind == "pimf" and ours[2] == ours[3]:  # as zmf, so our 0 starts at the next number
        ours[3] = math.nextafter(ours[3], math.inf)
    function = MembershipFunction(CODES[name], tuple(ours))
    function.check()
    return function


def function_to(function: MembershipFunction) -> tuple[str, list[float]]:
    """The inverse of `function_from`."""
    kind, order = _BY_CODE[function.code]
    values = [function.parameters[order.index(at)] for at in range(len(order))]
    if kind in _STEPS and values[0] == values[1]:
        kind = _STEPS[kind]
    elif kind == "pimf" and values[2] >= (last := math.nextafter(values[3], -math.inf)):
        values[2:] = last, last  # the last number at which the vertical side is 1
    return kind, values


def lagged(upper: MembershipFunction, lags: Sequence[float]) -> MembershipFunction:
    """The lower function that starts where `upper` reaches the left lag and ends at the right."""
    values, name = list(upper.parameters), upper.shape.name
    if not any(lags) or (upper.shape.has_corners and min(values) == max(values)):
        return upper  # a step has no foot to move
    if name == "gaussian":
        if lags[0] != lags[-1] or not GAUSSIAN_FOOT <= lags[0] < 1:
            raise ValueError(
                f"a type-2 gaussmf needs one lag, 0 or from {GAUSSIAN_FOOT} to below 1"
            )
        values[1] *= math.sqrt(math.log(lags[0]) / math.log(GAUSSIAN_FOOT))
    elif upper.shape.family == Family.TRAPEZOID:
        for (foot, top), lag in zip(_sides(upper), (lags[0], lags[-1]), strict=True):
            moved = values[foot] + lag * (values[top] - values[foot])
            values[foot] = sorted([values[foot], moved, values[top]])[1]
    else:
        raise ValueError(f"how MATLAB lags a type-2 {function_to(upper)[0]} is not known")
    return MembershipFunction(upper.code, tuple(values))


def lags_of(member: FuzzySet) -> list[float]:
    """The inverse of `lagged`, if there is one."""
    lower, upper = member.lower, member.upper
    ours, lags = upper.parameters, [0.0, 0.0]
    if lower.code == upper.code and upper.shape.name == "gaussian":
        lags = [GAUSSIAN_FOOT ** (lower.parameters[1] / ours[1]) ** 2]
    elif lower.code == upper.code and upper.shape.family == Family.TRAPEZOID:
        lags = [
            (lower.parameters[foot] - ours[foot]) / ((ours[top] - ours[foot]) or 1) + 0.0
            for foot, top in _sides(upper)
        ]
    # The shortest spelling that gives the same set, so that a lag of 0.2 is written as it was read.
    for digits, slack in ((10, 0), (17, 1e-13 * upper.place()[1] + 4e-16 * max(map(abs, ours)))):
        rounded = [min(max(round(lag, digits), 0), 1) for lag in lags]
        rebuilt = lagged(upper, rounded)
        if lower.code == upper.code and math.dist(rebuilt.parameters, lower.parameters) <= slack:
            return rounded
    raise ValueError(f"a lower function {lower} that is not its upper {upper} with a lag")


def _sides(function: MembershipFunction) -> list[tuple[int, int]]:
    """Where the foot and the top of each side are in the parameters; a missing side is a point."""
    name = function.shape.name
    return [(1, 1) if name == "falling" else (0, 1), (0, 0) if name == "rising" else (-1, -2)]

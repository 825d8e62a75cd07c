"""What a report opens with: the error to expect, the alternatives, and where not to use a model."""

import numpy as np

from ..learning.metrics import rmse
from ..model.checks import Array
from ..model.predictor import Predictor
from ..model.sampling import duration
from .holdout import LAST_ROWS, Holdout
from .text import MOST_NAMED, format_cell

ALIKE = 0.03  # errors within this share of each other are called the same
RIVALS = {
    "baseline": "The physical model alone",
    "linear": "A linear fit",
    "default": "The default learner, whose rules are not meant to be read,",
}


def trusted(holdouts: list[Holdout], predictor: Predictor) -> Holdout:
    """The last rows if the rows are in time order, and else the shuffled ones."""
    is_timed = bool(predictor.calibration and predictor.calibration.time_order)
    return next((own for own in holdouts if (own.split == LAST_ROWS) == is_timed), holdouts[0])


def error_to_expect(holdouts: list[Holdout], predictor: Predictor) -> list[str]:
    if not holdouts:
        return ["There are too few rows to hold any out, so the error of this model is unknown."]
    split, measured, estimates = chosen = trusted(holdouts, predictor)
    own, target = rmse(estimates["fuzzy"], measured), predictor.targets[0]
    most = np.quantile(np.abs(estimates["fuzzy"] - measured), 0.9)
    lines = [
        f"Expect an error in {target} of about {_short(own)} (RMSE). On the {len(measured):,} "
        f"{split} that were held out of the fit, nine predictions in ten were within "
        f"{_short(most)}."
    ]
    rivals = {"One constant value": np.full(len(measured), measured.mean())}
    rivals |= {RIVALS[name]: values for name, values in estimates.items() if name in RIVALS}
    lines += [_comparison(name, rmse(values, measured), own) for name, values in rivals.items()]
    for other in (held for held in holdouts if held is not chosen and held.split == LAST_ROWS):
        if (error := rmse(other.estimates["fuzzy"], other.measured)) > 1.25 * own:
            linear = rmse(other.estimates["linear"], other.measured)
            lines[0] += (
                f" But on the last rows of the table the error was {_short(error)}, and a linear "
                f"fit's {_short(linear)}. Expect that instead if new rows will differ from the "
                "old ones as those did."
            )
    return lines


def cost_of_readability(holdouts: list[Holdout], predictor: Predictor) -> str:
    split, measured, estimates = trusted(holdouts, predictor)
    own, default = (rmse(estimates[name], measured) for name in ("fuzzy", "default"))
    start = f"On the {split}, the readable rules have an RMSE of {_short(own)}"
    if own <= default * (1 + ALIKE):
        return f"{start} and the default learner {_short(default)}, so they cost no accuracy."
    more = own / (default or own) - 1
    return f"{start}, which is {more:.0%} more than the default learner's {_short(default)}."


def constraints(predictor: Predictor) -> list[str]:
    lines, target = [], predictor.targets[0]
    for sign, verb in ((1, "falls"), (-1, "rises")):
        if names := [name for name, own in predictor.monotonic.items() if own == sign]:
            lines.append(f"The predicted {target} never {verb} when {' or '.join(names)} rises.")
    for word, bound in zip(("below", "above"), predictor.output_bounds[:, 0], strict=True):
        if np.isfinite(bound):
            lines.append(f"The predicted {target} is never {word} {bound:.10g}.")
    return lines


def where_not_to_use(predictor: Predictor, importances: Array) -> list[str]:
    """The limits of the columns that matter most."""
    observed, limits = dict(zip(predictor.columns, predictor.validity.columns, strict=True)), []
    names = [
        predictor.columns[at] for at in np.argsort(-importances, kind="stable") if importances[at]
    ]
    for name in (names + [predictor.baseline] * bool(predictor.baseline))[:MOST_NAMED]:
        if known := predictor.categories.get(name):
            listed = ", ".join(known[:MOST_NAMED]) + ", ..." * (len(known) > MOST_NAMED)
            limits.append(f"{name} is none of {listed}")
        elif ends := observed[name].observed:
            limits.append(f"{name} is below {ends[0]:.6g} or above {ends[1]:.6g}")
    if len(names) > MOST_NAMED:
        limits.append(f"one of {len(names) - MOST_NAMED:,} lesser inputs leaves its training range")
    if len(predictor.encoding.numbers) > 1:
        limits.append("the inputs are each familiar, but never occurred together")
    if predictor.sampling:
        limits.append(f"the rows are not {duration(predictor.sampling.period)} apart")
    return limits


def _comparison(name: str, error: float, own: float) -> str:
    start = f"{name} has an error of {_short(error)}"
    if abs(own - error) <= ALIKE * error:
        return f"{start}, which is about the same."
    if own < error:
        return f"{start}; this model's is {1 - own / error:.0%} smaller."
    return f"{start}, so it is more accurate than this model."


def _short(value: float) -> str:
    return format_cell(float(f"{value:.3g}"))

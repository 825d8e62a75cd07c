"""Why a system gave the answer it did for one row."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import checks
from .checks import Array
from .fields import System
from .language.writer import Writer
from .no_rule import NoRuleWarning, why_no_rule_fires
from .rule_base import disassemble


@dataclass(frozen=True)
class FiredRule:
    """One rule's part in an answer.

    Attributes
    ----------
    number : int
        Counted from 1, as `describe` lists the rules.
    text : str
    lower, upper : float
        Its firing.
    share : float
        Of all the rules' firing, by the middles of the intervals.
    consequent : float or (outputs,) array
        What the rule concludes for this row; for an output set, its centroid.
    effect : float or (outputs,) array
        The output minus what it would be without this rule; NaN if no other rule fires.
    """

    number: int
    text: str
    lower: float
    upper: float
    share: float
    consequent: Any
    effect: Any


@dataclass(frozen=True)
class Explanation:
    """Why a system gave its answer for one row. Print it, or read its fields.

    Attributes
    ----------
    outputs : tuple of str
    prediction : float or (outputs,) array
    rules : tuple of FiredRule
        The strongest first.
    remark : str
        How many weaker rules fire, or why none does.
    """

    outputs: tuple[str, ...]
    prediction: Any
    rules: tuple[FiredRule, ...]
    remark: str = ""

    def __str__(self) -> str:
        values = zip(self.outputs, np.atleast_1d(self.prediction), strict=True)
        lines = [", ".join(f"{name} = {value:.6g}" for name, value in values)]
        for rule in self.rules:
            firing = " to ".join(dict.fromkeys(f"{end:.3g}" for end in (rule.lower, rule.upper)))
            effect = ", ".join(f"{value:+.3g}" for value in np.atleast_1d(rule.effect))
            lines.append(
                f"rule {rule.number}: fires {firing}, share {rule.share:.1%}, effect {effect}\n"
                f"  {rule.text}"
            )
        return "\n".join([*lines, self.remark]).rstrip()


def explain(
    system: System,
    predict_one: Callable[[System, Array], Any],
    row: Array,
    lower: Array,
    upper: Array,
    middles: Array,
    top: int,
) -> Explanation:
    """`middles` are in proportion to the firings' middles, even where those underflow."""
    fired = np.argsort(-middles, kind="stable")[: np.count_nonzero(middles)]
    chosen = fired[: checks.whole("top", top, 1)].tolist()

    concluded = system.consequents + (0 if system.slopes is None else system.slopes @ row)
    if system.omitted is not None:
        concluded = np.where(system.omitted, np.nan, concluded)
    base = disassemble(system, chosen)
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        prediction = predict_one(system, row)
        rules = tuple(
            FiredRule(
                i + 1,
                Writer(base, digits=4).rule(rule),
                float(lower[i]),
                float(upper[i]),
                float(middles[i] / middles.sum()),
                concluded[i] if system.n_outputs > 1 else float(concluded[i, 0]),
                prediction - predict_one(_without(system, i), row),
            )
            for i, rule in zip(chosen, base.rules, strict=True)
        )
    remark = f"and {len(fired) - len(chosen):,} weaker rules" if len(fired) > len(chosen) else ""
    if not chosen:
        remark = f"no rule fires: {why_no_rule_fires(system, row)}"
    return Explanation(system.output_labels, prediction, rules, remark)


def _without(system: System, rule: int) -> System:
    weights = np.ones(system.n_rules) if system.weights is None else system.weights.copy()
    weights[rule] = 0
    return replace(system, weights=weights, fallback=None)

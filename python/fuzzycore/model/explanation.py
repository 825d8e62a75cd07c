"""Why a system gave the answer it did for one row."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import kernels
from . import checks
from .description import Writer
from .rows import one_row
from .rule_base import disassemble
from .silence import NoRuleWarning, why_silent
from .system import FuzzySystem


@dataclass(frozen=True)
class FiredRule:
    """`consequent` and `effect` are floats, or arrays if the system has several outputs."""

    number: int
    """Counted from 1, as `describe` lists them."""
    text: str
    lower: float
    upper: float
    share: float
    """Of all the rules' firing, by the middles of the intervals."""
    consequent: Any
    """What the rule says for this row; for an output set, its centroid."""
    effect: Any
    """The output minus what it would be without this rule; NaN if no other rule fires."""


@dataclass(frozen=True)
class Explanation:
    """Print it, or read `rules`, strongest first."""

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


def explain(system: FuzzySystem, x: Any, top: int) -> Explanation:
    rows = one_row(x, system.n_inputs, system.input_names)
    (lower,), (upper,) = system._run(kernels.active.FIRING, rows, 1)
    middles = np.add(*system._run(kernels.active.SHARES, rows, 1))[0]
    fired = np.argsort(-middles, kind="stable")[: np.count_nonzero(middles)]
    chosen, row = fired[: checks.whole("top", top, 1)].tolist(), rows.take(0, 1)[0]

    says = system.consequents + (0 if system.slopes is None else system.slopes @ row)
    if system.omitted is not None:
        says = np.where(system.omitted, np.nan, says)
    base = disassemble(system, chosen)
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        prediction = system.predict_one(row)
        rules = tuple(
            FiredRule(
                i + 1,
                Writer(base, digits=4).rule(rule),
                float(lower[i]),
                float(upper[i]),
                float(middles[i] / middles.sum()),
                says[i] if system.n_outputs > 1 else float(says[i, 0]),
                prediction - _without(system, i).predict_one(row),
            )
            for i, rule in zip(chosen, base.rules, strict=True)
        )
    remark = f"and {len(fired) - len(chosen):,} weaker rules" if len(fired) > len(chosen) else ""
    if not chosen:
        remark = f"no rule fires: {why_silent(system, row)}"
    return Explanation(system.output_labels, prediction, rules, remark)


def _without(system: FuzzySystem, rule: int) -> FuzzySystem:
    weights = np.ones(system.n_rules) if system.weights is None else system.weights.copy()
    weights[rule] = 0
    return replace(system, weights=weights, fallback=None)

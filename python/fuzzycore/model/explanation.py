"""Why a system gave the answer it did for one row."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import checks
from .checks import Array
from .fields import System
from .language.writer import Writer
from .no_rule import NoRuleWarning, why_no_rule_fires
from .rule_base import disassemble
from .shapley import shapley_values

MOST_PRINTED = 12  # contributions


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
        Of all the rules' firing, by the middles of the intervals. NaN where the rules add up.
    consequent : float or (outputs,) array
        What the rule concludes for this row; for an output set, its centroid.
    effect : float or (outputs,) array
        The output minus what it would be without this rule, before any bounds. It is NaN if no
        other rule fires, unless the rules add up.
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
    reference : dict
        A typical row, by input: the middle of each range, or for a fitted model about the median.
    base_value : float or (outputs,) array
        The prediction for that row.
    contributions : dict
        By input, the largest first: its Shapley value in the target's units. They add up to
        `prediction - base_value`. There are none if no rule fires between the two rows.
    """

    outputs: tuple[str, ...]
    prediction: Any
    rules: tuple[FiredRule, ...]
    remark: str = ""
    reference: dict[str, Any] = field(default_factory=dict)
    base_value: Any = np.nan
    contributions: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        values = zip(self.outputs, np.atleast_1d(self.prediction), strict=True)
        lines = [", ".join(f"{name} = {value:.6g}" for name, value in values)]
        for rule in self.rules:
            firing = " to ".join(dict.fromkeys(f"{end:.3g}" for end in (rule.lower, rule.upper)))
            effect = ", ".join(f"{value:+.3g}" for value in np.atleast_1d(rule.effect))
            share = "" if np.isnan(rule.share) else f", share {rule.share:.1%}"
            lines.append(
                f"rule {rule.number}: fires {firing}{share}, effect {effect}\n  {rule.text}"
            )
        lines += [self.remark] * bool(self.remark)
        if self.contributions:
            base = ", ".join(f"{value:.6g}" for value in np.atleast_1d(self.base_value))
            lines.append(f"by input, from {base} for a typical row:")
        for name, values in list(self.contributions.items())[:MOST_PRINTED]:
            own, usual = ", ".join(f"{v:+.3g}" for v in np.atleast_1d(values)), self.reference[name]
            lines.append(
                f"  {own} from {name}, typically {usual:{'' if isinstance(usual, str) else '.5g'}}"
            )
        return "\n".join(lines)

    def _split(
        self,
        predict: Callable[[Array], Array],
        row: Array,
        typical: Array,
        groups: Array,
        reference: dict[str, Any],
    ) -> "Explanation":
        """With the contributions of the inputs' `groups`, which are the keys of `reference`."""
        with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
            values, base = shapley_values(predict, row, typical, groups), predict(typical[None])[0]
        order = np.argsort(-np.abs(values).sum(axis=1), kind="stable")
        values = np.where(np.abs(values) > 1e-13 * np.abs(base), values, 0 * values)  # rounding
        names, listed = (
            list(reference),
            list(values) if values.shape[1] > 1 else values[:, 0].tolist(),
        )
        found = {names[at]: listed[at] for at in order if np.isfinite(values).all()}
        base = base if np.ndim(base) else float(base)
        return replace(self, reference=reference, base_value=base, contributions=found)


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
        prediction, whole = predict_one(system, row), predict_one(_without(system, []), row)
        rules = tuple(
            FiredRule(
                i + 1,
                Writer(base, digits=4).rule(rule),
                float(lower[i]),
                float(upper[i]),
                np.nan if system.defuzzifier == "sum" else float(middles[i] / middles.sum()),
                concluded[i] if system.n_outputs > 1 else float(concluded[i, 0]),
                whole - predict_one(_without(system, [i]), row),
            )
            for i, rule in zip(chosen, base.rules, strict=True)
        )
    remark = f"and {len(fired) - len(chosen):,} weaker rules" if len(fired) > len(chosen) else ""
    if not chosen:
        remark = f"no rule fires: {why_no_rule_fires(system, row)}"
    return Explanation(system.output_labels, prediction, rules, remark)


def _without(system: System, rules: list[int]) -> System:
    weights = np.ones(system.n_rules) if system.weights is None else system.weights.copy()
    weights[rules] = 0
    nothing = np.zeros(system.n_outputs) if system.defuzzifier == "sum" else None
    return replace(system, weights=weights, fallback=nothing, at_least=None, at_most=None)

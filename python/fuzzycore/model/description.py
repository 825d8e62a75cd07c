"""A system as text."""

import math

from .system import FuzzySystem


def headline(system: FuzzySystem) -> str:
    kind = "interval type-2" if system.is_interval else "type-1"
    if system.is_interval and system.levels is not None:
        kind = f"{len(system.levels)} levels"
    return (
        f"{kind}, {_counted(system.n_rules, 'rule')}, {_counted(system.n_inputs, 'input')}, "
        f"{_counted(system.n_outputs, 'output')}, {system.tnorm} t-norm"
    )


def describe(system: FuzzySystem) -> str:
    inputs = system.input_labels
    lines = [f"# {headline(system)}"]
    for name, noise in zip(inputs, system.input_noise, strict=True):
        if noise:
            lines.append(f"# {name} is read with a deviation of {noise:.4g}")
    for i, rule in enumerate(system.rules):
        terms = [f"{inputs[q]} is {_set(system, at)}" for q, at in enumerate(rule) if at >= 0]
        results = [
            f"{name} is {_consequent(system, i, output)}"
            for output, name in enumerate(system.output_labels)
        ]
        lines.append(f"if {' and '.join(terms) or 'true'} then {' and '.join(results)}")
    return "\n".join(lines)


def _set(system: FuzzySystem, at: int) -> str:
    mean, spread = system.sets.means[at], system.sets.mean_spreads[at]
    sigma = system.sets.sigmas[at]
    digits = 4 + max(0, int(math.log10(abs(mean) / sigma + 1)))
    return f"about {mean:.{digits}g}{_plus_minus(spread)} (sigma {sigma:.4g})"


def _consequent(system: FuzzySystem, rule: int, output: int) -> str:
    text = f"{system.consequents[rule, output]:.6g}"
    if system.slopes is not None:
        for name, slope in zip(system.input_labels, system.slopes[rule, output], strict=True):
            text += f" {'-' if slope < 0 else '+'} {abs(slope):.6g} * {name}"
    return text + _plus_minus(system.consequent_spreads[rule, output])


def _plus_minus(spread: float) -> str:
    return f" +/- {spread:.3g}" if spread else ""


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

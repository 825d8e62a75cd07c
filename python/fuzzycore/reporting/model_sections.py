"""The parts of a report that describe a model: what matters, how, and the rules that say so."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..learning.effects import Effects
from ..model.checks import Array
from ..model.language.writer import Writer
from ..model.predictor import Predictor
from ..model.rule_base import disassemble
from . import plots
from .html import Report
from .text import dynamics_summary

MOST_PANELS = 12
MOST_WORDED = 25  # rules that are shown beside their sets
MOST_LINES = 500
POINTS = 41


def add_model(report: Report, model: Any) -> None:
    """Under headings of their own. `model` is a Predictor, or better an estimator."""
    effects = Effects.of(model)
    predictor, shares = effects.predictor, effects.importances()
    if ranked := [int(at) for at in np.argsort(-shares, kind="stable") if shares[at] > 0]:
        if predictor.baseline:
            report.heading("The correction")
            report.text(
                f"The model corrects {predictor.baseline}. The next two sections show that "
                f"correction alone, with {predictor.baseline} held still. Whatever an input does "
                "through the physical model comes on top of what they show."
            )
        _add_importances(report, predictor, shares, ranked[:MOST_PANELS])
        report.heading("The effect of each input")
        report.text(
            f"Each curve shows how the predicted {predictor.targets[0]} changes as one input "
            "moves and the others stay as they are, on average over typical rows. The band holds "
            "the curves of eight rows in ten, so it is wide where the effect depends on other "
            "inputs. The grey bars show where the rows lie; a curve is less certain where they are "
            "few."
        )
        _add_panels(
            report, "The effect of {}", partial(_draw_effect, effects), ranked, share_y=True
        )
    _add_dynamics(report, predictor)
    _add_rules(report, effects)


def _add_importances(report: Report, predictor: Predictor, shares: Array, shown: list[int]) -> None:
    report.heading("Which inputs matter")
    caption = "Each input's share of the change in the predictions when it is shuffled"
    with report.figure(caption, (7, 0.6 + 0.3 * len(shown))) as figure:
        axes = figure.subplots()
        bars = axes.barh([predictor.columns[at] for at in shown], 100 * shares[shown])
        axes.bar_label(
            bars, [f"{share:.{int(share < 0.01)}%}" for share in shares[shown]], padding=3
        )
        axes.set(xticks=[], xmargin=0.12, frame_on=False)
        axes.invert_yaxis()
    idle = [n for n, own in zip(predictor.columns, shares, strict=True) if not own]
    if 0 < len(idle := [name for name in idle if name != predictor.baseline]) <= MOST_PANELS:
        report.text(f"The model does without {', '.join(idle)}.")


def _draw_effect(effects: Effects, column: int, axes: Any) -> None:
    predictor, readings = effects.predictor, effects.readings(column)
    name = predictor.columns[column]
    if categories := predictor.categories.get(name):
        values = np.sort(
            np.argsort(-np.bincount(readings, minlength=len(categories)))[:MOST_PANELS]
        )
        x, edges = np.arange(len(values)), np.arange(len(values) + 1) - 0.5
        counts = (readings[:, None] == values).sum(axis=0)
        axes.set_xticks(x, [categories[at] for at in values], rotation=45 * (len(values) > 4))
    else:
        ends = predictor.input_ranges[0][:, effects.columns == column]
        x = values = np.linspace(ends.min(), ends.max(), POINTS)
        counts, edges = np.histogram(readings, 20, (x[0], x[-1]))
    curves = effects.curves(column, values)
    mean, (low, high) = curves.mean(axis=1), np.quantile(curves, [0.1, 0.9], axis=1)
    below = axes.get_xaxis_transform()
    axes.stairs(
        0.15 * counts / max(counts.max(), 1), edges, fill=True, color="0.85", transform=below
    )
    axes.axhline(0, color="0.6", linewidth=1)
    if categories:
        axes.vlines(x, low, high, alpha=0.25, linewidth=8)
    else:
        axes.fill_between(x, low, high, alpha=0.25, linewidth=0)
    axes.plot(x, mean, "o" if categories else "-")
    axes.set(
        xlabel=name,
        ylabel=f"change in {predictor.targets[0]}" * axes.get_subplotspec().is_first_col(),
    )


def _add_dynamics(report: Report, predictor: Predictor) -> None:
    if summary := dynamics_summary(predictor):
        report.heading("Dynamics")
        report.text(*summary)
    if predictor.filters and predictor.dynamics:
        header, *rows = predictor.dynamics.table()
        report.table(header, rows)
        draw = partial(plots.step_response, predictor)
        _add_panels(report, "The response to a step in {}", draw, list(predictor.dynamics))


def _add_rules(report: Report, effects: Effects) -> None:
    predictor, system = effects.predictor, effects.predictor.system
    report.heading("Rules")
    if predictor.baseline:
        report.text(f"The prediction is {predictor.baseline} minus the output of these rules.")
    if system.n_rules == 1 or (system.sets.names and system.n_rules <= MOST_WORDED):
        _add_worded_rules(report, predictor, effects.rows)
    elif system.sets.names:
        names = plots.inputs_with_conditions(system)
        _add_panels(report, "The sets of {}", partial(plots.sets, predictor), names)
    else:
        report.text(
            f"These {system.n_rules:,} rules have sets without names, and are not meant to be read "
            "one by one. Fit with --readable for at most ten rules in words."
        )
    lines = system.describe(digits=4).splitlines()
    if (more := len(lines) - MOST_LINES) > 0:
        lines[MOST_LINES:] = [f"# The command fuzzycore show prints the other {more:,} lines."]
    report.preformatted("\n".join(lines), summary="The whole model as text")


def _add_worded_rules(report: Report, predictor: Predictor, rows: Array) -> None:
    system = predictor.system
    if system.defuzzifier == "sum" and system.n_rules > 1:
        report.text(
            "The rules add up. Each contributes its value times the degree, from 0 to 1, to which "
            "its conditions hold. That degree is the product of the shaded grades beside the rule."
        )
    base, firings = disassemble(system), system.firing(rows)[1]
    values = system.consequents[:, 0] + (
        0 if system.slopes is None else rows @ system.slopes[:, 0].T
    )
    usual = (firings * values).sum(axis=0) / np.maximum(firings.sum(axis=0), 1e-300)
    for at, rule in enumerate(base.rules):
        text = Writer(base, digits=4).rule(rule).replace("if true then", "always:", 1)
        title = f"Rule {at + 1}"
        if system.coverage is not None:
            title += f", for {system.coverage[at]:.{int(system.coverage[at] < 0.01)}%} of the rows"
        if system.defuzzifier == "sum" and rule.conditions and usual[at]:
            title += f": about {usual[at]:+.3g} where it holds"
        lines = [title, *text.replace(" then ", "\nthen ", 1).splitlines()]
        clauses = [own for own in rule.conditions if isinstance(own.value, str)][:3]
        with report.beside(lines, (5.4, 1.2)) as figure:
            for place, (variable, name, negated) in enumerate(clauses, 1):
                axes = figure.add_subplot(1, 3, place)
                _draw_condition(predictor, variable, str(name), negated, axes)


def _draw_condition(
    predictor: Predictor, variable: int, name: str, negated: bool, axes: Any
) -> None:
    sets, (low, high) = predictor.system.sets, plots.input_ranges(predictor)[variable]
    x = np.linspace(low, high, 401)
    at = list(zip(sets.inputs.tolist(), sets.names or (), strict=True)).index((variable, name))
    lower, upper = (grades[at] for grades in sets.grades(x))
    grade = 1 - lower if negated else upper
    axes.plot(x, grade, linewidth=1.2)
    axes.fill_between(x, grade, alpha=0.25, linewidth=0)
    axes.set(xlabel=f"{predictor.system.input_labels[variable]} is {'not ' * negated}{name}")
    axes.set(ylim=(0, 1.1), yticks=[0, 1], xmargin=0)
    axes.locator_params(axis="x", nbins=4)


def _add_panels(
    report: Report,
    caption: str,
    draw: Callable[..., Any],
    items: list[Any],
    *,
    share_y: bool = False,
) -> None:
    shown = items[:MOST_PANELS]
    which = "each input" if shown == items else f"{len(shown)} of the {len(items):,} inputs"
    columns = min(len(shown), 3)
    rows, first = -(-len(shown) // columns), None
    with report.figure(caption.format(which), (10, 2.6 * rows)) as figure:
        for place, item in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, place, sharey=first if share_y else None)
            draw(item, axes)
            first = first or axes

"""The parts that the reports of several commands share."""

from typing import Any

import numpy as np

from ..model.predictor import Predictor
from . import plots
from .html import Report
from .text import dynamics_summary

MOST_POINTS = 5000
MOST_INPUTS = 12
MOST_RULES = 500


def add_errors(report: Report, measured: Any, predicted: Any, label: str, rows: str) -> None:
    """Measured against predicted, and the residuals. `rows` says which, as "held-out rows"."""
    measured, predicted = np.asarray(measured, float), np.asarray(predicted, float)
    known = np.flatnonzero(np.isfinite(measured) & np.isfinite(predicted))
    if not len(known):
        return
    errors = predicted - measured
    shown = known[:: -(-len(known) // MOST_POINTS)]
    if len(shown) < len(known):
        rows += f" ({len(shown):,} of {len(known):,} are drawn)"
    with report.figure(f"Measured against predicted, and the residuals, on {rows}") as figure:
        left, right = figure.subplots(1, 2)
        plots.measured_against_predicted(left, measured[shown], predicted[shown], label)
        right.hist(errors[known], bins=min(60, 5 + len(known) // 10))
        right.set(xlabel="predicted − measured", ylabel="rows")
    with report.figure(f"Residuals in row order and by prediction, on {rows}", (10, 3)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        for axes, x, name in ((left, shown + 1, "row"), (right, predicted[shown], "prediction")):
            axes.axhline(0, color="0.6", linewidth=1)
            axes.scatter(x, errors[shown], s=8, alpha=0.6)
            axes.set_xlabel(name)
        left.set_ylabel("predicted − measured")


def add_model(report: Report, predictor: Predictor) -> None:
    """Any dynamics, the sets and the rules, under headings of their own."""
    if summary := dynamics_summary(predictor):
        report.heading("Dynamics")
        report.text(*summary)
    if predictor.filters and predictor.dynamics:
        header, *rows = predictor.dynamics.table()
        report.table(header, rows)
        caption = "The response to a step in {}"
        _add_panels(report, caption, plots.step_response, predictor, list(predictor.dynamics))
    sources = zip(predictor.system.input_labels, predictor.encoding.sources, strict=True)
    indicators = {name for name, source in sources if source.category >= 0}
    if names := sorted(plots.inputs_with_conditions(predictor.system), key=indicators.__contains__):
        report.heading("Sets")
        _add_panels(report, "The sets of {}; uncertainty is shaded", plots.sets, predictor, names)
    report.heading("Rules")
    if predictor.baseline:
        report.text(f"The prediction is {predictor.baseline} minus the output of these rules.")
    lines = predictor.system.describe(digits=4).splitlines()
    report.preformatted("\n".join(lines[:MOST_RULES]))
    if len(lines) > MOST_RULES:
        report.text(
            f"The command fuzzycore show prints the other {len(lines) - MOST_RULES:,} lines."
        )


def _add_panels(
    report: Report, caption: str, draw: Any, predictor: Predictor, names: list[str]
) -> None:
    shown = names[:MOST_INPUTS]
    which = "each input" if shown == names else f"{len(shown)} of the {len(names):,} inputs"
    columns = min(len(shown), 3)
    rows = -(-len(shown) // columns)
    with report.figure(caption.format(which), (10, 2.8 * rows)) as figure:
        for place, name in enumerate(shown, 1):
            draw(predictor, name, figure.add_subplot(rows, columns, place))

"""The plots of errors that the reports of several commands share."""

from typing import Any

import numpy as np

from . import plots
from .html import Report

MOST_POINTS = 5000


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

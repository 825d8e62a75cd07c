"""Plots, drawn on matplotlib axes without touching pyplot's global state."""

from typing import Any

import numpy as np

from ..model.checks import Array


def measured_against_predicted(axes: Any, measured: Array, predicted: Array, label: str) -> None:
    span = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    axes.plot(span, span, color="0.6", linewidth=1)
    axes.scatter(measured, predicted, s=12, alpha=0.7)
    axes.set_xlabel(f"measured {label}", parse_math=False)
    axes.set_ylabel(f"predicted {label}", parse_math=False)


def in_row_order(axes: Any, measured: Array, predicted: Array, label: str) -> None:
    rows = np.arange(1, len(measured) + 1)
    axes.plot(rows, predicted, linewidth=1, label="predicted")
    axes.scatter(rows, measured, s=10, color="black", label="measured", zorder=3)
    axes.set_ylabel(label, parse_math=False)
    axes.legend()

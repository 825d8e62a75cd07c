"""The novelty of rows, as model/support.py defines it."""

from typing import Any

import numpy as np

from ..model.checks import Array


def novelty_terms(arrays: Any, X: Array) -> Array:
    """(rows, causes, inputs), from the `arrays` of a SupportCheck."""
    a, terms = arrays, np.zeros((len(X), 3, X.shape[1]))
    excess = np.maximum(a.low - X, X - a.high)
    terms[:, 0] = np.where(excess > 0, 1 + excess * a.steepness, 0)
    for q, (start, stop, inverse_tolerance) in zip(a.gap_inputs, a.gaps, strict=True):
        depths = np.minimum(X[:, q] - start, stop - X[:, q]).clip(0)
        terms[:, 1, q] = np.maximum(terms[:, 1, q], np.sqrt(depths * inverse_tolerance))
    off_axes = a.off_axes * (np.eye(X.shape[1]) - a.axes.T @ a.axes)
    metrics = [(a.axes.T * own) @ a.axes + off_axes for own in a.precisions]
    for row, scaled in zip(terms, (X - a.origins) * a.inverse_scales, strict=True):
        offsets = scaled - a.centres @ a.axes
        if squares := [own @ metric @ own for own, metric in zip(offsets, metrics, strict=True)]:
            k, used = np.argmin(squares), a.inverse_scales > 0
            gains = np.abs(metrics[k] @ offsets[k])[used] / np.sqrt(metrics[k].diagonal()[used])
            row[2, used] = gains / gains.max() * np.sqrt(squares[k])
    return terms

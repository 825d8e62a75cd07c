"""Judging a diagnoser on recordings that it has not seen, and showing its mistakes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..learning.randomness import generator
from ..learning.splits import stratified_mask
from ..model.checks import Array


def hold_out_recordings(labels: Any, random_state: Any = None) -> Array:
    """Choose recordings to test on: a quarter of each class that has two or more.

    Windows of one recording resemble each other, so testing on some of them would be optimistic.

    Parameters
    ----------
    labels : array-like of shape (recordings,)
        Each recording's class.
    random_state : int or RandomState, optional
        Draws the recordings.

    Returns
    -------
    bool array of shape (recordings,)
        True for those to test on.
    """
    return stratified_mask(np.asarray(labels), generator(random_state))


def confusion(true: Array, named: Array) -> tuple[list[str], Array]:
    """The classes, and how often each true one (a row) was given each name (a column)."""
    classes, codes = np.unique(np.concatenate([true, named]), return_inverse=True)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    return [str(name) for name in classes], counts


def confusion_lines(classes: Sequence[str], counts: Array) -> list[str]:
    """The matrix as text, with each class's recall and precision."""
    left = max(map(len, [*classes, "true \\ named"])) + 4
    width = max(len(str(counts.max())), len(str(len(classes)))) + 2
    numbers = "".join(f"{number:{width}}" for number in range(1, len(classes) + 1))
    lines = ["true \\ named".ljust(left) + numbers + "   recall  precision"]
    for row, name in enumerate(classes):
        cells = "".join(f"{count or '.':>{width}}" for count in counts[row])
        recall, precision = (
            f"{counts[row, row] / total:.3f}" if total else "-"
            for total in (counts[row].sum(), counts[:, row].sum())
        )
        lines.append(f"{row + 1:2} {name}".ljust(left) + f"{cells}{recall:>9}{precision:>11}")
    return lines


def draw_confusion(axes: Any, classes: Sequence[str], counts: Array) -> None:
    """The matrix on matplotlib axes, shaded by each count's share of its row."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    places = range(len(classes))
    axes.set_xticks(places, classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(places, classes, parse_math=False)
    axes.set(xlabel="named", ylabel="true")

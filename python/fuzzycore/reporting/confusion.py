"""Which faults a diagnoser mistakes for which."""

from typing import NamedTuple

from ..diagnosis.evaluation import confusion_lines, draw_confusion
from ..formats.atomic import PathLike
from ..model.checks import Array
from .plots import new_figure, save_figure


class ConfusionMatrix(NamedTuple):
    """Of the usable windows whose fault is known. It prints as a table.

    Attributes
    ----------
    classes : list of str
    counts : array of shape (classes, classes)
        How often each true fault (a row) was given each name (a column).
    """

    classes: list[str]
    counts: Array

    @property
    def accuracy(self) -> float:
        """The share of the windows that were named rightly."""
        return float(self.counts.trace() / self.counts.sum())

    @property
    def _title(self) -> str:
        return f"Accuracy {self.accuracy:.3f} on {self.counts.sum():,} windows"

    def __str__(self) -> str:
        return "\n".join([*confusion_lines(self.classes, self.counts), self._title])

    def save_plot(self, path: PathLike) -> None:
        """Draw the matrix.

        Parameters
        ----------
        path : str or path
            A .png, .svg or .pdf file.
        """
        side = min(3 + 0.45 * len(self.classes), 30)
        figure = new_figure(side, side)
        draw_confusion(figure.subplots(), self.classes, self.counts)
        figure.suptitle(self._title)
        save_figure(figure, path)

"""What the studies share: their result, paired contrasts and scatter plots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...formats.atomic import PathLike
from ...reporting import plots
from ...reporting.cases import CaseResult
from ...reporting.html import Report
from ...reporting.metrics import paired


@dataclass
class Study:
    """What `run_study` found.

    Attributes
    ----------
    title : str
    method : str
        How the figures were made, in a few sentences.
    tables : dict of DataFrame
        By title.
    figures : dict of callable
        By caption, a function that draws on the matplotlib figure that it is given.
    """

    title: str
    method: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Callable[[Any], None]] = field(default_factory=dict)

    def save_report(self, path: PathLike) -> None:
        """Write the tables and the plots as one HTML page.

        Parameters
        ----------
        path : str or path
        """
        page = Report(self.title)
        page.text(self.method)
        page.frames(self.tables)
        page.heading("Plots")
        for caption, draw in self.figures.items():
            with page.figure(caption) as figure:
                draw(figure)
        page.save(path)


def contrasts(errors: pd.DataFrame, changes: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """The change in RMSE, in percent, when one word of a system's name replaces another.

    `errors` has a row for each seed and a column for each name. Every pair of names that differ by
    that word alone counts, and the interval is over the seeds.
    """
    lines = {}
    for label, (old, new) in changes.items():
        pairs = [(name, name.replace(old, new)) for name in errors if old in name]
        ratios = [errors[after] / errors[before] for before, after in pairs if after in errors]
        percentages = 100 * (np.exp(np.log(ratios).mean(axis=0)) - 1)
        lines[label] = paired(percentages) | {"pairs": len(ratios)}
    return pd.DataFrame(lines.values(), list(lines)).rename(columns={"difference": "RMSE change %"})


def scatters(shown: Mapping[str, CaseResult], label: str) -> Callable[[Any], None]:
    def draw(figure: Any) -> None:
        for axes, (name, case) in zip(figure.subplots(1, len(shown)), shown.items(), strict=True):
            plots.measured_against_predicted(axes, case.measured, case.predicted, label)
            axes.set_title(name, fontsize=10)

    return draw

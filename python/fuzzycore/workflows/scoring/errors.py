"""The error of predictions, by month or by any column, summed as the chunks go by."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...data.held_values import without_repeats
from ...formats.tables import Table
from ...formats.tables.screening import screen
from ...formats.tables.times import is_time_column
from ...model.checks import Array
from ...model.validity import ColumnValidity

MOST_GROUPS = 100_000
ALL, NONE = "all", "(none)"


@dataclass
class ErrorSums:
    """Error is prediction minus measurement, on the rows that have both.

    Attributes
    ----------
    target : str
        The column of measurements.
    validity : ColumnValidity
        Which of them count.
    result : str
        The column of predictions.
    by : str or None
        The column whose values are the groups, or "month" for that of the column `time`.
    time : str or None
    counts_held_once : bool
        Whether a measurement that is held over several rows counts at its first alone.
    coverage : float or None
        Of the intervals that are judged, if the model has any.
    sums : dict of array
        By group, the count and the sums of the errors, their sizes and their squares, and then
        how many measurements the intervals held and the sum of their widths.
    """

    target: str
    validity: ColumnValidity
    result: str = "prediction"
    by: str | None = None
    time: str | None = None
    counts_held_once: bool = False
    coverage: float | None = None
    sums: dict[str, Array] = field(default_factory=dict)

    def add(self, table: Table, results: dict[str, Any]) -> None:
        measured = screen(table, self.target, self.validity)[0]
        measured = without_repeats(measured) if self.counts_held_once else measured
        errors = results[self.result].to_numpy() - measured
        if not len(table):
            return
        labels, groups = self._groups(table)
        known = ~np.isnan(errors)
        errors, groups = errors[known], groups[known]
        terms = [None, errors, np.abs(errors), errors**2]
        if self.coverage is not None:
            ending, y = self.result.removeprefix("prediction"), measured[known]
            low, high = (results[end + ending].to_numpy()[known] for end in ("low", "high"))
            terms += [(low <= y) & (y <= high), high - low]
        sums = np.array([np.bincount(groups, term, len(labels)) for term in terms], float).T
        for label, own in zip(labels, sums, strict=True):
            self.merge({label or NONE: own} if own[0] else {})

    def merge(self, sums: dict[str, Array]) -> None:
        for label, own in sums.items():
            self.sums[label] = self.sums.get(label, 0) + own
        if len(self.sums) > MOST_GROUPS:
            raise ValueError(
                f"--by {self.by} makes over {MOST_GROUPS:,} groups; choose a coarser one"
            )

    def _groups(self, table: Table) -> tuple[Any, Array]:
        if self.by is None:
            return [ALL], np.zeros(len(table), np.intp)
        if self.by.casefold() != "month" or (table.like(self.by) and not self.time):
            return table.coded_labels(self.by)
        self.time = self.time or _time_column(table)
        months = table.times(self.time, local=True).astype("datetime64[M]")
        distinct, groups = np.unique(months.view(np.int64), return_inverse=True)
        return [None if np.isnat(m) else str(m) for m in distinct.view("datetime64[M]")], groups

    def rows(self) -> list[tuple[str, int, float, float, float]]:
        """The label, count, mean error, MAE and RMSE of each group, and last for all the rows."""
        return [
            (name, int(n), e / n, a / n, (s / n) ** 0.5)
            for name, (n, e, a, s, *_) in self._sorted()
        ]

    def intervals(self) -> list[tuple[str, float, float]]:
        """In the same order, the label, the coverage and the mean width; or nothing."""
        return [
            (name, own[4] / own[0], own[5] / own[0])
            for name, own in self._sorted()
            if self.coverage
        ]

    def _sorted(self) -> list[tuple[str, Array]]:
        def order(label: str) -> tuple[float, str]:
            return (float(label) if label.replace(".", "", 1).isdecimal() else np.inf), label

        groups = [(label, self.sums[label]) for label in sorted(self.sums, key=order)]
        if self.by and groups:
            groups.append((ALL, np.sum(list(self.sums.values()), axis=0)))
        return groups


def _time_column(table: Table) -> str:
    found = [name for name in table.distinct_columns if is_time_column(table, name)]
    if len(found) != 1:
        has = f"the time columns {', '.join(found)}" if found else "no column of dates"
        raise ValueError(f"{table.source.name} has {has}; --by month needs one named with --time")
    return found[0]

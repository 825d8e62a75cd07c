"""What is to be done with each row, and what became of the rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...formats.tables import ReadOptions, Table
from ...formats.tables.options import TableFile
from ...formats.tables.writing import table_writer
from ...model.predictor import Predictor
from .errors import ErrorSums


@dataclass
class ScoreResult:
    """What became of the rows that `score` read.

    Attributes
    ----------
    errors : ErrorSums or None
        With a target. Its `rows()` are the count, mean error, MAE and RMSE of each group.
    statuses : Counter
        The number of rows with each status.
    scored : int
        The number of rows that have a prediction.
    notes : list of str
        Sentences on what was not taken as data, such as a row of totals.
    """

    errors: ErrorSums | None = None
    statuses: Counter[str] = field(default_factory=Counter)
    scored: int = 0
    notes: list[str] = field(default_factory=list)

    def merge(self, other: "ScoreResult") -> None:
        """Adds the counts and the errors of further rows."""
        self.statuses += other.statuses
        self.scored += other.scored
        if self.errors and other.errors:
            self.errors.merge(other.errors.sums)

    def require_scored(self, name: str, rows: int) -> None:
        """Each of the `rows` that the reader counted must have a status, and some a prediction."""
        if self.statuses.total() != rows:
            raise ValueError(
                f"{name} has {rows:,} rows, but {self.statuses.total():,} were read; "
                "it may have changed meanwhile"
            )
        if not rows:
            raise ValueError(f"{name} has a header but no rows")
        if not self.scored:
            why = "; ".join(f"in {n:,}, {text}" for text, n in self.statuses.most_common(3))
            raise ValueError(". ".join([f"no row of {name} could be scored: {why}", *self.notes]))


@dataclass(frozen=True)
class ScoringJob:
    """What to do with each row. It is plain data, and is sent as it is to a cluster's workers."""

    predictor: Predictor
    options: ReadOptions
    coverage: float | None = None
    target: str | None = None
    """The column of measurements, if errors are wanted; then `by` and `time` group them."""
    by: str | None = None
    time: str | None = None
    n_threads: int | None = None

    def error_sums(self) -> ErrorSums | None:
        if self.target is None:
            return None
        targets, result = self.predictor.targets, "prediction"
        if len(targets) > 1:
            if self.target not in targets:
                raise ValueError(f"--target must be one of the outputs {', '.join(targets)}")
            result += f"_{self.target}"
        validity = self.predictor.validity.targets[len(targets) > 1 and targets.index(self.target)]
        coverage = self.coverage or (0.9 if self.predictor.calibration else None)
        grouping = self.by, self.time, self.predictor.is_sequential
        return ErrorSums(self.target, validity, result, *grouping, coverage)

    def writer(self, output: str | None, kind: str | None = None) -> Any:
        numbers = [c for c in self.predictor.columns if c not in self.predictor.categories]
        measured = [*self.predictor.targets, *filter(None, [self.target])]
        return table_writer(output, kind, [*numbers, *measured])

    def write_all(self, chunks: Iterable[Any], output: str | None) -> None:
        """Arrow tables, whose text is read as the options say."""
        source = TableFile("", self.options)
        with self.writer(output) as write:
            for cells in chunks:
                write(cells, Table(cells, source))

"""A prediction and a status for every row of a table, whatever is wrong with the row."""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...formats.tables import Table
from ...formats.tables.screening import columns_with_options
from ...formats.tables.stamps import require_shared_times
from ...formats.tables.times import require_oldest_first
from ...model.checks import Array
from ...model.history import History
from ...model.no_rule import NoRuleWarning
from ...model.sampling import duration
from ...model.support import BEYOND_RANGE, CAUSES, blamed
from ...model.validity import FAULTS, ColumnValidity
from .grid_times import GridTimes
from .job import ScoreResult, ScoringJob

OK = "ok"
WARMING_UP = "warming up: too few rows since the start or a stop"


class RowStatuses:
    """The first thing that is said of each row."""

    def __init__(self, rows: int) -> None:
        self.texts = [OK]
        self.codes = np.zeros(rows, np.int32)

    def mark(self, rows: Any, text: str) -> None:
        if rows.any():
            self.codes[rows & (self.codes == 0)] = len(self.texts)
            self.texts.append(text)

    def extend(self, rows: Any, ending: str) -> None:
        """Adds to what has been said of those rows."""
        for code in np.unique(self.codes[rows & (self.codes > 0)]):
            self.codes[rows & (self.codes == code)] = len(self.texts)
            self.texts.append(self.texts[code] + ending)

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, np.bincount(self.codes).tolist(), strict=False):
            counts[text] += count
        return +counts


class Scorer:
    """Scores the chunks of one table in order, as lags reach from each into those before it."""

    def __init__(self, job: ScoringJob) -> None:
        predictor, coverage = job.predictor, job.coverage
        self.job, self.predictor = job, predictor
        self._history = History(predictor.encoding, predictor.sampling)
        self._times = GridTimes(predictor.sampling, job.time)
        self._validity: tuple[ColumnValidity, ...] = ()
        if coverage is not None:
            predictor.half_width(np.zeros((0, predictor.system.n_inputs)), coverage)
        self.result = ScoreResult(job.error_sums())
        targets = predictor.targets
        endings = [""] if len(targets) == 1 else [f"_{name}" for name in targets]
        # Intervals are judged against measurements, even if they are not written.
        self._coverage = self.result.errors.coverage if self.result.errors else coverage
        points = [f"prediction{ending}" for ending in endings]
        ends = [stem + ending for stem in ("low", "high") for ending in endings]
        self._computed = ["status", *ends * (self._coverage is not None), *points]
        self.added = ["status", *ends * (coverage is not None), *points]

    def values(self, table: Table, statuses: RowStatuses | None = None) -> Array:
        """The model's columns as `Predictor.encoding` has them, with NaN for an unusable cell."""
        predictor, statuses = self.predictor, statuses or RowStatuses(len(table))
        values = np.zeros((len(predictor.columns), len(table)))
        self._validity = self._validity or columns_with_options(table, predictor)
        for at, (name, validity) in enumerate(zip(predictor.columns, self._validity, strict=True)):
            if name in predictor.encoding.unused:
                continue
            current = name in predictor.encoding.current
            if name in predictor.categories:
                codes = predictor.encoding.codes[name]
                labels, rows = table.coded_labels(name, codes)
                values[at] = np.array([codes.get(label, np.nan) for label in labels], float)[rows]
                if current:
                    empty = [not (x and (x in codes or x not in validity.missing)) for x in labels]
                    statuses.mark(np.array(empty, bool)[rows], f"{name} has no value")
                    statuses.mark(np.isnan(values[at]), f"{name} is an unseen category")
                continue
            values[at] = table.numbers(name)
            if (faults := validity.faults(values[at])).any():
                values[at, faults > 0] = np.nan
                for fault, text in FAULTS.items() if current else ():
                    statuses.mark(faults == fault, f"{name} {text}")
        return values.T

    def skip(self, table: Table) -> None:
        """Takes a chunk as history for the lags, and scores nothing."""
        self._history.add(self.values(table), self._times.of(table))

    def score(self, table: Table) -> dict[str, Any]:
        """The columns that are `added`, as Arrow arrays. A row with no prediction has nulls."""
        for name in self.job.options.ranges:
            table.find(name)
        require_shared_times(table)
        if self.predictor.encoding.max_lag and not table.start:
            require_oldest_first(table)
        step, seconds = self.predictor.block_rows, self._times.of(table)
        if self._times.sampling and seconds is None and not table.start:
            self.result.notes.append(
                f"{table.source.name} has no time stamps, so its rows are taken to be "
                f"{duration(self._times.sampling.period)} apart"
            )
        blocks = [
            self._score_block(
                replace(table, cells=table.cells.slice(at, step), start=table.start + at),
                None if seconds is None else seconds[at : at + step],
            )
            for at in range(0, max(len(table), 1), step)
        ]
        columns = map(pa.chunked_array, zip(*blocks, strict=True))
        results = dict(zip(self._computed, columns, strict=True))
        if self.result.errors:
            self.result.errors.add(table, results)
        return {name: results[name] for name in self.added}

    def _score_block(self, table: Table, seconds: Array | None) -> list[Any]:
        predictor, statuses = self.predictor, RowStatuses(len(table))
        inputs = values = self.values(table, statuses)
        if not predictor.has_no_encoding:
            self._history.add(values, seconds)
            inputs = self._history.inputs()
        if predictor.lags:
            statuses.mark(
                np.isnan(inputs).any(axis=1), "a lag needs an earlier value that is missing"
            )
        usable = statuses.codes == 0
        if predictor.filters:
            usable = predictor.has_all(values, inputs)
            statuses.extend(usable, ": used its last good value")
        if predictor.filters and predictor.dynamics is not None:
            statuses.mark(self._history.ages() < predictor.dynamics.warm_up, WARMING_UP)
        good = slice(None) if usable.all() else usable

        shape = (len(table), len(predictor.targets))
        predicted = np.full(shape, np.nan)
        with warnings.catch_warnings(action="ignore", category=NoRuleWarning):  # see the status
            answers = predictor.output(values[good], inputs[good], self.job.n_threads)
        predicted[good] = answers.reshape(-1, shape[1])
        unanswered = ~np.isfinite(predicted)
        statuses.mark(np.isinf(predicted).any(axis=1), "the prediction overflows")
        statuses.mark(unanswered.all(axis=1), "no rule fires")
        for name, rows in zip(predictor.targets, unanswered.T, strict=True):
            statuses.mark(rows, f"no rule fires for {name}")
        is_far = predictor.baseline_novelty(values) > 1
        statuses.mark(is_far, f"{CAUSES[BEYOND_RANGE]}: {predictor.baseline}")
        self._mark_novel(inputs, statuses)

        results = [predicted]
        if (coverage := self._coverage) is not None:
            half = np.full(shape, np.nan)
            half[good] = predictor.half_width(inputs[good], coverage).reshape(-1, shape[1])
            with np.errstate(invalid="ignore"):
                ends = (np.clip(predicted + own, *predictor.output_bounds) for own in (-half, half))
                results = [*ends, predicted]
        self.result.statuses += statuses.counts()
        self.result.scored += len(table) - int(unanswered.all(axis=1).sum())
        return [
            pa.array(statuses.texts).take(statuses.codes),
            *(
                pa.array(line, mask=empty if empty.any() else None)
                for result in results
                for line, empty in zip(result.T, unanswered.T, strict=True)
            ),
        ]

    def _mark_novel(self, inputs: Array, statuses: RowStatuses) -> None:
        check, sources = self.predictor.support_check, self.predictor.encoding.sources
        rows = np.flatnonzero((check.scores(inputs) > 1) & (statuses.codes == 0))
        causes, blames = blamed(check.terms(inputs[rows]))
        found, numbers = np.unique(causes * len(sources) + blames, return_inverse=True)
        statuses.codes[rows] = len(statuses.texts) + numbers
        for cause, at in (divmod(own, len(sources)) for own in found.tolist()):
            text = "outside its range" if self.predictor.training_range is None else CAUSES[cause]
            statuses.texts.append(f"{text}: {sources[at].name}")


def with_results(cells: Any, results: dict[str, Any]) -> Any:
    """The input's columns and then the results. An input named `status` becomes `input_status`."""
    names, taken = [], {*cells.column_names, *results}
    for name in cells.column_names:
        if name.casefold() in results or name in results:  # Excel and SQL ignore letter case
            name = f"input_{name}"
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        names.append(name)
    return pa.Table.from_arrays([*cells.columns, *results.values()], [*names, *results])

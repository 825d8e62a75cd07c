"""Scoring a Parquet data set one file at a time, here or on the workers of a Dask cluster.

A task writes its file atomically and has no other effect, so Dask may run it again when a worker
is lost. Each row's numbers are the same wherever it is scored.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...formats.atomic import new_folder
from ...formats.tables import Table
from ...formats.tables.data_sets import data_set_files, describe, with_partition_columns
from ...formats.tables.options import TableFile
from ...formats.tables.parquet import parquet_chunks
from ...formats.tables.schemas import common_schema, conformed
from ..arguments import Progress
from .job import ScoreResult, ScoringJob
from .scorer import Scorer, with_results


@dataclass(frozen=True)
class PartFile:
    path: Path
    relative: Path
    """Its place in the data set, which may name partitions: grade=A/part.0.parquet."""
    rows: int

    def tables(self, job: ScoringJob) -> Iterator[tuple[Any, Table]]:
        """Each chunk as it is stored, and with the columns that its folders stand for."""
        source = TableFile(str(self.path), job.options)
        for cells in parquet_chunks(str(self.path), source):
            yield cells, Table(with_partition_columns(cells, self.relative), source)


def score_data_set(
    job: ScoringJob,
    paths: Sequence[str],
    output: str | None,
    progress: Progress,
    client: Any,
    as_folder: bool,
) -> ScoreResult:
    """Into a folder laid out as the input is, or into one file. Workers must see the same paths."""
    if job.options.pivot:
        raise ValueError(
            "--pivot needs the whole table, so it takes no --scheduler or output folder"
        )
    Scorer(job)  # refuses what the model cannot do, before any work is sent
    parts, schemas = _parts(paths, as_folder)
    if client is not None:
        job = replace(job, n_threads=job.n_threads or 1)  # Dask runs a task on each processor
    if as_folder and output:
        with new_folder(output) as folder:
            targets = [folder / part.relative for part in parts]
            return _run(job, parts, targets, None, progress, client)
    beside = Path(output).absolute().parent if output else Path.cwd()
    with tempfile.TemporaryDirectory(".part", ".", beside, ignore_cleanup_errors=True) as draft:
        targets = [Path(draft, f"{number}.parquet") for number in range(len(parts))]
        result = _run(job, parts, targets, common_schema(schemas), progress, client)
        chunks = (c for path in targets for c in parquet_chunks(str(path), TableFile(str(path))))
        job.write_all(chunks, output)
    return result


def _parts(paths: Sequence[str], as_folder: bool) -> tuple[list[PartFile], list[Any]]:
    parts, schemas = [], []
    for root in (Path(path).absolute() for path in paths):
        for path in data_set_files(root) if root.is_dir() else [root]:
            relative = path.relative_to(root if root.is_dir() else root.parent)
            try:
                schema, rows = describe(path, relative)
            except ValueError as error:
                need = "" if root.is_dir() else "--scheduler and an output folder need Parquet: "
                raise ValueError(f"{need}{error}") from None
            parts.append(PartFile(path, relative, rows))
            schemas.append(schema)
    if as_folder and len({part.relative for part in parts}) < len(parts):
        raise ValueError("two input files have one name, so they cannot share an output folder")
    return parts, schemas


def _run(
    job: ScoringJob,
    parts: list[PartFile],
    targets: list[Path],
    schema: Any,
    progress: Progress,
    client: Any,
) -> ScoreResult:
    tasks = []
    for number, (part, target) in enumerate(zip(parts, targets, strict=True)):
        target.parent.mkdir(parents=True, exist_ok=True)
        first, needed = number, 2 * job.predictor.encoding.max_lag  # rows may share a time
        while first and needed > 0:
            first -= 1
            needed -= parts[first].rows
        tasks.append(_PartTask(part, tuple(parts[first:number]), target, schema))
    total = ScoreResult(job.error_sums())
    results = (task.run(job) for task in tasks) if client is None else _spread(job, tasks, client)
    with closing(results):
        for done, result in enumerate(results, 1):
            total.merge(result)
            progress(done / len(tasks))
    total.require_scored("the data set", sum(part.rows for part in parts))
    return total


@dataclass(frozen=True)
class _PartTask:
    part: PartFile
    earlier: tuple[PartFile, ...]
    """The files that its lags reach."""
    target: Path
    schema: Any
    """Of the one file that the results will be joined in. None keeps the part's own columns."""

    def run(self, job: ScoringJob) -> ScoreResult:
        scorer = Scorer(job)
        for part in self.earlier:
            for _, table in part.tables(job):
                scorer.skip(table)
        with job.writer(str(self.target), "parquet") as write:
            for stored, table in self.part.tables(job):
                cells = stored if self.schema is None else conformed(table.cells, self.schema)
                write(with_results(cells, scorer.score(table)))
        return scorer.result


def _spread(job: ScoringJob, tasks: list[_PartTask], client: Any) -> Any:
    # The job is a task's result and not scattered data, which a lost worker would take with it.
    shared = client.submit(replace, job, pure=False)
    futures = client.map(_PartTask.run, tasks, job=shared, key="score", pure=False)
    try:
        for future in futures:
            yield future.result()
    finally:
        client.cancel(futures)

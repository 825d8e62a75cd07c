"""Scoring files into one output, in constant memory."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...formats.atomic import PathLike
from ...formats.tables import Table, stream_table
from ...formats.tables.schemas import common_schema, conformed
from ...formats.tables.times import backwards_column
from ...formats.tables.writing import format_of
from ..arguments import Progress, as_predictor, as_table, is_path, read_options
from ..cluster import on_cluster
from ..outputs import check_output
from .job import ScoreResult, ScoringJob
from .partitions import score_data_set
from .scorer import Scorer, with_results


def score(
    model: Any,
    data: Any,
    output: PathLike,
    *,
    coverage: float | None = None,
    target: str | None = None,
    by: str | None = None,
    time: str | None = None,
    n_threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ScoreResult:
    """Write a table with each row's status and prediction as its last columns, as `predict` does.

    A row that cannot be scored stays, and its status says why. CSV and Parquet are streamed.

    Parameters
    ----------
    model : path, fitted regressor, Predictor or FuzzySystem
        A path names a model file or a .fis file.
    data : path, data frame or Table, or a list of them
        Several are one table, in the order given. A path may be a folder of Parquet files.
    output : str or path
        A .csv, .parquet or .xlsx file; a new folder, as a str that ends in "/"; or "-" for CSV on
        standard output. It appears only when it is whole.
    coverage : float, optional
        Adds the columns `low` and `high`, between which this share of measurements should fall.
    target : str, optional
        The column of measurements to report the error against.
    by : str, optional
        A column, or "month", to report the error for each value of. The target is then the model's
        unless given.
    time : str, optional
        The time stamps, if several columns hold dates. `by="month"` and dynamics use them.
    n_threads : int, optional
        Every processor if omitted. The numbers do not depend on it.
    scheduler : str, optional
        The address of a Dask cluster, on which each Parquet file becomes a task.
    progress : callable, optional
        Called with the share of the rows that are done.
    **options
        How the table is read: the fields of `formats.tables.ReadOptions`.

    Returns
    -------
    ScoreResult

    Raises
    ------
    ValueError
        If no row can be scored, a column is absent, the rows do not have the model's sampling
        period, the model has no intervals to give, or the output would replace an input.
    OSError
        If a file cannot be read or written.
    """
    sources = list(data) if isinstance(data, list | tuple) else [data]
    paths = [os.fspath(source) for source in sources if is_path(source)]
    path = None if output == "-" else os.fspath(output)
    as_folder = path is not None and _is_folder(path, sources)
    if not sources:
        raise ValueError("data is an empty list")
    if (scheduler or as_folder) and len(paths) < len(sources):
        raise ValueError("data must be Parquet files for a scheduler or an output folder")
    if path is not None:
        check_output(path, [model, *paths] if is_path(model) else paths, as_folder)
    format_of(path)
    predictor = as_predictor(model)
    if by and not target:
        if len(predictor.targets) > 1:
            raise ValueError(f"--by needs one of {', '.join(predictor.targets)} as the --target")
        target = predictor.targets[0]
    job = ScoringJob(predictor, read_options(**options), coverage, target, by, time, n_threads)
    progress = progress or (lambda done: None)
    with on_cluster(scheduler) as client:
        if scheduler or as_folder:
            return score_data_set(job, paths, path, progress, client, as_folder)
        return _score_in_turn(job, sources, path, progress)


def _is_folder(output: str, sources: Sequence[Any]) -> bool:
    if output.endswith(("/", os.sep)):
        return True
    unnamed = not os.path.splitext(output)[1] and not os.path.exists(output)
    from_folders = all(is_path(source) and os.path.isdir(source) for source in sources)
    return from_folders and (unnamed or os.path.isdir(output))


def _chunks(job: ScoringJob, data: Any) -> Iterator[Table]:
    return stream_table(data, job.options) if is_path(data) else iter([as_table(data, job.options)])


def _score_in_turn(
    job: ScoringJob, sources: Sequence[Any], output: str | None, progress: Progress
) -> ScoreResult:
    scorer, rows, held = Scorer(job), 0, []
    schema = _schema_of_all(job, sources) if len(sources) > 1 else None
    with job.writer(output) as write:
        for number, source in enumerate(sources):
            for table, results in _scored(scorer, _chunks(job, source), len(sources) == 1):
                cells = table.cells if schema is None else conformed(table.cells, schema)
                held.append((with_results(cells, results), table))
                if len(held) > 1:  # one waits, so that a small job that fails has printed nothing
                    write(*held.pop(0))
                progress((number + table.source.done) / len(sources))
            scorer.result.notes += table.source.notes
            rows += table.source.rows
        scorer.result.require_scored(table.source.name if schema is None else "the input", rows)
        write(*held.pop())
    return scorer.result


def _scored(
    scorer: Scorer, chunks: Iterator[Table], is_alone: bool
) -> Iterator[tuple[Table, dict[str, Any]]]:
    """`fit` finds dynamics in a file with the newest row first, so they must score one too."""
    for table in chunks:
        if is_alone and not table.start and scorer.predictor.filters and backwards_column(table):
            table = replace(
                table, cells=pa.concat_tables([table.cells, *(t.cells for t in chunks)])
            )
            order = np.arange(len(table))[::-1].copy()
            yield table, {k: own.take(order) for k, own in scorer.score(table.rows(order)).items()}
        else:
            yield table, scorer.score(table)


def _schema_of_all(job: ScoringJob, sources: Sequence[Any]) -> Any:
    """Looks at the start of each file, so that one without the model's inputs is found at once."""
    if "-" in filter(is_path, sources):
        raise ValueError("standard input cannot be read along with other files")
    schemas = []
    for source in sources:
        table = next(_chunks(job, source))
        for name in job.predictor.columns:
            if name not in job.predictor.encoding.unused:
                table.find(name)
        schemas.append(table.cells.schema)
    return common_schema(schemas)

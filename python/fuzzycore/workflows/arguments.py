"""What workflows take: a table or a model in any of its forms, and the options for reading it."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import pyarrow as pa

from ..formats.model_file import load_predictor
from ..formats.tables import ColumnChoice, ReadOptions, Table, read_table
from ..formats.tables.options import TableFile
from ..formats.tables.pivot import pivoted
from ..model import checks
from ..model.predictor import Predictor, predictor_of

Progress: TypeAlias = Callable[[float], object]
MAX_SEED = 2**32 - 1


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_names(given: Any) -> tuple[str, ...]:
    """One name or code may stand alone."""
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    return () if given is None else tuple(map(str, given if listed else [given]))


def as_predictor(model: Any) -> Predictor:
    return load_predictor(model) if is_path(model) else predictor_of(model)


def read_options(missing: Any = (), **options: Any) -> ReadOptions:
    return ReadOptions(missing=as_names(missing), **options)


def as_table(data: Any, options: ReadOptions) -> Table:
    """A file, a pandas, polars or Arrow frame, a dict of columns, or a Table that has been read."""
    if is_path(data):
        return read_table(data, options)
    if isinstance(data, Table):
        if options not in (ReadOptions(), data.source.options):
            raise ValueError("data has been read already; give the options to read_table instead")
        return data
    if hasattr(data, "select_dtypes"):  # pandas, whose objects may mix numbers with "Bad"
        data = data.reset_index(drop=not any(data.index.names))
        data = data.astype({name: "string" for name, kind in data.dtypes.items() if kind == "O"})
    try:
        cells = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
    except (TypeError, ValueError) as error:
        raise ValueError(f"data must be a path or a table with named columns: {error}") from None
    checks.names("data", cells.column_names, cells.num_columns)
    table = Table(cells, TableFile("the table", options, rows=len(cells)))
    return pivoted(table) if options.pivot else table


def read_for_training(
    data: Any, target: str, baseline: str | None = None, **options: Any
) -> tuple[Table, ColumnChoice]:
    """`options` are the other fields of ColumnChoice, and those of ReadOptions."""
    lists = {key: as_names(options.pop(key, ())) for key in ("inputs", "exclude", "categorical")}
    choice = ColumnChoice(str(target), baseline=baseline, **lists)
    return as_table(data, read_options(**options)), choice

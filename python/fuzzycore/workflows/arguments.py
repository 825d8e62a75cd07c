"""What workflows take: a table or a model in any of its forms, and the options for reading it."""

import os
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeAlias

from ..formats.model_file import load_predictor
from ..formats.spellings import as_names as as_names
from ..formats.tables import ColumnChoice, ReadOptions, Table, read_table
from ..formats.tables.frames import frame_table
from ..model.predictor import Predictor, predictor_of

Progress: TypeAlias = Callable[[float], object]
MAX_SEED = 2**32 - 1


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_predictor(model: Any) -> Predictor:
    return load_predictor(model) if is_path(model) else predictor_of(model)


def read_options(*taken: str, **options: Any) -> ReadOptions:
    """`taken` are the options that the caller has used itself, for the message."""
    known = sorted([*taken, *(own.name for own in fields(ReadOptions))])
    for name in (name for name in options if name not in known):
        raise ValueError(
            f"there is no option {name!r}; besides the arguments that help() shows, the options "
            f"are {', '.join(known)}"
        )
    return ReadOptions(**options)


def as_table(data: Any, options: ReadOptions) -> Table:
    """A file, a pandas, polars or Arrow frame, a dict of columns, or a Table that has been read."""
    if is_path(data):
        return read_table(data, options)
    if isinstance(data, Table):
        if options not in (ReadOptions(), data.source.options):
            raise ValueError("data has been read already; give the options to read_table instead")
        return data
    return frame_table(data, options)


def read_for_training(
    data: Any, target: str, baseline: str | None = None, **options: Any
) -> tuple[Table, ColumnChoice]:
    """`options` are the other fields of ColumnChoice, and those of ReadOptions."""
    lists = {key: as_names(options.pop(key, ())) for key in ("inputs", "exclude", "categorical")}
    choice = ColumnChoice(str(target), baseline=baseline, **lists)
    return as_table(data, read_options(*lists, **options)), choice

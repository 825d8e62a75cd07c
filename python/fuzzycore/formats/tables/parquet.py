"""Chunks of a Parquet file, in constant memory, and the files of a partitioned data set."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from .options import Source

CHUNK_ROWS = 1 << 17
CHUNK_CELLS = 1 << 21


def parquet_chunks(file: IO[bytes] | str, source: Source) -> Iterator[Any]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False) as parquet:
            schema, rows, done = parquet.schema_arrow, parquet.metadata.num_rows, 0
            source.repeated = {name for name in schema.names if schema.names.count(name) > 1}
            if not rows:
                yield schema.remove_metadata().empty_table()
            size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(1, len(schema))))
            for batch in parquet.iter_batches(size, use_threads=False):
                done += len(batch)
                source.done = done / rows
                yield pa.Table.from_batches([batch]).replace_schema_metadata()
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(f"{source.name} is a damaged Parquet file: {error}") from None


def describe(path: Path, relative: Path) -> tuple[Any, int]:
    """The schema of one file of a data set, with its partition columns, and its number of rows."""
    import pyarrow.parquet as pq

    try:
        with open(path, "rb") as file:
            parquet = pq.ParquetFile(file)
    except pa.ArrowInvalid as error:
        raise ValueError(f"{path} is not a Parquet file, or is damaged: {error}") from None
    schema = with_partition_columns(parquet.schema_arrow.empty_table(), relative).schema
    return schema, parquet.metadata.num_rows


def data_set_files(folder: Path) -> list[Path]:
    """The Parquet files under a folder, with part.2 before part.10."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq", ".parq")
        and path.is_file()
        and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise ValueError(f"{folder} is a folder with no Parquet files; name the files to read")

    def naturally(path: Path) -> list[Any]:
        parts = re.split("([0-9]+)", path.as_posix())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)]

    return sorted(files, key=naturally)


def with_partition_columns(cells: Any, relative: Path) -> Any:
    """A file under grade=A/ gains the column `grade`, as text, so that 007 keeps its zeros."""
    for folder in relative.parent.parts:
        name, is_key, value = map(unquote, folder.partition("="))
        if is_key and name not in cells.column_names:
            label = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            cells = cells.append_column(name, pa.repeat(label, len(cells)))
    return cells

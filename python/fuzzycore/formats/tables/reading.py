"""Opening a table. Its first bytes tell its format, whatever the file is called."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..atomic import PathLike
from ..journal import MAGIC
from . import text
from .data_sets import data_set_files, describe, with_partition_columns
from .excel import excel_chunks
from .journal import journal_chunks
from .options import ReadOptions, TableFile
from .parquet import parquet_chunks
from .pivot import pivoted
from .schemas import common_schema, conformed
from .sections import Piece, sections
from .table import Table
from .text import text_chunks
from .totals import without_totals

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: PathLike, options: ReadOptions | None = None) -> Table:
    """Read the whole of a table.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, Excel or Parquet file, a folder of Parquet files, a sensor's journal, or "-"
        for standard input.
    options : ReadOptions, optional

    Returns
    -------
    Table

    Raises
    ------
    ValueError
        If the file is damaged, or can be read in two ways. The message names the option to give.
    """
    source = _source(path, options)
    cells = pa.concat_tables(list(_chunks(path, source)))
    if not len(cells):
        raise ValueError(f"{source.name} has a header but no rows")
    table = Table(cells, source)
    return pivoted(table) if source.options.pivot else table


def stream_table(path: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """Read a table a chunk at a time. Text and Parquet take constant memory.

    Parameters
    ----------
    path, options
        As for `read_table`.

    Yields
    ------
    Table
        At least one.

    Raises
    ------
    ValueError
        As `read_table` does.
    """
    if options and options.pivot:
        yield read_table(path, options)
        return
    source, start = _source(path, options), 0
    for cells in _chunks(path, source):
        yield Table(cells, source, start)
        start += len(cells)


def _source(path: PathLike, options: ReadOptions | None) -> TableFile:
    return TableFile("standard input" if path == "-" else os.fspath(path), options or ReadOptions())


def _chunks(path: PathLike, source: TableFile) -> Iterator[Any]:
    if path != "-" and os.path.isdir(path):
        yield from _data_set_chunks(Path(path), source)
        return
    with _as_a_file(path) as own:
        with open(own, "rb") as file:
            if (magic := file.read(16)).startswith(b"PAR1"):
                yield from parquet_chunks(file, source)
                return
        if magic == MAGIC:
            yield from journal_chunks(own, source)
            return
        # The second reading opens the file only if a row may be the total of earlier chunks.
        with (
            closing(_sections(own, source)) as pieces,
            closing(_sections(own, TableFile(source.name, source.options))) as again,
        ):
            yield from _joined(without_totals(pieces, again, source))


def _data_set_chunks(folder: Path, source: TableFile) -> Iterator[Any]:
    files = data_set_files(folder)
    schemas, counts = zip(
        *(describe(part, part.relative_to(folder)) for part in files), strict=True
    )
    schema, source.rows = common_schema(schemas), sum(counts)
    for number, part in enumerate(files):
        own = TableFile(str(part))
        for cells in parquet_chunks(str(part), own):
            source.done = (number + own.done) / len(files)
            yield conformed(with_partition_columns(cells, part.relative_to(folder)), schema)


def _sections(path: PathLike, source: TableFile) -> Generator[Piece, None, None]:
    """The rows of a text file or a workbook, less any further headers."""
    with open(path, "rb") as raw:
        size, magic = os.fstat(raw.fileno()).st_size, raw.read(4)
        raw.seek(0)
        file: Any = gzip.GzipFile(fileobj=raw, mode="rb") if magic[:2] == b"\x1f\x8b" else raw
        chunks: Any = (excel_chunks if magic in _WORKBOOKS else text_chunks)(file, source)
        try:
            with closing(chunks):
                for piece in sections(chunks, source):
                    source.done = raw.tell() / size
                    yield piece
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{source.name} is a damaged gzip file: {error}") from None


def _joined(chunks: Iterator[Any]) -> Iterator[Any]:
    """Small chunks put together, so that the first is a fair sample of the file."""
    held, size = [next(chunks)], 0
    for cells in chunks:
        size += held[-1].nbytes
        if size >= text.BLOCK // 2:
            yield pa.concat_tables(held)
            held, size = [], 0
        held.append(cells)
    yield pa.concat_tables(held)


@contextmanager
def _as_a_file(path: PathLike) -> Iterator[PathLike]:
    """A pipe is first copied to a temporary file, as every format is read more than one way."""
    if path != "-" and os.path.isfile(path):
        yield path
        return
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table")
        with open(copy, "wb") as target:
            shutil.copyfileobj(file, target)
        yield copy

"""Opening a table. Its first bytes tell its format, whatever the file is called."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ..atomic import PathLike
from .excel import excel_chunks
from .layout import without_empty_rows, without_footer
from .options import ReadOptions, Source
from .parquet import data_set_files, describe, parquet_chunks, with_partition_columns
from .pivot import pivoted
from .schemas import common_schema, conformed
from .table import Table
from .text import text_chunks

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: PathLike, options: ReadOptions | None = None) -> Table:
    """The whole of a CSV, TSV, Excel or Parquet file, a folder of Parquet files, or "-".

    A file that can be read in two ways raises ValueError, naming the option that settles it.
    """
    source = _source(path, options)
    cells = pa.concat_tables(list(_chunks(path, source)))
    if not len(cells):
        raise ValueError(f"{source.name} has a header but no rows")
    table = Table(cells, source)
    return pivoted(table) if source.options.pivot else table


def stream_table(path: PathLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """The rows of `read_table` in at least one chunk. Text and Parquet take constant memory."""
    if options and options.pivot:
        yield read_table(path, options)
        return
    source, start = _source(path, options), 0
    for cells in _chunks(path, source):
        yield Table(cells, source, start)
        start += len(cells)


def _source(path: PathLike, options: ReadOptions | None) -> Source:
    return Source("standard input" if path == "-" else os.fspath(path), options or ReadOptions())


def _chunks(path: PathLike, source: Source) -> Iterator[Any]:
    if path != "-" and os.path.isdir(path):
        files = data_set_files(Path(path))
        schema = common_schema(describe(part, part.relative_to(path))[0] for part in files)
        for number, part in enumerate(files):
            own = Source(str(part))
            for cells in parquet_chunks(str(part), own):
                source.done = (number + own.done) / len(files)
                yield conformed(with_partition_columns(cells, part.relative_to(path)), schema)
        return
    with _seekable(path) as raw:
        size = raw.seek(0, os.SEEK_END)
        raw.seek(0)
        magic = raw.read(4)
        raw.seek(0)
        if magic == b"PAR1":
            yield from parquet_chunks(raw, source)
            return
        file: Any = gzip.GzipFile(fileobj=raw, mode="rb") if magic[:2] == b"\x1f\x8b" else raw
        chunks: Any = (excel_chunks if magic in _WORKBOOKS else text_chunks)(file, source)
        try:
            with closing(chunks):
                held = without_empty_rows(next(chunks))
                for cells in filter(len, map(without_empty_rows, chunks)):
                    if len(cells) < 100:  # perhaps the footer alone
                        held = pa.concat_tables([held, cells])
                        continue
                    yield held
                    held, source.done = cells, raw.tell() / size
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{source.name} is a damaged gzip file: {error}") from None
        source.done = 1.0
        yield without_footer(held, source)


@contextmanager
def _seekable(path: PathLike) -> Iterator[IO[bytes]]:
    """A pipe is first copied to a temporary file, as every format is read more than one way."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        yield file

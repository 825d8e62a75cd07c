"""Writing a table a chunk at a time, as CSV, Parquet or Excel. A file is whole or absent."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..atomic import replacing
from .cells import as_text
from .workbook import workbook_writer

Write = Callable[[Any], None]
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".parq": "parquet", ".xlsx": "excel"}
_UNWRITTEN = {".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".json", ".feather", ".gz", ".zip", ".fz"}


def format_of(path: str | None) -> str:
    suffix = Path(path or "").suffix.lower()
    if suffix in _UNWRITTEN:
        raise ValueError(f"cannot write {path}: the output is .csv, .parquet or .xlsx")
    return _FORMATS.get(suffix, "csv")


@contextmanager
def table_writer(
    path: str | None, kind: str | None = None, numbers: Sequence[str] = ()
) -> Iterator[Write]:
    """Gives a function that takes Arrow tables. No `path` means CSV on standard output.

    `numbers` names columns of text that a workbook should hold as numbers.
    """
    kind = kind or format_of(path)
    opened: Any = nullcontext(sys.stdout.buffer) if path is None else replacing(path)
    with opened as file:
        writer: AbstractContextManager[Write] = (
            workbook_writer(file, numbers)
            if kind == "excel"
            else _in_background(_parquet(file))
            if kind == "parquet"
            else _csv(file)
        )
        with writer as write:
            yield write
        file.flush()


@contextmanager
def _in_background(writer: AbstractContextManager[Write]) -> Iterator[Write]:
    """One chunk is compressed and written while the next is worked out."""
    with writer as write, ThreadPoolExecutor(1) as pool:
        pending: list[Future[None]] = []

        def hand_over(cells: Any) -> None:
            if pending:
                pending.pop().result()
            pending.append(pool.submit(write, cells))

        yield hand_over
        if pending:
            pending.pop().result()


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Write]:
    import pyarrow.parquet as pq

    writer: Any = None

    def write(cells: Any) -> None:
        nonlocal writer
        if writer is None:
            coded = [field.name for field in cells.schema if _repeats(cells, field)]
            writer = pq.ParquetWriter(file, cells.schema, use_dictionary=coded)
        writer.write_table(cells)

    try:
        yield write
    except BaseException:
        with suppress(OSError, AttributeError):
            writer.close()
        raise
    if writer is not None:
        writer.close()


def _repeats(cells: Any, field: Any) -> bool:
    """Whether a dictionary pays. Trying one on measurements takes longer than writing them."""
    with suppress(pa.ArrowException, KeyError):
        sample = cells.column(field.name).slice(0, 1 << 15)
        return len(pc.unique(sample)) * 2 <= len(sample)
    return False


@contextmanager
def _csv(file: IO[bytes]) -> Iterator[Write]:
    """UTF-8 with commas. Arrow's own writer would put quotes around every cell of text."""
    started = False

    def write(cells: Any) -> None:
        nonlocal started
        if not started:
            file.write(_lines([pa.array([name]) for name in cells.column_names]))
            started = True
        for batch in filter(len, cells.to_batches()):
            file.write(_lines(batch.columns))

    yield write


def _lines(columns: list[Any]) -> Any:
    texts = [_quoted(as_text(column)) for column in columns]
    texts[-1] = pc.binary_join_element_wise(texts[-1], "", "\n")
    return _characters(pc.binary_join_element_wise(*texts, ","))


def _quoted(text: Any) -> Any:
    characters = _characters(text).to_pybytes()
    if not any(mark in characters for mark in b',"\r\n'):
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '[,"\r\n]'), quoted, text)


def _characters(text: Any) -> Any:
    """The cells of an Arrow array of strings, end to end, as it stores them."""
    _, offsets, data = text.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]].tolist()
    return data[start:stop] if data else pa.py_buffer(b"")

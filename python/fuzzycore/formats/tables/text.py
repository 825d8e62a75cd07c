"""Chunks of a delimited text file, in constant memory. Every cell stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from ..text import encoding_of
from .layout import HEAD_ROWS, Layout, find_layout
from .options import Source

BLOCK = 1 << 21  # characters in a chunk
SEPARATORS = "\t;|,"  # of equals the first wins, as commas may be decimal marks


def text_chunks(file: IO[bytes], source: Source) -> Iterator[Any]:
    encoding = source.options.encoding or _encoding(file, source)
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not the name of a text encoding") from None
    try:
        yield from _chunks(text, source)
    except UnicodeError as error:
        raise ValueError(
            f"{source.name} is not {encoding} text throughout ({error}); give its --encoding"
        ) from None
    finally:
        text.detach()


def _encoding(file: IO[bytes], source: Source) -> str:
    """Judged on the first block that is not plain ASCII, wherever in the file that is."""
    while (block := file.read(BLOCK)).isascii():
        if not block:
            return "utf_8"
    found = encoding_of(block if b"\0" in block else block + file.readline(BLOCK))
    if found is None:
        raise ValueError(
            f"{source.name} is not a table in UTF-8, UTF-16 or Windows-1252 text, Excel or "
            "Parquet; if it is text, give its --encoding"
        )
    return found


def _chunks(text: IO[str], source: Source) -> Iterator[Any]:
    lines = list(islice(text, HEAD_ROWS + (source.options.header_row or 0)))
    if any("\0" in line for line in lines):
        raise ValueError(
            f"{source.name} has NUL bytes, so it is not a table of text; if it is UTF-16 without "
            "a byte-order mark, give --encoding utf-16-le"
        )
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    separator = source.separator = source.options.separator or _separator(lines)
    if lines and re.fullmatch(r"sep=.\s*", lines[0]):  # a hint for Excel
        lines[0] = "\n"
    start = "".join(lines)
    spaced = separator == " " or start.count(separator + " ") > 0.7 * start.count(separator)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced}
    reader, head, ends = csv.reader(lines, **dialect), [], []
    try:
        for row in reader:
            head.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(f"{source.name}, line {reader.line_num}: {error}") from None
    layout = find_layout(head, source)

    line = ends[layout.first_row - 1]
    block = "".join(lines[line:]) + text.read(BLOCK)
    while True:
        block += text.readline()
        cells = None if spaced else _regular_rows(block, separator, layout)
        if cells is None:
            cells, count = _any_rows(block, text, dialect, layout, source.name, line)
        else:
            count = block.count("\n") or block.count("\r")
        yield cells
        line += count
        if not (block := text.read(BLOCK)):
            return


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of cells."""
    if lines and (hint := re.fullmatch(r"sep=(.)\s*", lines[0])):
        return hint[1]

    def agreement(separator: str) -> int:
        bare = (re.sub(r'"[^"]*"', "", line) for line in lines)
        counts = Counter(line.count(separator) for line in bare if line.strip())
        whole, counts[0] = counts[0], 0
        return max(counts.values()) if counts.total() * 4 > whole else 0

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _regular_rows(block: str, separator: str, layout: Layout) -> Any:
    """Arrow's parser, which is ten times quicker. None unless each row is whole and complete."""
    if block.count('"') % 2 or list(layout.names) != list(range(len(layout.names))):
        return None
    names, data = list(layout.names.values()), block.encode()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _any_rows(
    block: str, rest: IO[str], dialect: dict[str, Any], layout: Layout, name: str, line: int
) -> tuple[Any, int]:
    """The rows that start in `block`, short ones padded, and the number of lines that they take."""
    lines = io.StringIO(block, newline="").readlines()
    reader = csv.reader(chain(lines, rest), strict=True, **dialect)
    width, rows = max(layout.names) + 1, []
    unnamed = [at for at in range(width) if at not in layout.names]
    while (start := reader.line_num) < len(lines):
        place = f"{name}, line {line + start + 1}"
        try:
            row = next(reader)
        except csv.Error as error:
            raise ValueError(f"{place}: a quotation mark is not closed ({error})") from None
        row += [""] * (width - len(row))
        if "".join([*row[width:], *(row[at] for at in unnamed)]).strip():
            raise ValueError(
                f"{place} has more cells than the header has names; a cell that holds "
                f"{dialect['delimiter']!r} needs quotes, or give the --separator or --header-row"
            )
        rows.append(row)
    columns = {n: pa.array([row[at] for row in rows], "str") for at, n in layout.names.items()}
    return pa.table(columns), reader.line_num

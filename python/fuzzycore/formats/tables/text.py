"""Chunks of a delimited text file, in constant memory. Every cell stays text."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from statistics import mode
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..text import encoding_of
from .buffers import cells_with, string_bytes
from .cells import is_number, normalised
from .layout import HEAD_ROWS, find_layout, numeric_positions
from .options import Layout, TableFile
from .quotes import Splitter

BLOCK = 1 << 21  # characters in a chunk
LONGEST_LINE = 4_000_000  # characters; a small gzip file can inflate to one line of any length
SEPARATORS = "\t;|,"  # of equals the first wins, as commas may be decimal marks


def text_chunks(file: IO[bytes], source: TableFile) -> Iterator[Any]:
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


def _encoding(file: IO[bytes], source: TableFile) -> str:
    """Judged on the first block that is not plain ASCII, wherever in the file that is."""
    unbroken = 0
    while (block := file.read(BLOCK)).isascii():
        unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
        if not block or unbroken > LONGEST_LINE:  # which `_line` refuses
            return "utf_8"
    found = encoding_of(block if b"\0" in block else block + file.readline(BLOCK))
    if found is None:
        raise ValueError(
            f"{source.name} is not a table in UTF-8, UTF-16 or Windows-1252 text, Excel or "
            "Parquet; if it is text, give its --encoding"
        )
    return found


def _line(text: IO[str], source: TableFile) -> str:
    line = text.readline(LONGEST_LINE + 1)
    if len(line) > LONGEST_LINE:
        raise ValueError(
            f"{source.name} has a line of over {LONGEST_LINE:,} characters, which is the limit; "
            "if it really is a table, save it as Parquet"
        )
    return line


def _checked(block: str, line: int, source: TableFile) -> str:
    """Whole lines that follow `line` others, less the Ctrl-Z with which DOS ends a file."""
    if (at := block.find("\0")) >= 0:
        line += _count_lines(block[: at + 1].encode())
        raise ValueError(
            f"{source.name}, line {line + 1} has NUL bytes, so the file is damaged or not a table; "
            "if a logger left them when it lost power, delete that line"
            if line
            else f"{source.name} has NUL bytes, so it is not a table of text; if it is UTF-16 "
            "without a byte-order mark, give --encoding utf-16-le"
        )
    return re.sub(r"(?m)^\x1a+|\x1a+(?=\r|$)", "", block) if "\x1a" in block else block


def _first_lines(text: IO[str], source: TableFile) -> list[str]:
    lines, size = list[str](), 0
    most = HEAD_ROWS + (source.options.header_row or 0)
    while len(lines) < most and size < 4 * LONGEST_LINE and (line := _line(text, source)):
        lines.append(_checked(line, len(lines), source))
        size += len(line)
    return lines


def _chunks(text: IO[str], source: TableFile) -> Iterator[Any]:
    lines = _first_lines(text, source)
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    separator = source.separator = source.options.separator or _separator(lines)
    if lines and re.fullmatch(r"sep=.\s*", lines[0]):  # a hint for Excel
        lines[0] = "\n"
    start = "".join(lines)
    spaced = separator == " " or start.count(separator + " ") > 0.7 * start.count(separator)
    splitter = Splitter(separator, spaced, source.options.multiline)
    rough = list(map(splitter.alone, lines))  # enough to tell a row from a line of a long cell
    numeric = numeric_positions(rough)
    width = mode([len(row) for row in rough if len(row) > 1] or [1])
    head = list(replace(splitter, numeric=frozenset(numeric), width=width).rows(lines, str))
    layout = find_layout([row for row, _, _ in head], source)
    splitter = replace(splitter, numeric=frozenset(layout.numeric), width=max(layout.names) + 1)

    line = head[layout.first_row - 1][1] if layout.first_row else 0
    block = "".join(lines[line:]) + text.read(BLOCK)
    while True:
        block += _line(text, source)  # in place, which spares a copy
        block = _checked(block, line, source)
        cells, count = _regular_rows(block, splitter, layout)
        unused = ""
        if cells is None:
            cells, count, unused = _any_rows(block, text, splitter, layout, source, line)
        elif len(cells):  # decimal commas can give foreign rows the right number of cells
            last = [column[-1].as_py() for column in cells.columns]
            _refuse_other_separator(last, line + count, source)
        yield cells
        line += count
        if not (block := unused + text.read(BLOCK)):
            return


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of cells."""
    if lines and (hint := re.fullmatch(r"sep=(.)\s*", lines[0])):
        return hint[1]

    # Less the cells in quotes, and numbers with a decimal comma between other separators.
    own_commas = r'"[^"]*"|^-?\d+,\d+(?=[\t;|])|(?<=[\t;|])-?\d+,\d+(?=[\t;|\r]|$)'
    bare = [re.sub(own_commas, "", line) for line in lines]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if line.strip())
        whole, counts[0] = counts[0], 0
        return max(counts.values()) if counts.total() * 4 > whole else 0

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _refuse_other_separator(row: list[str], line: int, source: TableFile) -> None:
    """Raise if another separator splits a row into more numbers and names of columns."""
    if len(row) > 1 and source.separator != ",":  # of which only commas are also within numbers
        return
    whole, layout = ",".join(row), source.layout
    assert layout

    def fitting(cells: list[str]) -> int:
        names = set(map(normalised, layout.header.values()))
        return sum(is_number(cell.strip('"')) or normalised(cell) in names for cell in cells)

    for other in SEPARATORS:
        if other != source.separator and other in whole and not is_number(whole):
            cells = whole.split(other)
            if fitting(cells) > max(fitting(row), 1, len(cells) / 2):
                raise ValueError(
                    f"{source.name}, line {line} has the separator {other!r}, but its header has "
                    f"{source.separator!r}; if files were joined, save each as a file of its own"
                )


def _regular_rows(block: str, splitter: Splitter, layout: Layout) -> tuple[Any, int]:
    """By Arrow's parser, which is ten times quicker: the rows and the number of their lines.

    The rows are None unless each is complete, and no other row can be hidden in its quotes.
    """
    if splitter.spaced or len(layout.names) != splitter.width:
        return None, 0
    names, data, quoted = list(layout.names.values()), block.encode(), '"' in block
    if quoted:  # one more line, which a quotation mark that is still open would take in
        data += b"\n" * (not data.endswith(b"\n")) + b"\n"
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=splitter.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None, 0
    if not quoted:
        return cells, len(cells)
    count = _count_lines(data)
    if count != len(cells) and _may_hide_rows(cells, splitter):
        return None, 0
    return cells.slice(0, len(cells) - 1), count - 1


def _count_lines(data: bytes) -> int:
    characters = np.frombuffer(data, np.uint8)
    ends = characters == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (characters[:-1] == ord("\r")) & ~ends[1:]
    return int(np.count_nonzero(ends))


def _may_hide_rows(cells: Any, splitter: Splitter) -> bool:
    """Whether the last row is open, or one with line breaks has the separators of another in it."""
    if splitter.multiline is False or any(column[-1].as_py() for column in cells.columns):
        return True
    broken = np.zeros(len(cells), bool)
    for column in cells.columns:
        characters, offsets = string_bytes(column.combine_chunks())
        broken |= cells_with((characters == ord("\n")) | (characters == ord("\r")), offsets)
    counts = (pc.count_substring(c, splitter.separator) for c in cells.filter(broken).columns)
    return (pc.max(reduce(pc.add, counts)).as_py() or 0) >= splitter.width - 1


def _any_rows(
    block: str, rest: IO[str], splitter: Splitter, layout: Layout, source: TableFile, line: int
) -> tuple[Any, int, str]:
    """The rows that start in `block`, short ones padded, the number of lines that they take, and
    any text that was read beyond those."""
    lines, ahead = io.StringIO(block, newline="").readlines(), 0

    def more() -> str:
        nonlocal ahead
        found = _line(rest, source) if ahead < LONGEST_LINE else ""
        ahead += len(found)
        return found

    width, rows, start = splitter.width, [], 0
    unnamed = [at for at in range(width) if at not in layout.names]
    titles = {(row.get(0), max(row)) for row in layout.above}  # which a second header has again
    mixed = any(other in block for other in SEPARATORS.replace(splitter.separator, ""))
    for row, end, doubt in splitter.rows(lines, more):
        if doubt:
            raise ValueError(f"{source.name}, line {line + start + 1}: a quotation mark {doubt}")
        if (
            mixed
            and 0 < len(row) != width
            and (row[0].strip('\ufeff" '), len(row) - 1) not in titles
        ):
            _refuse_other_separator(row, line + start + 1, source)
        row += [""] * (width - len(row))
        stray = "".join([*row[width:], *(row[at] for at in unnamed)]).strip()
        if stray and (row[0].strip('\ufeff" '), len(row) - 1) not in titles:
            raise ValueError(
                f"{source.name}, line {line + start + 1} has more cells than the header has names; "
                f"a cell that holds {splitter.separator!r} needs quotes, or give the --separator "
                "or --header-row"
            )
        rows.append(row)
        start = end
    columns = {n: pa.array([row[at] for row in rows], "str") for at, n in layout.names.items()}
    return pa.table(columns), start, "".join(lines[start:])

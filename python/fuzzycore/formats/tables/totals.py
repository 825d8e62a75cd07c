"""Rows of totals or averages below a table, told by their label or by their arithmetic.

A label must be out of place, or borne out by its numbers. A row without one must equal the sums or
means of the rows above more closely than readings could by chance. The last rows say whether that
is worth checking, so that a large file is added up, in a second reading, only if it may end in
totals.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array
from .cells import STATISTIC, TOTAL, are_readings, as_text, is_number, is_word, normalised
from .layout import HEAD_ROWS, numeric_positions
from .options import Layout, TableFile
from .sections import Piece, row_of, without_titles
from .table import Table

FOOTER_ROWS, UNLABELLED_ROWS = 25, 10  # the last rows, which may be totals
SAMPLE_ROWS = 1000  # above those, which show what a reading looks like
# The greatest chance of a coincidence, for a row that looks like the others and one that does not.
CHANCE, CHANCE_IF_UNLIKE = 1e-9, 1e-4
UNEXPLAINED = 10  # times the chance, for each number that is neither a sum nor a mean


def without_totals(
    pieces: Iterator[Piece], again: Iterator[Piece], source: TableFile
) -> Iterator[Any]:
    """At least one chunk. `again` gives the same pieces, and is read only as far as is needed."""
    held, passed, section = [next(pieces).cells], 0, 0
    for piece in chain(pieces, [None]):
        if piece is None or piece.section != section:
            cells = pa.concat_tables(held)
            assert source.layout
            end = cells if piece is None else without_titles(cells, source.layout)
            earlier = partial(_first_rows, again, section, passed) if passed else None
            end = _data_rows(end, earlier, source)
            source.rows -= len(cells) - len(end)
            yield end
            if piece is None:
                return
            held, passed, section = [], 0, piece.section
        if len(piece.cells) or not held:
            held.append(piece.cells)
        while sum(map(len, held[1:])) >= 4 * FOOTER_ROWS:
            passed += len(held[0])
            yield held.pop(0)


def without_footer(cells: Any, source: TableFile) -> Any:
    """A table that is in memory, less its totals. Any empty rows at its end are data."""
    head = zip(*(as_text(column[:HEAD_ROWS]).to_pylist() for column in cells.columns), strict=True)
    layout = Layout(dict(enumerate(cells.column_names)), 0, numeric_positions([*map(list, head)]))
    rows = _data_rows(cells, None, replace(source, layout=layout))  # which shares the notes
    return rows if source.notes else cells


def _first_rows(pieces: Iterator[Piece], section: int, count: int) -> Iterator[Any]:
    for piece in pieces:
        if piece.section == section:
            yield piece.cells
            if (count := count - len(piece.cells)) <= 0:
                return


@dataclass(frozen=True)
class _Sums:
    """By column, over the cells that are numbers."""

    count: Array
    total: Array
    magnitude: Array
    """The sum of the absolute values."""
    squares: Array
    least: Array
    greatest: Array

    @classmethod
    def of(cls, values: Array) -> "_Sums":
        return cls(
            (~np.isnan(values)).sum(axis=0),
            np.nansum(values, axis=0),
            np.nansum(np.abs(values), axis=0),
            np.nansum(values**2, axis=0),
            np.fmin.reduce(values, axis=0, initial=np.inf),
            np.fmax.reduce(values, axis=0, initial=-np.inf),
        )

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.count + other.count,
            self.total + other.total,
            self.magnitude + other.magnitude,
            self.squares + other.squares,
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
        )


def _data_rows(cells: Any, earlier: Callable[[], Iterable[Any]] | None, source: TableFile) -> Any:
    """The end of a section, less its footer. `earlier` gives its other chunks, if any."""
    layout, count = source.layout, len(cells)
    assert layout
    while count and cells.num_columns == 1 and not row_of(cells, count - 1, layout):
        count -= 1
    if count < 2:
        return cells.slice(0, count)
    skipped = max(count - FOOTER_ROWS - SAMPLE_ROWS, 0)
    tail = cells.slice(skipped, count - skipped)
    scratch = replace(source, notations={})  # what is learned here of the numbers is not kept
    values = _numbers(tail, scratch)

    @cache
    def before_tail() -> _Sums:
        chunks = chain(earlier() if earlier else (), [cells.slice(0, skipped)])
        return sum((_Sums.of(_numbers(c, scratch)) for c in chunks), _Sums.of(values[:0]))

    texts = [pc.utf8_trim_whitespace(as_text(column)) for column in tail.columns]
    filled = np.column_stack([pc.not_equal(text, "").to_numpy(False) for text in texts])
    resolutions = _resolutions(values)

    def sums(first: int) -> _Sums:
        return before_tail() + _Sums.of(values[:first])

    def is_unlike(row: int, first: int) -> bool:
        above = values[:first]
        return bool(
            (filled[:first].all(axis=0) & ~filled[row]).any()
            or (np.isnan(values[row]) & filled[row] & ~np.isnan(above).any(axis=0)).any()
            or (np.abs(values[row]) > 2 * np.fmax.reduce(np.abs(above), axis=0)).any()
            or (resolutions[row] < resolutions[:first].min(axis=0)).any()
        )

    @cache
    def readings(column: int) -> Array:
        return are_readings(texts[column])

    def by_label(row: int, first: int, follows: bool, last: bool) -> str | None:
        """What to call `row` if its label says that it describes the rows before `first`.

        It `follows` such a row, and it is `last` unless data may come before the end.
        """
        column = int(filled[row].argmax())
        word, own, above = texts[column][row].as_py(), values[row], values[:first]
        if not is_word(word):
            return None
        label, misplaced = normalised(word), readings(column)[:first].mean() > 0.5
        known = TOTAL.fullmatch(label) or STATISTIC.fullmatch(label)
        for_a_time = misplaced and np.isnan(above[:, column]).all()
        if not (known or ((follows or for_a_time) and np.isfinite(own).any())):
            return None  # a name, or an excuse for a missing number
        others = pc.utf8_trim_whitespace(as_text(cells.column(column).slice(0, skipped + first)))
        if pc.any(pc.equal(others, word)).as_py():
            return None  # a category, such as "Average"
        if not (for_a_time or (known and last)):
            # One or two numbers prove nothing here, and nor does one that is also a reading.
            own = np.where((above == own).any(axis=0) | (np.isfinite(own).sum() < 3), np.inf, own)
        unique = len(pc.unique(others)) == len(others)
        if (
            sum(map(bool, (known, misplaced, follows))) > 1
            or (TOTAL.fullmatch(label) and (unique or is_unlike(row, first)))
            or (for_a_time and _is_beyond(own, above))
            or _are_statistics(own, resolutions[row], sums(first), last and label == "median")
        ):
            return f"The {word!r} row"
        return None

    def by_numbers(row: int, first: int) -> str | None:
        """What to call `row` if it sums up the rows before `first`."""
        if first < row and not any(is_number(text[row].as_py()) for text in texts):
            excused = readings(0)[row] and filled[row].sum() > 1  # a time, and "Bad" for the rest
            return None if excused else "A row of text"
        if row < len(tail) - UNLABELLED_ROWS and first == row:
            return None
        unlike, resolution = is_unlike(row, first), resolutions[:first].min(axis=0)
        if earlier and not unlike:
            return None
        chance = _chance(values[row], resolutions[row], values[:first], resolution, sums(first))
        limit = CHANCE_IF_UNLIKE if unlike or first < row else CHANCE
        return "A row of totals or averages" if chance < limit else None

    def footer(first: int) -> dict[int, str]:
        """If one starts at `first`. Only labels can show one that does not reach the end."""
        found, whole = dict[int, str](), True
        for row in range(first, len(tail)):
            label = by_label(row, first, whole and first < row, whole)
            if label := label or (by_numbers(row, first) if whole else None):
                found[row] = label
            elif any(by_label(own, first, False, False) for own in found):
                whole = False
            else:
                return {}
        return found

    with np.errstate(all="ignore"):
        starts = range(max(len(tail) - FOOTER_ROWS, 1), len(tail))
        found = next(filter(None, map(footer, starts)), {})
    notes = (f"{label} at the end of {source.name} is not data" for label in found.values())
    source.notes += [note for note in dict.fromkeys(notes) if note not in source.notes]
    first = min(found, default=len(tail))
    kept = [tail.slice(row, 1) for row in range(first, len(tail)) if row not in found]
    return pa.concat_tables([cells.slice(0, skipped + first), *kept])


def _numbers(cells: Any, source: TableFile) -> Array:
    """Rows by columns. A column of words, or one whose decimal mark is in doubt, is NaN."""
    table, values = Table(cells, source), np.full((len(cells), cells.num_columns), np.nan)
    assert source.layout
    for at, (position, name) in enumerate(source.layout.names.items()):
        if position in source.layout.numeric and len(cells):
            with suppress(ValueError):
                values[:, at] = table.numbers(name)
    return values


def _resolutions(values: Array) -> Array:
    """The place of each number's last decimal, from 1 down to 1e-12."""
    found = np.where(np.isnan(values), 1.0, 1e-12)
    with np.errstate(all="ignore"):
        for decimals in range(11, -1, -1):
            found[np.round(values, decimals) == values] = 10.0**-decimals
    return found


def _is_beyond(row: Array, above: Array) -> bool:
    """Whether a number lies further outside its column than the next step of a trend would."""
    least, greatest = np.fmin.reduce(above, axis=0), np.fmax.reduce(above, axis=0)
    margin = (greatest - least) * max(0.25, 2 / len(above))
    return bool((((row < least - margin) | (row > greatest + margin)) & (margin > 0)).any())


def _are_statistics(row: Array, rounding: Array, sums: _Sums, median: bool) -> bool:
    """Whether most of a row's numbers are one statistic. Else "Max" may be an operator's name."""
    mean, slack = sums.total / sums.count, rounding * 0.501
    variances = [(sums.squares - mean * sums.total) / (sums.count - lost) for lost in (0, 1)]
    if median:  # which sums cannot give, but it is within a standard deviation of the mean
        return not (np.abs(row - mean) > np.sqrt(variances[0]) + slack).any()
    figures = [sums.total, mean, sums.count, *variances, *np.sqrt(variances)]
    figures += [sums.least, sums.greatest, sums.greatest - sums.least]
    agreeing = max((np.abs(row - figure) <= slack).sum() for figure in figures)
    return bool(agreeing * 2 > (~np.isnan(row)).sum())


def _chance(row: Array, rounding: Array, above: Array, resolution: Array, sums: _Sums) -> float:
    """That readings would lie as near as `row` does to the sums or means of their columns."""
    rounding = np.minimum(rounding, resolution) / 2
    largest = np.maximum(-sums.least, sums.greatest)
    # A spreadsheet adds up the digits that it does not show, and a total may have only six.
    from_sum, from_mean = np.abs(row - sums.total), np.abs(row - sums.total / sums.count)
    slack = rounding + 5e-6 * np.abs(row)
    is_sum = from_sum <= slack + resolution * np.sqrt(sums.count) * (np.abs(row) > largest)
    is_mean = from_mean <= slack
    filled = ~np.isnan(row) & (sums.count > 0)
    logarithm = np.log(UNEXPLAINED) * (filled & ~is_sum & ~is_mean).sum()
    # Where each value doubles the one before, each is the sum of the others.
    for at in np.flatnonzero(is_mean | (is_sum & (sums.magnitude > 2 * largest))):
        sample = above[~np.isnan(above[:, at]), at]
        middle = abs(row[at] - (sums.least[at] + sums.greatest[at]) / 2) <= slack[at]
        designed = middle or len(np.unique(sample)) < 10
        if not len(sample) or (designed and abs(row[at]) <= largest[at]):
            continue  # the centre point of an experiment is the mean of its other runs
        # Readings are taken to follow a Cauchy distribution, whose tails allow for outliers.
        centre, levels = np.median(sample), np.unique(np.append(np.abs(sample), 0))
        step = np.diff(levels).min() if designed and len(levels) > 1 else 0
        spread = max(np.median(np.abs(sample - centre)), resolution[at], step)
        window = 2 * max(min(from_sum[at], from_mean[at]), rounding[at], step / 2)
        density = spread / (np.pi * (spread**2 + (row[at] - centre) ** 2))
        if abs(row[at]) > 2 * largest[at]:  # any other row could as well have been the outlier
            density /= sums.count[at]
        logarithm += np.log(min(max(window * density, np.mean(sample == row[at])), 1))
    return float(np.exp(logarithm))

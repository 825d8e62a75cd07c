"""A table's columns, found by name and read as numbers or labels."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array
from . import cells as text
from .long_format import refuse_if_tag
from .notation import notation_of, seconds, without_unit
from .options import Notation, TableFile

SAMPLE_ROWS = 2000  # that are searched for a decimal mark


@dataclass(frozen=True)
class Columns:
    cells: Any
    source: TableFile
    start: int = 0

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.column_names

    @property
    def distinct_columns(self) -> list[str]:
        """Those whose names the header has only once."""
        return [name for name in self.columns if name not in self.source.repeated]

    @cached_property
    def _by_normalised_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.columns:
            found.setdefault(text.normalised(name), []).append(name)
        return found

    def like(self, name: str) -> list[str]:
        """The columns that `name` could mean, whatever its letter case and spacing.

        Parameters
        ----------
        name : str

        Returns
        -------
        list of str
            Empty if there is none. A column that is spelled exactly so is the only one.
        """
        found = self._by_normalised_name.get(text.normalised(name), [])
        return [name] if name in found else found

    def find(self, name: str) -> str:
        """The one column that `name` means, whatever its letter case and spacing.

        Parameters
        ----------
        name : str

        Returns
        -------
        str
            As the file spells it.

        Raises
        ------
        ValueError
            If `name` means no column, or several.
        """
        found, source = self.like(name), self.source
        if len(found) > 1 or source.repeated.intersection(found):
            raise ValueError(f"{source.name} has several columns named {name!r}; rename the others")
        if found:
            return found[0]
        refuse_if_tag(self.by_name(), name, source.name)
        message = f"{source.name} has no column {name!r}; its columns are "
        message += ", ".join(column[:80] for column in self.columns[:30])
        message += ", ..." * (len(self.columns) > 30)
        if source.header_row:
            option = (
                "--separator" if source.separator and len(self.columns) == 1 else "--header-row"
            )
            message += f" (from row {source.header_row}; if that is wrong, give {option})"
        raise ValueError(message)

    def column(self, name: str) -> Any:
        """A column's cells, unparsed. Those of a text file are text.

        Parameters
        ----------
        name : str

        Returns
        -------
        pyarrow.Array
            With categories decoded, and durations in seconds.

        Raises
        ------
        ValueError
            If `name` means no column, or several.
        """
        column = self.cells.column(self.find(name))
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        return text.in_seconds(column) if pa.types.is_duration(column.type) else column

    def by_name(self) -> dict[str, Any]:
        """The `distinct_columns`, as Arrow arrays."""
        return {name: self.column(name) for name in self.distinct_columns}

    def labels(self, name: str) -> Array:
        """A column as labels. 7 and 7.0 are both "7".

        Parameters
        ----------
        name : str

        Returns
        -------
        ndarray of object, shape (n_rows,)
            Text, or None for a cell that is empty, is a `missing` code, or says "Bad" or "#N/A".

        Raises
        ------
        ValueError
            If `name` means no column, or several.
        """
        labels, rows = self.coded_labels(name)
        return labels[rows]

    def coded_labels(self, name: str, known: Container[str] = ()) -> tuple[Array, Array]:
        """A column's `labels`, as a short array and each row's index into it.

        Parameters
        ----------
        name : str
        known : container of str
            Labels that stay as they are written, even if that is "NA".

        Returns
        -------
        labels : ndarray of object
            Text or None. They may repeat.
        rows : ndarray of int, shape (n_rows,)

        Raises
        ------
        ValueError
            If `name` means no column, or several.
        """
        return text.coded_labels(self.column(name), self.source.options.missing, known)

    def notation(self, name: str) -> Notation:
        """How a column writes its amounts. The first chunk that has any decides for the file.

        Parameters
        ----------
        name : str

        Returns
        -------
        Notation
            Whether they are `durations`, their `unit`, and any `doubt` that keeps them unread.

        Raises
        ------
        ValueError
            If `name` means no column, or several.
        """
        name, known = self.find(name), self.source.notations
        if pa.types.is_time(self.cells.column(name).type):
            return Notation(durations=True)
        if name not in known and text.is_text(column := self.column(name)):
            known |= {name: found} if (found := notation_of(column)) else {}
        return known.get(name, Notation())

    def numbers(self, name: str) -> Array:
        """A column as numbers.

        Durations and times of day are in seconds, and a unit that all cells share is dropped.
        Missing-value codes and valid ranges are left to `screening.screen`.

        Parameters
        ----------
        name : str

        Returns
        -------
        ndarray of float64, shape (n_rows,)
            NaN for each cell that is not a finite number.

        Raises
        ------
        ValueError
            If `name` means no column, or several, or the cells can be read in two ways, as "1,234",
            "5%" and "(12)" can.
        """
        name, column = self.find(name), self.column(name)
        kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            values = column.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        else:
            cells, mark = text.as_text(column), "."
            notation, own = self.notation(name), None
            if notation.durations:
                return seconds(cells)
            if notation.doubt:
                first = pc.filter(cells, text.matches(cells, r".*\d.*"))[:1].to_pylist()
                place = " in ".join(map(repr, [*first, name]))
                raise ValueError(f"{self.source.name}: {place} is written as {notation.doubt}")
            if notation.unit:
                cells = without_unit(cells, notation.unit)
                own = text.decimal_marks(cells[:SAMPLE_ROWS])
            if text.is_text(column):
                mark = self._decimal_mark(name, ".", own) or ""
            values = text.parse_numbers(cells, mark, lambda at: self._settle(name, cells, at))
            self._refuse_brackets(name, cells, np.isnan(values))
        infinite = np.isinf(values)
        return np.where(infinite, np.nan, values) if infinite.any() else values

    def _refuse_brackets(self, name: str, cells: Any, unread: Array) -> None:
        """To treat many of them as gaps would drop every negative reading."""
        if np.count_nonzero(unread) * 10 > len(cells):
            found = pc.filter(cells, unread)
            found = pc.filter(found, text.matches(found, r"\s*\([\d., ]*\d\)\s*"))
            if len(found) * 10 > len(cells) and len(found.unique()) > 2:
                raise ValueError(
                    f"{self.source.name}: {found[0].as_py()!r} in {name!r}, and many like it, may "
                    "be negative or doubtful; save them with a minus sign, or --exclude the column"
                )

    def _settle(self, name: str, cells: Any, at: int) -> str:
        cell = cells[at].as_py().strip()
        mark = self._decimal_mark(name, "," if "," in cell else ".", text.decimal_marks(cells))
        if mark is None:
            raise ValueError(
                f"{self.source.name}: {cell!r} in {name!r} (data row {self.start + at + 1:,}) may "
                "have a decimal mark or a thousands mark; give --decimal point or --decimal comma"
            )
        return mark

    def _decimal_mark(self, name: str, seen: str, also: set[str] | None = None) -> str | None:
        """The decimal mark of a column that has `seen` before three digits, or None if unknown."""
        source = self.source
        if source.options.decimal:
            return source.options.decimal
        if not source.decimal_marks and len(self):
            source.decimal_marks = {
                label: text.decimal_marks(column.slice(0, SAMPLE_ROWS))
                for label, column in zip(self.columns, self.cells.columns, strict=True)
                if text.is_text(column)
            }
        marks = source.decimal_marks or {}
        own = marks.get(name, set()) | (also or set())
        shown = own or set().union(*marks.values())
        if not shown or (len(shown) > 1 and not own and source.separator == ","):
            return "." if seen == "." and source.separator != ";" else None
        if len(shown) > 1 or (not own and source.separator == "," and shown == {","} != {seen}):
            return None
        return next(iter(shown))

"""Tables of data in text files. Cells stay text until a column is asked for as numbers."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from ..model.checks import Array
from .atomic import PathLike


@dataclass(frozen=True)
class Table:
    source: str
    cells: pd.DataFrame

    def find(self, name: str) -> str:
        """The column that `name` means, whatever its letter case and spacing."""
        if name in self.cells:
            return name
        found = [column for column in self.cells if _plain(column) == _plain(name)]
        if len(found) != 1:
            raise ValueError(
                f"{self.source} has {'several columns like' if found else 'no column'} {name!r}; "
                f"its columns are {', '.join(self.cells.columns)}"
            )
        return found[0]

    def numbers(self, name: str) -> Array:
        """A column as float64, with NaN for each cell that is not a finite number."""
        cells = self.cells[self.find(name)]
        good = np.isfinite(pd.to_numeric(cells, errors="coerce").to_numpy(float))
        return cells.where(good, "nan").to_numpy(object).astype(float)


def read_table(path: PathLike) -> Table:
    match = from_bytes(Path(path).read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    text = "" if match is None else str(match)
    try:
        separator = csv.Sniffer().sniff(text[:20_000], ",;\t|").delimiter
    except csv.Error:
        separator = ","
    try:
        cells = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, na_filter=False)
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise ValueError(f"{path} is not a table of text: {error}") from None
    return Table(str(path), cells.rename(columns=str.strip))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()

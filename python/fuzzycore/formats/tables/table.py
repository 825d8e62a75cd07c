"""The table that the readers return."""

from dataclasses import replace
from typing import Self

from ...model.checks import Array
from .columns import Columns
from .times import parse_times


class Table(Columns):
    """A table or a chunk of one, whose columns are read by `numbers`, `labels` and `times`.

    Attributes
    ----------
    cells : pyarrow.Table
        Those of a text file stay text.
    source : TableFile
        The file's name, the options, and the reader's `notes` on rows that are not data.
    start : int
        The number of rows in earlier chunks.
    """

    def rows(self, order: Array) -> Self:
        """Some of the rows, or all in another order.

        Parameters
        ----------
        order : ndarray of int

        Returns
        -------
        Table
        """
        return replace(self, cells=self.cells.take(order))

    def times(self, name: str, local: bool = False) -> Array:
        """A column as time stamps.

        Times of day count on from 1 January 1970 through each midnight.

        Parameters
        ----------
        name : str
        local : bool
            Whether times with a zone stay as written. Else they become UTC, which keeps their
            order.

        Returns
        -------
        ndarray of datetime64[us], shape (n_rows,)
            NaT for a cell that is not a time.

        Raises
        ------
        ValueError
            If `name` means no column, or several; it holds no times; their zone, their days or the
            order of day and month is in doubt; or `local` is asked of times without a date.
        """
        return parse_times(self, self.find(name), local=local)

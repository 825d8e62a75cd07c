"""The table that the readers return."""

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

    def times(self, name: str, local: bool = False) -> Array:
        """A column as datetime64, with NaT for a cell that is not a time.

        Times with a zone become UTC, which keeps their order, or if `local` stay as written.
        Times of day count on from 1 January 1970 through each midnight, and are never `local`.
        """
        return parse_times(self, self.find(name), local=local)

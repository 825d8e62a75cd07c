"""The times of the rows that are scored by a model with a sampling period."""

from ...formats.tables import Table
from ...formats.tables.stamps import ChunkTimes, readable_stamps
from ...model.checks import Array
from ...model.sampling import Sampling, require_rising


class GridTimes:
    """Finds the column in the first chunk, unless it is `given`, and checks each chunk's period."""

    def __init__(self, sampling: Sampling | None, given: str | None = None) -> None:
        self.sampling, self.given = sampling, given
        self._times: ChunkTimes | None = None
        self._has_looked = False

    def of(self, table: Table) -> Array | None:
        """None for a table without time stamps, or a model without a period."""
        if (sampling := self.sampling) is None:
            return None
        if not self._has_looked and len(table):
            found = [own for own in readable_stamps(table, self.given) if not own.is_count]
            found.sort(key=lambda own: not sampling.suits(own.seconds))
            self._has_looked, self._times = True, ChunkTimes(found[0].columns) if found else None
        if self._times is None:
            return None
        seconds = self._times.of(table)
        require_rising(seconds, table.source.name)
        sampling.require_period(seconds, table.source.name)
        return seconds

"""What a model's lags and filters remember from one block of rows to the next."""

from typing import Any

import numpy as np

from .checks import Array
from .encoding import Encoding
from .filters import MAX_GAP, ages, bridged
from .sampling import Sampling, on_grid, seconds_of


class History:
    """Turns consecutive tables into the system's inputs, which do not depend on where they are cut.

    With a `sampling`, rows that come with times are put on its grid. Rows that share a point of the
    grid all get the inputs of the first.
    """

    def __init__(self, encoding: Encoding, sampling: Sampling | None = None) -> None:
        self.encoding, self.sampling = encoding, sampling
        self.earlier = np.empty((0, len(encoding.columns)))
        self._point = np.nan
        self._latest: tuple[Array, int, Array | None] = self.earlier, 0, None

    def stand_still(self, table: Array) -> None:
        """Take the process to have stood at the first row of `table` before it."""
        self.earlier = np.repeat(table[:1], self.encoding.max_lag, axis=0)

    def seconds_of(self, X: Any, what: str) -> Array | None:
        """The times in a data frame's index, if they are of use. They must suit the period."""
        if self.sampling is None or (seconds := seconds_of(X, what)) is None:
            return None
        self.sampling.require_period(seconds, what)
        return seconds

    def add(self, table: Array, seconds: Array | None = None) -> None:
        """Take in the next rows."""
        places = None
        if self.sampling and seconds is not None:
            longest = longest_step(self.encoding)
            places, self._point = self.sampling.places(seconds, self._point, longest)
            table = on_grid(table, places)
        rows = np.concatenate([self.earlier, table]) if len(self.earlier) else table
        self._latest = rows, len(self.earlier), places
        if self.encoding.max_lag:  # and one more, for a row that shares the last point
            self.earlier = rows[-self.encoding.max_lag - 1 :].copy()

    def inputs(self) -> Array:
        """(rows, inputs) for the rows last added, with NaN where a reading is lacking."""
        rows, first, places = self._latest
        shared = 0 if places is None else min(first, 1)
        if (spare := first - shared - self.encoding.max_lag) >= 0:
            inputs = self.encoding.later_inputs(rows[spare:])
        else:
            inputs = self.encoding.inputs(rows[first - shared :], rows[: first - shared])
        return inputs if places is None else inputs[places + shared]

    @property
    def has_gaps(self) -> bool:
        """Whether the grid, or the rows before those last added, may leave an input lacking."""
        rows, first, places = self._latest
        return places is not None or bool(np.isnan(rows[:first]).any())

    def ages(self) -> Array:
        """For the rows last added, how many rows the filters have had since a start or a stop.

        Ages beyond the filters' reach are not told apart.
        """
        rows, first, places = self._latest
        gaps = [np.isnan(bridged(rows[:, column])) for column in self.encoding.filtered_columns]
        return ages(~np.any(gaps, axis=0))[slice(first, None) if places is None else places + first]


def inputs_of(
    encoding: Encoding, sampling: Sampling | None, table: Array, seconds: Array | None
) -> Array:
    """For a table that has no rows before it."""
    history = History(encoding, sampling)
    history.add(table, seconds)
    return history.inputs()


def longest_step(encoding: Encoding) -> int:
    """So many points of the grid between two rows make a stop that nothing reaches across."""
    return max(max(source.lag for source in encoding.sources), MAX_GAP) + 2

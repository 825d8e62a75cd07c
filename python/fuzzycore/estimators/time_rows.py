"""The rows of a model with lags, on a grid in time."""

from typing import NamedTuple

import numpy as np

from ..model.checks import Array
from ..model.sampling import Sampling, on_grid
from .training_rows import InputTable


class TimeRows(NamedTuple):
    table: InputTable
    """With NaN at a point of the grid that has no row."""
    Y: Array
    weights: Array
    """0 where there is no measurement."""
    sampling: Sampling | None = None

    def on_grid(self, longest: int) -> "TimeRows":
        """Measurements that share a point are averaged. `longest` is as for `Sampling.places`."""
        seconds = self.table.seconds
        if seconds is None or (sampling := Sampling.of(seconds)) is None:
            return self
        places = sampling.places(seconds, np.nan, longest)[0]
        values = on_grid(self.table.values, places)
        weights = np.bincount(places, self.weights)
        shares = self.weights / np.where(weights > 0, weights, 1)[places]
        Y = np.column_stack([np.bincount(places, np.nan_to_num(y) * shares) for y in self.Y.T])
        return TimeRows(self.table._replace(values=values, seconds=None), Y, weights, sampling)

"""Data augmentation: synthetic rows of inputs, between and beyond the given ones."""

import numpy as np

from ..model.checks import Array
from .linear_algebra import squared_distances

NEIGHBOURS = 10
SEARCHED_ROWS = 4000
SWAPPED = 0.35  # of the inputs, in a row that swaps
OUTWARD = 0.4  # of a standard deviation, or of the way to the middle if that is more
JITTER = 0.1  # of the way between the two rows


class Augmenter:
    """Blends a row with another: by a move along the line to it, or by swapping some inputs.

    The rows are in standard units and in no order. An input with two values keeps the row's own.
    """

    def __init__(self, X: Array, rng: np.random.Generator) -> None:
        self.X, self.rng = X, rng
        self.varies = ((X.min(axis=0) != X) & (X.max(axis=0) != X)).any(axis=0)
        # scikit-learn's search is as fast, but it breaks ties between set values otherwise, which
        # would change every fit of such data.
        searched, count = X[:SEARCHED_ROWS].astype(np.float32), min(NEIGHBOURS, len(X) - 1)
        self.neighbours = np.concatenate(
            [
                np.sort(np.argpartition(squared_distances(block, searched), count)[:, : count + 1])
                for block in np.array_split(searched, len(searched) // 64 + 1)
            ]
        )

    def extrapolate(self, count: int) -> Array:
        """Rows well off the data, most of them beyond its outlying rows."""
        reach = np.maximum(np.abs(self.X).max(axis=1), 1) ** 2
        rows = self.X[self.rng.choice(len(reach), count, p=reach / reach.sum())]
        return rows + self.varies * self.rng.normal(0, OUTWARD * np.maximum(np.abs(rows), 1))

    def interpolate(self, count: int, far: float = 0) -> Array:
        """Blends of the rows, taken in turn.

        A share `far` of the rows is blended with any other, and the rest with a neighbour.
        Half as many again take one input from any other row instead.
        """
        rng, X = self.rng, self.X
        rows = np.arange(count) % len(self.neighbours)
        near = self.neighbours[rows, rng.integers(self.neighbours.shape[1], size=count)]
        others = np.where(rng.random(count) < far, rng.integers(len(X), size=count), near)
        way = (X[others] - X[rows]) * self.varies
        swaps, along = rng.random(way.shape) < SWAPPED, rng.uniform(-0.3, 0.6, (count, 1))
        shares = np.where(rng.random((count, 1)) < 0.5, swaps, along)
        blends = X[rows] + way * (shares + rng.normal(0, JITTER, way.shape))
        # Plants run at set values, so new rows often differ from an old one in a single input.
        single = rng.integers(X.shape[1], size=(count, 1)) == np.arange(X.shape[1])
        changed = np.where(single & self.varies, X[rng.integers(len(X), size=count)], X[rows])
        return np.where(rng.random((count, 1)) < 1.5 * far, changed, blends)

"""Failed readings among the training rows. One would squeeze the rest of its column together.

A value far from all the others may also be real, such as the flow through a valve that is seldom
open. So unless it is a usual code, it counts as failed only on the evidence of the other columns.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from ..model.checks import Array
from ..model.codes import could_be_code
from ..model.rows import default_names

GAP = 8  # times the range of the column's other values
FEWEST_ROWS = 20  # that are evidence of anything
MOST_ROWS = 3000  # of ordinary ones, that the forest learns from


class WildValueWarning(UserWarning):
    """Some training rows hold a failed reading, and were left out."""


def sound_rows(
    X: Array, Y: Array, numbers: Array, inputs: Sequence[str] | None, outputs: Sequence[str] | None
) -> Array:
    """Which of the last rows, which the user knows by `numbers`, hold no failed reading."""
    wild = wild_cells(X, Y)[-len(numbers) :]
    sound = wild.sum(axis=1) == 0
    if sound.all():
        return sound
    names = [*(inputs or default_names("x", X.shape[1])), *(outputs or ["y"] * Y.shape[1])]
    cells, causes = np.hstack([X, Y])[-len(numbers) :], []
    for q in np.flatnonzero(wild.any(axis=0))[:5]:
        row = wild[:, q].argmax()
        causes.append(f"{names[q]} = {cells[row, q]:g} in row {numbers[row]}")
    found = f"{(~sound).sum():,} of {len(sound):,} rows hold a failed reading"
    found += f", far from the rest of its column: {', '.join(causes)}"
    if not sound.any() and len(numbers) == len(X):
        raise ValueError(found)
    warnings.warn(
        f"{found}. They were left out; if they are real, set screen=False",
        WildValueWarning,
        stacklevel=4,
    )
    return sound


def wild_cells(X: Array, Y: Array) -> Array:
    """(rows, inputs and then outputs): True for each failed reading."""
    columns, inputs = [*X.T, *Y.T], X.shape[1]
    far = np.column_stack([_far(column) for column in columns])
    wild = np.zeros_like(far)
    for q in np.flatnonzero(far.any(axis=0)):
        wild[:, q] = far[:, q] & could_be_code(columns[q])
    ordinary = far.sum(axis=1) == 0
    undecided = ~(ordinary | wild.any(axis=1))
    if not undecided.any() or ordinary.sum() < FEWEST_ROWS:
        return wild

    from scipy.stats import rankdata

    rows = np.union1d(_some(undecided), _some(ordinary))
    ranks, Y, doubts = rankdata(X[rows], axis=0), Y[rows], far[rows]
    failed = np.zeros(len(columns), bool)
    for q in inputs + np.flatnonzero(doubts[:, inputs:].any(axis=0)):
        # A real leap of the target has its cause among the inputs.
        leaps = doubts[:, [q]] * 1.0
        failed[q] = np.mean((_Forest(ranks, leaps).predict(ranks) - leaps) ** 2) > leaps.var() / 2
    sound = ~(doubts & failed).any(axis=1)
    if doubts[sound, :inputs].any():
        failed[:inputs] = _failed_inputs(ranks[sound], Y[sound], doubts[sound, :inputs])
    return wild | (far & failed)


def _far(column: Array) -> Array:
    """The values that a wide gap parts from the middle half."""
    real = column[~could_be_code(column)]
    if len(real) < 4:
        return np.zeros(len(column), bool)
    low, high = np.quantile(real, [0.25, 0.75], method="nearest")
    if low == high:  # a set value: only a code beyond the whole range is in doubt
        low, high = real.min(), real.max()
    while True:
        with np.errstate(over="ignore"):
            reach = GAP * (high - low) or np.inf
            near = (column >= low - reach) & (column <= high + reach)
        ends = column.min(where=near, initial=low), column.max(where=near, initial=high)
        if ends == (low, high):
            return ~near
        low, high = ends


def _some(chosen: Array) -> Array:
    rows = np.flatnonzero(chosen)
    return rows[:: len(rows) // MOST_ROWS + 1]


def _failed_inputs(ranks: Array, Y: Array, far: Array) -> Array:
    """Those whose ordinary changes move the target, while their far values do not."""
    Y = (Y - Y.mean(axis=0)) / np.where(np.ptp(Y, axis=0) > 0, np.ptp(Y, axis=0), 1)
    forest, rng = _Forest(ranks, Y), np.random.default_rng(0)
    squares = ((forest.predict(ranks) - Y) ** 2).sum(axis=1)
    failed = np.zeros(far.shape[1], bool)
    for q in np.flatnonzero(far.any(axis=0)):
        own, blind = far[:, q], ranks.copy()
        blind[:, q] = rng.choice(ranks[~own, q], len(ranks))
        errors = forest.predict(blind) - Y
        losses = ((errors**2).sum(axis=1) - squares)[~own]
        matters = losses.mean() > 3 * losses.std() / np.sqrt(len(losses))
        usual = errors[~own].std(axis=0) * (0.5 + 3.5 / np.sqrt(own.sum()))
        failed[q] = matters and (np.abs(errors[own].mean(axis=0)) <= usual).all()
    return failed


class _Forest:
    """Predicts each third of the rows from the others."""

    def __init__(self, X: Array, Y: Array) -> None:
        from sklearn.ensemble import RandomForestRegressor

        thirds, self.shape = np.arange(len(X)) % 3, Y.shape
        targets = Y[:, 0] if Y.shape[1] == 1 else Y
        self.fits = [
            RandomForestRegressor(15, min_samples_leaf=2, max_features=0.6, random_state=0).fit(
                X[thirds != third], targets[thirds != third]
            )
            for third in range(3)
        ]

    def predict(self, X: Array) -> Array:
        found = np.empty(self.shape)
        for third, fit in enumerate(self.fits):
            found[third::3] = fit.predict(X[third::3]).reshape(-1, self.shape[1])
        return found

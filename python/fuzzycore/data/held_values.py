"""An analyser's result, which a historian repeats until the next one, is one measurement."""

import numpy as np

from ..model.checks import Array

HELD = 0.9  # of the runs of equal values are longer than a row, where values are held
FEWEST_VALUES = 8  # a target with fewer is a setting or a count, which may well stay as it is


def without_repeats(Y: Array) -> Array:
    """(rows,) or (rows, targets), with NaN also in each row that only repeats held measurements."""
    is_held = np.all([_repeats(y) for y in np.atleast_2d(Y.T)], axis=0)
    return np.where(is_held, np.nan, Y.T).T if is_held.any() else Y


def _repeats(y: Array) -> Array:
    known = np.flatnonzero(~np.isnan(y))
    is_new = np.diff(y[known], prepend=np.nan) != 0
    lengths = np.diff(np.flatnonzero(is_new), append=len(known))
    found = np.zeros(len(y), bool)
    if len(np.unique(y[known][is_new])) >= FEWEST_VALUES and np.mean(lengths > 1) >= HELD:
        found[known[~is_new]] = True
    return found

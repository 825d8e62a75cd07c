"""Simulated processes, and a small model with filters whose answers can be worked out by hand."""

import numpy as np
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.model.dynamics import Dynamics
from fuzzycore.model.filters import MAX_GAP, Filter
from fuzzycore.model.sampling import Sampling

TAPS = {"a": np.array([0, 0, 0.5, 0.25, 0, 0.25]), "b": 0.1 * 0.9 ** np.arange(25)}


def wandering(rng, rows, inputs, memory=10):
    keep = 1 - 1 / memory
    shocks = rng.normal(size=(rows + 10 * memory, inputs))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], shocks, axis=0)[-rows:]


def delayed(x, delay, lag):
    """Through a dead time and a first-order lag, with a gain of 1."""
    keep = np.exp(-1 / lag) if lag else 0
    return lfilter(np.r_[np.zeros(delay), 1 - keep], [1, -keep], x)


def filtering_model():
    """y = 2 a[filtered] - b[filtered] + 1 on rows a minute apart. The column c is not used."""
    filters = [Filter(f"{name}[filtered]", name, taps) for name, taps in TAPS.items()]
    names = [own.name for own in filters]
    return fz.Predictor(
        fz.FuzzySystem.gaussian([[0, 0]], 1, [1], slopes=[[2, -1]], input_names=names),
        training_range=[[-9, -9], [9, 9]],
        columns=("a", "b", "c"),
        lags=dict.fromkeys("abc", ()),
        targets=("y",),
        filters=filters,
        sampling=Sampling(60),
        dynamics=Dynamics({}, {}, 60, warm_up=4),
    )


def filtered_by_hand(x, taps):
    """One row at a time: hold a reading over a short gap, and start anew after a long one."""
    found, past, gap = [], [], 0
    for reading in x:
        gap = gap + 1 if np.isnan(reading) else 0
        past = [] if gap > MAX_GAP else [*past, reading] if not gap else past + past[-1:]
        terms = (tap * past[max(len(past) - 1 - lag, 0)] for lag, tap in enumerate(taps))
        found.append(sum(terms) if past else np.nan)
    return np.array(found)


def answers_by_hand(table):
    a, b = (filtered_by_hand(table[:, at], taps) for at, taps in enumerate(TAPS.values()))
    return 2 * a - b + 1


def rows_with_gaps(rng, rows=400):
    """Each column has gaps of its own, of 1 to 14 rows."""
    table = rng.normal(size=(rows, 3))
    for length in range(1, 15):
        start = rng.integers(1, rows)
        table[start : start + length, rng.integers(3)] = np.nan
    return table

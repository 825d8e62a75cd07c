from itertools import groupby

import numpy as np
import pytest

from fuzzycore.model import readings


def test_each_reading_has_one_fault():
    values = np.array([0.5, np.nan, np.inf, -np.inf, 1.6, -0.6, 1.5])
    low, high = readings.widened(0, 1, 0.5)
    assert np.flatnonzero(readings.missing(values)).tolist() == [1, 2, 3]
    assert np.flatnonzero(readings.out_of_range(values, low, high)).tolist() == [4, 5]
    assert not readings.stuck(np.array([np.nan] * 3 + [np.inf] * 3), 2).any()


@pytest.mark.parametrize("least", [2, 4, [2, 3, 5]])
def test_stuck_matches_grouping_and_stays_within_a_series(least):
    values = np.asfortranarray(np.random.default_rng(0).integers(2, size=(20, 3, 30)))
    found = readings.stuck(values, least)
    for place in np.ndindex(20, 3):
        needed = np.broadcast_to(least, 3)[place[1]]
        runs = [len(list(run)) for _, run in groupby(values[place])]
        assert found[place].tolist() == [i > 0 and n >= needed for n in runs for i in range(n)]


def test_a_live_count_agrees_with_the_recording():
    rows = np.random.default_rng(1).integers(2, size=(200, 3)).astype(float)
    counts, previous, live = np.zeros(3, int), np.full(3, np.nan), []
    for row in rows:
        counts, previous = readings.count_repeats(counts, previous, row), row
        live.append(counts >= 2)
    assert np.array_equal(live, readings.stuck(rows.T, 2).T)

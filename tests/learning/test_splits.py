import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fuzzycore.learning import splits
from fuzzycore.learning.splits import Fold

ROWS = np.arange(0, 46, 2)


def listed(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


def test_shuffled_folds_test_each_row_once_and_follow_the_seed():
    first, again, other = (splits.k_folds(ROWS, 4, time_order=False, seed=s) for s in (0, 0, 1))
    assert listed(first) == listed(again) != listed(other)
    assert_array_equal(np.sort(np.concatenate([fold.test for fold in first])), ROWS)
    for train, test in first:
        assert_array_equal(train, np.setdiff1d(ROWS, test))


def test_folds_in_time_order_learn_only_from_earlier_rows():
    folds = splits.k_folds(ROWS[:6], 2, time_order=True, seed=0)
    assert listed(folds) == [([0, 2], [4, 6]), ([0, 2, 4, 6], [8, 10])]
    with pytest.raises(ValueError, match="2 folds need at least 6 rows, not 5"):
        splits.k_folds(ROWS[:5], 2, time_order=True, seed=0)


@pytest.mark.parametrize("time_order", [False, True])
def test_a_holdout_is_a_fifth(time_order):
    train, test = splits.holdout_fold(ROWS, time_order=time_order, seed=0)
    assert_array_equal(train, np.setdiff1d(ROWS, test))
    assert len(test) == 4
    assert (test.tolist() == [38, 40, 42, 44]) == time_order


def test_a_row_is_not_tested_if_training_lacks_any_of_its_categories():
    categories = np.array([[0, 0], [1, 1], [1, 0], [2, 0], [0, 2]])
    fold = Fold(np.arange(2), np.arange(2, 5))
    assert listed([fold.with_known(categories)]) == [([0, 1], [2])]
    assert listed([fold.with_known(categories[:, :0])]) == listed([fold])


@pytest.mark.parametrize(
    ("rows", "enough", "sizes"),
    [(12, 200, [3, 3, 2, 2, 2]), (400, 200, [80] * 3), (50_000, 200, [2000]), (3, 9, [1] * 3)],
)
def test_leading_folds_stop_when_enough_rows_are_tested(rows, enough, sizes):
    folds = splits.leading_folds(rows, enough)
    assert [len(fold.test) for fold in folds] == sizes
    assert_array_equal(np.concatenate([fold.test for fold in folds]), np.arange(sum(sizes)))
    assert all(len(np.union1d(*fold)) == len(fold.train) + len(fold.test) == rows for fold in folds)


def test_later_folds_find_the_order_of_shuffled_rows():
    times = np.random.default_rng(0).permutation(10)
    found = [(sorted(times[a]), sorted(times[b])) for a, b in splits.later_folds(times)]
    assert found == [(list(range(start)), [start, start + 1]) for start in (4, 6, 8)]


def test_groups_stay_whole_and_some_are_never_tested():
    groups = np.arange(21) % 7
    folds = splits.group_folds(groups, np.arange(7) != 3, 3, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(
        np.flatnonzero(groups != 3)
    )
    for train, test in folds:
        assert (len(train), len(test)) == (15, 6)
        assert not set(groups[train]) & set(groups[test])


def test_a_quarter_of_each_class_is_tested():
    labels = np.repeat(range(4), [1, 2, 4, 11])
    tested = splits.stratified_mask(labels, np.random.default_rng(0))
    assert np.bincount(labels[tested]).tolist() == [0, 1, 1, 3]

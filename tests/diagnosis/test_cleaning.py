import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fuzzycore.diagnosis import (
    SignalCleaner,
    cut_windows,
    lose_bursts,
    regular_grid,
    rotating_machine,
)
from fuzzycore.diagnosis.cleaning import KINDS


def damage(signal):
    """Adds one fault of each kind, and says where they are."""
    signal[100:120], signal[130] = np.nan, np.inf
    signal[200:203] = -9999 * np.abs(signal[:50]).max()
    signal[300:340] = signal[300]
    signal[532:564] = signal[500:532]
    signal[700] = 2.9 * np.abs(signal[600:]).max() + signal[690:710].mean()
    return {
        "missing": [*range(100, 120), 130],
        "out_of_range": [200, 201, 202],
        "stuck": list(range(300, 340)),
        "repeated": list(range(532, 564)),
        "spike": [700],
    }


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("learn_from_damaged", [False, True])
def test_each_fault_is_found_and_nothing_else_changes(unit, learn_from_damaged):
    clean = unit * rotating_machine(4, channels=2, random_state=0)[0]
    dirty = clean.copy()
    places = damage(dirty[1, 1])
    before = dirty.copy()
    cleaner = SignalCleaner().fit(dirty if learn_from_damaged else clean)
    repaired, flags = cleaner.clean(dirty)
    for kind, expected in places.items():
        assert np.flatnonzero(flags[1, 1] == KINDS.index(kind)).tolist() == expected
        assert cleaner.report(dirty)[kind].sum() == len(expected)
    assert_array_equal(repaired[flags == 0], clean[flags == 0])
    assert_array_equal(dirty, before)
    assert np.abs(repaired).max() <= np.abs(clean).max()


def test_impacts_survive_even_if_training_had_none():
    windows, labels = rotating_machine(10, random_state=0)
    cleaner = SignalCleaner().fit(windows[labels == "healthy"])
    struck = 10 * windows[labels == "outer race"]
    assert_array_equal(cleaner.transform(struck), struck)


def test_a_train_of_single_samples_is_the_machine_and_a_lone_one_is_not():
    signals = np.random.default_rng(0).normal(size=(2, 1024))
    signals[0, 20::107] += 20
    signals[1, 400] += 20
    assert np.argwhere(SignalCleaner().fit(signals).clean(signals)[1]).tolist() == [[1, 400]]
    assert not SignalCleaner(spike_height=None).fit(signals).clean(signals)[1].any()


def test_real_bearing_impacts_are_untouched(shared):
    data = np.load(shared / "data/cwru_bearing.npz")
    windows, source = cut_windows(data["signals"], 1024)
    quietest = windows[data["label"][source] == "OR014"]
    assert_array_equal(SignalCleaner().fit(quietest).transform(windows), windows)


def test_coarse_and_exactly_periodic_signals_are_healthy():
    time = np.arange(4096)
    coarse = np.round(3 * np.sin(time / 40) + np.random.default_rng(0).normal(0, 0.3, 4096))
    signals = np.array([[coarse, np.tile(np.sin(np.arange(32) / 5), 128), time // 50 % 2]])
    cleaner = SignalCleaner().fit(signals)
    assert not cleaner.clean(signals)[1].any()
    signals[0, 0, 1000:1200] = 7
    assert cleaner.report(signals)["stuck"].tolist() == [[200, 0, 0]]


@pytest.mark.parametrize(("step", "tolerance"), [(1.3, 0.1), (0.01, 0.02)])
def test_holes_are_filled_with_what_was_lost(step, tolerance):
    truth = 500 + np.sin(step * np.arange(1000) + np.arange(8)[:, None])
    holed = lose_bursts(truth, 0.05, 10, random_state=0)
    errors = (SignalCleaner().fit_transform(holed) - truth)[np.isnan(holed)]
    assert np.sqrt(np.mean(errors**2)) < tolerance


def test_given_limits_and_a_dead_channel():
    windows = rotating_machine(1, channels=2, random_state=0)[0]
    cleaner = SignalCleaner(limits=(-9, [1, 9])).fit(windows)
    assert_array_equal(cleaner.report(windows)["out_of_range"], (windows > [[1], [9]]).sum(axis=2))
    windows[0, 1] = np.nan
    assert_allclose(cleaner.transform(windows[:, :, :500])[0, 1], 0, atol=0.1)
    with pytest.raises(ValueError, match="channel 1 of X has no reading"):
        cleaner.fit(windows[:1])
    with pytest.raises(ValueError, match="high above low"):
        SignalCleaner(limits=(1, 0)).fit(windows)


def test_time_stamps_reveal_gaps_repeats_and_disorder():
    sent = np.array([0, 1, 2, 2, 4, 3, 5, 9, 10, 11])
    grid = regular_grid(1e9 + sent / 100, [sent, -sent])
    assert (grid.gaps, grid.repeats, grid.period) == (3, 1, pytest.approx(0.01, rel=1e-4))
    assert_array_equal(grid.signals[0], [0, 1, 2, 3, 4, 5, *[np.nan] * 3, 9, 10, 11])
    rounded = regular_grid(np.round(np.arange(1000) / 8000, 4), np.arange(1000))
    assert (rounded.gaps, rounded.period) == (0, pytest.approx(1 / 8000, rel=1e-3))
    with pytest.raises(ValueError, match="too coarse"):
        regular_grid(np.arange(100) // 10, np.arange(100))
    with pytest.raises(ValueError, match="gap after time 2"):
        regular_grid([0, 1, 2, 1e12], [1, 2, 3, 4])

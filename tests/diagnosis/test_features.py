import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from fuzzycore.diagnosis import SpectralFeatures, add_noise, change_speed, cut_windows

TIME = np.arange(2048) / 2048


def named(signal):
    features = SpectralFeatures().fit(signal[None])
    names = (name.removeprefix("channel0_") for name in features.get_feature_names_out())
    return dict(zip(names, features.transform(signal[None])[0], strict=True))


def test_the_bands_hold_the_power_and_the_statistics_match_scipy():
    signal = 7 + np.random.default_rng(0).gamma(2, size=8192)
    found = named(signal)
    power = sum(np.exp(value) for name, value in found.items() if name.startswith("band"))
    assert power == pytest.approx(signal.var(), rel=0.05)
    assert found["mean"] == pytest.approx(signal.mean())
    assert found["skewness"] == pytest.approx(stats.skew(signal), rel=1e-4)
    assert np.exp(found["log_kurtosis"]) == pytest.approx(stats.kurtosis(signal) + 3, rel=1e-4)


def test_a_tone_and_a_modulation_show_at_their_frequencies():
    carrier = np.sin(2 * np.pi * 600 * TIME) * (1 + 0.5 * np.sin(2 * np.pi * 7 * TIME))
    found = named(carrier + 3 * np.sin(2 * np.pi * 12 * TIME))
    for kind, expected in [("band", "band_12"), ("envelope", "envelope_7")]:
        assert max((name for name in found if name.startswith(kind)), key=found.get) == expected


def test_channels_are_described_alike_and_holes_are_refused():
    windows = np.random.default_rng(0).normal(size=(5, 3, 333))
    together = SpectralFeatures(50, 9).fit_transform(windows)
    alone = [SpectralFeatures(50, 9).fit_transform(windows[:, channel]) for channel in range(3)]
    assert_allclose(together, np.hstack(alone), atol=1e-4)
    windows[4, 2, 1] = np.nan
    with pytest.raises(ValueError, match=r"X\[4, 2, 1\] is NaN"):
        SpectralFeatures().fit(windows)


def test_windows_overlap_on_request_and_never_span_recordings():
    windows, source = cut_windows([np.arange(7), np.arange(10, 14)], 4, step=2)
    assert_array_equal(windows[:, 0], [[0, 1, 2, 3], [2, 3, 4, 5], [10, 11, 12, 13]])
    assert_array_equal(source, [0, 0, 1])
    with pytest.raises(ValueError, match=r"recordings\[1\].*at least 4 samples"):
        cut_windows([np.arange(7), np.arange(3)], 4)


def test_corruptions_have_the_size_asked_for():
    tone = np.sin(2 * np.pi * 500 * TIME)[None]
    assert np.abs(np.fft.rfft(change_speed(tone, 1.04))).argmax() == 520
    assert np.var(add_noise(tone, 10, random_state=0) - tone) == pytest.approx(0.05, rel=0.1)

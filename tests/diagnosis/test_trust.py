"""Probabilities that mean what they say, and windows that say nothing of the machine."""

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import log_loss

from fuzzycore.diagnosis import FaultDiagnoser, LSEBPNNClassifier, rotating_machine
from fuzzycore.diagnosis.quality import is_noise


def overlapping(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    odds = np.exp(2 * X[:, :3])
    truth = odds / odds.sum(axis=1, keepdims=True)
    return X, (truth.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1), truth


def test_probabilities_are_close_to_the_true_ones_and_never_zero():
    model = LSEBPNNClassifier(32, max_steps=400, random_state=0).fit(*overlapping(800, 0)[:2])
    X, y, truth = overlapping(3000, 1)
    found = model.predict_proba(X)
    assert log_loss(y, found) < 1.1 * log_loss(y, truth)
    assert found.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)
    assert model.predict_proba(1e6 * X).min() > 0
    assert (found.argmax(axis=1) == model.predict(X)).all()


def test_noise_has_no_tone_and_no_rhythm():
    rng, time = np.random.default_rng(0), np.arange(1024)
    white = rng.normal(size=(200, 1, 1024))
    assert is_noise(np.vstack([white, lfilter([1], [1, -0.8], white)])).mean() > 0.98
    assert not is_noise(white + np.sin(time)).any()
    assert not is_noise(white * (1 + 4 * (time % 50 < 3))).any()


def test_noise_and_clipped_windows_are_not_ok():
    model = FaultDiagnoser(copies=5, random_state=0).fit(*rotating_machine(15, random_state=0))
    X, _ = rotating_machine(10, random_state=1)
    sizes, centres = X.std(axis=2, keepdims=True), X.mean(axis=2, keepdims=True)
    noise = model.diagnose(centres + sizes * np.random.default_rng(0).normal(size=X.shape))
    assert np.mean(model.diagnose(X).status == "ok") > 0.8
    assert not (noise.status == "ok").any()
    assert {*model.diagnose(X.clip(centres - sizes, centres + sizes)).status} <= {
        "clipped",
        "novel",
    }

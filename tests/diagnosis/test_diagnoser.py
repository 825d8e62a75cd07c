from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzycore as fz
from fuzzycore.diagnosis import (
    FLSDDAE,
    FaultDiagnoser,
    LSEBPNNClassifier,
    LSEBPNNRegressor,
    SignalCleaner,
    SpectralFeatures,
    add_noise,
    cut_windows,
    lose_bursts,
    rotating_machine,
)

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"hidden_layer_sizes": 16, "max_steps": 40}


@parametrize_with_checks(
    [
        SignalCleaner(),
        SpectralFeatures(),
        FLSDDAE(**SMALL),
        FLSDDAE(**SMALL, variational=True),
        LSEBPNNClassifier(**SMALL),
        LSEBPNNRegressor(**SMALL),
        FaultDiagnoser(encoder=FLSDDAE(**SMALL), classifier=LSEBPNNClassifier(**SMALL), copies=2),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def machine(per_fault, **settings):
    windows, labels = rotating_machine(per_fault, 400, 2, rate=5000, **settings)
    return windows * [[1e-4], [300]] + [[0], [2000]], labels


@pytest.fixture(scope="module")
def model():
    return FaultDiagnoser(copies=15, random_state=0).fit(*machine(20, random_state=0))


@pytest.fixture
def slower():
    return machine(30, shaft_hz=29, random_state=1)


def test_another_speed_noise_and_lost_packets(model, slower):
    windows, labels = slower
    assert model.score(windows, labels) > 0.96
    assert model.score(add_noise(windows, 6, random_state=0), labels) > 0.9
    assert model.score(lose_bursts(windows, 0.05, random_state=0), labels) > 0.95


def test_the_status_says_what_to_trust(model, slower):
    windows, labels = slower
    assert np.mean(model.diagnose(windows).status == "ok") > 0.9
    windows[1, 0, 50:60], windows[2, 1], windows[4] = np.nan, 2000, np.nan
    windows[3, 0] = 1e-4 * np.sin(2.5 * np.arange(400))
    found = model.diagnose(windows[:5])
    assert found.status.tolist() == ["ok", "repaired", "dead channel", "novel", "unusable"]
    assert_array_equal(found.labels[:3], labels[:3])
    assert found.bad_readings["missing"][1].tolist() == [10, 0]
    with pytest.warns(UserWarning, match="window 4"):
        assert_array_equal(model.predict_proba(windows[:5])[4], 1 / 6)


def test_bad_input_is_named(model, slower):
    windows, labels = slower
    with pytest.raises(ValueError, match=r"\(count, 2, 400\)"):
        model.predict(windows[:, :1])
    with pytest.raises(ValueError, match="179 labels"):
        FaultDiagnoser().fit(windows, labels[1:])
    windows[labels == "imbalance"] = np.nan
    with pytest.raises(ValueError, match="class 'imbalance'"):
        FaultDiagnoser().fit(windows, labels)


def test_saving_is_exact(model, slower, tmp_path):
    fz.save(model, tmp_path / "model.fz")
    before, after = model.diagnose(slower[0]), fz.load(tmp_path / "model.fz").diagnose(slower[0])
    for old, new in zip(before[:4], after[:4], strict=True):
        assert_array_equal(old, new)


def test_files_of_format_version_1_open():
    tones = np.sin(np.outer([0.5, 2.0], np.arange(64)))
    found = fz.load(FIXTURES / "v1_diagnoser.fz").diagnose(tones)
    assert found.labels.tolist() == ["low", "high"]
    regressor = fz.load(FIXTURES / "v1_lsebpnn_regressor.fz").partial_fit([[0.2]], [1.4])
    assert regressor.predict([[0.5]]) == pytest.approx(2, abs=0.05)


def test_the_chain_as_a_soft_sensor():
    rng = np.random.default_rng(0)
    wear = rng.uniform(0.5, 2, 400)
    windows = wear[:, None] * np.sin(np.arange(128) + rng.uniform(0, 7, (400, 1)))
    windows = lose_bursts(windows + rng.normal(0, 0.3, windows.shape), 0.05, 4, rng)
    networks = (kind(32, max_steps=400, random_state=0) for kind in (FLSDDAE, LSEBPNNRegressor))
    chain = make_pipeline(SignalCleaner(), SpectralFeatures(16, 0), *networks)
    assert chain.fit(windows[:300], wear[:300]).score(windows[300:], wear[300:]) > 0.9


@pytest.mark.parametrize(("loads", "least"), [([0, 1, 2], 0.99), ([0], 0.9)])
def test_bearings_at_an_unseen_load(shared, loads, least):
    data = np.load(shared / "data/cwru_bearing.npz")
    windows, source = cut_windows(data["signals"], 1024)
    labels, load = data["label"][source], data["load"][source]
    seen, X, y = np.isin(load, loads), windows[load == 3], labels[load == 3]
    model = FaultDiagnoser(random_state=0).fit(windows[seen], labels[seen])
    assert model.score(X, y) >= least
    assert model.score(lose_bursts(X, 0.05, random_state=0), y) > model.score(X, y) - 0.02
    if len(loads) == 3:
        assert model.score(add_noise(X, 6, random_state=0), y) >= 0.97

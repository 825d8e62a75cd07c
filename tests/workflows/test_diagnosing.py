from pathlib import Path

import numpy as np
import pytest

import fuzzycore as fz


def test_training_and_verdicts(tmp_path, capsys):
    noise = np.random.default_rng(0).normal(0, 0.05, (5, 1, 256))
    signals = np.sin(np.array([0.4, 0.4, 1.7, 1.7, 2.6])[:, None, None] * np.arange(256)) + noise
    np.savez(tmp_path / "all.npz", signals=signals, label=["good", "good", "worn", "worn", "rare"])
    shares = []
    trained = fz.workflows.train_diagnoser(tmp_path / "all.npz", window=64, progress=shares.append)
    assert (trained.untested, trained.held_out.sum()) == (["rare"], 2)
    assert trained.confusion.accuracy == 1
    assert (shares, shares[-1]) == (sorted(shares), 1)

    np.save(tmp_path / "new.npy", signals[2])
    np.save(tmp_path / "dead.npy", np.zeros(100))
    found = fz.workflows.diagnose(trained.model, [tmp_path / "new.npy", tmp_path / "dead.npy"])
    verdicts = [(Path(v["recording"]).stem, v["windows"], v["fault"]) for v in found.verdicts]
    assert verdicts == [("new", 4, "worn"), ("dead", 1, None)]
    assert found.confusion is None
    assert capsys.readouterr() == ("", "")
    with pytest.raises(ValueError, match="paths must name"):
        fz.workflows.diagnose(trained.model, [])


def test_an_unfitted_diagnoser_is_refused():
    with pytest.raises(ValueError, match="not a fault diagnoser"):
        fz.workflows.diagnose(fz.diagnosis.FaultDiagnoser(), "recordings")

"""The time that each diagnoser takes. diagnosers.py measures how well they do."""

import pytest

from diagnosers import BASELINES, bearings
from fuzzycore.diagnosis import lose_bursts


@pytest.fixture(scope="module")
def fitted():
    return {}


@pytest.mark.parametrize("who", BASELINES)
@pytest.mark.parametrize("job", ["fit", "clean", "damaged"])
def test_diagnosis(race, benchmark, shared, fitted, job, who):
    if "CNN" in who:
        pytest.importorskip("torch")
    training, (X, y) = bearings(shared, [0, 1, 2]), bearings(shared, [3])

    def fit():
        fitted[who] = BASELINES[who](0).fit(*training)

    if job == "fit":
        race("diagnosis: fit on 1,728 windows", who, fit, rounds=1)
    else:
        if who not in fitted:
            fit()
        X = lose_bursts(X, 0.05, random_state=0) if job == "damaged" else X
        race(f"diagnosis: per {job} window", who, lambda: fitted[who].predict(X), len(X))
    benchmark.extra_info["accuracy"] = accuracy = fitted[who].score(X, y)
    assert accuracy > 0.5

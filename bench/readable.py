"""The monotonic figures in docs/readable.md: python bench/readable.py [FOLDER].

FOLDER holds the public data (../shared/data).
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse

RISING = {"cement": 1, "age": 1}
PROBES = 100_000


def falls(model, X):
    """How often the prediction falls when a constrained input rises, at random places."""
    rng, count = np.random.default_rng(0), 0
    probes = pd.DataFrame(rng.uniform(X.min(), X.max(), (PROBES, X.shape[1])), columns=X.columns)
    for name in RISING:
        higher = probes.assign(**{name: rng.uniform(probes[name], X[name].max())})
        count += np.count_nonzero(model.predict(higher) < model.predict(probes) - 1e-9)
    return count


def main(folder):
    X = pd.read_csv(folder / "concrete.csv")
    y, mixes = X.pop("strength"), X.groupby(list(X)).ngroup()
    models = {
        "monotonic boosting": HistGradientBoostingRegressor(monotonic_cst=RISING),
        "monotonic": fz.FuzzyRegressor(monotonic_cst=RISING, random_state=0),
        "monotonic, readable": fz.FuzzyRegressor(
            readable=True, monotonic_cst=RISING, random_state=0
        ),
        "readable": fz.FuzzyRegressor(readable=True, random_state=0),
        "default": fz.FuzzyRegressor(random_state=0),
    }
    lines = []
    for train, test in GroupKFold(5, shuffle=True, random_state=0).split(X, groups=mixes):
        for name, model in models.items():
            start = process_time()
            model.fit(X.iloc[train], y.iloc[train])
            seconds, error = process_time() - start, rmse(model.predict(X.iloc[test]), y.iloc[test])
            lines.append((name, error, falls(model, X), seconds))
    found = pd.DataFrame(lines, columns=["model", "RMSE", "falls", "CPU s"])
    print(found.groupby("model", sort=False).agg(["mean", "max"]).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared" / "data"))

"""The default solver's figures in docs/learning.md: python bench/accuracy.py PART [FOLDER].

PART is regression or scale, and FOLDER holds the public data (../shared/data).
"""

import resource
import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse

# The least test RMSE of ridge, gradient boosting, extra trees, an MLP and a Gaussian process.
BEST = {"concrete": 4.762, "airfoil": 1.321, "yacht": 0.533, "power_plant": 3.313}


def trial(X, y, train, test, seed):
    start = process_time()
    model = fz.FuzzyRegressor(random_state=seed).fit(X[train], y[train])
    seconds = process_time() - start
    low, high = model.predict_interval(X[test])
    return {
        "RMSE": rmse(model.predict(X[test]), y[test]),
        "coverage": np.mean((low <= y[test]) & (y[test] <= high)),
        "width": np.mean(high - low),
        "rules": model.system_.n_rules,
        "time order": model.predictor_.calibration.time_order,
        "CPU s": seconds,
    }


def shuffled(folder, seeds):
    found = {}
    for name, best in BEST.items():
        data = pd.read_csv(folder / f"{name}.csv").to_numpy(float)
        for seed in seeds:
            order = np.random.default_rng(0).permutation(len(data))
            held = np.arange(len(data)) % 5 == 4
            # Odd seeds leave the training rows in the file's order.
            train = np.sort(order[~held]) if seed % 2 else order[~held]
            own = trial(data[:, :-1], data[:, -1], train, order[held], seed)
            found[name, seed] = {**own, "ratio": own["RMSE"] / best, "width": own["width"] / best}
    return pd.DataFrame(found.values(), pd.MultiIndex.from_tuples(found))


def regression(folder):
    table = shuffled(folder, range(5))
    return table, np.exp(np.log(table["ratio"]).groupby(level=1).mean())


def scale(folder):
    X, y = make_friedman1(120_000, 20, noise=1, random_state=0)
    split = np.split(np.arange(len(y)), [100_000])
    found = trial(X, y, *split, 0)
    found["peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return (pd.DataFrame([found | rivals(X, y, *split)]),)


def rivals(X, y, train, test):
    models = {
        "linear": LinearRegression(),
        "boosting": HistGradientBoostingRegressor(random_state=0),
    }
    return {
        name: rmse(model.fit(X[train], y[train]).predict(X[test]), y[test])
        for name, model in models.items()
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regression, scale)}
    folder = Path(sys.argv[2]) if sys.argv[2:] else Path(__file__).parents[2] / "shared" / "data"
    for table in parts[sys.argv[1]](folder):
        print(table.round(3).to_string())

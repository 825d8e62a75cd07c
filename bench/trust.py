"""The figures in docs/intervals.md: python bench/trust.py PART [FOLDER].

PART is intervals, novelty or time, and FOLDER holds the public data (../shared/data).
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold

import fuzzycore as fz

TABLES = ["concrete", "airfoil", "yacht", "power_plant", "auto_mpg", "crossed_barrel"]
TABLES += ["steel_strength", "wine_red", "kin8nm_simulated"]
MISSES = 0.1


def read(path):
    table = pd.read_csv(path).select_dtypes("number").dropna().to_numpy(float)
    return table[:, :-1], table[:, -1]


def folds(X, count):
    """Rows with the same inputs share a fold."""
    groups = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    return list(GroupKFold(5, shuffle=True, random_state=1).split(X, groups=groups))[:count]


def quantile_boosting(X, y, unseen):
    """Conformalised on a quarter of the rows, as Romano, Patterson and Candès do."""
    held = np.random.default_rng(0).random(len(y)) < 0.25
    low, high = (
        HistGradientBoostingRegressor(loss="quantile", quantile=share).fit(X[~held], y[~held])
        for share in (MISSES / 2, 1 - MISSES / 2)
    )
    scores = np.maximum(low.predict(X[held]) - y[held], y[held] - high.predict(X[held]))
    more = np.quantile(scores, min((1 - MISSES) * (1 + 1 / len(scores)), 1), method="higher")
    return low.predict(unseen) - more, high.predict(unseen) + more


def interval_trial(path):
    X, y = read(path)
    lines = []
    for train, test in folds(X, 1 if len(y) > 2000 else 3):
        it2, it3 = (
            fz.FuzzyRegressor(k, random_state=0).fit(X[train], y[train]) for k in ("it2", "it3")
        )
        intervals = {
            "boosting": quantile_boosting(X[train], y[train], X[test]),
            "predict_interval": it2.predict_interval(X[test]),
            "IT2": it2.system_.type_reduce(X[test]),
            "IT3": it3.system_.type_reduce(X[test]),
        }
        for name, (low, high) in intervals.items():
            missed = np.maximum(low - y[test], y[test] - high).clip(0)
            lines.append(
                (path.stem, name, np.mean(high - low + 2 / MISSES * missed), np.mean(missed == 0))
            )
    return lines


def intervals(folder):
    found = Parallel(-1)(delayed(interval_trial)(folder / f"{name}.csv") for name in TABLES)
    lines = pd.DataFrame(
        [line for own in found for line in own], columns=["data", "interval", "score", "coverage"]
    )
    means = lines.pivot_table(index="data", columns="interval", sort=False)
    ratios = means["score"].div(means["score", "boosting"], axis=0)
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print(
        ratios.round(2), means["coverage"].round(3), means["coverage"].mean().round(3), sep="\n\n"
    )


def novelty(folder):
    """The share of unseen rows that are flagged. Novelty does not depend on the rules."""
    warnings.simplefilter("ignore")
    for path in sorted(folder.glob("*.csv")):
        X, y = read(path)
        model, flags = fz.FuzzyRegressor(solver="lm", n_rules=1, max_epochs=1, screen=False), []
        for train, test in folds(X, 5):
            train = np.random.default_rng(0).permutation(train)
            flags.append(model.fit(X[train], y[train]).outside(X[test]))
        print(f"{path.stem:30}{np.concatenate(flags).mean():.1%}")


def time(folder):
    """`outside` over `predict`, on a million rows and one thread."""
    for name in TABLES:
        X, y = read(folder / f"{name}.csv")
        model = fz.FuzzyRegressor(n_jobs=1, random_state=0).fit(X, y)
        rows = np.resize(X, (1_000_000, X.shape[1]))
        status, point = (
            min(repeat(partial(own, rows), number=1, repeat=5))
            for own in (model.outside, model.predict)
        )
        print(
            f"{name:20}{model.system_.n_rules:3} rules {1000 * point:5.0f} ns {status / point:5.0%}"
        )


if __name__ == "__main__":
    data = Path(sys.argv[2] if len(sys.argv) > 2 else Path(__file__).parents[2] / "shared" / "data")
    {"intervals": intervals, "novelty": novelty, "time": time}[sys.argv[1]](data)

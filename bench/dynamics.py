"""The figures in docs/dynamics.md: python bench/dynamics.py PART [FOLDER].

PART is plant, delays or scale, and FOLDER holds the public data (../shared/data).
"""

import resource
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.datasets.signals import autoregressive
from fuzzycore.learning.metrics import rmse
from fuzzycore.reporting.rivals import LaggedRidge

STREAMS = (
    "air_quality debutanizer dryer gas_furnace glass_furnace kamyr_digester sml2010 steel_energy "
    "tennessee_eastman_simulated wind_turbine winding"
)
TRIALS = {"no lags": (None, 1), "auto": ("auto", 1), "auto, a tenth measured": ("auto", 10)}


def streams(folder):
    for name in STREAMS.split():
        table = pd.read_csv(folder / f"{name}.csv").to_numpy(float)
        yield name, table[:, :-1], table[:, -1]
    table = pd.read_csv(folder / "sru.csv")[:8000]
    for name in ("y1", "y2"):
        yield f"sru {name}", table.drop(columns=["y1", "y2"]).to_numpy(), table[name].to_numpy()


def later_rows(X, y, lags, every):
    half, rows = len(y) // 2, np.arange(len(y))
    known = (rows < half) & (rows % every == 0)
    model = fz.FuzzyRegressor(lags=lags, random_state=0)
    model.fit(X[:half], np.where(known, y, np.nan)[:half])
    ridge = (LaggedRidge() if lags else LaggedRidge((range(1),))).fit(X, y, known * 1.0)
    errors = [rmse(own.predict(X)[half:], y[half:]) for own in (model, ridge)]
    low, high = model.predict_interval(X)
    return errors[0] / errors[1], np.mean(((low <= y) & (y <= high))[half:])


def plant(folder):
    found = {
        (name, trial): later_rows(X, y, lags, every)
        for name, X, y in streams(folder)
        for trial, (lags, every) in TRIALS.items()
        if len(y) >= 80 * every
    }
    table = pd.DataFrame(found, ["ratio", "coverage"]).T.unstack()
    return table, np.exp(np.log(table["ratio"]).mean()), table["coverage"].mean()


def simulated(rng, rows, inputs, active):
    """X, y and the delays. The first few inputs act through a dead time and a lag."""
    X = np.column_stack([autoregressive(rng, rows + 300, 20) for _ in range(inputs)])
    y = 0.2 * autoregressive(rng, len(X), 100) + rng.normal(0, 0.15, len(X))
    delays = rng.integers(61, size=active)
    for x, delay in zip(X.T, delays, strict=False):
        keep = np.exp(-1 / rng.uniform(0.1, 10))
        y += rng.choice([-1, 1]) * lfilter(np.r_[np.zeros(delay), 1 - keep], [1, -keep], x)
    return X[300:], y[300:], delays


def delays(folder):
    found = {}
    for every, seed in np.ndindex(2, 30):
        X, y, truth = simulated(np.random.default_rng(seed), 3000, 8, 3)
        y[np.arange(3000) % 10**every > 0] = np.nan
        own = fz.FuzzyRegressor(lags="auto", random_state=0).fit(X, y).dynamics_.delays
        near = [abs(own.get(f"x{at + 1}", np.inf) - delay) <= 2 for at, delay in enumerate(truth)]
        found[10**every, seed] = sum(near), len(own.keys() - {"x1", "x2", "x3"})
    table = pd.DataFrame(found, ["of 90 delays within 2 rows", "of 150 idle inputs kept"]).T
    return (table.groupby(level=0).sum().rename_axis("rows to a measurement"),)


def scale(folder):
    found = {}
    for rows, inputs, every in (4000, 16, 1), (1000, 1000, 1), (525_000, 50, 525):
        X, y, _ = simulated(np.random.default_rng(0), rows, inputs, 5)
        y[np.arange(rows) % every > 0] = np.nan
        start = perf_counter()
        model = fz.FuzzyRegressor(lags="auto", random_state=0).fit(X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        found[rows, inputs] = perf_counter() - start, peak, len(model.dynamics_)
    return (pd.DataFrame(found, ["seconds", "peak MB", "inputs used"]).T,)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (plant, delays, scale)}
    folder = Path(sys.argv[2]) if sys.argv[2:] else Path(__file__).parents[2] / "shared" / "data"
    for table in parts[sys.argv[1]](folder):
        print(table.round(2).to_string())

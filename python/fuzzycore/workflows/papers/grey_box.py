"""The grey-box paper's Tables 2 to 4, on rows drawn at random as it did, and in time order."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression

from ...datasets import hot_strip_mill
from ...estimators import zoo
from ...learning.problem import Progress
from ...model.checks import Array
from ...reporting.cases import Case, figures_of, run_cases, timed_model
from ...reporting.metrics import paired
from .study import Study, contrasts, scatters

BARS = 3700
TOLERANCE = 3  # degrees C; the simulated errors are a sixth of the plant's, which had 20
SPLITS = ("at random", "in time order")
INPUTS = ["exit_temp", "travel_time"]
PI = "model + PI"
CHANGES = {
    "T2 for T1": ("T1", "T2"),
    "Mamdani for Sugeno": ("Sugeno", "Mamdani"),
    "25 rules for 9": (" 9 ", " 25 "),
    "FCM for a grid": ("HL)", "HL/FCM)"),
    "grey box for pure": ("(HL", "(GB/HL"),
}
SHOWN = (PI, "T2 Sugeno 25 (HL)", "T2 Sugeno 25 (GB/HL/FCM)")


class _Passthrough(BaseEstimator):
    """Predicts its one column."""

    def fit(self, X: Any, y: Any) -> Any:
        return self

    def predict(self, X: Any) -> Array:
        return np.ravel(X)


def study(seeds: int, bars: int | None, progress: Progress | None) -> Study:
    bars, names = bars or BARS, zoo.names("grey-box")
    cases: dict[Any, Case] = {}
    for seed, split in product(range(seeds), SPLITS):
        mill = hot_strip_mill(2 * bars, seed)
        order = np.arange(len(mill))
        if split == SPLITS[0]:
            order = np.random.default_rng(seed).permutation(order)
        data = mill["entry_temp"].to_numpy(), *np.split(order, 2)
        pure, both = mill[INPUTS], mill[[*INPUTS, "model_pi"]]
        own = {
            "physical model": (_Passthrough(), mill[["model_estimate"]]),
            PI: (_Passthrough(), mill[["model_pi"]]),
            "linear fit": (LinearRegression(), pure),
            "linear fit with model + PI": (LinearRegression(), both),
        }
        for name in names:
            grey = {"baseline": "model_pi"} if "GB" in name else {}
            own[name] = (timed_model(name, seed, **grey), both if grey else pure)
        cases |= {(split, name, seed): Case(*pair, *data) for name, pair in own.items()}
    results = run_cases(cases, progress)
    found = figures_of(results, ["split", "system", "seed"], TOLERANCE)

    result = Study(
        "The grey-box paper's systems on a simulated mill",
        f"Means over {seeds} simulated mills, each with {bars:,} training and {bars:,} test bars. "
        f"Errors are in °C, and % within is of ±{TOLERANCE} °C. GB corrects model + PI, HL is 12 "
        "epochs of hybrid learning, and FCM places the rules by fuzzy c-means.",
    )
    for split in SPLITS:
        own_figures = found.xs(split)
        means = own_figures.groupby("system", sort=False).mean().loc[:, :"% within"]
        ranked = means.loc[names].sort_values("RMSE")
        grey_rows = ranked.index.str.contains("GB")
        for figure in ("% within", "RMSE"):
            result.tables[f"{figure}, {split}"] = _by_variety(means.loc[names, figure])
        best = [ranked[grey_rows][:4], ranked[~grey_rows][:4], means.drop(index=names)]
        result.tables[f"The best grey boxes and pure systems, {split}"] = pd.concat(best)
        errors = own_figures["RMSE"].unstack("system")
        result.tables[f"One change at a time, among trained systems, {split}"] = _changes(errors)
        shown = {name: results[split, name, 0] for name in SHOWN}
        result.figures[f"The first mill's test bars, {split}"] = scatters(shown, "°C")
    return result


def _by_variety(figures: pd.Series) -> pd.DataFrame:
    rows = [name.partition(" (")[0] for name in figures.index[:: len(zoo.VARIETIES)]]
    return pd.DataFrame(figures.to_numpy().reshape(len(rows), -1), rows, zoo.VARIETIES)


def _changes(errors: pd.DataFrame) -> pd.DataFrame:
    table = contrasts(errors.filter(like="HL"), CHANGES)
    grey = errors.filter(like="GB/HL")
    gain = paired(100 * (grey.mean(axis=1) / errors[PI] - 1))
    table.loc[f"grey box for {PI}"] = [*gain.values(), grey.shape[1]]
    return table

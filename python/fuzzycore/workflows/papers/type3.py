"""The type-3 paper's Tables 4 to 11."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from ...datasets import hot_strip_mill
from ...estimators import zoo
from ...learning.problem import Progress
from ...reporting.cases import Case, figures_of, run_cases, timed_model
from .study import Study, contrasts, scatters

BARS, TEST_BARS = 175, 1000
ALPHAS = (1, 10, 100, 1000)
USUAL = 100
BEST = "EWH IT3 NSFLS-1 (OLS-BP)"
CHANGES = {
    "IT2 for T1": ("T1 SFLS", "IT2 SFLS"),
    "EWH IT3 for IT2": ("IT2 SFLS", "EWH IT3 SFLS (BP-BP)"),
    "IT3 for GT2": ("GT2", "IT3"),
    "EWH for WH": ("WH", "EWH"),
    "OLS-BP for BP-BP": ("BP-BP", "OLS-BP"),
    "NSFLS-1 for SFLS": (" SFLS", " NSFLS-1"),
}


def study(seeds: int, bars: int | None, progress: Progress | None) -> Study:
    bars, names = bars or BARS, zoo.names("type3")
    levelled, cases = [name for name in names if "WH" in name], {}
    for seed in range(seeds):
        X, y = hot_strip_mill(bars + TEST_BARS, seed, return_X_y=True)
        data = X, y, *np.split(np.random.default_rng(seed).permutation(len(y)), [bars])
        cases["linear fit", USUAL, seed] = Case(LinearRegression(), *data)
        for name, alphas in [*product(names, [USUAL]), *product(levelled, ALPHAS)]:
            levels = alphas if name in levelled else None
            cases[name, alphas, seed] = Case(timed_model(name, seed, levels=levels), *data)
    results = run_cases(cases, progress)
    found = figures_of(results, ["system", "N", "seed"])

    usual = found.xs(USUAL, level="N")
    errors = usual["RMSE"].unstack("system")
    table = usual.groupby("system", sort=False).mean().loc[:, "RMSE":].drop(columns="% within")
    table.insert(1, "worst / linear", errors.div(errors["linear fit"], axis=0).max())
    by_levels = found.groupby(["system", "N"]).mean().loc[levelled]
    result = Study(
        "The type-3 paper's systems on a simulated mill",
        f"Means over {seeds} simulated mills, each with {bars:,} training and {TEST_BARS:,} test "
        "bars drawn at random. Errors are in °C. N alphas make 2N + 2 levels of a type-3 system.",
    )
    result.tables[f"Every system, with N = {USUAL}"] = table
    for figure in ("RMSE", "fit s", "predict µs/row"):
        result.tables[f"{figure} against N"] = by_levels[figure].unstack("N").add_prefix("N = ")
    result.tables["One change at a time"] = contrasts(errors, CHANGES)
    shown = {name: results[name, USUAL, 0] for name in ("T1 SFLS", "IT2 NSFLS-1", BEST)}
    result.figures["The first mill's test bars"] = scatters(shown, "°C")
    result.figures["Error and time against the number of alphas"] = partial(_levels, by_levels)
    return result


def _levels(by_levels: pd.DataFrame, figure: Any) -> None:
    panels = figure.subplots(1, 3)
    for axes, column in zip(panels, ("RMSE", "fit s", "predict µs/row"), strict=True):
        for name, line in by_levels[column].unstack("N").filter(like="NSFLS-1", axis=0).iterrows():
            axes.semilogx(line.index, line, "o-" if "OLS" in name else "o--", label=name)
        axes.set(xlabel="N", ylabel=column)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize=8
    )

"""Forecasting the Mackey-Glass series and the Box-Jenkins gas furnace."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from ...datasets import mackey_glass
from ...estimators import zoo
from ...formats.tables import training_rows
from ...learning.problem import Progress
from ...model.checks import Array
from ...reporting.cases import Case, figures_of, run_cases, timed_model
from ..arguments import read_for_training
from .study import Study, contrasts, scatters
from .type3 import BEST, CHANGES

ROWS = 500
NOISES = (0, 0.05, 0.1, 0.3)
RULES = 16
FURNACE_RULES = 9
FURNACE = "gas furnace"


def study(seeds: int, rows: int | None, progress: Progress | None, furnace: Any = None) -> Study:
    """`furnace` is the table of the gas rate and the CO2, in time order."""
    furnace_problem = {} if furnace is None else {FURNACE: _furnace_problem(furnace)}
    rows = rows or ROWS
    cases: dict[Any, Case] = {}
    clean = mackey_glass(2 * rows)[1]
    for seed in range(seeds):
        problems = {}
        for noise in NOISES:
            X, y = mackey_glass(2 * rows, noise, seed)
            problems[f"noise {noise:.0%}"] = X, np.r_[y[:rows], clean[rows:]], RULES
        problems |= furnace_problem
        for label, (X, y, rules) in problems.items():
            models = {
                "default": timed_model("default", seed),
                **{name: timed_model(name, seed, n_rules=rules) for name in zoo.names("type3")},
                "linear fit": LinearRegression(),
                "gradient boosting": HistGradientBoostingRegressor(random_state=seed),
            }
            halves = np.array_split(np.arange(len(y)), 2)
            cases |= {(label, name, seed): Case(own, X, y, *halves) for name, own in models.items()}
    results = run_cases(cases, progress)
    found = figures_of(results, ["problem", "system", "seed"])

    result = Study(
        "Forecasting benchmarks",
        f"Means over {seeds} seeds. Each model learns from the first half and predicts the second. "
        f"Mackey-Glass: x(t+6) from x(t-18), x(t-12), x(t-6) and x(t), {rows:,} rows each, "
        f"{RULES} rules; noise is a share of the series' deviation, and the error is against the "
        f"clean series. Gas furnace: CO2 from gas(t - 4) and CO2(t - 1), {FURNACE_RULES} rules.",
    )
    errors = {label: found.xs(label)["RMSE"].unstack("system") for label in problems}
    means = pd.DataFrame({label: own.mean() for label, own in errors.items()})
    result.tables["RMSE"] = means.loc[list(models)]
    for label, own in errors.items():
        result.tables[f"One change at a time, {label}"] = contrasts(own, CHANGES)
        shown = {name: results[label, name, 0] for name in ("T1 ANFIS", BEST, "default")}
        result.figures[f"The first seed's test rows, {label}"] = scatters(shown, "value")
    return result


def _furnace_problem(data: Any) -> tuple[Array, Array, int]:
    table, choice = read_for_training(data, "co2")
    rows = training_rows(table, choice)
    if rows.X.shape[1] != 1 or rows.categorical or any(rows.dropped.values()) or len(rows.y) < 50:
        raise ValueError(
            f"{table.source.name} must have the columns gas rate and co2, in 50 or more whole rows"
        )
    gas, co2 = rows.X.iloc[:, 0].to_numpy(), rows.y.to_numpy()
    return np.column_stack([gas[:-4], co2[3:-1]]), co2[4:], FURNACE_RULES

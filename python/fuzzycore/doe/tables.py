"""The paper's tables, computed afresh, and every method's true error on its test function."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ..estimators.regressor import FuzzyRegressor
from ..learning.metrics import rmse
from .anfis import FactorialAnfis, GridAnfis
from .designs import full_factorial
from .factors import Runs, read_runs
from .paper import FACTORS, FREQUENCIES, paper_function, paper_runs
from .ranking import fit_copy, methods, scores
from .surface import ResponseSurface

PUBLISHED = [  # Tables 8 and 9: the response, k, N, the epochs and the validation MSE
    ("f1", 1.15, 2.72, 7, 8.9098e-5),
    ("f1", 1.16, 2.67, 12, 8.8023e-5),
    ("f1", 1.16, 2.76, 6, 8.8487e-5),
    ("f2", 0.87, 1.66, 46, 9.1368e-3),
    ("f2", 0.88, 1.67, 47, 9.1924e-3),
    ("f2", 0.89, 1.65, 50, 9.4521e-3),
]
GRID_EPOCHS = 100
DENSE_LEVELS = 21


def paper_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table with its title."""
    runs = paper_runs()
    yield "Tables 1 to 3: the runs", runs.set_axis(runs.index + 1)
    yield "Tables 4 and 5: response surfaces on the training runs", surfaces()
    sets, rules = grid_system()
    yield f"Table 6: the sets of grid ANFIS for f1, after {GRID_EPOCHS} epochs", sets
    yield "Table 7: its rules", rules
    yield "Tables 8 and 9: the published widths, and the search's", searches()
    yield f"RMSE against the true function at {DENSE_LEVELS**3:,} points", true_errors()


def surfaces() -> pd.DataFrame:
    columns = {}
    for response in FREQUENCIES:
        fit = fit_copy(ResponseSurface(), _part(response, "train"), None)
        summary = {"RMSE": fit.rmse_, "R2": fit.r2_, "adjusted R2": fit.adjusted_r2_}
        columns[response] = dict(fit.coefficients()["coefficient"]) | summary
    return pd.DataFrame(columns).round(4)


def grid_system() -> tuple[pd.DataFrame, pd.DataFrame]:
    train = _part("f1", "train")  # the paper keeps this system's best epoch in training
    system = fit_copy(GridAnfis(2, GRID_EPOCHS), train, train).system_
    names = np.array([f"{factor}{number}" for factor in FACTORS for number in (1, 2)])
    sets = pd.DataFrame({"sigma": system.sets.sigmas, "c": system.sets.means}, names)
    return sets, pd.DataFrame(
        {"f1": system.consequents[:, 0]}, map(" & ".join, names[system.rules])
    )


def searches() -> pd.DataFrame:
    cases: list[tuple[str, str, FactorialAnfis, float]] = [
        (response, "published", FactorialAnfis(k, N, epochs), mse)
        for response, k, N, epochs, mse in PUBLISHED
    ]
    cases += [
        (response, search, FactorialAnfis(search=search), np.nan)
        for response in FREQUENCIES
        for search in ("shared", "auto")
    ]
    lines = []
    for response, source, template, published in cases:
        model = fit_copy(template, _part(response, "train"), _part(response, "validation"))
        test = _part(response, "test")
        found = scores(model.predict(test.values), test.y)
        lines.append({
            "response": response,
            "widths": source,
            "k": f"{model.width_ratio_:.2f}",
            "N": " ".join(f"{one:.2f}" for one in np.ravel(model.width_divisor_)),
            "epoch": model.best_epoch_,
            "validation MSE": model.validation_mse_,
            "in the paper": published,
            "test R2": found["r2"],
            "test r^2": found["squared_correlation"],
        })  # fmt: skip
    return pd.DataFrame(lines).sort_values("response", kind="stable").set_index("response")


def true_errors() -> pd.DataFrame:
    """From the 44 training and 10 validation runs, and from all 64 runs."""
    models = {
        "factorial-anfis, shared": FactorialAnfis(search="shared"),
        **methods(),
        "FuzzyRegressor": FuzzyRegressor(random_state=0),
        "Gaussian process": _gaussian_process(),
    }
    dense = full_factorial([DENSE_LEVELS] * 3)
    columns = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # of a noise level near zero
        for response in FREQUENCIES:
            truth = paper_function(dense, response)
            for label, data in {
                "44 + 10 runs": (_part(response, "train"), _part(response, "validation")),
                "64 runs": (_part(response), None),
            }.items():
                columns[f"{response}, {label}"] = {
                    name: rmse(fit_copy(model, *data).predict(dense), truth)
                    for name, model in models.items()
                }
    return pd.DataFrame(columns).round(4)


def _gaussian_process() -> Any:
    """Squared-exponential, with a length for each factor and noise, by maximum likelihood."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel() * kernels.RBF(np.ones(3)) + kernels.WhiteKernel(1e-2)
    return GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=5, random_state=0
    )


def _part(response: str, split: str | None = None) -> Runs:
    runs = paper_runs()
    runs = runs[runs["split"] == split] if split else runs
    return read_runs(runs[FACTORS], runs[response])

"""The models that an engineer would try first, which `compare` sets beside the fuzzy ones."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ..estimators.training_rows import InputTable, read_inputs
from ..learning.blocks import BLOCKS, Blocks
from ..learning.drift import Drift
from ..learning.ridge import Ridge
from ..learning.scaling import Scaler
from ..learning.time_order import thinned
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.history import History

LAG_SETS = (range(1), range(3), range(6), range(12), range(0, 25, 2), range(0, 50, 4))
MOST_FEATURES = 1000
MOST_COMPONENTS = 20


def rivals_for(table: InputTable, seed: int, *, in_time_order: bool) -> dict[str, Any]:
    indicators = (OneHotEncoder(sparse_output=False), list(table.categories))
    encode = [make_column_transformer(indicators, remainder="passthrough")] * bool(table.categories)
    return {
        "ridge": make_pipeline(*encode, StandardScaler(), RidgeCV(np.logspace(-4, 4, 17))),
        **({"lagged ridge": LaggedRidge()} if in_time_order else {}),
        "PLS": make_pipeline(*encode, StandardScaler(), CrossValidatedPLS()),
        "gradient boosting": make_pipeline(
            *encode, HistGradientBoostingRegressor(random_state=seed)
        ),
    }


class LaggedRidge(RegressorMixin, BaseEstimator):
    """Ridge regression on earlier rows too, with the lags and the penalty chosen on blocks."""

    def __init__(self, lag_sets: tuple[range, ...] = LAG_SETS) -> None:
        self.lag_sets = lag_sets

    def fit(self, X: Any, y: Array, sample_weight: Array) -> Self:
        table, rows = read_inputs(X), thinned(np.flatnonzero(sample_weight))
        rows = np.repeat(rows, -(-BLOCKS // len(rows)))
        numbers = [name for name in table.columns if name not in table.categories]
        blocks, found = Blocks(y[rows], sample_weight[rows]), list[Any]()
        for lags in self.lag_sets:
            if found and len(lags) * len(numbers) > MOST_FEATURES:
                break
            encoding = Encoding(table.columns, table.categories, dict.fromkeys(numbers, lags))
            error, slopes, level = blocked_ridge(_lagged(encoding, table.values)[rows], blocks)
            found.append((error, encoding, slopes, level))
        _, self.encoding_, self.coef_, self.intercept_ = min(found, key=lambda own: own[0])
        return self

    def predict(self, X: Any) -> Array:
        return _lagged(self.encoding_, self.encoding_.table(X)) @ self.coef_ + self.intercept_


def blocked_ridge(features: Array, blocks: Blocks, stretch: Any = 1) -> tuple[float, Array, float]:
    """The error on the blocks, the slopes and the intercept.

    The features are standardised, and one with a greater `stretch` is penalised less.
    """
    scaler, every = Scaler.standard(features), np.arange(features.shape[1])
    scaler.scale[:] /= stretch
    fit = Ridge(scaler.transform(features), blocks, Drift()).fit([every] * (BLOCKS + 1))
    slopes = fit.coefficients / scaler.scale
    return (
        blocks.error(fit.estimates),
        slopes,
        float(np.mean(fit.estimates[-1] - features @ slopes)),
    )


def _lagged(encoding: Encoding, table: Array) -> Array:
    history = History(encoding)
    history.stand_still(table)
    history.add(table)
    return history.inputs()


class CrossValidatedPLS(RegressorMixin, BaseEstimator):
    """Partial least squares on standardised inputs, with the components counted on blocks."""

    def fit(self, X: Array, y: Array) -> Self:
        errors = np.zeros(MOST_COMPONENTS + 1)
        for train, test in KFold(min(BLOCKS, len(X))).split(X) if len(X) > 1 else ():
            estimates = (X[test] - X[train].mean(axis=0)) @ _slopes(X[train], y[train])
            errors += np.sum((estimates + (y[train].mean() - y[test])[:, None]) ** 2, axis=0)
        self.coef_ = _slopes(X, y)[:, errors.argmin()]
        self.intercept_ = y.mean() - X.mean(axis=0) @ self.coef_
        return self

    def predict(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_


def _slopes(X: Array, y: Array) -> Array:
    """(inputs, counts): for each number of components from none, as each fit extends the last."""
    parts = np.zeros((X.shape[1], MOST_COMPONENTS + 1))
    rank = np.linalg.matrix_rank(X[:2000] - X[:2000].mean(axis=0))
    if count := min(rank, MOST_COMPONENTS):
        with warnings.catch_warnings(action="ignore"):  # where fewer already fit exactly
            fit = PLSRegression(count, scale=False).fit(X, y)
        parts[:, 1 : count + 1] = fit.x_rotations_ * fit.y_loadings_
    return parts.cumsum(axis=1)

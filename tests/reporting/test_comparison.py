import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_1samp
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import fuzzycore as fz
from fuzzycore.reporting.metrics import error_figures, paired


def test_the_figures_by_hand():
    found = error_figures([1, 2, 7], [2, 2, 3], tolerance=1)
    assert_allclose(list(found.values()), [1, (14 / 3) ** 0.5, 5 / 3, (17 / 3) ** 0.5, 200 / 3])
    gaps = [0.1, 0.5, 0.2, -0.1]
    assert_allclose(list(paired(gaps).values())[1:], ttest_1samp(gaps, 0).confidence_interval())


def test_folds_in_time_order_agree_with_scikit_learn():
    X, y = fz.datasets.hot_strip_mill(120, return_X_y=True)
    found = fz.compare({"line": LinearRegression(), "fuzzy": "t1 sfls"}, X, y, time_order=True)
    expected = -cross_val_score(
        LinearRegression(), X, y, cv=TimeSeriesSplit(5), scoring="neg_root_mean_squared_error"
    )
    assert_allclose(found.folds.loc["line", "RMSE"], expected)
    assert found.summary.loc[["line", "fuzzy"], "parameters"].tolist() == [3, 125]
    assert found.summary.loc["gradient boosting", "parameters"] >= 100
    gap = found.summary.loc["fuzzy", "RMSE"] - expected.mean()
    assert found.paired("line").loc["fuzzy", "difference"] == pytest.approx(gap)


def test_shuffled_folds_keep_the_lags_in_step():
    x = np.random.default_rng(0).normal(size=(60, 1))
    model = fz.FuzzyRegressor(solver="lm", n_rules=1, lags=1)
    found = fz.compare(model, x, np.r_[x[0], x[:-1, 0]], rivals=False)
    assert found.summary["RMSE"].item() < 0.01


def test_a_category_that_training_lacks_is_not_scored():
    X = pd.DataFrame({"x": np.arange(40.0), "grade": ["A"] * 39 + ["B"]})
    found = fz.compare("T1 SFLS", X, X["x"], folds=2)
    assert found.predictions.isna().any(axis=1).tolist() == [False] * 39 + [True]

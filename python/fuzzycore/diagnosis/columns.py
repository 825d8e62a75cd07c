"""Rows of features for a fitted network."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data


def by_name(estimator: Any, X: Any) -> Any:
    """A data frame's columns in the order of the fit, if it has them all."""
    names = list(getattr(estimator, "feature_names_in_", ()))
    return X[names] if names and set(names) <= set(getattr(X, "columns", ())) else X


def fitted_rows(estimator: Any, X: Any) -> Any:
    check_is_fitted(estimator, "loss_curve_")
    return validate_data(estimator, by_name(estimator, X), reset=False, dtype=np.float64)

"""Rows of features for a fitted estimator."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data


def by_name(estimator: Any, X: Any) -> Any:
    """A data frame's columns in the order of the fit, if it has them all."""
    names = list(getattr(estimator, "feature_names_in_", ()))
    return X[names] if names and set(names) <= set(getattr(X, "columns", ())) else X


def fitted_rows(estimator: Any, X: Any) -> Any:
    return validate_data(estimator, by_name(estimator, X), reset=False, dtype=np.float64)

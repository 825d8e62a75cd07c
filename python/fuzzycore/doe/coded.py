"""What the models that are not fuzzy share: they work on coded factors."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..model.checks import Array
from .factors import Factors

BLOCK_ROWS = 4096


class CodedRegressor(RegressorMixin, BaseEstimator):
    """A regressor that works on factors coded from -1 to 1."""

    def predict(self, X: Any) -> Array:
        """Predict the response.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, factors)
            In natural units. Named columns are matched by name.

        Returns
        -------
        array of shape (rows,)
            The response.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` lacks a factor, or holds NaN, infinity or a category that training did not see.
        """
        check_is_fitted(self)
        factors = Factors(**self.factors_)
        values = factors.read(X)
        found = np.empty(len(values))
        for start in range(0, len(values), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            found[rows] = self._respond(factors, factors.coded(values[rows]))
        return found

    def _respond(self, factors: Factors, coded: Array) -> Array:
        raise NotImplementedError

    def _note_factors(self, factors: Factors) -> None:
        self.factors_, self.n_features_in_ = asdict(factors), len(factors.columns)

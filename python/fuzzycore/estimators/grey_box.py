"""GreyBoxRegressor: a physical model's estimate, corrected by a fuzzy system."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import column_or_1d

from ..learning.problem import Progress
from ..model.checks import Array
from ..model.validity import ColumnValidity, Validity
from .base import PredictorRegressor
from .constraints import read_monotonic
from .hyperparameters import hyperparameters
from .regressor import FuzzyRegressor
from .screening import Screened
from .training_rows import column_name, digest, read_rows, read_weights
from .warm_start_fit import with_warm_starts


@hyperparameters
class GreyBoxRegressor(PredictorRegressor):
    """The parallel grey box: it learns the error of an estimate, and takes that off the estimate.

    Parameters
    ----------
    estimator : FuzzyRegressor, optional
        Learns the error, which is the estimate minus the measurement, from the other columns. Its
        `monotonic_cst` and `bounds` are about the prediction, and a list covers every column of X.
    baseline : str or int
        The name or position of the column of X that holds the estimate.

    Attributes
    ----------
    estimator_ : FuzzyRegressor
        The fitted copy of `estimator`.
    system_ : FuzzySystem
        Gives the estimate's error.
    predictor_ : Predictor
        The whole model, which takes the baseline as one of its columns.
    dynamics_ : Dynamics
        With lags="auto": how each input moves the prediction while the baseline stays as it is.
    loss_curve_, feature_importances_ : arrays
        Those of `estimator_`. The baseline's importance is 0.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.

    Examples
    --------
    >>> from fuzzycore.datasets import hot_strip_mill
    >>> bars = hot_strip_mill(100)
    >>> X = bars[["exit_temp", "travel_time", "model_estimate"]]
    >>> GreyBoxRegressor().fit(X, bars["entry_temp"]).system_.input_names
    ('exit_temp', 'travel_time')
    """

    estimator: FuzzyRegressor | None = None
    baseline: str | int = "model_estimate"

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn the error of the baseline.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            The baseline, and at least one input.
        y : array-like of shape (rows,)
            The measurements.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.
        groups : array-like of shape (rows,), optional
            The rows with one label are held out together, as in `FuzzyRegressor.fit`.
        progress : callable, optional
            Called with the share of the work that is done.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            As for `FuzzyRegressor.fit`, or if the baseline is missing, text or the only column.
        TypeError
            If `estimator` is not a FuzzyRegressor.
        """
        if not isinstance(self.estimator, FuzzyRegressor | None):
            raise TypeError(
                f"estimator must be a FuzzyRegressor, not {type(self.estimator).__name__}"
            )
        estimator = FuzzyRegressor() if self.estimator is None else clone(self.estimator)
        table, Y, targets = read_rows(X, y, estimator.lags)
        baseline = column_name("baseline", self.baseline, table.columns)
        if baseline in table.categories:
            raise ValueError(f"the baseline column {baseline!r} must hold numbers, not text")
        if len(table.columns) == 1:
            raise ValueError(f"X has 1 feature(s), the baseline {baseline!r}, and so no inputs")
        if Y.shape[1] > 1:
            raise ValueError(f"one baseline estimates one target, but y has {Y.shape[1]} columns")
        column_or_1d(np.asarray(y), warn=True)

        weights, sha256 = read_weights(sample_weight, len(Y)), digest(table.values, Y)
        screened, Y, validity = estimator._screened(table, Y, targets, weights)
        at = table.columns.index(baseline)
        monotonic, bounds = read_monotonic(estimator.monotonic_cst, table), estimator.bounds
        if monotonic.get(baseline, 1) < 0:
            raise ValueError(f"the prediction rises with the baseline {baseline!r}; it cannot fall")
        of_error = {name: -sign for name, sign in monotonic.items() if name != baseline}
        estimator.set_params(monotonic_cst=of_error or None, bounds=None)
        errors = Screened(
            screened.without(baseline),
            screened.values[:, [at]] - Y,
            Validity(validity.columns[:at] + validity.columns[at + 1 :], (ColumnValidity(),)),
        )
        self.estimator_ = estimator._fit_rows(
            errors, (f"{baseline}_error",), weights, sha256, progress, groups
        )
        dynamics = estimator.predictor_.dynamics
        predictor = replace(
            estimator.predictor_,
            columns=table.columns,
            baseline=baseline,
            targets=targets or ("y",),
            validity=validity,
            monotonic=monotonic,
            bounds=bounds,
            dynamics=dynamics and dynamics.negated(),
        )
        self.predictor_ = with_warm_starts(predictor, Screened(screened, Y, validity), weights)
        self._note_columns(table)
        return self

    @property
    def loss_curve_(self) -> Array:
        """The training RMSE by epoch, in standard deviations of the baseline's error."""
        return self.estimator_.loss_curve_

    @property
    def feature_importances_(self) -> Array:
        """Each column's importance to the correction, and so 0 for the baseline."""
        predictor = self._fitted()
        at = predictor.columns.index(str(predictor.baseline))
        return np.insert(self.estimator_.feature_importances_, at, 0)

    def _n_threads(self) -> int | None:
        return self.estimator_.n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on data in which no column estimates the target
        return tags

"""What the regressors share: everything that is answered from `predictor_`."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from ..model.batches import map_rows
from ..model.checks import Array
from ..model.dynamics import Dynamics
from ..model.encoding import is_named
from ..model.explanation import Explanation
from ..model.predictor import Predictor
from ..model.support import Novelty
from ..model.system import FuzzySystem
from ..model.validity import compile_check
from .explaining import explain_row
from .training_rows import LENIENT, InputTable, read_targets, read_weights


class PredictorRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose fitted model is a `Predictor`."""

    predictor_: Predictor

    def predict(self, X: Any, *, history: Any = None) -> Array:
        """Predict the target.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        history : array-like or data frame, optional
            For a model with lags, the rows before `X`. Before the earliest row given, the process
            is taken to have stood still.

        Returns
        -------
        array of shape (rows,) or (rows, outputs)
            NaN for a row with an invalid reading, which gives a `WildValueWarning`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` lacks a column, or holds NaN, infinity or a category that training did not see.
        """
        predictor = self._fitted()
        try:
            return predictor.predict(X, self._n_threads(), history=history)
        except ValueError:
            self._check_width(X)
            raise

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, history: Any = None
    ) -> tuple[Array, Array]:
        """Give the interval in which a measurement is expected to fall.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        coverage : float
            The share of measurements that it should hold, between 0 and 1.
        history : array-like or data frame, optional
            For a model with lags, the rows before `X`. Before the earliest row given, the process
            is taken to have stood still.

        Returns
        -------
        low, high : arrays
            Shaped as the predictions. Infinite if too few rows were held out for that coverage.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            As for `predict`, or if the model was not calibrated or `coverage` is impossible.
        """
        return self._fitted().predict_interval(X, coverage, self._n_threads(), history=history)

    def type_reduce(
        self, X: Any, *, level: int | None = None, history: Any = None
    ) -> tuple[Array, Array]:
        """Give the system's type-reduced interval for the user's rows, after any baseline.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        level : int, optional
            The number of one level, in place of their mean.
        history : array-like or data frame, optional
            For a model with lags, the rows before `X`.

        Returns
        -------
        left, right : arrays
            Shaped as the predictions. With a learned footprint, a 90% prediction interval.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            As for `predict`, or if there is no such level.
        """
        model = self._fitted()

        def ends(table: Array, inputs: Array) -> Array:
            found = np.stack(model.system.type_reduce(inputs, self._n_threads(), level=level), 1)
            if model.baseline:
                found = table[:, [model.columns.index(model.baseline)]] - found[:, ::-1]
            return found if model.bounds is None else found.clip(*model.bounds)

        left, right = map_rows(model, ends, X, history).swapaxes(0, 1)
        return left, right

    def outside(self, X: Any, margin: float = 0.0, *, history: Any = None) -> Array:
        """Tell which rows are unlike the training rows.

        Such a row is beyond an input's range, in a gap between its values, or a new combination of
        familiar values.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        margin : float
            How much further still counts as inside, as a share of an input's range.
        history : array-like or data frame, optional
            For a model with lags, the rows before `X`. Before the earliest row given, the process
            is taken to have stood still.

        Returns
        -------
        bool array of shape (rows,)
            True where the prediction is an extrapolation, or a reading is invalid.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` lacks a column, or holds NaN, infinity or a category that training did not see.
        """
        return self._fitted().outside(X, margin, history=history, n_threads=self._n_threads())

    def novelty(self, X: Any, *, history: Any = None) -> Novelty:
        """Score how unlike the training rows each row is, and tell which columns make it so.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        history : array-like or data frame, optional
            For a model with lags, the rows before `X`.

        Returns
        -------
        Novelty
            A `score` for each row, above 1 where it is `outside`, and `contributions` by column.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` lacks a column, or holds NaN, infinity or a category that training did not see.
        """
        return self._fitted().novelty(X, history=history)

    def explain(self, x: Any, top: int = 10, *, history: Any = None) -> Explanation:
        """Split one row's prediction by rule, and by column in the target's units.

        Parameters
        ----------
        x : list, dict by name, or one row of a data frame
        top : int
            How many rules to give.
        history : array-like or data frame, optional
            For a model with lags, the rows before `x`.

        Returns
        -------
        Explanation
            Its `contributions` lead from the prediction for a typical row to that for `x`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            As for `predict`, or if `x` is several rows or has an invalid reading.
        """
        self._fitted()
        return explain_row(self, x, top, history)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R², over the rows whose readings and measurements are valid.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements. With lags, NaN marks a row that was not measured.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.

        Returns
        -------
        float
            The share of variance explained, averaged over the outputs.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            As for `predict`, or if `y` has the wrong shape or a row fires no rule.
        """
        predicted = self.predict(X)
        Y = read_targets(y, len(predicted), sparse=self.predictor_.is_sequential)[0]
        weights = read_weights(sample_weight, len(predicted))
        predicted, targets = predicted.reshape(len(Y), -1), self.predictor_.validity.targets
        if Y.shape != predicted.shape:
            raise ValueError(f"y has {Y.shape[1]} columns, but the model has {len(targets)}")
        # A row that fires no rule is the model's failure, and stays for r2_score to refuse.
        valid = ~(compile_check(targets).faults(Y).any(axis=1) | self.predictor_.invalid(X))
        return r2_score(Y[valid], predicted[valid], sample_weight=weights[valid])

    @property
    def system_(self) -> FuzzySystem:
        """The fitted `FuzzySystem`, in the units of the data."""
        return self._fitted().system

    @property
    def dynamics_(self) -> Dynamics:
        """Each input's `delay`, `settling_time`, `gain` and `step_response`, by its name."""
        if (dynamics := self._fitted().dynamics) is None:
            raise AttributeError('dynamics_ needs a fit with lags="auto"')
        return dynamics

    def _n_threads(self) -> int | None:
        return None

    def _note_columns(self, table: InputTable) -> None:
        self.n_features_in_ = len(table.columns)
        self.__dict__.pop("feature_names_in_", None)
        if table.names:
            self.feature_names_in_ = np.array(table.names, dtype=object)

    def _check_width(self, X: Any) -> None:
        """scikit-learn's tools know a misshapen array by the wording of its own, slow, check."""
        if not (is_named(X) or self.predictor_.categories):
            unnamed = type(self)(**self.get_params(deep=False))
            unnamed.n_features_in_ = self.n_features_in_
            validate_data(unnamed, X, reset=False, **LENIENT)

    def _fitted(self) -> Predictor:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.predictor_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")


def column_ranges(X: Array) -> Array:
    """(2, columns): the least and the greatest values."""
    return np.array([X.min(axis=0), X.max(axis=0)])


def with_labels(system: FuzzySystem, X: Array, inputs: Any, outputs: Any) -> FuzzySystem:
    """With names, and with ranges so that plots and .fis files show the sets over the data."""
    known = X if system.input_ranges is None else np.vstack([X, system.input_ranges.T])
    low, high = column_ranges(known)
    margin = (high == low) * np.maximum(np.abs(low), 1)
    ranges = np.column_stack([low - margin, high + margin])
    return replace(system, input_ranges=ranges, input_names=inputs, output_names=outputs)

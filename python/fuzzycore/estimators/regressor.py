"""FuzzyRegressor: the solvers behind scikit-learn's interface."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from ..data.constants import without_rounding
from ..learning.fitting import fit_system
from ..learning.importance import importances
from ..learning.problem import Progress
from ..learning.settings import RADIUS, FitSettings
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.levels import Levels
from ..model.predictor import Predictor
from ..model.system import FuzzySystem
from .base import column_ranges, with_labels
from .hyperparameters import hyperparameters
from .incremental import IncrementalRegressor
from .screening import Screen, Screened
from .training_rows import (
    InputTable,
    digest,
    provenance_of,
    read_inputs,
    read_lags,
    read_targets,
    read_weights,
    target_labels,
)


@hyperparameters
class FuzzyRegressor(IncrementalRegressor):
    """Learns a fuzzy system from rows of data. With no arguments it chooses its own size.

    Parameters
    ----------
    kind : "t1", "it2", "gt2" or "it3"
        Type-1, interval type-2, general type-2 or interval type-3.
    n_rules : int, optional
        Chosen from the data if omitted.
    init : "auto", "grid", "kmeans", "fcm", "subtractive" or FuzzySystem
        How the rules are placed. A system is tuned as it is, so the settings that describe one are
        left out or agree with it.
    radius : float
        Of subtractive clustering, as a share of each column's range.
    consequent : "auto", "constant", "linear" or "mamdani"
        The form of the rules' outputs. "auto" is linear for the solvers "auto", "lm" and "anfis",
        and otherwise constant.
    tnorm : "product" or "min"
        How a rule joins the grades of its terms.
    input_noise : float, array or "auto"
        The standard deviation of non-singleton inputs, in their units. "auto" is a tenth of each
        input's own.
    levels : int or Levels, optional
        For "gt2" and "it3": the number of alphas (100 if omitted), or a table.
    weighting : "ewh" or "wh"
        How the levels are weighted, where `levels` is not a table.
    solver : "auto", "lm", "anfis", "rbf", "ols-bp" or "bp-bp"
        "auto" distils a committee of other learners into at most 64 rules. The rest are
        Levenberg-Marquardt, ANFIS hybrid learning, an RBF network and the type-3 paper's two.
    max_epochs : int, optional
        Each solver has its own default. 0 leaves the rules as they were placed.
    lags : int, list or dict, optional
        Earlier rows as further inputs. A number n means the row itself and the n before it, and a
        list gives the lags exactly, 0 being the row itself. A dict gives either for each column.
    calibrate : bool
        Whether to measure errors on held-out rows, which `predict_interval` needs.
    time_order : bool, optional
        Whether the rows are in time order, so that blocks of later rows are the ones to hold out.
        If omitted, they are where the errors are autocorrelated.
    screen : bool
        Whether to look for failed readings such as -9999. Rows that hold one are left out with a
        WildValueWarning, and `predictor_.validity` keeps them from being predicted.
    missing_codes : list, optional
        Numbers that stand for no value in any column of numbers.
    valid_ranges : dict, optional
        (low, high) by the name of a column or target, with None for an open end. A reading outside
        it is invalid, and one within a limit is never taken for a failed reading.
    n_jobs : int, optional
        Threads for prediction; every processor if omitted. Results do not depend on it.
    random_state : int or RandomState, optional
        A seed gives one model on one machine and set of libraries.

    Attributes
    ----------
    system_ : FuzzySystem
        In the units of the data.
    predictor_ : Predictor
        The system with its columns, lags, valid readings and calibration. It holds no rows.
    loss_curve_ : array
        Training RMSE at the start and after each epoch, in standard deviations of the target.
    feature_importances_ : array
        Each column's share of the change in the predictions when it is shuffled.
    sample_ : array
        Up to 400 blends of the training rows' inputs, for `partial_fit` and the importances.
    rehearsal_ : tuple
        After `partial_fit` only: up to 5,000 of the rows that it was given.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.

    Examples
    --------
    >>> from fuzzycore.datasets import hot_strip_mill
    >>> X, y = hot_strip_mill(175, return_X_y=True)
    >>> FuzzyRegressor(random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    kind: str = "t1"
    _: KW_ONLY
    n_rules: int | None = None
    init: str | FuzzySystem = "auto"
    radius: float = RADIUS
    consequent: str = "auto"
    tnorm: str = "product"
    input_noise: Any = 0.0
    levels: int | Levels | None = None
    weighting: str = "ewh"
    solver: str = "auto"
    max_epochs: int | None = None
    lags: Any = None
    calibrate: bool = True
    time_order: bool | None = None
    screen: bool = True
    missing_codes: Any = None
    valid_ranges: Any = None
    n_jobs: int | None = None
    random_state: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Learn a system, forgetting any earlier one.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Text and categorical columns of a data frame become indicator inputs such as `grade=A`.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.
        progress : callable, optional
            Called with the share of the work that is done.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the data is misshapen or not finite, the settings are impossible or conflict, or
            the solver would need over 1 GB.

        Warns
        -----
        WildValueWarning
            If rows with a failed reading were left out.
        ConvergenceWarning
            If the rules end little better than a constant, where a linear fit does better.
        """
        table = read_inputs(X)
        Y, targets = read_targets(y, len(table.values))
        weights = read_weights(sample_weight, len(Y))
        rows = self._screened(table, Y, targets, weights)
        return self._fit_rows(rows, targets, weights, digest(table.values, Y), progress)

    def _screened(
        self, table: InputTable, Y: Array, targets: tuple[str, ...] | None, weights: Array
    ) -> Screened:
        FitSettings.of(self)  # a mistake in them comes before any warning
        used = (weights > 0) | bool(self.lags)  # a row of no weight still supplies earlier values
        screen = Screen(self.screen, self.missing_codes, self.valid_ranges)
        return screen.apply(table, Y, target_labels(targets, Y.shape[1]), used)

    def _fit_rows(
        self,
        rows: Screened,
        targets: tuple[str, ...] | None,
        weights: Array,
        data_sha256: str,
        progress: Progress | None,
    ) -> Self:
        table, Y, validity = rows
        settings, lags = FitSettings.of(self), read_lags(self.lags, table)
        encoding = Encoding(table.columns, table.categories, lags)
        names = tuple(source.name for source in encoding.sources) if table.names or lags else None
        if isinstance(self.init, FuzzySystem) and (own := self.init.input_names):
            if names not in (None, own):
                raise ValueError(f"init has the inputs {own}, but X has the columns {names}")
            names, targets = own, targets or self.init.output_names
        if not weights[encoding.max_lag :].any():
            raise ValueError(
                f"lags reach back {encoding.max_lag} rows, and X has no more than that"
            )
        X = encoding.inputs(table.values)
        used = (weights > 0) & ~(np.isnan(X).any(axis=1) | np.isnan(Y).any(axis=1))
        if not used.any():
            raise ValueError("every row needs a reading that is a code or outside its valid range")
        X, weights = without_rounding(X[used]), weights[used]
        fit = fit_system(settings, X, Y[used], weights, progress)
        self.predictor_ = Predictor(
            with_labels(fit.system, X, names, targets),
            column_ranges(X),
            provenance_of(self.random_state, len(X), data_sha256),
            columns=table.columns if table.names or lags else (),
            categories=table.categories,
            lags=lags,
            calibration=fit.calibration,
            validity=validity,
        )
        self._note_columns(table)
        self._start_over(fit, table.values, weights)
        return self

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the change in the predictions when it is shuffled."""
        predictor = self._fitted()
        columns = np.array([source.column for source in predictor.encoding.sources])
        return importances(predictor.system, self.sample_, columns)

    def _n_threads(self) -> int | None:
        return self.n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

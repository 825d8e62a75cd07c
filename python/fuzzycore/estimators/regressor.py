"""FuzzyRegressor: the solvers behind scikit-learn's interface."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np

from ..learning.effects import Effects
from ..learning.problem import Progress
from ..learning.settings import MAX_SHIFT, RADIUS, FitSettings
from ..model.changes import Changes, changes_between
from ..model.checks import Array
from ..model.levels import Levels
from ..model.system import FuzzySystem
from .constraints import require_room_in_bounds
from .hyperparameters import hyperparameters
from .incremental import IncrementalRegressor
from .predictor_fit import fit_predictor
from .screening import Screen, Screened
from .training_rows import (
    InputTable,
    columns_for,
    digest,
    is_auto,
    provenance_of,
    read_groups,
    read_rows,
    read_weights,
    target_labels,
)
from .warm_start_fit import with_warm_starts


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
    lags : "auto", int, list or dict, optional
        "auto" finds which inputs matter and how each acts over time. A number n adds the n rows
        before as further inputs, and a list gives the lags exactly, 0 being the row itself. A dict
        gives a number or a list for each column.
    calibrate : bool
        Whether to measure errors on held-out rows, which `predict_interval` needs.
    time_order : bool, optional
        Whether the rows are in time order, so that everything is chosen on held-out blocks. If
        omitted, they are where there are lags, smooth inputs or autocorrelated errors.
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
    readable : bool
        Whether to learn at most 10 rules that add up, with sets named in words, at some cost in
        accuracy. `n_rules` may lower that limit.
    monotonic_cst : list or dict, optional
        1 for a column with which the prediction may never fall, -1 where it may never rise, and 0
        for no constraint: a list for all columns, or a dict by name. The rules then add up too.
    bounds : (low, high), optional
        No prediction passes them. None leaves an end open.
    locked : list, optional
        What tuning must leave as it is in `init`: an input or output ("water"), a set
        ("age.young"), or a rule's consequent by its number from 1 ("rule 3", or 3).
    max_shift : float or None
        How far tuning may move a set of `init`, as a share of its variable's range. Sets also keep
        their order and stay in that range. None lifts all of these limits.

    Attributes
    ----------
    system_ : FuzzySystem
        In the units of the data.
    predictor_ : Predictor
        The system with its columns, lags, valid readings and calibration. It holds no rows.
    dynamics_ : Dynamics
        With lags="auto": the `delay`, `settling_time`, `gain` and `step_response` of each input
        that is used, by name.
    changes_ : Changes
        With an `init` system: the sets and rules that tuning moved, before and after.
    level_coverages_ : array
        For "gt2" and "it3" by the default solver: the coverage of each level's interval.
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
    readable: bool = False
    monotonic_cst: Any = None
    bounds: Any = None
    locked: Any = None
    max_shift: float | None = MAX_SHIFT

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn a system, forgetting any earlier one.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            Text and categorical columns of a data frame become indicator inputs such as `grade=A`.
            With lags="auto", NaN marks a gap, and an index of time stamps puts the rows on a grid.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements. With lags, NaN marks a row that was not measured, and a value that an
            analyser holds over several rows counts once.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.
        groups : array-like of shape (rows,), optional
            A label for each row, such as its batch. The rows of a group are held out together, so
            the intervals are for new groups. If omitted, rows with the same inputs are a group.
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
        table, Y, targets = read_rows(columns_for(self.init, X), y, self.lags)
        weights = read_weights(sample_weight, len(Y))
        rows = self._screened(table, Y, targets, weights)
        self._fit_rows(rows, targets, weights, digest(table.values, Y), progress, groups)
        self.predictor_ = with_warm_starts(self.predictor_, rows, weights)
        return self

    def _screened(
        self, table: InputTable, Y: Array, targets: tuple[str, ...] | None, weights: Array
    ) -> Screened:
        FitSettings.of(self)  # a mistake in them comes before any warning
        used = (weights > 0) | (self.lags is not None)  # a row of no weight still has a past
        screen = Screen(self.screen, self.missing_codes, self.valid_ranges)
        rows = screen.apply(table, Y, target_labels(targets, Y.shape[1]), used)
        require_room_in_bounds(self.bounds, rows.Y)
        return rows

    def _fit_rows(
        self,
        rows: Screened,
        targets: tuple[str, ...] | None,
        weights: Array,
        data_sha256: str,
        progress: Progress | None,
        groups: Any,
    ) -> Self:
        settings, progress = FitSettings.of(self), progress or (lambda done: None)
        groups = read_groups(groups, weights)
        found = fit_predictor(settings, self.lags, rows, weights, targets, progress, groups)
        provenance = provenance_of(self.random_state, len(found.weights), data_sha256)
        self.predictor_ = replace(found.predictor, provenance=provenance)
        self._note_columns(rows.table)
        self._start_over(found.fit, found.table, found.weights)
        return self

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the change in the predictions when it is shuffled."""
        return Effects(self._fitted(), self.sample_).importances()

    @property
    def level_coverages_(self) -> Array:
        """The share of measurements that each level's `system_.type_reduce(X, level=k)` holds."""
        system, errors = self.system_, self.predictor_.calibration
        if not (system.levels and errors and FitSettings.of(self).learns_footprint):
            raise AttributeError(
                "level_coverages_ needs 'gt2' or 'it3', calibrated, by the default solver"
            )
        limits = np.outer(system.levels.shrink / system.mean_shrink, errors.footprint_quantile())
        counts = [
            np.searchsorted(*own, side="right")
            for own in zip(errors.scores.T, limits.T, strict=True)
        ]
        return np.mean(counts, axis=0) / (len(errors.scores) + 1)

    @property
    def changes_(self) -> Changes:
        """What tuning has moved in `init`: each set and rule, before and after."""
        if not isinstance(self.init, FuzzySystem):
            raise AttributeError("changes_ needs a fit that tuned a system, given as init")
        tuned = self.system_
        names: dict[str, Any] = {
            "input_names": tuned.input_names,
            "output_names": tuned.output_names,
        }
        return changes_between(replace(self.init, **names), tuned)

    def _n_threads(self) -> int | None:
        return self.n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = not (self.readable or self.monotonic_cst is not None)
        tags.input_tags.allow_nan = is_auto(self.lags)
        return tags

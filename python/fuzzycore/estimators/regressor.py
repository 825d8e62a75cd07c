"""FuzzyRegressor: the solvers behind scikit-learn's interface."""

from dataclasses import fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from .. import __version__
from ..learning.calibration import representative
from ..learning.fitting import Fit, fit_system
from ..learning.importance import importances
from ..learning.mamdani import centre_of_sets
from ..learning.problem import Progress, answering
from ..learning.settings import Settings
from ..learning.wild import sound_rows
from ..model.calibration import Calibration
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.levels import Levels
from ..model.predictor import Predictor
from ..model.system import FuzzySystem
from ..model.threads import thread_count
from .base import PredictorRegressor
from .training_rows import (
    Table,
    digest,
    read_inputs,
    read_lags,
    read_seed,
    read_targets,
    read_weights,
)


class FuzzyRegressor(PredictorRegressor):
    """Learns a fuzzy system from rows of data. With no arguments it chooses its own size.

    Parameters
    ----------
    kind : "t1", "it2", "gt2" or "it3"
        Type-1, interval type-2, general type-2 or interval type-3.
    n_rules : int, optional
        Chosen from the data if omitted.
    init : "auto", "grid", "kmeans", "fcm", "subtractive" or FuzzySystem
        How the rules are placed. A system is tuned as it is, and its own structure replaces the
        settings that describe one.
    radius : float
        Of subtractive clustering, as a share of each column's range.
    consequent : "auto", "constant", "linear" or "mamdani"
        "auto" is linear for the solvers "auto", "lm" and "anfis", and otherwise constant.
    tnorm : "product" or "min"
    input_noise : float, array or "auto"
        The deviation of non-singleton inputs, in their units. "auto" is a tenth of each
        input's deviation.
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
        If omitted, they are where neighbouring rows have like errors.
    screen : bool
        Whether to leave out, with a WildValueWarning, rows with a failed reading such as -9999.
    n_jobs : int, optional
        Threads for prediction; every processor if omitted. Results do not depend on it.
    random_state : int or RandomState, optional

    Attributes
    ----------
    system_ : FuzzySystem
        In the units of the data.
    predictor_ : Predictor
    loss_curve_ : array
        Training RMSE at the start and after each epoch, in deviations of the target.
    feature_importances_ : array
        Each column's share of the change in the predictions when it is shuffled.
    sample_ : array
        Up to 400 blends of the training rows' inputs, for `partial_fit` and the importances.

    >>> from fuzzycore.datasets import hot_strip_mill
    >>> X, y = hot_strip_mill(175, return_X_y=True)
    >>> FuzzyRegressor(random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    recent_: Array
    sized_at_: int
    weight_seen_: float

    def __init__(
        self,
        kind: str = "t1",
        *,
        n_rules: int | None = None,
        init: str | FuzzySystem = "auto",
        radius: float = 0.5,
        consequent: str = "auto",
        tnorm: str = "product",
        input_noise: Any = 0.0,
        levels: int | Levels | None = None,
        weighting: str = "ewh",
        solver: str = "auto",
        max_epochs: int | None = None,
        lags: Any = None,
        calibrate: bool = True,
        time_order: bool | None = None,
        screen: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.kind = kind
        self.n_rules = n_rules
        self.init = init
        self.radius = radius
        self.consequent = consequent
        self.tnorm = tnorm
        self.input_noise = input_noise
        self.levels = levels
        self.weighting = weighting
        self.solver = solver
        self.max_epochs = max_epochs
        self.lags = lags
        self.calibrate = calibrate
        self.time_order = time_order
        self.screen = screen
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """`y` is (rows,) or (rows, outputs). `progress` is called with the share that is done.

        Text and categorical columns of a data frame become indicator inputs such as `grade=A`.
        """
        table = read_inputs(X)
        return self._fit_table(table, *read_targets(y, len(table.values)), sample_weight, progress)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from further rows, which follow the earlier ones. The first call is `fit`.

        Earlier rows are not kept: `sample_`, labelled by the model, stands in for them. The default
        solver chooses its rules afresh whenever the rows have doubled.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        old = self.predictor_
        self._check_width(X)
        table = old.encoding.table(X)
        Y = read_targets(y, len(table))[0]
        if Y.shape[1] != old.system.n_outputs:
            raise ValueError(f"y has {Y.shape[1]} columns, but the model has {len(old.targets)}")
        inputs, weights = (
            old.encoding.inputs(table, self.recent_),
            read_weights(sample_weight, len(Y)),
        )
        recalled = old.system.predict(self.sample_).reshape(len(self.sample_), -1)
        used = np.flatnonzero(weights > 0)
        if self.screen:
            known = np.vstack([self.sample_, inputs[used]]), np.vstack([recalled, Y[used]])
            used = used[sound_rows(*known, used, old.system.input_names, old.system.output_names)]
            if not len(used):
                self.recent_ = old.remember(table, self.recent_)
                return self
        inputs, Y, weights = inputs[used], Y[used], weights[used]

        seen, rows = old.provenance["rows"], old.provenance["rows"] + len(Y)
        settings = replace(self._settings(), calibrate=False, time_order=False)
        afresh = settings.solver == settings.init == "auto" and rows >= 2 * self.sized_at_
        share = np.full(len(recalled), self.weight_seen_ / len(recalled))
        fit = self._learn(
            settings if afresh else replace(settings, init=old.system),
            np.vstack([self.sample_, inputs]),
            np.vstack([recalled, Y]),
            np.r_[share, weights],
        )
        low, high = old.training_range if old.training_range is not None else inputs[[0, 0]]
        self.predictor_ = replace(
            old,
            system=_labelled(fit.system, old.system, np.vstack([low, high, inputs])),
            training_range=_ends(np.vstack([low, high, inputs])),
            provenance={
                **old.provenance,
                "rows": rows,
                "data_sha256": digest(np.array([old.provenance["data_sha256"]]), table, Y),
            },
            calibration=_recalibrated(old, inputs, Y, seen) if self.calibrate else None,
        )
        self.sized_at_ = rows if afresh else self.sized_at_
        self.weight_seen_ += float(weights.sum())
        return self._keep(fit, old.remember(table, self.recent_))

    def _fit_table(
        self,
        table: Table,
        Y: Array,
        targets: tuple[str, ...] | None,
        sample_weight: Any,
        progress: Progress | None,
    ) -> Self:
        settings, lags = self._settings(), read_lags(self.lags, table)
        encoding = Encoding(table.columns, table.categories, lags)
        names = tuple(source.name for source in encoding.sources) if table.names or lags else None
        if isinstance(self.init, FuzzySystem) and (own := self.init.input_names):
            if names not in (None, own):
                raise ValueError(f"init has the inputs {own}, but X has the columns {names}")
            names, targets = own, targets or self.init.output_names
        weights = read_weights(sample_weight, len(Y))
        used = (weights > 0) & (np.arange(len(Y)) >= encoding.depth)
        if not used.any():
            raise ValueError(f"lags reach back {encoding.depth} rows, and X has no more than that")
        X, rows = encoding.inputs(table.values), np.flatnonzero(used)
        if self.screen:
            rows = rows[sound_rows(X[rows], Y[rows], rows, names, targets)]
        X, measured, weights = X[rows], Y[rows], weights[rows]
        fit = self._learn(settings, X, measured, weights, progress)
        self.predictor_ = Predictor(
            replace(_with_ranges(fit.system, X), input_names=names, output_names=targets),
            _ends(X),
            {
                "version": __version__,
                "seed": int(self.random_state) if isinstance(self.random_state, Integral) else None,
                "rows": len(X),
                "data_sha256": digest(table.values, Y),
            },
            columns=table.columns if table.names or lags else (),
            categories=table.categories,
            lags=lags,
            calibration=fit.calibration,
        )
        self._note_columns(table)
        self.sized_at_, self.weight_seen_ = len(X), float(weights.sum())
        return self._keep(fit, self.predictor_.remember(table.values))

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _learn(
        self,
        settings: Settings,
        X: Array,
        Y: Array,
        weights: Array,
        progress: Progress | None = None,
    ) -> Fit:
        rng = np.random.default_rng(read_seed(self.random_state))
        n_threads = thread_count(self.n_jobs, "n_jobs")
        return fit_system(settings, X, Y, weights, rng, n_threads, progress or (lambda done: None))

    def _keep(self, fit: Fit, recent: Array) -> Self:
        self.loss_curve_, self.sample_, self.recent_ = fit.curve, fit.sample, recent
        return self

    @property
    def feature_importances_(self) -> Array:
        predictor = self._fitted()
        columns = np.array([source.column for source in predictor.encoding.sources])
        return importances(answering(centre_of_sets(predictor.system)), self.sample_, columns)

    def _n_threads(self) -> int | None:
        return self.n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _ends(X: Array) -> Array:
    return np.array([X.min(axis=0), X.max(axis=0)])


def _with_ranges(system: FuzzySystem, X: Array) -> FuzzySystem:
    """Plots and .fis files then show the sets over the data."""
    low, high = (
        _ends(X) if system.input_ranges is None else _ends(np.vstack([X, system.input_ranges.T]))
    )
    margin = (high == low) * np.maximum(np.abs(low), 1)
    return replace(system, input_ranges=np.column_stack([low - margin, high + margin]))


def _labelled(system: FuzzySystem, old: FuzzySystem, X: Array) -> FuzzySystem:
    return replace(
        _with_ranges(system, X), input_names=old.input_names, output_names=old.output_names
    )


def _recalibrated(old: Predictor, inputs: Array, Y: Array, seen: int) -> Calibration:
    """The new rows were unseen by the old model, so their errors join the scores."""
    errors = answering(old.system).predict(inputs).reshape(Y.shape) - Y
    scores = np.abs(errors) / old.error_scale(inputs)
    if old.calibration is None:
        return Calibration(representative(scores, np.ones(len(Y))))
    earlier = old.calibration.scores
    # The errors of long ago were another model's, so they count for a few hundred rows at most.
    weights = np.r_[np.full(len(earlier), min(seen, 300) / len(earlier)), np.ones(len(Y))]
    return replace(old.calibration, scores=representative(np.vstack([earlier, scores]), weights))

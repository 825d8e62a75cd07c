"""FuzzyRegressor: the solvers behind scikit-learn's interface."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from .. import __version__
from ..learning.calibration import calibrate
from ..learning.fitting import Settings, fit_system
from ..learning.problem import Progress, Solution
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.levels import Levels
from ..model.predictor import Predictor
from ..model.system import FuzzySystem
from ..model.threads import thread_count
from .base import PredictorRegressor
from .training_rows import Table, digest, read_inputs, read_lags, read_targets, read_weights


class FuzzyRegressor(PredictorRegressor):
    """Learns a fuzzy system from rows of data.

    Parameters
    ----------
    kind : "t1", "it2", "gt2" or "it3"
        Type-1, interval type-2, general type-2 or interval type-3.
    n_rules : int, optional
        Chosen from the data if omitted.
    init : "auto", "grid", "kmeans" or FuzzySystem
        How the rules are placed; "auto" takes a grid where that stays small. A system is tuned
        as it is, and its own structure replaces the settings that describe one.
    consequent : "constant" or "linear"
    tnorm : "product" or "min"
    input_noise : float, array or "auto"
        The deviation of non-singleton inputs, in their units. "auto" is a tenth of each
        input's deviation.
    levels : int or Levels, optional
        For "gt2" and "it3": the number of alphas (100 if omitted), or a table.
    weighting : "ewh" or "wh"
        How the levels are weighted, where `levels` is not a table.
    solver : "ols-bp" or "bp-bp"
    max_epochs : int, optional
        20 if omitted. The epoch with the least training error is kept.
    lags : int, list or dict, optional
        Earlier rows as further inputs. A number n means the row itself and the n before it, and a
        list gives the lags exactly, 0 being the row itself. A dict gives either for each column.
    calibrate : bool
        Whether to measure errors on held-out rows, which `predict_interval` needs.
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

    >>> from fuzzycore.datasets import hot_strip_mill
    >>> X, y = hot_strip_mill(175, return_X_y=True)
    >>> FuzzyRegressor(random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        kind: str = "it2",
        *,
        n_rules: int | None = None,
        init: str | FuzzySystem = "auto",
        consequent: str = "constant",
        tnorm: str = "product",
        input_noise: Any = 0.0,
        levels: int | Levels | None = None,
        weighting: str = "ewh",
        solver: str = "ols-bp",
        max_epochs: int | None = None,
        lags: Any = None,
        calibrate: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.kind = kind
        self.n_rules = n_rules
        self.init = init
        self.consequent = consequent
        self.tnorm = tnorm
        self.input_noise = input_noise
        self.levels = levels
        self.weighting = weighting
        self.solver = solver
        self.max_epochs = max_epochs
        self.lags = lags
        self.calibrate = calibrate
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

    def _fit_table(
        self,
        table: Table,
        Y: Array,
        targets: tuple[str, ...] | None,
        sample_weight: Any,
        progress: Progress | None,
    ) -> Self:
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        n_threads = thread_count(self.n_jobs, "n_jobs")
        lags = read_lags(self.lags, table)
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
        X, measured, weights = encoding.inputs(table.values)[used], Y[used], weights[used]
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))

        def fit(rows: Any, progress: Progress | None = None) -> Solution:
            rng, progress = np.random.default_rng(seed), progress or (lambda done: None)
            data = X[rows], measured[rows], weights[rows]
            return fit_system(settings, *data, rng, n_threads, progress)

        system, curve = fit(slice(None), progress)
        self.predictor_ = Predictor(
            replace(system, input_names=names, output_names=targets),
            np.array([X.min(axis=0), X.max(axis=0)]),
            {
                "version": __version__,
                "seed": self.random_state if isinstance(self.random_state, int) else None,
                "rows": len(X),
                "data_sha256": digest(table.values, Y),
            },
            columns=table.columns if table.names or lags else (),
            categories=table.categories,
            lags=lags,
            calibration=calibrate(lambda rows: fit(rows).system, X, measured)
            if self.calibrate
            else None,
        )
        self.loss_curve_ = np.array(curve)
        self._note_columns(table)
        return self

    def _n_threads(self) -> int | None:
        return self.n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

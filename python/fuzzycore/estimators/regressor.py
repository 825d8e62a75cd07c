"""FuzzyRegressor: the solvers behind scikit-learn's interface."""

import hashlib
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import __version__
from ..learning.fitting import Settings, fit_system
from ..learning.problem import Progress
from ..model import checks
from ..model.checks import Array
from ..model.levels import Levels
from ..model.predictor import Predictor
from ..model.rows import Rows
from ..model.system import FuzzySystem
from ..model.threads import thread_count


class FuzzyRegressor(RegressorMixin, BaseEstimator):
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
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, progress: Progress | None = None) -> Self:
        """`y` is (rows,) or (rows, outputs). `progress` is called with the share that is done."""
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        n_threads = thread_count(self.n_jobs, "n_jobs")
        targets = _target_names(y)
        lenient = {"dtype": np.float64, "ensure_all_finite": False}
        X, y = validate_data(
            self, X, y, validate_separately=(lenient, {**lenient, "ensure_2d": False})
        )
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        if isinstance(self.init, FuzzySystem) and (own := self.init.input_names):
            if names not in (None, own):
                raise ValueError(f"init has the inputs {own}, but X has the columns {names}")
            names, targets = own, targets or self.init.output_names
        Rows(X, X.shape[1], names).require_finite(0, len(X))
        Y = checks.finite("y", y).reshape(len(y), -1)
        if len(Y) != len(X):
            raise ValueError(f"y has {len(Y)} rows, but X has {len(X)}")

        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        system, curve = fit_system(
            settings,
            X,
            Y,
            np.ones(len(X)),
            np.random.default_rng(seed),
            n_threads,
            progress or (lambda done: None),
        )
        digest = hashlib.sha256(np.ascontiguousarray(X).data)
        digest.update(np.ascontiguousarray(Y).data)
        self.predictor_ = Predictor(
            replace(system, input_names=names, output_names=targets),
            np.array([X.min(axis=0), X.max(axis=0)]),
            {
                "version": __version__,
                "seed": self.random_state if isinstance(self.random_state, int) else None,
                "rows": len(X),
                "data_sha256": digest.hexdigest(),
            },
        )
        self.loss_curve_ = np.array(curve)
        return self

    def predict(self, X: Any) -> Array:
        """(rows,), or (rows, outputs). Named columns are matched by name."""
        return self._fitted().predict(X, self.n_jobs)

    @property
    def system_(self) -> FuzzySystem:
        return self._fitted().system

    def _fitted(self) -> Predictor:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.predictor_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _target_names(y: Any) -> tuple[str, ...] | None:
    names = tuple(getattr(y, "columns", [getattr(y, "name", None)]))
    return names if all(isinstance(name, str) and name for name in names) else None

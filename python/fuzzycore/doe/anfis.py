"""Zero-order Sugeno systems for designed experiments, tuned by ANFIS hybrid learning."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, replace
from itertools import product
from typing import Any, Self

import numpy as np

from ..estimators.base import PredictorRegressor
from ..estimators.hyperparameters import hyperparameters
from ..estimators.training_rows import InputTable, digest, provenance_of
from ..learning.anfis import RIDGE
from ..learning.scaling import convert
from ..model import checks
from ..model.checks import Array
from ..model.predictor import Predictor
from ..model.sets import Sets
from ..model.system import FuzzySystem
from .factors import Runs, read_held, read_runs
from .layout import require_factorial
from .search import WidthSearch
from .tuning import Start, Tuner, TuningScore

# Whether each input has its own k, and its own N.
SEARCHES = {
    "auto": (False, True),
    "shared": (False, False),
    "per_input": (True, True),
    "divisors": (False, True),
}
RIDGES = (RIDGE, 1e-4, 1e-2)
MOST_CANDIDATES = 100_000
MOST_EPOCHS = 100_000
MOST_GRID_RULES = 1024


class _Anfis(PredictorRegressor):
    max_epochs: int
    folds: int
    random_state: Any

    def _tuner(self, runs: Runs, X_val: Any, y_val: Any) -> Tuner:
        checks.whole("max_epochs", self.max_epochs, 1, MOST_EPOCHS)
        folds = checks.whole("folds", self.folds, 2)
        return Tuner(runs, read_held(runs.factors, X_val, y_val), folds, self.random_state)

    def _keep(
        self, runs: Runs, tuner: Tuner, start: Start, ridge: float, score: TuningScore
    ) -> Self:
        """Train the chosen start, and put the system into the user's units."""
        factors, coded = runs.factors, tuner.train(start, ridge, score.epoch)
        sources = factors.encoding.sources
        system = replace(
            convert(coded, factors.scaler, tuner.response),
            input_names=tuple(source.name for source in sources) if factors.names else None,
            output_names=(runs.target,) if runs.target else None,
        )
        provenance = provenance_of(self.random_state, len(runs.y), digest(runs.values, runs.y))
        self.predictor_ = Predictor(
            system, factors.input_range, provenance, factors.names or (), factors.categories
        )
        self.best_epoch_, self.validation_mse_ = score.epoch, score.mse * tuner.mse_unit
        self._note_columns(InputTable(runs.values, factors.names, factors.categories))
        return self


@hyperparameters
class FactorialAnfis(_Anfis):
    """A Gaussian set for each level of each factor, and a rule for each setting that was run.

    The set of level j starts with the standard deviation k ** (j - 1) * (max - min) / N. The widths
    and the epoch with the least error are kept: on `X_val` and `y_val`, or by cross-validation.

    Parameters
    ----------
    width_ratio, width_divisor : float or one for each input, optional
        k and N. What is omitted is searched for.
    max_epochs : int
        Of ANFIS, for each candidate.
    search : "auto", "shared", "per_input" or "divisors"
        "shared" finds one k and N for all inputs, and "per_input" a k and N for each. "divisors"
        finds an N for each, with k = 1 if omitted. "auto" finds one k, and an N for each.
    ratio_grid, divisor_grid : list, optional
        Values to try in every combination, in place of the default search. "auto" is then
        "shared".
    goal : (float, float), optional
        Stop at the first system with this R² on the training and on the validation runs.
    ridge : float, optional
        1e-6 if omitted, but a cross-validated search also tries 1e-4 and 1e-2, which smooth noise.
    folds : int
        Of the cross-validation, where no validation runs are given.
    random_state : int or RandomState
        Deals the runs into folds.

    Attributes
    ----------
    system_ : FuzzySystem
        In the units of the data.
    predictor_ : Predictor
        The system with its columns and categories.
    width_ratio_, width_divisor_ : float, or (inputs,) where the inputs differ
        The chosen k and N.
    ridge_ : float
        The chosen ridge.
    best_epoch_ : int
        Counted from 1.
    validation_mse_ : float
        The least among all that was tried, so it is optimistic. `rank` gives an honest error.
    trials_ : dict of arrays
        Each candidate's `width_ratio`, `width_divisor`, `ridge`, `epoch` and `validation_mse`.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.

    Examples
    --------
    >>> from fuzzycore.doe import full_factorial
    >>> X = full_factorial({"speed": [100, 200, 300], "feed": [1, 2, 3]})
    >>> model = FactorialAnfis(1, 2, max_epochs=1).fit(X, X["speed"] * X["feed"])
    >>> model.system_.n_rules, round(model.system_.predict_one({"speed": 200, "feed": 3}))
    (9, 600)
    """

    width_ratio: Any = None
    width_divisor: Any = None
    max_epochs: int = 60
    _: KW_ONLY
    search: str = "auto"
    ratio_grid: Any = None
    divisor_grid: Any = None
    goal: tuple[float, float] | None = None
    ridge: float | None = None
    folds: int = 5
    random_state: Any = 0

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Search for the widths, and train the best.

        Factors may differ in their number of levels, and runs may be repeated or missing.

        Parameters
        ----------
        X : array-like or data frame of shape (runs, factors)
            The settings, in natural units. Text columns are categories.
        y : array-like of shape (runs,)
            The response.
        X_val, y_val : array-like, optional
            Validation runs, which choose the widths and the epoch. Without them, the runs are
            cross-validated.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the runs are misshapen or not finite, or a setting is impossible; or if the runs
            are not factorial, or have over 1,000 different settings.
        """
        runs = read_runs(X, y)
        require_factorial(runs.values, runs.factors.columns)
        tuner = self._tuner(runs, X_val, y_val)
        search = WidthSearch(tuner, self.max_epochs, self._goal())
        self._run(search)
        widths, self.ridge_, score = search.best()
        self.width_ratio_, self.width_divisor_ = (
            own if np.ptp(own) else float(own[0]) for own in widths
        )
        tried, ridges, scores = zip(*search.trials, strict=True)
        self.trials_ = {
            "width_ratio": np.array(tried)[:, 0],
            "width_divisor": np.array(tried)[:, 1],
            "ridge": np.array(ridges),
            "epoch": np.array([one.epoch for one in scores]),
            "validation_mse": np.array([one.mse for one in scores]) * tuner.mse_unit,
        }
        return self._keep(runs, tuner, search.start(widths), self.ridge_, score)

    def _goal(self) -> tuple[float, float] | None:
        if self.goal is None:
            return None
        if np.shape(self.goal) != (2,):
            raise ValueError(f"goal must be two values of R², as (0.99, 0.95), not {self.goal!r}")
        train, validation = (checks.real("goal", one, 0, 1, closed=True) for one in self.goal)
        return train, validation

    def _run(self, search: WidthSearch) -> None:
        own = np.array(SEARCHES[checks.choice("search", self.search, SEARCHES)])
        ridge = RIDGE if self.ridge is None else checks.real("ridge", self.ridge, 0)
        given, free = np.ones((2, len(search.counts))), np.zeros(2, bool)
        grids: list[Array | None] = []
        for row, part in enumerate(("ratio", "divisor")):
            value, grid = getattr(self, f"width_{part}"), getattr(self, f"{part}_grid")
            if value is not None and grid is not None:
                raise ValueError(f"give width_{part} or {part}_grid, not both")
            if value is not None:
                given[row] = checks.parameter(f"width_{part}", value, given[row].shape, "> 0")
            if grid is not None:
                grid = checks.parameter(f"{part}_grid", grid, (max(np.size(grid), 1),), "> 0")
            grids.append(grid)
            free[row] = value is None and grid is None
        free[0] &= self.search != "divisors"
        if not free.any():
            search.try_all(_combinations(given, grids, own & (self.search != "auto")), ridge)
        elif any(grid is not None for grid in grids):
            part = "ratio" if free[0] else "divisor"
            raise ValueError(f"a search over a grid also needs width_{part} or {part}_grid")
        else:
            smooths = self.ridge is None and search.tuner.cross_validates
            search.explore(given, free, own, RIDGES if smooths else [ridge])


def _combinations(given: Array, grids: list[Array | None], own: Array) -> Iterator[Array]:
    """Every (2, inputs) of k and N. `own` says for each whether the inputs have their own loops."""
    loops = [
        (row, place, grid)
        for row, grid in enumerate(grids)
        if grid is not None
        for place in (range(given.shape[1]) if own[row] else [slice(None)])
    ]
    if (count := math.prod(len(grid) for *_, grid in loops)) > MOST_CANDIDATES:
        raise ValueError(
            f"the grids make {count:,} candidates, above the limit of {MOST_CANDIDATES:,}; "
            "shorten them, or omit them for the default search"
        )
    for values in product(*(grid for *_, grid in loops)):
        widths = given.copy()
        for (row, place, _), value in zip(loops, values, strict=True):
            widths[row, place] = value
        yield widths


@hyperparameters
class GridAnfis(_Anfis):
    """Conventional ANFIS: evenly spaced sets on each factor, and a rule for each combination.

    Parameters
    ----------
    n_sets : int
        On each factor. Neighbouring sets start by crossing at 0.5.
    max_epochs : int
        The one with the least validation error is kept.
    folds : int
        Of the cross-validation, where no validation runs are given.
    random_state : int or RandomState
        Deals the runs into folds.

    Attributes
    ----------
    system_ : FuzzySystem
        In the units of the data.
    predictor_ : Predictor
        The system with its columns and categories.
    best_epoch_ : int
        Counted from 1.
    validation_mse_ : float
        The least among the epochs, so it is optimistic.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.
    """

    n_sets: int = 2
    max_epochs: int = 100
    _: KW_ONLY
    folds: int = 5
    random_state: Any = 0

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train the grid of rules.

        Parameters
        ----------
        X : array-like or data frame of shape (runs, factors)
            The settings, in natural units. Text columns are categories.
        y : array-like of shape (runs,)
            The response.
        X_val, y_val : array-like, optional
            Validation runs, which choose the epoch. Without them, the runs are cross-validated.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the runs are misshapen or not finite, or a setting is impossible; or if the grid
            has over 1,024 rules.
        """
        runs, count = read_runs(X, y), checks.whole("n_sets", self.n_sets, 2, MOST_GRID_RULES)
        factors, inputs = runs.factors, len(runs.factors.encoding.sources)
        # What a rule may ask of each factor: the number of a set for each of the factor's inputs.
        choices = [
            np.eye(len(factors.categories[name]), dtype=int) * (count - 1)
            if name in factors.categories
            else np.arange(count if high > low else 1)[:, None]
            for name, low, high in zip(factors.columns, factors.low, factors.high, strict=True)
        ]
        if math.prod(map(len, choices)) > MOST_GRID_RULES:
            raise ValueError(
                f"a grid of {count} sets on {len(choices)} factors is above the limit of "
                f"{MOST_GRID_RULES:,} rules; use fewer sets, or FactorialAnfis"
            )
        means = np.tile(np.linspace(-1, 1, count), inputs)
        sigmas = np.full(len(means), 1 / (count - 1) / math.sqrt(2 * math.log(2)))
        sets = Sets(np.repeat(np.arange(inputs), count), means, np.zeros(len(means)), sigmas)
        rules = np.array(list(map(np.concatenate, product(*choices)))) + count * np.arange(inputs)
        system = FuzzySystem(sets, rules, np.zeros((len(rules), 1)))

        def start(rows: Array) -> FuzzySystem:
            return system

        tuner = self._tuner(runs, X_val, y_val)
        return self._keep(runs, tuner, start, RIDGE, tuner.validate(start, RIDGE, self.max_epochs))

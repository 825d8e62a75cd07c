"""The second-order response surface, its analysis of variance and the selection of its terms."""

import warnings
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.validation import check_is_fitted

from ..estimators.hyperparameters import hyperparameters
from ..learning.budget import require_room
from ..model import checks
from ..model.checks import Array
from .coded import CodedRegressor
from .factors import Factors, read_runs
from .layout import layout_of

Term = tuple[int, ...]
"""The factors that are multiplied: () is the intercept, and (2, 2) a square."""

SELECTIONS = ("p_value", "adjusted_r2", "aic", "bic")
MOST_FACTORS = 20


@hyperparameters
class ResponseSurface(CodedRegressor):
    """Least squares on the coded factors, their products in pairs and their squares.

    Parameters
    ----------
    selection : "p_value", "adjusted_r2", "aic" or "bic", optional
        Drop the weakest term for as long as this measure allows. A factor stays while a product
        or a square holds it. If omitted, every term is kept.
    alpha : float
        The p-value above which "p_value" drops a term.

    Attributes
    ----------
    coef_ : array
        In coded units: the intercept, the factors, the products and the squares.
    aliased_ : tuple of str
        Terms that these runs cannot tell from earlier ones, such as the square of a factor with
        two levels. They are left out.
    r2_, adjusted_r2_ : float
        The share of variance explained, and the same allowing for the number of terms.
    rmse_ : float
        The residual standard deviation, on the residual degrees of freedom.
    standard_errors_, p_values_ : arrays
        Of each coefficient.
    labels_ : list of str
        The name of each coefficient.
    n_features_in_ : int
        The number of factors.

    Examples
    --------
    >>> surface = ResponseSurface().fit([[10], [20], [30], [20]], [2, 1, 4, 1])
    >>> surface.coefficients()["coefficient"].round(6).to_dict()
    {'Intercept': 1.0, 'x1': 1.0, 'x1^2': 2.0}
    """

    selection: str | None = None
    alpha: float = 0.05

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the surface, and select its terms if asked to.

        Parameters
        ----------
        X : array-like or data frame of shape (runs, factors)
            The settings, in natural units. Text columns are categories.
        y : array-like of shape (runs,)
            The response.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the runs are misshapen or not finite, or a setting is impossible; or if there are
            over 20 factors.
        """
        if self.selection is not None:
            checks.choice("selection", self.selection, SELECTIONS)
        checks.real("alpha", self.alpha, 0, 1)
        factors, values, y, _ = read_runs(X, y)
        count = checks.whole("the number of factors", len(factors.columns), 1, MOST_FACTORS)
        coded = factors.coded(values)
        require_room(
            2 * len(y) * (coded.shape[1] + 2) ** 2, "this response surface", "use FuzzyRegressor"
        )
        terms = [term for order in range(3) for term in combinations(range(count), order)]
        terms += [(at, at) for at in range(count) if not factors.is_category[at]]
        blocks = _estimable(_blocks(factors, coded, terms))
        self.aliased_ = tuple(_name(factors, term) for term in terms if term not in blocks)
        with warnings.catch_warnings():  # an exact or a saturated fit has no statistics, so NaN
            warnings.simplefilter("ignore", RuntimeWarning)
            while self.selection and (term := self._weakest(blocks, y)):
                del blocks[term]
            fit = _least_squares(blocks, y)
            self.r2_, self.adjusted_r2_ = float(fit.rsquared), float(fit.rsquared_adj)
            self.rmse_ = float(np.sqrt(fit.scale)) if fit.df_resid else np.nan
            self.anova_ = _anova(factors, blocks, fit, layout_of(values).setting_of)
            self.standard_errors_ = fit.bse if fit.df_resid else fit.params * np.nan
            self.p_values_ = fit.pvalues
        self.terms_, self.coef_ = list(blocks), fit.params
        self.labels_ = [
            _name(factors, term) + (f" [{column + 1}]" if block.shape[1] > 1 else "")
            for term, block in blocks.items()
            for column in range(block.shape[1])
        ]
        self._note_factors(factors)
        return self

    def coefficients(self) -> pd.DataFrame:
        """Tabulate the coefficients, in coded units.

        A category has one for each value but its last, which balances them.

        Returns
        -------
        DataFrame
            The `coefficient`, `std_error` and `p` of each term.

        Raises
        ------
        NotFittedError
            Before `fit`.
        """
        check_is_fitted(self)
        table = {"coefficient": self.coef_, "std_error": self.standard_errors_, "p": self.p_values_}
        return pd.DataFrame(table, self.labels_)

    def anova(self) -> pd.DataFrame:
        """Tabulate the analysis of variance.

        Each term is tested given all the others. Replicates add a test for lack of fit.

        Returns
        -------
        DataFrame
            The `df`, `sum_sq`, `mean_sq`, `F` and `p` of each source of variance.

        Raises
        ------
        NotFittedError
            Before `fit`.
        """
        check_is_fitted(self)
        table = pd.DataFrame(self.anova_, columns=["source", "df", "sum_sq", "mean_sq", "F", "p"])
        return table.set_index("source")

    def _respond(self, factors: Factors, coded: Array) -> Array:
        return np.hstack(list(_blocks(factors, coded, self.terms_).values())) @ self.coef_

    def _weakest(self, blocks: dict[Term, Array], y: Array) -> Term | None:
        """The term to drop next, if any is."""
        held = {(factor,) for term in blocks if len(term) == 2 for factor in term}
        loose = [term for term in blocks if term and term not in held]
        whole = _least_squares(blocks, y)
        if not loose or not whole.df_resid:
            return None

        def gain(term: Term) -> float:
            rest = _least_squares(blocks, y, without=term)
            if rest.ssr <= 1e-24 * (y @ y):  # exact without it, so the statistics are rounding
                return np.inf
            if self.selection == "p_value":
                return whole.compare_f_test(rest)[1] - self.alpha
            if self.selection == "adjusted_r2":
                return rest.rsquared_adj - whole.rsquared_adj
            return getattr(whole, str(self.selection)) - getattr(rest, str(self.selection))

        most, term = max((gain(term), term) for term in loose)
        return term if most > 0 else None


def _name(factors: Factors, term: Term) -> str:
    names = [factors.columns[factor] for factor in term]
    return f"{names[0]}^2" if len(set(term)) < len(term) else "*".join(names) or "Intercept"


def _blocks(factors: Factors, coded: Array, terms: list[Term]) -> dict[Term, Array]:
    """Each term's columns. A category's are contrasts with its last value, which sum to zero."""
    owners = np.array([source.column for source in factors.encoding.sources])
    bases = [coded[:, owners == factor] for factor in range(len(factors.columns))]
    for factor in np.flatnonzero(factors.is_category).tolist():
        bases[factor] = (bases[factor][:, :-1] - bases[factor][:, -1:]) / 2
    blocks = {}
    for term in terms:
        block = np.ones((len(coded), 1))
        for factor in term:
            block = (block[:, :, None] * bases[factor][:, None]).reshape(len(coded), -1)
        blocks[term] = block
    return blocks


def _estimable(blocks: dict[Term, Array]) -> dict[Term, Array]:
    kept: dict[Term, Array] = {}
    for term, block in blocks.items():
        design = np.hstack([*kept.values(), block])
        if block.size and np.linalg.matrix_rank(design, tol=1e-8) == design.shape[1]:
            kept[term] = block
    return kept


def _least_squares(blocks: dict[Term, Array], y: Array, without: Term | None = None) -> Any:
    from statsmodels.regression.linear_model import OLS

    design = np.hstack([block for term, block in blocks.items() if term != without])
    return OLS(y, design, hasconst=True).fit()


def _anova(
    factors: Factors, blocks: dict[Term, Array], fit: Any, setting_of: Array
) -> list[tuple[Any, ...]]:
    def line(source: str, df: int, squares: Any, against: Any = None) -> tuple[Any, ...]:
        mean = np.float64(max(squares, 0)) / df if df else np.nan
        ratio = mean / against[3] if against else np.nan
        p = stats.f.sf(ratio, df, against[1]) if against else np.nan
        return source, int(df), float(max(squares, 0)), float(mean), float(ratio), float(p)

    y = fit.model.endog
    residual = line("Residual", fit.df_resid, fit.ssr)
    lines = [line("Model", fit.df_model, fit.ess, residual)]
    for term in filter(None, blocks):
        added = _least_squares(blocks, y, without=term).ssr - fit.ssr
        lines.append(line(_name(factors, term), blocks[term].shape[1], added, residual))
    lines.append(residual)
    means = np.bincount(setting_of, y) / np.bincount(setting_of)
    pure = line("Pure error", len(y) - len(means), np.sum((y - means[setting_of]) ** 2))
    if 0 < pure[1] < residual[1]:
        lines += [line("Lack of fit", residual[1] - pure[1], fit.ssr - pure[2], pure), pure]
    return [*lines, line("Total", len(y) - 1, fit.centered_tss)]

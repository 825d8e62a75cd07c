"""Recursive least squares by Givens rotations."""

import math
from typing import Any, Self

import numpy as np

from .. import kernels
from ..model import checks
from ..model.checks import Array
from ..model.threads import over_rows
from .budget import require_room


def new_factor(prior: Array, ridge: float) -> Array:
    """A triangle with its right-hand side below it, pulling toward `prior` with weight `ridge`."""
    factor = np.zeros((len(prior) + 1, len(prior)))
    np.fill_diagonal(factor, math.sqrt(ridge))
    factor[-1] = math.sqrt(ridge) * prior
    return factor


class RecursiveLeastSquares:
    """The coefficients that minimise the squared errors so far plus `ridge` * |coef|**2.

    A batch gives exactly what its rows give one by one.

    Parameters
    ----------
    n_features : int
        The columns of `X`. For an intercept, include a column of ones.
    ridge : float
        At least 0.
    forgetting : float
        Each new row multiplies the weight of all before it, and of the ridge, by this.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        The solution, which is 0 before any row.
    factor_ : array of shape (n_features + 1, n_features)
        The triangular factor of the rows so far, with its right-hand side below it.

    Raises
    ------
    ValueError
        If an argument is impossible, or the factor would need over 1 GB.

    Examples
    --------
    >>> fit = RecursiveLeastSquares(2, ridge=0).update([[1, 0], [1, 1], [1, 2]], [1, 3, 5])
    >>> fit.coef_.round(9)
    array([1., 2.])
    """

    def __init__(self, n_features: int, ridge: float = 1e-8, forgetting: float = 1.0) -> None:
        self.n_features = checks.whole("n_features", n_features, 1)
        self.ridge = checks.real("ridge", ridge, 0, closed=True)
        self.forgetting = checks.real("forgetting", forgetting, 0, 1)
        require_room(self.n_features**2, f"n_features={n_features:,}", "use fewer features")
        self.factor_ = new_factor(np.zeros(n_features), self.ridge)

    def update(self, X: Any, y: Any) -> Self:
        """Learn from one row or several.

        Parameters
        ----------
        X : array-like of shape (n_features,) or (rows, n_features)
            The oldest row first.
        y : float or array-like of shape (rows,)
            The targets.

        Returns
        -------
        self
            With `coef_` up to date.

        Raises
        ------
        ValueError
            If `X` or `y` is misshapen or not finite.
        """
        X, y = checks.finite("X", X), checks.finite("y", y)
        if X.ndim not in (1, 2) or X.shape[-1] != self.n_features:
            raise ValueError(f"X must have shape (rows, {self.n_features}), not {X.shape}")
        X = X.reshape(-1, self.n_features)
        if y.ndim > 1 or y.size != len(X):
            raise ValueError(f"y must have shape ({len(X)},), one per row of X, not {y.shape}")
        y, keep = y.reshape(-1), math.sqrt(self.forgetting)

        def absorb(start: int, stop: int) -> None:
            kernels.active.absorb_rows(self.factor_, X[start:stop], y[start:stop], keep)

        over_rows(absorb, len(X), 1, 20 * self.n_features + self.n_features**2 / 4, n_threads=1)
        return self

    @property
    def coef_(self) -> Array:
        """The solution; the shortest one while the rows do not determine it."""
        triangle = self.factor_[:-1]
        noise = self.n_features * np.finfo(float).eps * np.abs(triangle).max(axis=0)
        if (triangle.diagonal() <= np.maximum(noise, 1e-290)).any():
            return np.linalg.lstsq(triangle, self.factor_[-1], rcond=None)[0]
        coef = np.empty(self.n_features)
        kernels.active.solve_factor(self.factor_, coef)
        return coef

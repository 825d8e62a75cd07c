"""FuzzyCMeans: clusters to which a row belongs by degrees."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from ..learning import clustering
from ..learning.budget import require_room
from ..learning.randomness import generator
from ..learning.scaling import Scaler
from ..learning.thread_limit import one_thread
from ..model import checks
from ..model.checks import Array
from ..model.encoding import is_named
from ..model.rows import Rows
from .hyperparameters import hyperparameters
from .training_rows import LENIENT, read_weights


@hyperparameters
class FuzzyCMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Fuzzy c-means, started by k-means++. Distances are Euclidean, so scale the columns first.

    Parameters
    ----------
    n_clusters : int
        At most the number of distinct rows.
    m : float
        The exponent, above 1. Larger is fuzzier, and 2 is by far the fastest.
    max_iter : int
        The most iterations.
    tol : float
        Stop when the objective falls by less than this share of itself. 0 runs every iteration.
    random_state : int or RandomState, optional
        Chooses the starting centres.

    Attributes
    ----------
    cluster_centers_ : array of shape (clusters, inputs)
        In the units of the data.
    labels_ : array
        The cluster that each training row belongs to most.
    objective_ : float
        The sum of membership**m times squared distance, at the last iteration.
    n_iter_ : int
        The iterations that ran.
    n_features_in_ : int
        The columns of `X`.
    feature_names_in_ : array of str
        Their names, if they had any.

    Examples
    --------
    >>> model = FuzzyCMeans(2, random_state=0).fit([[0.0], [0.0], [4.0]])
    >>> np.sort(model.transform([[1.0], [4.0]])).round(3)
    array([[0.1, 0.9],
           [0. , 1. ]])
    """

    n_clusters: int = 3
    _: KW_ONLY
    m: float = 2.0
    max_iter: int = 100
    tol: float = 1e-5
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            The rows to cluster.
        y : None
            Ignored.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If `X` is not finite or has fewer distinct rows than clusters, or a setting is
            impossible.
        """
        count = checks.whole("n_clusters", self.n_clusters, 1, checks.MAX_RULES)
        exponent, iterations = (
            checks.real("m", self.m, 1),
            checks.whole("max_iter", self.max_iter, 1),
        )
        tolerance = checks.real("tol", self.tol, 0, closed=True)
        X = self._read(X, reset=True)
        weights = read_weights(sample_weight, len(X))
        used = X[weights > 0]
        first, weights = clustering.distinct_rows(used, weights[weights > 0])
        if count > len(first):
            raise ValueError(
                f"n_clusters={count} is more than the {len(first)} distinct rows of X "
                f"(n_samples={len(X)})"
            )
        scaler = Scaler.isotropic(used)
        rng = generator(self.random_state)
        with one_thread():
            centres, curve = clustering.cmeans(
                scaler.transform(used[first]), weights, count, rng, exponent, iterations, tolerance
            )
        self.cluster_centers_ = scaler.inverse_transform(centres)
        self.objective_, self.n_iter_ = curve[-1] * scaler.scale * scaler.scale, len(curve)
        self.labels_ = self._labels(X)
        return self

    def transform(self, X: Any) -> Array:
        """Give each row's membership of each cluster.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        array of shape (rows, clusters)
            Each row sums to 1.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite, or the result would need over 1 GB.
        """
        X = self._read(X)
        require_room(len(X) * self._n_features_out, "that many memberships", "pass fewer rows")
        return self._memberships(X)

    def predict(self, X: Any) -> Array:
        """Give the cluster that each row belongs to most.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Named columns are matched by name.

        Returns
        -------
        int array of shape (rows,)
            Numbers of rows of `cluster_centers_`.

        Raises
        ------
        NotFittedError
            Before `fit`.
        ValueError
            If `X` is misshapen or not finite.
        """
        return self._labels(self._read(X))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _memberships(self, X: Array) -> Array:
        scaled = Scaler.isotropic(self.cluster_centers_).transform
        return clustering.memberships(scaled(X), scaled(self.cluster_centers_), self.m)

    def _labels(self, X: Array) -> Array:
        blocks = np.array_split(X, min(len(X), len(X) * self._n_features_out // 1_000_000 + 1))
        return np.concatenate([self._memberships(block).argmax(axis=1) for block in blocks])

    def _read(self, X: Any, reset: bool = False) -> Array:
        if not reset:
            check_is_fitted(self, "cluster_centers_")
        names = None if reset else tuple(getattr(self, "feature_names_in_", ()))
        if names and is_named(X):
            rows = Rows(X, len(names), names)
        else:
            X = validate_data(self, X, reset=reset, **LENIENT)
            rows = Rows(X, X.shape[1], None)
        rows.require_finite(0, rows.count)
        return rows.take(0, rows.count)

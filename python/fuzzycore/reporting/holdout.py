"""A model's error on rows that it has not seen, beside a linear fit's."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..model.checks import Array
from ..model.predictor import Predictor

FEWEST_ROWS = 10


class Holdout(NamedTuple):
    """The rows that one split held out.

    Attributes
    ----------
    split : str
        "shuffled rows" or "last rows".
    measured : array
    estimates : dict of array
        By "fuzzy", "linear" and, for a grey box, "baseline".
    """

    split: str
    measured: Array
    estimates: dict[str, Array]


def splits(usable: Array, seed: int) -> dict[str, Array]:
    """Masks that hold out a fifth of the usable rows; none if they are too few.

    For data in time order, the error on shuffled rows is optimistic.
    """
    rows = int(usable.sum())
    if rows < FEWEST_ROWS:
        return {}
    last = np.arange(rows) >= rows - rows // 5
    masks = {"shuffled rows": np.zeros_like(usable), "last rows": np.zeros_like(usable)}
    masks["shuffled rows"][usable] = np.random.default_rng(seed).permutation(last)
    masks["last rows"][usable] = last
    return masks


def linear_fit(X: Any, y: Any) -> Any:
    return make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)


def holdout(
    split: str, predictor: Predictor, X: pd.DataFrame, y: Array, trained: Array, held: Array
) -> Holdout:
    """The estimates for the `held` rows, from a model of the `trained` rows and from a linear one.

    Rows of a category that the training rows lack are left out, as `predict` would not score them.
    """
    for name in predictor.categories:
        held = held & X[name].isin(X[name][trained].unique()).to_numpy()
    if not held.any():
        return Holdout(split, y[held], {})
    table = predictor.encoding.table(X)
    inputs = terms = predictor.encoding.inputs(table)
    estimates = {"fuzzy": predictor.output(table[held], inputs[held])}
    if predictor.baseline:
        terms = np.column_stack([inputs, X[predictor.baseline]])
    estimates["linear"] = linear_fit(terms[trained], y[trained]).predict(terms[held])
    if predictor.baseline:
        estimates["baseline"] = terms[held, -1]
    return Holdout(split, y[held], estimates)

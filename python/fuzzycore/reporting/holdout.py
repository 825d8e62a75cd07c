"""A model's error on rows that it has not seen, beside a linear fit's."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..learning.splits import Fold
from ..model.checks import Array
from ..model.predictor import Predictor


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


def linear_fit(X: Any, y: Any) -> Any:
    return make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)


def holdout(split: str, predictor: Predictor, X: pd.DataFrame, y: Array, fold: Fold) -> Holdout:
    """The estimates for the test rows, from a model of the training rows and from a linear one.

    Rows of a category that the training rows lack are left out, as `predict` would not score them.
    """
    table = predictor.encoding.table(X)
    trained, held = fold.with_known(
        table[:, np.isin(predictor.columns, list(predictor.categories))]
    )
    if not len(held):
        return Holdout(split, y[held], {})
    inputs = terms = predictor.encoding.inputs(table)
    estimates = {"fuzzy": predictor.output(table[held], inputs[held])}
    if predictor.baseline:
        terms = np.column_stack([inputs, X[predictor.baseline]])
    estimates["linear"] = linear_fit(terms[trained], y[trained]).predict(terms[held])
    if predictor.baseline:
        estimates["baseline"] = terms[held, -1]
    return Holdout(split, y[held], estimates)

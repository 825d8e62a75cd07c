"""A model's error on rows that it has not seen, beside a linear fit's."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..estimators.training_rows import InputTable
from ..learning.splits import Fold
from ..model.checks import Array
from ..model.history import inputs_of
from ..model.predictor import Predictor

LAST_ROWS = "last rows"


class Holdout(NamedTuple):
    """The rows that one split held out.

    Attributes
    ----------
    split : str
        "shuffled rows" or "last rows".
    measured : array
    estimates : dict of array
        By "fuzzy", "linear" and, for a grey box, "baseline". Beside readable rules there is
        also "default", the learner without `readable`.
    """

    split: str
    measured: Array
    estimates: dict[str, Array]


def linear_fit(X: Any, y: Any) -> Any:
    return make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)


def holdout(split: str, predictor: Predictor, X: InputTable, y: Array, fold: Fold) -> Holdout:
    """The estimates for the test rows, from a model of the training rows and from a linear one.

    Rows of a category that the training rows lack are left out, as `predict` would not score them.
    """
    table = X.values
    inputs = terms = inputs_of(predictor.encoding, predictor.sampling, table, X.seconds)
    complete = predictor.has_all(table, inputs)
    trained, held = Fold(*(rows[complete[rows]] for rows in fold)).with_known(
        table[:, np.isin(predictor.columns, list(predictor.categories))]
    )
    if not len(held):
        return Holdout(split, y[held], {})
    estimates = {"fuzzy": predictor.output(table[held], inputs[held])}
    if predictor.baseline:
        terms = np.column_stack([inputs, table[:, predictor.columns.index(predictor.baseline)]])
    estimates["linear"] = linear_fit(terms[trained], y[trained]).predict(terms[held])
    if predictor.baseline:
        estimates["baseline"] = terms[held, -1]
    return Holdout(split, y[held], estimates)

"""A model's error on rows that it has not seen, beside a linear fit's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..model.checks import Array
from .metrics import rmse

FEWEST_ROWS = 10


class Score(NamedTuple):
    split: str
    rows: int
    model: float
    linear: float


def splits(rows: int, seed: int) -> dict[str, Array]:
    """Masks that hold out a fifth of the rows. Shuffling flatters data that is in time order."""
    last = np.arange(rows) >= rows - rows // 5
    return {"shuffled rows": np.random.default_rng(seed).permutation(last), "last rows": last}


def linear_fit(X: Any, y: Any) -> Any:
    return make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)


def holdout_scores(
    fit: Callable[[pd.DataFrame, pd.Series], Any], X: pd.DataFrame, y: pd.Series, seed: int
) -> list[Score]:
    """The RMSE on each split of what `fit` makes of the other rows. None if rows are too few."""
    scores = []
    for name, held in splits(len(X), seed).items() if len(X) >= FEWEST_ROWS else ():
        models = (train(X[~held], y[~held]) for train in (fit, linear_fit))
        errors = (rmse(model.predict(X[held]), y[held]) for model in models)
        scores.append(Score(name, int(held.sum()), *errors))
    return scores

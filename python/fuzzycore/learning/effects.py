"""How a fitted model responds to each of the user's columns, over the rows that it knows."""

from typing import Any, Self

import numpy as np

from ..model.checks import Array
from ..model.predictor import Predictor, predictor_of
from .importance import importances
from .problem import PENALTY, outputs_of

PROBES = 300


class Effects:
    """`rows` are of the system's inputs. A column's lags, filters and categories move as one."""

    def __init__(self, predictor: Predictor, rows: Array) -> None:
        self.predictor, self.rows, sources = predictor, rows, predictor.encoding.sources
        self.columns = np.array([source.column for source in sources])
        self.categories = np.array([source.category for source in sources])

    @classmethod
    def of(cls, model: Any) -> Self:
        """Over an estimator's blends of its training rows, or else evenly over the ranges."""
        predictor = predictor_of(model)
        if (rows := getattr(getattr(model, "estimator_", model), "sample_", None)) is not None:
            return cls(predictor, rows)
        shares = np.random.default_rng(0).random((PROBES, len(predictor.columns)))
        shares = np.vstack([shares, 1 - shares])  # so that the medians are the middles
        own, (low, high) = cls(predictor, shares), predictor.input_ranges[0]
        counts = np.array([len(predictor.categories.get(name, ())) for name in predictor.columns])
        is_chosen = (shares * counts).astype(int)[:, own.columns] == own.categories
        own.rows = np.where(
            own.categories < 0, low + shares[:, own.columns] * (high - low), is_chosen
        )
        return own

    def typical_row(self) -> Array:
        """The median of each number, and the commonest category."""
        row, means = np.median(self.rows, axis=0), self.rows.mean(axis=0)
        for at, width in enumerate(np.ptp(self.rows, axis=0)):  # the rows are only a sample
            row[at] = (
                round(float(row[at]), 2 - int(np.floor(np.log10(width)))) if width else row[at]
            )
        for column in np.unique(self.columns[self.categories >= 0]):
            own = self.columns == column
            row[own] = self.categories[own] == self.categories[own][means[own].argmax()]
        return row

    def importances(self) -> Array:
        """By column, its share of the change in the system's output when it is shuffled."""
        shares = importances(self.predictor.system, self.rows, self.columns)
        return np.pad(shares, (0, len(self.predictor.columns) - len(shares)))

    def readings(self, column: int) -> Array:
        """Of each row: its number, or the code of its category."""
        own = self.columns == column
        if self.categories[own][0] < 0:
            return self.rows[:, own.argmax()]
        return self.categories[own][self.rows[:, own].argmax(axis=1)]

    def curves(self, column: int, values: Array) -> Array:
        """(values, rows): the first target's change as the column is held at each value.

        Each row's curve is measured from its own mean over the column's readings. Their mean is
        the partial dependence.
        """
        own, system, found = self.columns == column, self.predictor.system, []
        for value in values:
            held = np.where(self.categories < 0, value, self.categories == value)
            found.append(outputs_of(system, np.where(own, held, self.rows))[:, 0])
        curves = np.where(np.array(found) == PENALTY, np.nan, found)
        nearest = np.abs(self.readings(column)[:, None] - values).argmin(axis=1)
        return (curves - curves[nearest].mean(axis=0)) * (-1 if self.predictor.baseline else 1)

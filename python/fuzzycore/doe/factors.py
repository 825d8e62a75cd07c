"""The factors of an experiment, and the way between the user's rows and the models' numbers.

`values` are always (rows, factors) in natural units, with each category replaced by its number.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..estimators.training_rows import read_inputs, read_targets
from ..learning.scaling import Scaler
from ..model import checks
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.rows import Rows, default_names


@dataclass(frozen=True, eq=False)
class Factors:
    names: tuple[str, ...] | None
    categories: dict[str, tuple[str, ...]]
    low: Array
    high: Array

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.names or default_names("x", len(self.low))

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.columns, self.categories, {})

    @cached_property
    def is_category(self) -> Array:
        return np.array([name in self.categories for name in self.columns])

    @cached_property
    def input_range(self) -> Array:
        """(2, inputs). A number is one input, and a category one indicator for each value."""
        return np.transpose([
            (self.low[source.column], self.high[source.column]) if source.category < 0 else (0, 1)
            for source in self.encoding.sources
        ]).astype(float)  # fmt: skip

    @cached_property
    def scaler(self) -> Scaler:
        """Between the inputs and their coded values."""
        return Scaler.coded(*self.input_range)

    def read(self, X: Any, argument: str = "X") -> Array:
        if self.names:
            return self.encoding.table(X, argument=argument)
        rows = Rows(X, len(self.low), None, argument)
        rows.require_finite(0, rows.count)
        return rows.take(0, rows.count)

    def coded(self, values: Array) -> Array:
        """(rows, inputs), each running from -1 to 1 over its range."""
        return self.scaler.transform(self.encoding.inputs(values))

    def rows(self, values: Array) -> Any:
        """`values` in the form that the user's X had: an array, or a data frame."""
        if not self.names:
            return values
        frame = pd.DataFrame(values, columns=list(self.names))
        for name, texts in self.categories.items():
            frame[name] = pd.Categorical.from_codes(frame[name].astype(int), texts)
        return frame

    def setting(self, factor: int, value: float) -> float | str:
        texts = self.categories.get(self.columns[factor])
        return float(value) if texts is None else texts[int(value)]

    def respond(self, model: Any, values: Array) -> Array:
        """The predictions of any model that has `predict` and one output."""
        found = np.asarray(model.predict(self.rows(values)), float)
        if found.size != len(values):
            raise ValueError(f"the model must predict one response, not shape {found.shape}")
        if not np.isfinite(found).all():
            raise ValueError("the model predicts NaN or infinity within the factors' ranges")
        return found.ravel()


class Runs(NamedTuple):
    factors: Factors
    values: Array
    y: Array
    target: str | None


def read_factors(X: Any) -> tuple[Factors, Array]:
    values, names, categories, _ = read_inputs(X)
    return Factors(names, categories, values.min(axis=0), values.max(axis=0)), values


def read_runs(X: Any, y: Any) -> Runs:
    factors, values = read_factors(X)
    Y, targets = read_targets(y, len(values))
    if Y.shape[1] != 1:
        raise ValueError(f"y has {Y.shape[1]} columns; fit one response at a time")
    return Runs(factors, values, Y[:, 0], targets[0] if targets else None)


def read_held(factors: Factors, X: Any, y: Any, suffix: str = "val") -> Runs | None:
    """The runs that were passed as X_val and y_val, or with another suffix, if any were."""
    X_name, y_name = f"X_{suffix}", f"y_{suffix}"
    if X is None and y is None:
        return None
    if X is None or y is None:
        raise ValueError(f"give both {X_name} and {y_name}, or neither")
    values, measured = factors.read(X, X_name), checks.finite(y_name, y)
    if not len(values) or measured.shape not in ((len(values),), (len(values), 1)):
        raise ValueError(
            f"{y_name} must have a value for each of the {len(values)} rows of {X_name}, "
            f"and at least one; its shape is {measured.shape}"
        )
    return Runs(factors, values, measured.ravel(), None)

"""A fitted system with the facts about its data that running it needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import checks
from .calibration import Calibration
from .checks import Array
from .encoding import Encoding
from .record import Record
from .rows import Rows
from .system import FuzzySystem

BLOCK_VALUES = 1 << 18  # of the system's inputs, held at a time
WIDENING = 4.0  # an interval is twice as wide a quarter of the training range beyond it


@dataclass(frozen=True, eq=False)
class Predictor(Record):
    """Plain data, which runs on numpy alone. Fitted estimators expose one as `predictor_`.

    `predict`, `predict_interval` and `outside` take the user's rows and refuse bad ones. To carry
    on past bad rows, or to work through a stream, take the steps yourself:

    >>> system = FuzzySystem.gaussian([[0, 0]], 1, [0], slopes=[[1, -1]])
    >>> change = Predictor(system, columns=("level",), lags={"level": (0, 1)})
    >>> earlier = None
    >>> for chunk in ({"level": [1, 3]}, {"level": [7, np.nan]}):
    ...     table = change.encoding.table(chunk, strict=False)
    ...     inputs = change.encoding.inputs(table, earlier)
    ...     earlier = change.remember(table, earlier)
    ...     good = ~np.isnan(inputs).any(axis=1)
    ...     print(good, change.output(table[good], inputs[good]))
    [False  True] [2.]
    [ True False] [4.]

    For one row at a time, `encoding.sources` says where each input comes from, `encoding.codes`
    numbers the categories, and `encoding.depth` is how many earlier rows the lags reach.
    """

    system: FuzzySystem
    training_range: Array | None = None
    """(2, inputs): the least and the greatest value of each of the system's inputs in training."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """The fuzzycore `version`, the `seed`, the number of `rows` and their `data_sha256`."""
    columns: tuple[str, ...] = ()
    """The columns that a row must have, in order. By default, the system's inputs."""
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values of each column that holds categories. Each has an indicator input."""
    lags: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """How many rows back each lagged column is read; 0 is the row itself."""
    baseline: str | None = None
    """The column with a physical model's estimate, which is not an input of the system. The system
    gives that estimate's error, so the prediction is the baseline *minus* the system's output."""
    calibration: Calibration | None = None
    targets: tuple[str, ...] = ()
    """The names of what is predicted. By default, the system's outputs."""

    def __post_init__(self) -> None:
        if not isinstance(self.system, FuzzySystem):
            raise ValueError(f"system must be a FuzzySystem, not {type(self.system).__name__}")
        if not isinstance(self.calibration, Calibration | None):
            raise ValueError(f"calibration must be a Calibration, not {self.calibration!r}")
        inputs, columns = self.system.n_inputs, tuple(self.columns) or self.system.input_labels
        self._settle(
            columns=checks.names("columns", columns, len(columns)),
            targets=checks.names(
                "targets", self.targets or self.system.output_labels, self.system.n_outputs
            ),
            categories={name: tuple(texts) for name, texts in self.categories.items()},
            lags={name: tuple(lags) for name, lags in self.lags.items()},
        )
        if len(self.encoding.sources) != inputs:
            raise ValueError(
                f"the columns make {len(self.encoding.sources)} inputs, but the system has {inputs}"
            )
        if self.training_range is not None:
            self._settle(
                training_range=checks.parameter("training_range", self.training_range, (2, inputs))
            )

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.columns, self.categories, self.lags, self.baseline)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the system takes the user's rows as they are, and its output is the answer."""
        return self.columns == self.system.input_labels and not (
            self.categories or self.lags or self.baseline
        )

    def predict(self, X: Any, n_threads: int | None = None, *, history: Any = None) -> Array:
        """(rows,), or (rows, outputs). Named columns are matched by name.

        With lags, the rows are consecutive and `history` holds those before them. Before the
        earliest row given, the process is taken to have stood still.
        """
        if self.is_plain:
            return self.system.predict(X, n_threads)
        return self._map(lambda table, inputs: self.output(table, inputs, n_threads), X, history)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, n_threads: int | None = None, *, history: Any = None
    ) -> tuple[Array, Array]:
        """The low and high ends between which that share of measurements is expected to fall."""
        half = self._map(lambda _, inputs: self.half_width(inputs, coverage), X, history)
        middle = self.predict(X, n_threads, history=history)
        low = middle - half
        return low, np.add(middle, half, out=half)

    def outside(self, X: Any, margin: float = 0.0, *, history: Any = None) -> Array:
        """(rows,): True where an input is beyond its training range by over `margin` of it."""
        checks.real("margin", margin, 0, closed=True)
        return self._map(lambda _, inputs: self.excess(inputs).max(axis=1) > margin, X, history)

    def output(self, table: Array, inputs: Array, n_threads: int | None = None) -> Array:
        """The predictions for rows of a table and their inputs."""
        result = self.system.predict(inputs, n_threads)
        if self.baseline is None:
            return result
        return (table[:, self.columns.index(self.baseline)] - result.T).T

    def half_width(self, inputs: Array, coverage: float = 0.9) -> Array:
        """Half the width of each row's prediction interval, shaped like the predictions."""
        if self.calibration is None:
            raise ValueError(
                "this model has no calibration, so it gives no intervals; "
                "fit a FuzzyRegressor with calibrate=True on at least 10 rows"
            )
        half = self.calibration.quantile(coverage) * self.error_scale(inputs)
        return half.ravel() if self.system.n_outputs == 1 else half

    def error_scale(self, inputs: Array) -> Array:
        """(rows, outputs): the calibration's scale, widened beyond the training range."""
        scale = np.ones((len(inputs), self.system.n_outputs))
        if self.calibration is not None:
            scale = self.calibration.scale(inputs)
        if self.training_range is not None:
            with np.errstate(over="ignore"):
                scale *= 1 + WIDENING * self.excess(inputs).max(axis=1, keepdims=True)
        return scale

    def excess(self, inputs: Array) -> Array:
        """(rows, inputs): how far each is beyond its training range, as a share of that range."""
        if self.training_range is None:
            raise ValueError("this model has no training range, as it was not fitted to data")
        low, high = self.training_range
        span = np.where(high > low, high - low, np.maximum(np.abs(low), 1))
        with np.errstate(over="ignore"):
            return np.maximum(np.maximum(low - inputs, inputs - high), 0) / span

    def remember(self, table: Array, earlier: Array | None = None) -> Array:
        """The last rows of `earlier` and `table`, as many as the lags of the next row reach."""
        depth = self.encoding.depth
        rows = table[max(len(table) - depth, 0) :]
        rows = np.concatenate([rows] if earlier is None else [earlier, rows])
        return rows[max(len(rows) - depth, 0) :]

    def _map(self, answer: Callable[[Array, Array], Array], X: Any, history: Any) -> Array:
        """The answers for all rows, which are converted a block at a time."""
        step = max(BLOCK_VALUES // self.system.n_inputs, 1)
        if self.is_plain and self.system.input_names is None:
            rows = Rows(X, len(self.columns), None)  # its columns count by position
            count, tables = rows.count, rows.blocks(step)
        else:
            count, tables = self.encoding.tables(X, step)
        start, earlier = 0, None
        for table in tables:
            if not start and self.encoding.depth:
                earlier = self._before(table, history)
            part = answer(table, self.encoding.inputs(table, earlier))
            if not start:
                result = np.empty((count, *part.shape[1:]), part.dtype)
            result[start : start + len(part)] = part
            start, earlier = start + len(part), self.remember(table, earlier)
        return result

    def _before(self, table: Array, history: Any) -> Array:
        past = table[:0] if history is None else self.encoding.table(history, argument="history")
        still = np.repeat((past if len(past) else table)[:1], self.encoding.depth, axis=0)
        return self.remember(past, still)


def predictor_of(model: Any) -> Predictor:
    """The predictor of a fitted estimator or a plain system."""
    if isinstance(model, FuzzySystem):
        return Predictor(model)
    predictor = getattr(model, "predictor_", model)
    if isinstance(predictor, Predictor):
        return predictor
    fitted = any(name.endswith("_") for name in getattr(model, "__dict__", ()))
    if type(model).__module__.startswith("fuzzycore.") and hasattr(model, "fit") and not fitted:
        raise ValueError(f"this {type(model).__name__} is not fitted; call fit first")
    raise TypeError(
        f"expected a FuzzySystem or a fitted fuzzy regressor, not {type(model).__name__}"
    )

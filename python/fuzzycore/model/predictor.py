"""A fitted system with the facts about its data that running it needs."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .. import kernels
from . import checks
from .batches import InvalidReading, ValidRows, map_rows
from .calibration import Calibration
from .checks import Array
from .dynamics import Dynamics
from .encoding import Encoding
from .filters import Filter
from .readings import widened
from .record import Record
from .sampling import Sampling
from .support import Novelty, Support
from .system import FuzzySystem
from .threads import over_rows
from .validity import (
    UNKNOWN_RANGE,
    ColumnValidity,
    Validity,
    read_limits,
)
from .warm_start import WarmStart

BLOCK_VALUES = 1 << 18  # of the system's inputs, held at a time
FEW_VALUES = 1 << 15  # are checked in one go, before they are predicted
BASELINE_SLACK = 0.25  # of its range in training
WIDENING = 2.0  # an interval is twice as wide at a novelty of 1.5, a quarter of a range beyond it


@dataclass(frozen=True, eq=False)
class Predictor(Record):
    """Plain data, which runs on numpy alone. Fitted estimators expose one as `predictor_`.

    Parameters
    ----------
    system : FuzzySystem
    training_range : (2, inputs) array, optional
        The least and the greatest value of each of the system's inputs in training.
    provenance : dict
        The fuzzycore `version`, the `seed`, the number of `rows` and their `data_sha256`.
    columns : tuple of str
        The columns that a row must have, in order. By default, the system's inputs.
    categories : dict
        The values of each column that holds categories. Each has an indicator input.
    lags : dict
        How many rows back each lagged column is read; 0 is the row itself. A column with no lags
        is used only by its filters, if it has any.
    baseline : str, optional
        The column with a physical model's estimate, which is not an input of the system. The system
        gives that estimate's error, so the prediction is the baseline *minus* the system's output.
    calibration : Calibration, optional
        What `predict_interval` needs.
    targets : tuple of str
        The names of what is predicted. By default, the system's outputs.
    validity : Validity, optional
        Which readings of the columns and targets are valid. By default, all but the usual codes.
    filters : tuple of Filter
        Inputs of the system that are weighted sums of a column's recent readings.
    sampling : Sampling, optional
        The grid on which rows with time stamps are put, before lags and filters are applied.
    dynamics : Dynamics, optional
        Each input's delay, settling time, gain and step response, as `lags="auto"` found them. A
        model that has them takes NaN for a gap in the readings.
    warm_starts : tuple of WarmStart
        For each target, what rows in time order showed of the model's error. A sensor starts there.
    monotonic : dict
        1 for each column with which the prediction never falls, and -1 where it never rises. The
        fit saw to that; this tells a sensor to keep it so.
    bounds : (low, high), optional
        The predictions are held within these. Unlike the system's own, they follow the baseline.
    support : Support, optional
        Where the training rows lay within their range. Without it, only the range is known.

    Raises
    ------
    ValueError
        If the columns, categories and lags do not make the system's inputs.

    Examples
    --------
    `predict`, `predict_interval` and `outside` take the user's rows, and refuse NaN and unseen
    categories. To carry on past those, or to work through a stream, take the steps yourself:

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
    numbers the categories, and `encoding.max_lag` is how many earlier rows the lags reach.
    """

    system: FuzzySystem
    training_range: Array | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    lags: dict[str, tuple[int, ...]] = field(default_factory=dict)
    baseline: str | None = None
    calibration: Calibration | None = None
    targets: tuple[str, ...] = ()
    validity: Validity = None  # type: ignore[assignment]
    filters: tuple[Filter, ...] = ()
    sampling: Sampling | None = None
    dynamics: Dynamics | None = None
    warm_starts: tuple[WarmStart, ...] = ()
    monotonic: dict[str, int] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    support: Support | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.system, FuzzySystem):
            raise ValueError(f"system must be a FuzzySystem, not {type(self.system).__name__}")
        optional: dict[str, Any]
        optional = {"calibration": Calibration, "sampling": Sampling, "dynamics": Dynamics}
        optional["support"] = Support
        for name, kind in optional.items():
            if not isinstance(value := getattr(self, name), kind | None):
                raise ValueError(f"{name} must be a {kind.__name__}, not {value!r}")
        if not all(isinstance(own, Filter) for own in self.filters):
            raise ValueError(f"filters must each be a Filter, not {self.filters!r}")
        inputs, columns = self.system.n_inputs, tuple(self.columns) or self.system.input_labels
        self._settle(
            columns=checks.names("columns", columns, len(columns)),
            targets=checks.names(
                "targets", self.targets or self.system.output_labels, self.system.n_outputs
            ),
            categories={name: tuple(texts) for name, texts in self.categories.items()},
            lags={name: tuple(lags) for name, lags in self.lags.items()},
            filters=tuple(self.filters),
            warm_starts=tuple(self.warm_starts),
            monotonic=dict(self.monotonic),
            bounds=None if self.bounds is None else read_limits("bounds", self.bounds),
        )
        if len(self.encoding.sources) != inputs:
            raise ValueError(
                f"the columns make {len(self.encoding.sources)} inputs, but the system has {inputs}"
            )
        for own in self.warm_starts:
            fits = isinstance(own, WarmStart) and {*own.columns} <= {*self.encoding.numbers}
            if not fits or len(self.warm_starts) != len(self.targets):
                raise ValueError("warm_starts must be a WarmStart on the columns for each target")
        if self.training_range is not None:
            self._settle(
                training_range=checks.parameter("training_range", self.training_range, (2, inputs))
            )
        if self.support is not None and len(self.support.origins) != inputs:
            raise ValueError(f"support must describe the system's {inputs} inputs")
        if self.validity is None:
            self._settle(validity=self._usual_validity())
        if not isinstance(self.validity, Validity):
            raise ValueError(f"validity must be a Validity, not {type(self.validity).__name__}")
        counts = len(self.columns), len(self.targets)
        if (len(self.validity.columns), len(self.validity.targets)) != counts:
            raise ValueError("validity must describe {} columns and {} targets".format(*counts))

    def _usual_validity(self) -> Validity:
        ranges, known = self.input_ranges
        ends: dict[int, list[float]] = {}
        for source, own, is_known in zip(self.encoding.sources, ranges.T, known, strict=True):
            ends.setdefault(source.column, []).extend([*own, *UNKNOWN_RANGE * (not is_known)])
        columns = [
            ColumnValidity(observed=None if name in self.categories else (min(own), max(own)))
            for at, name in enumerate(self.columns)
            for own in [ends.get(at, UNKNOWN_RANGE)]
        ]
        targets = [ColumnValidity(observed=UNKNOWN_RANGE)] * len(self.targets)
        return Validity(tuple(columns), tuple(targets))

    @cached_property
    def input_ranges(self) -> tuple[Array, Array]:
        """(2, inputs) from training, the variables or the sets, and which of them mean something.

        A lone set says nothing of its input's range.
        """
        system = self.system
        if self.training_range is not None:
            return self.training_range, np.ones(system.n_inputs, bool)
        several = np.bincount(system.sets.inputs, minlength=system.n_inputs) > 1
        return system.plotted_ranges.T, several | (system.input_ranges is not None)

    @cached_property
    def encoding(self) -> Encoding:
        parts = self.columns, self.categories, self.lags, self.baseline, self.filters
        return Encoding(*parts, gaps=self.dynamics is not None, order=self.system.input_names)

    @cached_property
    def output_bounds(self) -> Array:
        """(2, targets): what no prediction passes, by `bounds` or by the system's own."""
        ends = np.tile([[-np.inf], [np.inf]], len(self.targets))
        ends = ends if self.baseline else self.system.bounds
        return ends if self.bounds is None else ends.clip(*self.bounds)

    @cached_property
    def has_no_encoding(self) -> bool:
        """Whether the system takes the user's rows as they are, and its output is the answer."""
        return self.columns == self.system.input_labels and not (
            self.categories or self.lags or self.baseline or self.filters or self.bounds
        )

    @property
    def is_sequential(self) -> bool:
        """Whether it was fitted to consecutive rows, of which some may have been unmeasured."""
        return bool(self.lags) or self.dynamics is not None

    @property
    def free_columns(self) -> tuple[str, ...]:
        """The columns of numbers that a sensor's correction may depend on."""
        return tuple(name for name in self.encoding.numbers if name not in self.monotonic)

    @property
    def block_rows(self) -> int:
        """So many rows are converted at a time."""
        width = max(self.system.n_inputs, len(self.columns))
        return max(BLOCK_VALUES // width, 2 * self.encoding.max_lag, 1)

    def predict(self, X: Any, n_threads: int | None = None, *, history: Any = None) -> Array:
        """The prediction for each row.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        n_threads : int, optional
            Every processor if omitted.
        history : like X, optional
            The rows before X. Before the earliest row, the process is taken to have stood still.

        Returns
        -------
        (rows,) or (rows, outputs) array
            NaN, with one WildValueWarning, where a row needs an invalid reading such as -9999.

        Raises
        ------
        ValueError
            If the shape is wrong, a reading is not finite, or a category is new.
        """
        if self.has_no_encoding:
            check, system = self.validity.check, self.system
            if type(X) is np.ndarray and X.size < FEW_VALUES and check.passes(X):
                return system.predict(X, n_threads)
            with suppress(InvalidReading):
                rows = ValidRows(X, system.n_inputs, system.input_names, check)
                return system._run(kernels.active.PREDICTION, rows, n_threads)[0]
        return map_rows(
            self, lambda table, inputs: self.output(table, inputs, n_threads), X, history
        )

    def predict_interval(
        self, X: Any, coverage: float = 0.9, n_threads: int | None = None, *, history: Any = None
    ) -> tuple[Array, Array]:
        """The interval in which each row's measurement is expected to fall.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        coverage : float
            The share of measurements that the intervals are to hold.
        n_threads : int, optional
            Every processor if omitted.
        history : like X, optional
            The rows before X. Before the earliest row, the process is taken to have stood still.

        Returns
        -------
        low, high : arrays shaped like the predictions

        Raises
        ------
        ValueError
            As `predict` does, or if the model has no calibration.
        """
        half = map_rows(self, lambda _, inputs: self.half_width(inputs, coverage), X, history, 0.0)
        middle = self.predict(X, n_threads, history=history)
        low, high = middle - half, np.add(middle, half, out=half)
        if np.isfinite(self.output_bounds).any():
            low, high = (end.clip(*self.output_bounds, out=end) for end in (low, high))
        return low, high

    def outside(
        self, X: Any, margin: float = 0.0, *, history: Any = None, n_threads: int | None = None
    ) -> Array:
        """Which rows are unlike the training rows, or need a reading that is invalid.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        margin : float
            How much further still counts as inside, as a share of an input's range.
        history : like X, optional
            The rows before X. Before the earliest row, the process is taken to have stood still.
        n_threads : int, optional
            Every processor if omitted.

        Returns
        -------
        (rows,) array of bool

        Raises
        ------
        ValueError
            As `predict` does, or if the model has no training range.
        """
        limit, check = 1 + 2 * checks.real("margin", margin, 0, closed=True), self._fitted_check()
        if self.has_no_encoding:
            rows = ValidRows(X, len(self.columns), self.system.input_names, self.validity.check)
            found = np.empty(rows.count, bool)

            def work(start: int, stop: int) -> None:
                np.greater(check.scores(rows.take(start, stop)), limit, out=found[start:stop])

            with suppress(InvalidReading):
                over_rows(work, rows.count, len(self.columns), 2 * len(self.columns), n_threads)
                return found

        def is_outside(table: Array, inputs: Array) -> Array:
            return np.maximum(check.scores(inputs), self.baseline_novelty(table)) > limit

        return map_rows(self, is_outside, X, history, True)

    def novelty(self, X: Any, *, history: Any = None) -> Novelty:
        """How unlike the training rows each row is, and which columns make it so.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        history : like X, optional
            The rows before X. Before the earliest row, the process is taken to have stood still.

        Returns
        -------
        Novelty
            Its `score` is above 1 where the row is `outside`.

        Raises
        ------
        ValueError
            As `predict` does, or if the model has no training range.
        """
        check, columns = self._fitted_check(), [source.column for source in self.encoding.sources]

        def by_column(table: Array, inputs: Array) -> Array:
            found = np.zeros(table.shape[::-1])
            for column, terms in zip(columns, check.terms(inputs).max(axis=1).T, strict=True):
                np.maximum(found[column], terms, out=found[column])
            if self.baseline:
                found[self.columns.index(self.baseline)] = self.baseline_novelty(table)
            return found.T

        contributions = map_rows(self, by_column, X, history, np.inf)
        return Novelty(contributions.max(axis=1), contributions, self.columns)

    def invalid(self, X: Any, *, history: Any = None) -> Array:
        """Which rows need a reading that `validity` does not allow.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, columns)
            Named columns are matched by name. With lags, the rows are consecutive.
        history : like X, optional
            The rows before X. Before the earliest row, the process is taken to have stood still.

        Returns
        -------
        (rows,) array of bool

        Raises
        ------
        ValueError
            If the shape is wrong, a reading is not finite, or a category is new.
        """
        return map_rows(self, lambda table, _: np.zeros(len(table), bool), X, history, True)

    def with_rules(self, text: str) -> Self:
        """This model with other rules, such as its own text after an edit.

        It keeps its columns, categories, dynamics, baseline and ranges. Its intervals stay those
        of the old rules, and it no longer claims to be monotonic.

        Parameters
        ----------
        text : str
            As `system.describe` writes it, with the same inputs in the same order.

        Returns
        -------
        Predictor

        Raises
        ------
        ValueError
            If the text cannot be read, or declares other inputs.
        """
        system, own = FuzzySystem.from_text(text), self.system
        if system.input_labels != own.input_labels:
            raise ValueError(f"the text must declare the inputs {', '.join(own.input_labels)}")
        if system.defuzzifier != own.defuzzifier and "defuzzifier" not in text:
            raise ValueError(f"the text has lost its line 'defuzzifier {own.defuzzifier}'")
        system = replace(system, input_names=own.input_names)
        return replace(self, system=system, monotonic={}, warm_starts=())

    def screened(self, table: Array) -> Array:
        """The readings that `validity` allows.

        Parameters
        ----------
        table : (rows, columns) array
            From `encoding.table`.

        Returns
        -------
        (rows, columns) array
            The table, or a copy of it with NaN for each invalid reading.
        """
        check = self.validity.check
        return table if check.passes(table) else np.where(check.faults(table), np.nan, table)

    def has_all(self, table: Array, inputs: Array) -> Array:
        """Which rows have all that `output` needs.

        Parameters
        ----------
        table : (rows, columns) array
            From `encoding.table`.
        inputs : (rows, inputs) array
            From `encoding.inputs`.

        Returns
        -------
        (rows,) array of bool
        """
        complete = ~np.isnan(inputs.min(axis=1))
        if self.baseline is None:
            return complete
        return complete & ~np.isnan(table[:, self.columns.index(self.baseline)])

    def output(self, table: Array, inputs: Array, n_threads: int | None = None) -> Array:
        """The predictions for rows of a table and their inputs.

        Parameters
        ----------
        table : (rows, columns) array
            From `encoding.table`.
        inputs : (rows, inputs) array
            From `encoding.inputs`, with no NaN.
        n_threads : int, optional

        Returns
        -------
        (rows,) or (rows, outputs) array
        """
        result = self.system.predict(inputs, n_threads)
        if self.baseline is not None:
            result = (table[:, self.columns.index(self.baseline)] - result.T).T
        return result if self.bounds is None else result.clip(*self.bounds)

    def half_width(self, inputs: Array, coverage: float = 0.9) -> Array:
        """Half the width of each row's prediction interval.

        Parameters
        ----------
        inputs : (rows, inputs) array
            From `encoding.inputs`, with no NaN.
        coverage : float

        Returns
        -------
        array shaped like the predictions
        """
        if self.calibration is None:
            raise ValueError(
                "this model has no calibration, so it gives no intervals; "
                "fit a FuzzyRegressor with calibrate=True on at least 10 rows"
            )
        half = self.calibration.quantile(coverage) * self.error_scale(inputs)
        return half.ravel() if self.system.n_outputs == 1 else half

    def error_scale(self, inputs: Array) -> Array:
        """The calibration's scale, widened where a row is novel.

        Parameters
        ----------
        inputs : (rows, inputs) array
            From `encoding.inputs`, with no NaN.

        Returns
        -------
        (rows, outputs) array
        """
        scale = np.ones((len(inputs), self.system.n_outputs))
        if self.calibration is not None:
            scale = self.calibration.scale(inputs)
        if self.training_range is not None:
            with np.errstate(over="ignore"):
                scale *= 1 + WIDENING * (self.support_check.scores(inputs)[:, None] - 1).clip(0)
        return scale

    @cached_property
    def support_check(self) -> Any:
        """The kernel for novelty. An unfitted system has only the ranges that it declares."""
        is_known = self.training_range is not None or self.system.input_ranges is not None
        support = self.support or Support.of_ranges(self.system.n_inputs)
        return support.check(self.input_ranges[0] if is_known else None)

    @cached_property
    def baseline_range(self) -> tuple[float, float]:
        """Where the baseline lay in training, with the slack that a physical model deserves."""
        at = self.columns.index(self.baseline) if self.baseline else None
        observed = None if at is None else self.validity.columns[at].observed
        if self.support is None or observed is None or not observed[0] < observed[1]:
            return -np.inf, np.inf
        return widened(*observed, BASELINE_SLACK)

    def baseline_novelty(self, table: Array) -> Array:
        """As for an input beyond its range, or 0.

        Parameters
        ----------
        table : (rows, columns) array
            From `encoding.table`.

        Returns
        -------
        (rows,) array
        """
        low, high = self.baseline_range
        if not (self.baseline and np.isfinite(high - low)):
            return np.zeros(len(table))
        ratios = np.abs(2 * table[:, self.columns.index(self.baseline)] - low - high) / (high - low)
        return np.where(ratios > 1, ratios, 0)

    def _fitted_check(self) -> Any:
        if self.training_range is None:
            raise ValueError("this model has no training range, as it was not fitted to data")
        return self.support_check

    def remember(self, table: Array, earlier: Array | None = None) -> Array:
        """The last rows, as many as the lags and filters of the next row reach.

        Parameters
        ----------
        table : (rows, columns) array
            From `encoding.table`.
        earlier : array, optional
            What this returned for the rows before.

        Returns
        -------
        (rows, columns) array
        """
        max_lag = self.encoding.max_lag
        rows = table[max(len(table) - max_lag, 0) :]
        rows = np.concatenate([rows] if earlier is None else [earlier, rows])
        return rows[max(len(rows) - max_lag, 0) :]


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

"""The arguments of `fit`, checked and turned into the numbers that a solver takes."""

import hashlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Number
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from .. import __version__
from ..data.held_values import without_repeats
from ..model import checks
from ..model.checks import Array
from ..model.encoding import MAX_LAG, Encoding, is_named, label
from ..model.rows import Rows, column_labels, default_names
from ..model.sampling import seconds_of

MAX_CATEGORIES = 100
FEWEST_GROUPS = 3
LENIENT = {"dtype": np.float64, "ensure_all_finite": False}


class InputTable(NamedTuple):
    """The user's X, as model/encoding.py describes."""

    values: Array
    names: tuple[str, ...] | None
    categories: dict[str, tuple[str, ...]]
    seconds: Array | None = None
    """The time of each row, where lags are to be counted on a grid in time."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.names or default_names("x", self.values.shape[1])

    def without(self, name: str) -> "InputTable":
        at, columns = self.columns.index(name), self.columns
        values = np.delete(self.values, at, axis=1)
        return self._replace(values=values, names=columns[:at] + columns[at + 1 :])


def read_inputs(X: Any, *, gaps: bool = False) -> InputTable:
    """Text and categorical columns of a data frame are categories. With `gaps`, NaN is allowed."""
    if isinstance(X, InputTable):
        return X
    # One kind of sparse array is also a mapping; check_array refuses it below.
    labels = column_labels(X)
    if not (is_named(X) and labels and all(isinstance(name, str) for name in labels)):
        values = check_array(X, input_name="X", **LENIENT)
        Rows(values, values.shape[1], None, gaps=gaps).require_finite(0, len(values))
        return InputTable(values, None, {})
    names = checks.names("X", labels, len(labels)) or ()
    categories = {name: found for name in names if (found := _categories(name, X[name]))}
    values = Encoding(names, categories, {}, gaps=gaps).table(X)
    if not len(values):
        raise ValueError("X has no rows")
    return InputTable(values, names, categories)


def columns_for(init: Any, X: Any) -> Any:
    """If X has every input of a system by name, only those columns, as `predict` takes them."""
    names, labels = getattr(init, "input_names", None), column_labels(X)
    if not names or not {*names} < {*labels}:
        return X
    own = [name for name in labels if name in names]
    return {name: X[name] for name in own} if isinstance(X, Mapping) else X[own]


def _categories(name: str, column: Any) -> tuple[str, ...]:
    cells = np.asarray(column)
    if not str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum")):
        if cells.dtype.kind not in "OUT":
            return ()
        distinct = {value for value in cells.tolist() if label(value) is not None}
        texts = sorted(value for value in distinct if isinstance(value, str))
        if not texts:
            return ()
        if any(isinstance(value, Number) for value in distinct):
            raise ValueError(f"X[{name!r}] mixes numbers with text, such as {texts[0]!r}")
        words = [text for text in texts if not _is_number(text)]
        if len(texts) - len(words) > max(len(words), 10):
            raise ValueError(
                f"X[{name!r}] holds numbers as text"
                + (f", and also {words[0]!r}" if words else "")
                + "; convert it to numbers, or to the category dtype if they are codes"
            )
    found = sorted({text for value in set(cells.tolist()) if (text := label(value))})
    if len(found) > MAX_CATEGORIES or len(found) == len(cells) > 10:
        raise ValueError(
            f"X[{name!r}] has {len(found):,} categories in {len(cells):,} rows, too many to learn "
            f"from (the limit is {MAX_CATEGORIES}); leave it out if it only identifies the rows"
        )
    return tuple(found)


def more_categories(known: Mapping[str, tuple[str, ...]], X: Any) -> dict[str, tuple[str, ...]]:
    """`known`, each followed by those that a data frame has for the first time."""
    found = dict(known)
    for name in known.keys() & set(column_labels(X)):
        seen = {
            text for value in set(np.asarray(X[name], object).tolist()) if (text := label(value))
        }
        found[name] += tuple(sorted(seen - set(known[name])))
        if len(found[name]) > MAX_CATEGORIES:
            raise ValueError(
                f"X[{name!r}] brings the categories past the limit of {MAX_CATEGORIES}"
            )
    return found


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def read_targets(
    y: Any, rows: int, *, sparse: bool = False
) -> tuple[Array, tuple[str, ...] | None]:
    """(rows, outputs), and the outputs' names if they have any. If `sparse`, it may hold NaN."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    names = tuple(column_labels(y) or [getattr(y, "name", None)])
    values = check_array(y, ensure_2d=False, input_name="y", **LENIENT)
    missing = np.isnan(values) & sparse
    checks.finite("y", np.where(missing, 0, values))
    for row in np.flatnonzero(np.ptp(missing.reshape(len(values), -1) * 1, axis=1))[:1]:
        raise ValueError(
            f"row {row} of y has only some of its targets; fit a model for each target that is "
            "measured at its own times"
        )
    if len(values) != rows:
        raise ValueError(f"y has {len(values)} rows, but X has {rows}")
    named = all(isinstance(name, str) and name for name in names)
    return values.reshape(rows, -1), names if named else None


def read_rows(X: Any, y: Any, lags: Any) -> tuple[InputTable, Array, tuple[str, ...] | None]:
    """The table, the targets and their names. With lags, a held measurement counts once."""
    table = read_inputs(X, gaps=is_auto(lags))
    if is_auto(lags) and table is not X:
        table = table._replace(seconds=seconds_of(X, "X"))
    Y, targets = read_targets(y, len(table.values), sparse=lags is not None)
    if np.isnan(Y).all():
        raise ValueError("y is NaN in every row, so there is no measurement to learn from")
    return table, Y if lags is None else without_repeats(Y), targets


def target_labels(names: tuple[str, ...] | None, count: int) -> tuple[str, ...]:
    return names or (("y",) if count == 1 else default_names("y", count))


def read_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = checks.finite("sample_weight", sample_weight)
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight must have shape ({rows},), not {weights.shape}")
    weights = checks.parameter("sample_weight", weights, (rows,), ">= 0")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be non-zero")
    return weights


def read_groups(groups: Any, weights: Array) -> Array | None:
    """A number for each row's label."""
    if groups is None:
        return None
    cells = np.asarray(groups, object)
    if cells.shape != weights.shape:
        raise ValueError(
            f"groups must have shape {weights.shape}, a label for each row, not {cells.shape}"
        )
    labels = [label(value) for value in cells.tolist()]
    if None in labels:
        raise ValueError(f"row {labels.index(None)} of groups has no label")
    numbers = np.unique(np.array(labels), return_inverse=True)[1]
    if (count := len(np.unique(numbers[weights > 0]))) < FEWEST_GROUPS:
        raise ValueError(f"groups has {count} labels, and holding out takes {FEWEST_GROUPS}")
    return numbers


def column_name(argument: str, key: Any, columns: tuple[str, ...]) -> str:
    """The column with that name, or at that position."""
    if isinstance(key, Integral) and -len(columns) <= int(key) < len(columns):
        return columns[int(key)]
    if not isinstance(key, str) or key not in columns:
        raise ValueError(
            f"{argument} names the column {key!r}, but X has {', '.join(map(repr, columns[:20]))}"
        )
    return key


def is_auto(lags: Any) -> bool:
    return isinstance(lags, str) and lags == "auto"


def read_lags(lags: Any, table: InputTable) -> dict[str, tuple[int, ...]]:
    """A number n stands for 0 to n; given alone, it applies to every column of numbers."""
    if lags is None or is_auto(lags):
        return {}
    if isinstance(lags, str):
        raise ValueError(f'lags must be "auto", a number, a list or a dict, not {lags!r}')
    if not isinstance(lags, Mapping):
        lags = {name: lags for name in table.columns if name not in table.categories}
    found = {}
    for key, own in lags.items():
        if not isinstance(own, Iterable):
            own = range(checks.whole("lags", own, 0, MAX_LAG) + 1)
        steps = tuple(sorted({checks.whole("lags", lag, 0, MAX_LAG) for lag in own}))
        if not steps:
            raise ValueError(f"lags lists nothing for the column {key!r}")
        found[column_name("lags", key, table.columns)] = steps
    checks.within_limits(1, max(1, sum(map(len, found.values()))))
    return {name: steps for name, steps in found.items() if steps != (0,)}


def provenance_of(random_state: Any, rows: int, data_sha256: str) -> dict[str, Any]:
    seed = int(random_state) if isinstance(random_state, Integral) else None
    return {"version": __version__, "seed": seed, "rows": rows, "data_sha256": data_sha256}


def digest(*arrays: Array) -> str:
    total = hashlib.sha256()
    for array in arrays:
        total.update(np.ascontiguousarray(array).data)
    return total.hexdigest()

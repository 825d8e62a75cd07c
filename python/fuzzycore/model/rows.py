"""Users' rows of inputs, in whatever container, handed over a slice at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import checks
from .checks import Array


class Rows:
    """An array, a data frame or a mapping of columns. The whole is never copied.

    With `names`, named columns are matched by name and any others are ignored. With `gaps`, NaN
    passes for finite.
    """

    def __init__(
        self,
        X: Any,
        n_inputs: int,
        names: Sequence[str] | None,
        argument: str = "X",
        gaps: bool = False,
    ) -> None:
        self.argument, self.names, self.gaps = argument, names, gaps
        self._array: Array | None = None
        if type(X) is np.ndarray or not (isinstance(X, Mapping) or hasattr(X, "columns")):
            self._array = checks.as_numbers(argument, X)
            shape = self._array.shape
        else:
            self._columns = self._select(X, n_inputs)
            shapes = {column.shape for column in self._columns}
            if len(shapes) > 1:
                raise ValueError(f"the columns of {argument} differ in shape: {sorted(shapes)}")
            shape = (*next(iter(shapes), (0,)), len(self._columns))
        if len(shape) != 2 or shape[1] != n_inputs:
            hint = "; for one row use predict_one" if shape == (n_inputs,) else ""
            raise ValueError(f"{argument} must have shape (rows, {n_inputs}), not {shape}{hint}")
        self.count: int = shape[0]

    def _select(self, X: Any, n_inputs: int) -> list[Array]:
        labels = column_labels(X)
        wanted = self.names or default_names("x", n_inputs)
        by_name = self.names and any(isinstance(label, str) for label in labels)
        if by_name or isinstance(X, Mapping) or set(wanted) <= set(labels):
            present = set(labels)
            if missing := [name for name in wanted if name not in present]:
                raise ValueError(
                    f"{self.argument} lacks the input {', '.join(map(repr, missing))}; "
                    f"it has {', '.join(map(repr, labels[:20]))}"
                )
        else:
            wanted = labels
        if len(set(labels)) < len(labels):
            for name in wanted:
                if labels.count(name) > 1:
                    raise ValueError(f"{self.argument} has the column {name!r} twice")
        self.names = wanted
        return [checks.as_numbers(f"{self.argument}[{name!r}]", X[name]) for name in wanted]

    def take(self, start: int, stop: int) -> Array:
        """Those rows as float64, of any strides."""
        if self._array is None:
            return np.array([column[start:stop] for column in self._columns], np.float64).T
        part = self._array[start:stop]
        return part if part.dtype == np.float64 and part.flags.aligned else part.astype(np.float64)

    def blocks(self, step: int) -> Iterator[Array]:
        """Finite rows, `step` at a time. No rows make one empty block."""
        for start in range(0, max(self.count, 1), step):
            self.require_finite(start, start + step)
            yield self.take(start, start + step)

    def require_finite(self, start: int, stop: int) -> None:
        part = self.take(start, stop)
        for row, column in np.argwhere(np.isinf(part) if self.gaps else ~np.isfinite(part))[:1]:
            name = f" ({self.names[column]!r})" if self.names else ""
            raise ValueError(
                f"{self.argument} must be finite, but row {start + row}, column {column}{name} "
                f"is {checks.show_number(part[row, column])}"
            )


def column_labels(X: Any) -> list[Any]:
    """Those of a mapping or of a pandas, polars or pyarrow frame. Anything else has none."""
    if isinstance(X, Mapping):
        return list(X.keys())
    if hasattr(X, "num_columns"):  # Arrow keeps a pandas index as a column
        return [name for name in X.column_names if not name.startswith("__index_level_")]
    return list(getattr(X, "columns", ()))


def one_row(x: Any, n_inputs: int, names: Sequence[str] | None) -> Rows:
    """A sequence, a mapping by name, or a pandas Series."""
    if isinstance(x, Mapping):
        return Rows({name: [value] for name, value in x.items()}, n_inputs, names, "x")
    if hasattr(x, "to_frame") and hasattr(x, "index"):
        return Rows(x.to_frame().T, n_inputs, names, "x")
    row = checks.as_numbers("x", x)
    if row.shape != (n_inputs,):
        raise ValueError(f"x must have shape ({n_inputs},), one value per input, not {row.shape}")
    return Rows(row[None], n_inputs, names, "x")


def default_names(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))

"""A Predictor's way through the user's rows: a block at a time, and past invalid readings."""

import warnings
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .checks import Array
from .history import History
from .rows import Rows
from .validity import FAULTS, WildValueWarning


def map_rows(
    model: Any, answer: Callable[[Array, Array], Array], X: Any, history: Any, invalid: Any = np.nan
) -> Array:
    """The answers for all rows, which are converted a block at a time.

    A row that needs an invalid reading gets `invalid`, with a warning if that is NaN.
    """
    step = model.block_rows
    if model.has_no_encoding and model.system.input_names is None:
        rows = Rows(X, len(model.columns), None, gaps=model.encoding.gaps)  # by position
        count, tables = rows.count, rows.blocks(step)
    else:
        count, tables = model.encoding.tables(X, step)
    past = History(model.encoding, model.sampling)
    seconds = past.seconds_of(X, "X")
    start, unanswered, cause = 0, 0, ""
    for read in tables:
        table = model.screened(read)
        if not start and model.encoding.max_lag:
            _start(model, past, table, history)
        past.add(table, None if seconds is None else seconds[start : start + len(table)])
        inputs, good = table if model.has_no_encoding else past.inputs(), cast(Any, slice(None))
        may_lack = table is not read or past.has_gaps
        if may_lack and not (complete := _complete(model, read, table, inputs)).all():
            good, cause = complete, cause or _cause(model, read, ~complete, start)
            unanswered += int((~complete).sum())
        part = answer(table[good], inputs[good])
        if not start:
            result = np.empty((count, *part.shape[1:]), part.dtype)
        block = result[start : start + len(table)]
        if len(part) < len(block):
            block[:] = invalid
        block[good] = part
        start += len(table)
    if unanswered and invalid != invalid:
        warnings.warn(
            f"{unanswered:,} of {count:,} rows need an invalid reading, so their prediction "
            f"is NaN: {cause}",
            WildValueWarning,
            stacklevel=4,
        )
    return result


def _complete(model: Any, read: Array, table: Array, inputs: Array) -> Array:
    """Filters bridge a failed reading as they do a gap, but its own row gets no answer."""
    complete, filtered = model.has_all(table, inputs), model.encoding.filtered_columns
    if table is read:
        return complete
    return complete & (np.isnan(table[:, filtered]) == np.isnan(read[:, filtered])).all(axis=1)


def _cause(model: Any, table: Array, lacking: Array, start: int) -> str:
    faults = model.validity.check.faults(table)
    faults = faults * ~np.isin(model.columns, list(model.encoding.unused))
    for row, q in np.argwhere(faults * lacking[:, None] if model.filters else faults)[:1]:
        reading = f"{model.columns[q]} = {table[row, q]:.10g}"
        return f"in row {start + row}, {reading} {FAULTS[faults[row, q]]}"
    return "the history holds one, or a lag reaches across a stop"


def _start(model: Any, past: History, table: Array, history: Any) -> None:
    earlier = table[:0]
    if history is not None:
        earlier = model.screened(model.encoding.table(history, argument="history"))
    past.stand_still(earlier if len(earlier) else table)
    if len(earlier):
        past.add(earlier, past.seconds_of(history, "history"))


class InvalidReading(Exception):
    pass


class ValidRows(Rows):
    """Checks each slice in the thread that predicts it, while it is still in the cache."""

    def __init__(self, X: Any, n_inputs: int, names: tuple[str, ...] | None, check: Any) -> None:
        super().__init__(X, n_inputs, names)
        self.check = check

    def take(self, start: int, stop: int) -> Array:
        if not self.check.passes(part := super().take(start, stop)):
            raise InvalidReading
        return part

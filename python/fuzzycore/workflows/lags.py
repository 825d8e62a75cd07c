"""The lags of a table's inputs, and the rows that a model with lags can learn from."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..formats.tables import Table, TrainingRows
from ..formats.tables.times import require_oldest_first
from ..model import checks
from ..model.checks import Array
from ..model.encoding import MAX_LAG

Lags = dict[str, tuple[int, ...]]


def lags_by_input(given: Any, table: Table, rows: TrainingRows, baseline: str | None) -> Lags:
    """`given` is the `lags` of `fit`. The result names columns as the table spells them."""
    if not isinstance(given, Mapping):
        given = {} if given is None else {"": given}
    if given:
        require_oldest_first(table)
    inputs = [name for name in rows.X if name != baseline]
    lags = {name: given[""] for name in inputs if "" in given and name not in rows.categorical}
    for name in filter(None, given):
        if table.find(name) not in inputs:
            raise ValueError(f"--lags names {name!r}, which is not among {', '.join(inputs)}")
        lags[table.find(name)] = given[name]
    return {name: _steps(own) for name, own in lags.items()}


def _steps(lags: Any) -> tuple[int, ...]:
    if isinstance(lags, str) or not isinstance(lags, Iterable) or not (steps := set(lags)):
        return tuple(range(checks.whole("lags", lags, 0, MAX_LAG) + 1))
    return tuple(sorted(checks.whole("lags", lag, 0, MAX_LAG) for lag in steps))


def consecutive_rows(rows: TrainingRows, lags: Lags) -> tuple[pd.DataFrame, pd.Series, Array]:
    """X and y for every row of the table, and a mask of those that have all that they need.

    To close the gaps would shift the lags. So gaps are filled, and the mask, used as the sample
    weight, keeps the filling from being learned.
    """
    X, y = rows.every_row[list(rows.X)].copy(), rows.every_row[rows.y.name]
    usable = y.notna().to_numpy(copy=True)
    for name in X:
        for lag in lags.get(name, (0,)):
            usable &= X[name].notna().shift(lag, fill_value=False).to_numpy(bool)
    if usable.sum() < 2:
        raise ValueError("fewer than two rows have all the earlier values that --lags asks for")
    for name in X:
        read = np.any([np.roll(usable, -lag) for lag in lags.get(name, (0,))], axis=0)
        X[name] = X[name].where(read).ffill().bfill()
    return X.astype(dict.fromkeys(rows.categorical, "category")), y.ffill().bfill(), usable

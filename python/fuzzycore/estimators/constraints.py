"""`monotonic_cst` and `bounds`, checked against the user's columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..learning.settings import FitSettings
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.validity import read_limits
from .training_rows import InputTable, column_name


def read_monotonic(constraints: Any, table: InputTable) -> dict[str, int]:
    """1 or -1 by the name of each column that is constrained."""
    if constraints is None:
        return {}
    if hasattr(constraints, "to_dict"):  # a pandas Series
        constraints = constraints.to_dict()
    if not isinstance(constraints, Mapping):
        if np.shape(np.asarray(constraints, object)) != (len(table.columns),):
            raise ValueError(
                f"monotonic_cst must be a dict by column, or a list with an entry for each of the "
                f"{len(table.columns)} columns of X, not {constraints!r}"
            )
        constraints = dict(zip(table.columns, constraints, strict=True))
    found = {}
    for key, sign in constraints.items():
        name = column_name("monotonic_cst", key, table.columns)
        if np.ndim(sign) or sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst must be 1, -1 or 0 for {name!r}, not {sign!r}")
        if sign and name in table.categories:
            raise ValueError(f"monotonic_cst names {name!r}, whose categories have no order")
        found[name] = int(sign)
    return {name: sign for name, sign in found.items() if sign}


def require_room_in_bounds(bounds: Any, Y: Array) -> None:
    low, high = read_limits("bounds", bounds)
    if len(known := Y[~np.isnan(Y)]) and (known.max() < low or known.min() > high):
        raise ValueError(
            f"the bounds {low:g} to {high:g} leave out every target, "
            f"as those run from {known.min():.6g} to {known.max():.6g}"
        )


def for_inputs(settings: FitSettings, monotonic: dict[str, int], encoding: Encoding) -> FitSettings:
    """Every lag and filter of a column has that column's constraint."""
    signs = [monotonic.get(encoding.columns[source.column], 0) for source in encoding.sources]
    return replace(settings, monotonic_cst=signs)

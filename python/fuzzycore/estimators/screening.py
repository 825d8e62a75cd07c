"""Deciding which of the readings given to `fit` are valid, and telling the user."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.failed_readings import Doubt, decide_validity
from ..model import checks
from ..model.checks import Array
from ..model.validity import (
    ColumnValidity,
    Validity,
    WildValueWarning,
    compile_check,
    read_limits,
)
from .training_rows import InputTable, column_name

MOST_NAMED = 5  # columns, in a warning


class Screened(NamedTuple):
    """Training rows, with NaN for each invalid reading."""

    table: InputTable
    Y: Array
    validity: Validity


class Screen(NamedTuple):
    """The arguments of the same names."""

    screen: bool
    missing_codes: Any
    valid_ranges: Any

    def given(self, table: InputTable, targets: Sequence[str]) -> list[ColumnValidity]:
        """What the user has said of each column, and then of each target."""
        if not isinstance(self.screen, bool | np.bool_):
            raise ValueError(f"screen must be True or False, not {self.screen!r}")
        if not isinstance(self.valid_ranges, Mapping | None):
            raise ValueError(f"valid_ranges must be a dict by column, not {self.valid_ranges!r}")
        limits = {}
        for key, pair in (self.valid_ranges or {}).items():
            name = key if key in targets else column_name("valid_ranges", key, table.columns)
            if name in table.categories:
                raise ValueError(f"valid_ranges names {name!r}, which holds categories")
            limits[name] = read_limits(f"valid_ranges[{key!r}]", pair)
        codes = checks.finite(
            "missing_codes", () if self.missing_codes is None else self.missing_codes
        )
        return [
            ColumnValidity()
            if name in table.categories
            else ColumnValidity().overruled(limits.get(name), codes.ravel().tolist())
            for name in (*table.columns, *targets)
        ]

    def apply(self, table: InputTable, Y: Array, targets: Sequence[str], used: Array) -> Screened:
        """Only the rows that are `used` are evidence, and only they are reported."""
        cells, names = np.hstack([table.values, Y]), (*table.columns, *targets)
        columns = self.given(table, targets)
        if self.screen:
            categorical = [at for at, name in enumerate(table.columns) if name in table.categories]
            rows = np.flatnonzero(used)
            columns, doubts = decide_validity(cells[rows], columns, Y.shape[1], categorical)
            warn_of_failed_readings(cells[rows], rows, names, columns, doubts, stacklevel=5)
        width = len(table.columns)
        validity = Validity(tuple(columns[:width]), tuple(columns[width:]))
        faults = compile_check(columns).faults(cells)
        if not faults.any():
            return Screened(table, Y, validity)
        cells[faults > 0] = np.nan
        return Screened(table._replace(values=cells[:, :width]), cells[:, width:], validity)


def warn_of_failed_readings(
    cells: Array,
    numbers: Array,
    names: Sequence[str],
    decided: Sequence[ColumnValidity],
    doubts: Sequence[Doubt],
    stacklevel: int,
) -> None:
    """One warning on the readings that the user had not named, in rows known by `numbers`."""
    given = [ColumnValidity(own.limits, own.missing) for own in decided]
    failed = compile_check(decided).faults(cells) > compile_check(given).faults(cells)
    parts = []
    if count := int(failed.any(axis=1).sum()):
        firsts = [(failed[:, q].argmax(), q) for q in range(len(names)) if failed[:, q].any()]
        causes = (f"{names[q]} = {cells[r, q]:g} in row {numbers[r]}" for r, q in firsts)
        parts.append(
            f"{count:,} of {len(cells):,} rows hold a failed reading: "
            f"{', '.join(list(causes)[:MOST_NAMED])}. They were left out; if they are real, give "
            "valid_ranges that admit them, or screen=False"
        )
    for doubt in doubts[:MOST_NAMED]:
        name = names[doubt.suspect.column]
        if doubt.suspect.among(cells[:, doubt.suspect.column]).any():
            real, failed_ = ({name: doubt.limits(real=real)} for real in (True, False))
            parts.append(
                f"{doubt.describe(name)}. Those rows were {'kept' if doubt.is_kept else 'left out'}"
                f"; settle it with valid_ranges={real} if it is real, or {failed_} if not"
            )
    if parts:
        warnings.warn(". ".join(parts), WildValueWarning, stacklevel=stacklevel)

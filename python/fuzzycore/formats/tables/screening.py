"""Telling measurements from missing-value codes and from values outside a valid range."""

from typing import Any

import numpy as np

from ...model.checks import Array
from ...model.codes import HUGE, USUAL_CODES, could_be_code, is_among
from .cells import is_number
from .table import Table

FAULTS = ("", "is not a number", "is a missing-value code", "is outside its valid range")
NOT_A_NUMBER, CODE, INVALID = 1, 2, 3


def screen(table: Table, name: str, trained: Any = None) -> tuple[Array, Array]:
    """A column's numbers, with NaN for each that is unusable, and each row's index into FAULTS.

    A usual code such as -9999 counts only where it lies far from the real values, and not on a
    side where the user has set a limit. `trained` is the least and the greatest real value; without
    it, they are taken from the column.
    """
    name, options = table.find(name), table.source.options
    values = table.numbers(name)
    faults = np.isnan(values).view(np.uint8)
    if faults.all():
        return values, faults
    bounds = [span for key, span in options.ranges.items() if name in table.like(key)]
    for low, high in bounds:
        faults[(values < low) | (values > high)] = INVALID
    codes = [float(c.replace(",", ".").replace("−", "-")) for c in options.missing if is_number(c)]
    if codes:
        faults[is_among(values, np.array(codes))] = CODE
    usual = _usual_codes(values, faults == 0, trained)
    for low, high in bounds:
        usual = usual[np.isinf(np.where(values[usual] < 0, low, high))]
    faults[usual] = CODE
    return (np.where(faults, np.nan, values) if faults.any() else values), faults


def _usual_codes(values: Array, usable: Array, trained: Any) -> Array:
    """The positions of the usual codes."""
    if trained is None:
        real = values[usable & ~could_be_code(values)]
        trained = (real.min(), real.max()) if len(real) else (0.0, 999.0)
    low, high = trained
    floor = low - (high - low) if low < 0 else 0.0
    far = np.flatnonzero((values < floor) | (values > high + (high - low)))
    huge = (np.abs(values[far]) >= HUGE) & (max(-low, high) < HUGE / 1e6)
    return far[is_among(values[far], USUAL_CODES) | huge]

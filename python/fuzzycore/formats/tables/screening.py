"""A column's validity under the user's --missing and --range, and its readings under that."""

import numpy as np
import pyarrow as pa

from ...model.checks import Array
from ...model.predictor import Predictor
from ...model.validity import ColumnValidity, with_usual_codes
from .cells import is_number, parse_numbers
from .table import Table


def with_options(
    table: Table, name: str, known: ColumnValidity | None = None, *, categorical: bool = False
) -> ColumnValidity:
    """What a model knows of the column `name`, if anything, overruled by the table's options."""
    name, options, known = table.find(name), table.source.options, known or ColumnValidity()
    if categorical:
        return known.overruled(missing=options.missing)
    spans = [span for key, span in options.ranges.items() if name in table.like(key)]
    written = pa.array(filter(is_number, options.missing), "str")
    codes = parse_numbers(written, "", lambda at: written[at].as_py()[-4]).tolist()
    return known.overruled(spans[-1] if spans else None, codes)


def columns_with_options(table: Table, predictor: Predictor) -> tuple[ColumnValidity, ...]:
    return tuple(
        own
        if name in predictor.encoding.unused
        else with_options(table, name, own, categorical=name in predictor.categories)
        for name, own in zip(predictor.columns, predictor.validity.columns, strict=True)
    )


def screen(table: Table, name: str, known: ColumnValidity | None = None) -> tuple[Array, Array]:
    """A column's numbers, with NaN for each that is invalid, and the fault of each.

    Unless something is `known` of the column, the usual codes are judged by its own readings.
    """
    values, validity = table.numbers(name), with_options(table, name, known)
    faults = (validity if known else with_usual_codes(validity, values)).faults(values)
    return (np.where(faults, np.nan, values) if faults.any() else values), faults

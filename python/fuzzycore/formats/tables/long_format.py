"""Recognising an export with one row per tag and time, to name the --pivot that it needs.

`columns` are a table's Arrow arrays by name, and `file` is its name.
"""

import re
import shlex
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import MAX_INPUTS
from .cells import as_text, is_text, is_time_stamp, matches, normalised

_TAG = re.compile(
    r"(tag|var|variable|parameter|signal|point|item|sensor|channel|field|metric)(name|id|path)?"
    r"|name|messstelle"
)
_VALUE = re.compile(
    r"(tag|var|variable|raw|real|float|num|numeric|process|point|item|mess)?(value|val|wert)"
    r"|reading|measurement"
)
QUALITY_NAME = re.compile(
    r"(opc|data|tag|value)?(quality|qualität|qual|qualifier|qc)(code|flag|status|detail|text)?s?|q"
)
FLAG_NAME = re.compile(
    r"(data|value|error|status)?flags?"
)  # which true may set for better or worse
STATUS_NAME = re.compile(r"(opc|tag|value)?status(code)?")  # which may also be a machine's state
VALID_NAME = re.compile(r"(is)?(valid|good)|validity")
INVALID_NAME = re.compile(r"(is)?(invalid|bad|questionable)")


def is_quality_name(name: str) -> bool:
    return any(
        kind.fullmatch(normalised(name))
        for kind in (QUALITY_NAME, FLAG_NAME, STATUS_NAME, VALID_NAME, INVALID_NAME)
    )


def refuse_if_tag(columns: dict[str, Any], name: str, file: str) -> None:
    """Raise if `name`, which is not a column, comes again and again in the cells of one."""
    for column, cells in columns.items():
        if is_text(cells):
            for found in pc.value_counts(cells.drop_null())[:MAX_INPUTS].to_pylist():
                if found["counts"] > 1 and normalised(found["values"]) == normalised(name):
                    _refuse(columns, file, column)


def refuse_if_values(columns: dict[str, Any], target: str, file: str) -> None:
    """Raise if `target` is the column that holds every tag's values.

    Two of three signs must show it: its name, that of a column of text, and that each time comes
    again with other labels while the table has no other numbers.
    """
    named = bool(_VALUE.fullmatch(normalised(target)))
    for column, cells in columns.items():
        if column != target and is_text(cells):
            signs = named + bool(_TAG.fullmatch(normalised(column)))
            if signs == 2 or (signs and _is_long(columns, column, target)):
                _refuse(columns, file, column, target)


def _is_long(columns: dict[str, Any], tag: str, value: str) -> bool:
    times = _time_columns(columns)
    if len(times) != 1 or tag in times or _numeric_columns(columns) != [value]:
        return False
    heads = (pc.utf8_trim_whitespace(as_text(columns[name][:100_000])) for name in (times[0], tag))
    stamps, tags = (pc.dictionary_encode(head).indices.to_numpy() for head in heads)
    pairs = len(np.unique([stamps, tags], axis=1).T)
    return bool(pairs > 0.9 * len(tags) and pairs > 1.5 * (stamps.max() + 1))


def _time_columns(columns: dict[str, Any]) -> list[str]:
    def holds_times(cells: Any) -> bool:
        sample = list(filter(None, as_text(cells[:200]).to_pylist()))
        return pa.types.is_temporal(cells.type) or sum(map(is_time_stamp, sample)) * 2 > len(sample)

    return [name for name, cells in columns.items() if holds_times(cells)]


def _numeric_columns(columns: dict[str, Any]) -> list[str]:
    times = _time_columns(columns)
    return [
        name
        for name, cells in columns.items()
        if matches(as_text(cells[:200]), r"[-+\d.,e ]*\d").mean() > 0.5
        and not (name in times or is_quality_name(name))
    ]


def _refuse(columns: dict[str, Any], file: str, tag: str, value: str | None = None) -> NoReturn:
    others = {name: cells for name, cells in columns.items() if name != tag}
    time = [*_time_columns(others), "TIME"][0]
    named = [name for name in others if _VALUE.fullmatch(normalised(name))]
    value = value or [*named, *_numeric_columns(columns), "VALUE"][0]
    raise ValueError(
        f"{file} has one row per tag and time, with the tags in {tag!r}; to give each tag a "
        f"column, pivot it with --pivot {shlex.quote(f'{time},{tag},{value}')}"
    )

"""Structured arrays of doubles as plain tables whose columns are named.

The columns are saved in the order of their names, and are matched by name when they are read. So
the order of the kernels' structs is no part of a checkpoint.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..model.checks import Array

# The saved name of any field that the code has since renamed, by its new name.
SAVED_AS: dict[str, str] = {}


@lru_cache(32)
def listing(dtype: np.dtype[Any]) -> str:
    """Each field's name and number of doubles, as in "band.count:1 past.0.slope_input:16"."""
    return " ".join(sorted(_spans(dtype)))


def to_table(array: Array) -> Array:
    """A copy with a row for each item, and its columns in the order of `listing`."""
    return as_doubles(array).take(_places(array.dtype, listing(array.dtype)), axis=-1)


def from_table(table: Array, fields: str, dtype: np.dtype[Any]) -> Array:
    """The items of a table whose columns are those `fields`, in any order."""
    places, array = _places(dtype, fields), np.empty(table.shape[:-1], dtype)
    if table.shape[-1] != len(places):
        raise ValueError("state does not fit this model")
    as_doubles(array)[..., places] = table
    return array


def as_doubles(array: Array) -> Array:
    """A view with each item's doubles along a last axis."""
    return array[..., None].view(np.float64)


@lru_cache(32)
def _places(dtype: np.dtype[Any], fields: str) -> Array:
    """Where in an item each column of a table with those `fields` belongs."""
    spans = _spans(dtype)
    if sorted(fields.split()) != sorted(spans):
        raise ValueError("state does not fit this model")
    return np.concatenate([spans[name] for name in fields.split()])


@lru_cache(32)
def _spans(dtype: np.dtype[Any]) -> dict[str, Array]:
    return dict(_fields(dtype))


def _fields(dtype: np.dtype[Any], path: str = "", start: int = 0) -> Iterator[tuple[str, Array]]:
    if dtype.base.fields is None:
        yield f"{path[1:]}:{dtype.itemsize // 8}", np.arange(start, start + dtype.itemsize // 8)
    elif dtype.shape:
        for at in range(dtype.shape[0]):
            yield from _fields(dtype.base, f"{path}.{at}", start + at * dtype.base.itemsize // 8)
    else:
        for name, (own, offset, *_) in dtype.base.fields.items():
            yield from _fields(own, f"{path}.{SAVED_AS.get(name, name)}", start + offset // 8)

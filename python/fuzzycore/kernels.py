"""The compiled kernels, in the fastest variant that this processor runs.

`variant` is the name of the one in use, and `active` is its module.
"""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np


def available() -> list[str]:
    """List the variants of the kernels that can run on this processor.

    Returns
    -------
    list of str
        Some of "avx512", "avx2" and "baseline", the fastest first.
    """
    from importlib.util import find_spec

    supported = import_module("fuzzycore._cpu").supported()
    return [name for name in supported if find_spec(f"fuzzycore._{name}")]


def use(name: str) -> None:
    """Switch to another variant, for systems that have not run yet.

    The environment variable FUZZYCORE_KERNELS does the same at import.

    Parameters
    ----------
    name : str
        One of `available()`.

    Raises
    ------
    ValueError
        If that variant cannot run here.
    """
    global active, variant
    if name not in available():
        raise ValueError(
            f"the kernels {name!r} cannot run here; choose from {', '.join(available())}"
        )
    active, variant = import_module(f"fuzzycore._{name}"), name


def enum_members(prefix: str) -> dict[str, int]:
    """Find one of the enums that the kernels declare in `common/enums.pxd`.

    Parameters
    ----------
    prefix : str
        What its members' names start with, such as "JOIN_".

    Returns
    -------
    dict of str to int
        The values in rising order, by the rest of their names.
    """
    found = sorted((value, name) for name, value in vars(active).items() if name.startswith(prefix))
    return {name.removeprefix(prefix): value for value, name in found}


@cache
def struct_dtype(name: str) -> np.dtype[Any]:
    """Describe one of the structs that the kernels list in `common/structs.pxi`.

    Parameters
    ----------
    name : str
        The struct's name, such as "Curve".

    Returns
    -------
    numpy.dtype
        A structured type with the same fields in the same places.

    Raises
    ------
    KeyError
        If no such struct is listed.
    """
    return np.asarray(active.struct_buffers()[name]).dtype


def struct_array(name: str, shape: int | tuple[int, ...], **fields: Any) -> np.ndarray:
    """Make an array of one of the kernels' structs.

    Parameters
    ----------
    name : str
        As for `struct_dtype`.
    shape : int or tuple of int
        Of the array.
    **fields : array_like
        The values of some fields, each broadcast to that shape. The others are 0.

    Returns
    -------
    ndarray
        A structured array that the kernels can point into.

    Raises
    ------
    ValueError
        If the struct has no such field.
    """
    array = np.zeros(shape, struct_dtype(name))
    for field, value in fields.items():
        array[field] = value
    return array


active: ModuleType
variant: str
use(os.environ.get("FUZZYCORE_KERNELS") or available()[0])

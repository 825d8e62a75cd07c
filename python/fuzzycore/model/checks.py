"""Checks on arguments, with errors that name the argument and the place."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

MAX_RULES = 100_000
MAX_INPUTS = 2_000
MAX_ALPHAS = 100_000
# Parameters up to this size can be subtracted from any finite input without overflow.
MAX_PARAMETER = 1e290


def as_numbers(name: str, value: Any) -> Array:
    """`value` as an array of real numbers, not copied if it is one already."""
    if hasattr(value, "tocsr"):
        raise ValueError(f"{name} is sparse; pass a dense array, as from {name}.toarray()")
    if hasattr(value, "filled") and np.any(value.mask):
        value = value.astype(float).filled(np.nan)
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        found = "text" if array.dtype.kind in "UST" else array.dtype
        raise ValueError(f"{name} must hold real numbers, not {found}")
    return array


def require(name: str, array: Array, good: Any, demand: str) -> None:
    """Raise at the first element of `array` that is not `good`."""
    if np.all(good):
        return
    where = np.unravel_index(np.argmin(good), np.shape(good))
    if len(where) == 2:
        place = f"row {where[0]}, column {where[1]}"
    else:
        place = f"{name}[{', '.join(map(str, where))}]" if where else "it"
    raise ValueError(f"{name} must be {demand}, but {place} is {show_number(array[where])}")


def show_number(value: float) -> str:
    if np.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    return "NaN" if np.isnan(value) else f"{value:g}"


def finite(name: str, value: Any) -> Array:
    array = as_numbers(name, value).astype(np.float64, copy=False)
    require(name, array, np.isfinite(array), "finite")
    return array


def parameter(name: str, value: Any, shape: tuple[int, ...], sign: str = "") -> Array:
    """A read-only copy of `value`, broadcast to `shape`. `sign` is "", ">= 0" or "> 0"."""
    array = finite(name, value)
    require(name, array, np.abs(array) <= MAX_PARAMETER, f"at most {MAX_PARAMETER:g} in size")
    if sign:
        require(name, array, array > 0 if sign == "> 0" else array >= 0, sign)
    try:
        return frozen(np.broadcast_to(array, shape))
    except ValueError:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}") from None


def indices(name: str, value: Any, ndim: int, least: int, stop: int) -> Array:
    array = as_numbers(name, value)
    if array.ndim != ndim or array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a {ndim}-D array of integers")
    require(name, array, (array >= least) & (array < stop), f"from {least} to {stop - 1}")
    return frozen(array, np.intp)


def flags(name: str, value: Any, shape: tuple[int, ...]) -> Array | None:
    """A read-only mask, or None if nothing in it is set."""
    mask = None if value is None else parameter(name, value, shape) != 0
    return frozen(mask, bool) if mask is not None and mask.any() else None


def ranges(name: str, value: Any, count: int) -> Array | None:
    """A low and a high end for each of `count` variables, or None."""
    if value is None:
        return None
    array = parameter(name, value, (count, 2))
    require(name, array[:, 1], array[:, 1] > array[:, 0], "pairs that end above their start")
    return array


def frozen(array: Array, dtype: Any = np.float64) -> Array:
    copy = np.array(array, dtype=dtype, order="C")
    copy.flags.writeable = False
    return copy


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} is {value:,}, above the limit; use at most {most:,}")
    return int(value)


def real(name: str, value: Any, low: float, high: float = np.inf, *, closed: bool = False) -> float:
    """A finite number above `low` (or equal to it, if `closed`) and at most `high`."""
    number = float(value) if isinstance(value, Real) else np.nan
    if not (np.isfinite(number) and (number >= low if closed else number > low) and number <= high):
        demand = f"{'at least' if closed else 'above'} {low:g}"
        demand += f" and at most {high:g}" if np.isfinite(high) else ""
        raise ValueError(f"{name} must be a finite number {demand}, not {value!r}")
    return number


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def names(name: str, value: Iterable[str] | None, count: int) -> tuple[str, ...] | None:
    if value is None:
        return None
    found = (value,) if isinstance(value, str) else tuple(value)
    if len(found) != count or not all(isinstance(item, str) for item in found):
        raise ValueError(f"{name} must be {count} strings, not {found!r}")
    if len(set(found)) < count:
        twice = next(item for item in found if found.count(item) > 1)
        raise ValueError(f"{name} has {twice!r} twice")
    return tuple(map(str, found))


def within_limits(rules: int, inputs: int) -> None:
    if rules < 1 or inputs < 1:
        raise ValueError(f"a system needs a rule and an input, not {rules} and {inputs}")
    if rules > MAX_RULES:
        raise ValueError(
            f"{rules:,} rules are above the limit of {MAX_RULES:,}; place fewer, by clustering"
        )
    if inputs > MAX_INPUTS:
        raise ValueError(
            f"{inputs:,} inputs are above the limit of {MAX_INPUTS:,}; select or combine them first"
        )

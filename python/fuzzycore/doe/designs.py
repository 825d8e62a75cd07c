"""Full factorial designs, in natural units and coded from -1 to 1."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from ..learning.scaling import Scaler
from ..model import checks
from ..model.rows import default_names
from .factors import Factors, read_factors

MOST_RUNS = 1_000_000


def full_factorial(
    levels: Mapping[str, Any] | Sequence[Any],
    *,
    replicates: int = 1,
    coded: bool = False,
    random_state: Any = None,
) -> pd.DataFrame:
    """List every combination of the factors' levels, with the last factor changing fastest.

    Parameters
    ----------
    levels : dict or list
        For each factor a list of levels, or a number of them, spaced evenly from -1 to 1. The
        factors of a list are named x1, x2 and so on.
    replicates : int
        How often each setting is run.
    coded : bool
        Whether to give each numeric factor from -1 to 1, and not in its own units.
    random_state : int or RandomState, optional
        Shuffles the runs, as they should be for running.

    Returns
    -------
    DataFrame
        A row for each run, and a column for each factor.

    Raises
    ------
    ValueError
        If a factor has fewer than two levels or repeats one, or there are over 1,000,000
        runs.

    Examples
    --------
    >>> full_factorial({"speed": [100, 250], "feed": 2}).to_numpy().tolist()
    [[100.0, -1.0], [100.0, 1.0], [250.0, -1.0], [250.0, 1.0]]
    """
    if not isinstance(levels, Mapping):
        levels = dict(zip(default_names("x", len(levels)), levels, strict=True))
    if not levels:
        raise ValueError("levels must name at least one factor")
    lists = [_levels(name, own) for name, own in levels.items()]
    count = math.prod(map(len, lists)) * checks.whole("replicates", replicates, 1)
    if count > MOST_RUNS:
        raise ValueError(f"the design has {count:,} runs, above the limit of {MOST_RUNS:,}")
    once = pd.MultiIndex.from_product(lists, names=list(levels)).to_frame(index=False)
    order = np.arange(count)
    if random_state is not None:
        check_random_state(random_state).shuffle(order)
    design = once.iloc[order % len(once)].reset_index(drop=True)
    return to_coded(design, design) if coded else design


def _levels(name: str, given: Any) -> Any:
    what = f"the levels of {name}"
    if isinstance(given, Integral):
        count = checks.whole(what, given, 2, MOST_RUNS)
        return np.arange(1 - count, count, 2) / (count - 1)
    if np.ndim(given) != 1 or len(set(given)) < max(len(given), 2):
        raise ValueError(f"{what} must be a count, or two or more different values, not {given!r}")
    return list(given) if all(isinstance(one, str) for one in given) else checks.finite(what, given)


def to_coded(X: Any, design: Any) -> Any:
    """Code each factor from -1 to 1 over its range in a design.

    Parameters
    ----------
    X : array-like or data frame of shape (rows, factors)
        In natural units.
    design : array-like or data frame
        Runs in natural units, which give the ranges.

    Returns
    -------
    array or DataFrame
        In coded units, and a frame if `design` is one. Categories stay as they are.

    Raises
    ------
    ValueError
        If `X` lacks a factor or is not finite.
    """
    factors, scaler = _coding(design)
    return factors.rows(scaler.transform(factors.read(X)))


def to_natural(X: Any, design: Any) -> Any:
    """Turn coded rows into the units of a design.

    Parameters
    ----------
    X : array-like or data frame of shape (rows, factors)
        In coded units.
    design : array-like or data frame
        Runs in natural units, which give the ranges.

    Returns
    -------
    array or DataFrame
        In natural units, and a frame if `design` is one. Categories stay as they are.

    Raises
    ------
    ValueError
        If `X` lacks a factor or is not finite.

    Examples
    --------
    >>> to_natural([[0.0], [0.5]], design=[[100], [300]]).ravel()
    array([200., 250.])
    """
    factors, scaler = _coding(design)
    return factors.rows(scaler.inverse_transform(factors.read(X)))


def _coding(design: Any) -> tuple[Factors, Scaler]:
    factors, _ = read_factors(design)
    ends = np.where(factors.is_category, [[-1], [1]], [factors.low, factors.high])
    return factors, Scaler.coded(*ends)

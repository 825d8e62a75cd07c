"""The test problem of "A Proposal of an Adaptive Neuro-Fuzzy Inference System for Modeling
Experimental Data in Manufacturing Engineering": its Equation 1, its runs and its split."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..model import checks
from ..model.checks import Array
from .designs import full_factorial
from .factors import Factors

FACTORS = ["x1", "x2", "x3"]
FREQUENCIES = {"f1": (0.75, 0.75, 0.75), "f2": (1.0, 1.5, 2.0)}
HELD_OUT = {  # counted from 1
    "test": [16, 17, 21, 22, 29, 32, 47, 51, 54, 62],
    "validation": [2, 6, 20, 25, 35, 48, 49, 50, 52, 56],
}


def paper_function(X: Any, response: str = "f2") -> Array:
    """Evaluate the paper's test function.

    It is 1 + (sin u1 - sin u2 + sin u3) / (1 + exp(u1² - u2² + u3²)), where u = a * x.

    Parameters
    ----------
    X : array-like of shape (rows, 3)
        Coded settings.
    response : "f1" or "f2"
        "f1" is gently curved, with a = (0.75, 0.75, 0.75), and "f2" strongly, with a = (1, 1.5, 2).

    Returns
    -------
    array of shape (rows,)
        The response, without noise or rounding.

    Raises
    ------
    ValueError
        If `X` is misshapen or not finite, or there is no such response.
    """
    frequencies = FREQUENCIES[checks.choice("response", response, FREQUENCIES)]
    u = Factors(None, {}, -np.ones(3), np.ones(3)).read(X) * frequencies
    signs = np.array([1, -1, 1])
    return 1 + np.sin(u) @ signs * expit(-(u**2) @ signs)


def paper_runs() -> pd.DataFrame:
    """List the 64 runs of the paper's 4 x 4 x 4 design.

    Returns
    -------
    DataFrame
        The factors `x1` to `x3`, the responses `f1` and `f2` to two decimals, and `split`, which is
        "train", "validation" or "test".

    Examples
    --------
    >>> paper_runs()["split"].value_counts().sort_index().to_dict()
    {'test': 10, 'train': 44, 'validation': 10}
    """
    runs = full_factorial([4, 4, 4])
    for response in FREQUENCIES:
        runs[response] = paper_function(runs[FACTORS], response).round(2)
    runs["split"] = "train"
    for name, numbers in HELD_OUT.items():
        runs.loc[np.subtract(numbers, 1), "split"] = name
    return runs

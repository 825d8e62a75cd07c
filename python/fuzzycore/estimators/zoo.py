"""The papers' systems by name. Each is a row of settings for FuzzyRegressor."""

from __future__ import annotations

import difflib
from itertools import product
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .regressor import FuzzyRegressor

_INPUTS: dict[str, Any] = {"SFLS": 0.0, "NSFLS-1": "auto"}
_SETTINGS: dict[str, dict[str, Any]] = {
    f"{weighting} {kind} {inputs} ({solver})": {
        "kind": kind.lower(),
        "weighting": weighting.lower(),
        "input_noise": _INPUTS[inputs],
        "solver": solver.lower(),
        "consequent": "constant",
        "levels": 100,
        "max_epochs": 20,
    }
    for weighting, kind, inputs, solver in product(
        ("WH", "EWH"), ("GT2", "IT3"), _INPUTS, ("BP-BP", "OLS-BP")
    )
}


def names() -> list[str]:
    return list(_SETTINGS)


def make(name: str, **overrides: Any) -> FuzzyRegressor:
    """An unfitted estimator. Letter case, spacing and the kind of dash in `name` do not matter.

    >>> make("EWH IT3 NSFLS-1 (OLS-BP)", levels=10).kind
    'it3'
    """
    from .regressor import FuzzyRegressor

    known = {_plain(known): known for known in _SETTINGS}
    if _plain(name) not in known:
        close = difflib.get_close_matches(_plain(name), known, n=1)
        hint = f"did you mean {known[close[0]]!r}?" if close else "zoo.names() lists them"
        raise ValueError(f"no model is named {name!r}; {hint}")
    return FuzzyRegressor(**_SETTINGS[known[_plain(name)]]).set_params(**overrides)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, str(name))).casefold()

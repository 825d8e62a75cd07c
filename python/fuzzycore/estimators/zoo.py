"""The papers' systems by name. Each is a row of settings for FuzzyRegressor."""

from __future__ import annotations

import difflib
from itertools import product
from typing import Any

from ..model import checks

_INPUTS: dict[str, Any] = {"SFLS": 0.0, "NSFLS-1": "auto"}
_ROW_BY_ROW = {"consequent": "constant", "solver": "bp-bp", "max_epochs": 20}
_NETWORKS: dict[str, dict[str, Any]] = {
    "ANFIS": {"consequent": "linear", "solver": "anfis", "max_epochs": 20},
    "RBFNN": {"consequent": "constant", "solver": "rbf", "n_rules": 25},
}
_TYPE3: dict[str, dict[str, Any]] = {
    "T1 SFLS": {"kind": "t1", **_ROW_BY_ROW},
    **{f"T1 {name}": {"kind": "t1", **own} for name, own in _NETWORKS.items()},
    **{
        f"IT2 {inputs}": {"kind": "it2", "input_noise": noise, **_ROW_BY_ROW}
        for inputs, noise in _INPUTS.items()
    },
    **{f"IT2 {name}": {"kind": "it2", **own} for name, own in _NETWORKS.items()},
    **{
        f"{weighting} {kind} {inputs} ({solver})": {
            **_ROW_BY_ROW,
            "kind": kind.lower(),
            "weighting": weighting.lower(),
            "input_noise": _INPUTS[inputs],
            "solver": solver.lower(),
            "levels": 100,
        }
        for weighting, kind, inputs, solver in product(
            ("WH", "EWH"), ("GT2", "IT3"), _INPUTS, ("BP-BP", "OLS-BP")
        )
    },
}

# The columns of the grey-box paper's Table 2: grey box, hybrid learning and fuzzy c-means.
VARIETIES = ("untrained", "FCM", "HL", "HL/FCM", "GB", "GB/FCM", "GB/HL", "GB/HL/FCM")
_GREY_BOX: dict[str, dict[str, Any]] = {
    f"{kind} {form} {rules} ({variety})": {
        "kind": {"T1": "t1", "T2": "it2"}[kind],
        "consequent": {"Sugeno": "constant", "Mamdani": "mamdani"}[form],
        "n_rules": rules,
        "tnorm": "min",
        "init": "fcm" if "FCM" in variety else "auto",
        "solver": "anfis",
        "max_epochs": 12 if "HL" in variety else 0,
    }
    for kind, rules, form, variety in product(
        ("T1", "T2"), (9, 25), ("Sugeno", "Mamdani"), VARIETIES
    )
}
_PAPERS = {"type3": _TYPE3, "grey-box": _GREY_BOX}
_SETTINGS = _TYPE3 | _GREY_BOX


def names(paper: str | None = None) -> list[str]:
    """List the papers' systems.

    Parameters
    ----------
    paper : "type3" or "grey-box", optional
        Both papers if omitted.

    Returns
    -------
    list of str
        The names that `make` takes.

    Raises
    ------
    ValueError
        If there is no such paper.
    """
    return list(_SETTINGS if paper is None else _PAPERS[checks.choice("paper", paper, _PAPERS)])


def make(name: str, **overrides: Any) -> Any:
    """Make an unfitted estimator with a paper's settings.

    Parameters
    ----------
    name : str
        One of `names()`. Case, spacing and the kind of dash do not matter.
    **overrides
        Arguments of `FuzzyRegressor`, and for a name with GB also `baseline`.

    Returns
    -------
    FuzzyRegressor or GreyBoxRegressor
        A name with GB gives the regressor inside a grey box.

    Raises
    ------
    ValueError
        If no system has that name, or an override is not an argument.

    Examples
    --------
    >>> make("EWH IT3 NSFLS-1 (OLS-BP)", levels=10).kind
    'it3'
    >>> make("T2 Sugeno 25 (GB/HL/FCM)", baseline="model_pi").estimator.init
    'fcm'
    """
    from .grey_box import GreyBoxRegressor
    from .regressor import FuzzyRegressor

    name = find(name)
    model = FuzzyRegressor(**_SETTINGS[name])
    if "(GB" not in name:
        return model.set_params(**overrides)
    outer = {"baseline": overrides.pop("baseline")} if "baseline" in overrides else {}
    return GreyBoxRegressor(model.set_params(**overrides), **outer)


def find(name: str) -> str:
    """Spell a name as `names` does.

    Parameters
    ----------
    name : str
        One of `names()`. Case, spacing and the kind of dash do not matter.

    Returns
    -------
    str
        The listed name.

    Raises
    ------
    ValueError
        If no system has that name. The message suggests the nearest.
    """
    known = {_letters(known): known for known in _SETTINGS}
    if _letters(name) not in known:
        close = difflib.get_close_matches(_letters(name), known, n=1)
        hint = f"did you mean {known[close[0]]!r}?" if close else "zoo.names() lists them"
        raise ValueError(f"no model is named {name!r}; {hint}")
    return known[_letters(name)]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, str(name))).casefold()

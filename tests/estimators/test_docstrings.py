"""`help` describes every argument and result of the learning code's public calls."""

import inspect
import re
from typing import get_type_hints

import pytest

import fuzzycore as fz

NAMES = ["FuzzyRegressor", "GreyBoxRegressor", "FuzzyCMeans", "anfis", "RecursiveLeastSquares"]
PUBLIC = [
    *(getattr(fz, name) for name in NAMES),
    *(fz.zoo.names, fz.zoo.make, fz.zoo.find),
    *(getattr(package, name) for package in (fz.doe, fz.diagnosis) for name in package.__all__),
]
METHODS = [
    method
    for kind in filter(inspect.isclass, PUBLIC)
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("fuzzycore")
]


def section(call, title):
    """The names or types that a numpydoc section lists."""
    found = re.search(rf"\n{title}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(call), re.DOTALL)
    heads = re.findall(r"^\**(\w.*?)(?: : .*)?$", found[1], re.MULTILINE) if found else []
    return {name for head in heads for name in head.split(", ")}


@pytest.mark.parametrize(
    "call", dict.fromkeys(PUBLIC + METHODS), ids=lambda call: call.__qualname__
)
def test_arguments_and_results_are_described(call):
    assert section(call, "Parameters") == set(inspect.signature(call).parameters) - {"self"}
    assert section(call, "Attributes" if inspect.isclass(call) else "Returns")
    if fields := getattr(get_type_hints(call).get("return"), "_fields", None):
        assert set(fields) <= section(get_type_hints(call)["return"], "Attributes")

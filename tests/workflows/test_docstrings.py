"""What help() shows of the workflows, the plots, `compare` and `replay`."""

import dataclasses
import inspect
import re

import pytest

import fuzzycore as fz
from fuzzycore.formats.tables import ColumnChoice, Table
from fuzzycore.reporting.replay import replay

CALLS = [
    *(getattr(fz.workflows, name) for name in fz.workflows.__all__ if name.islower()),
    *(fz.compare, replay, fz.plots.sets, fz.plots.surface, fz.plots.overview),
]


def described(documented, section):
    text = inspect.getdoc(documented).partition(f"{section}\n---")[2].partition("\n\n")[0]
    return re.findall(r"\w+", " ".join(re.findall(r"^[\w*][^:\n]*", text, re.MULTILINE)))


@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"{call.__module__}.{call.__name__}")
def test_every_parameter_and_field_is_described(call):
    signature = inspect.signature(call)
    assert described(call, "Parameters") == list(signature.parameters)
    assert described(call, "Returns")
    assert described(call, "Raises")
    if dataclasses.is_dataclass(result := signature.return_annotation):
        assert described(result, "Attributes") == [own.name for own in dataclasses.fields(result)]
    if call.__module__.startswith("fuzzycore.workflows"):
        assert getattr(fz.workflows, result.__name__) is result


@pytest.mark.parametrize(
    "method",
    [
        *(Table.like, Table.find, Table.column, Table.labels, Table.coded_labels),
        *(Table.notation, Table.numbers, Table.times, ColumnChoice.asked),
    ],
)
def test_the_methods_of_a_table_are_described(method):
    assert described(method, "Parameters") == list(inspect.signature(method).parameters)[1:]
    assert described(method, "Returns")
    assert described(method, "Raises") or method is Table.like

"""Bringing what an earlier format version saved up to date, one object at a time."""

from collections.abc import Callable
from typing import Any

from .sensor import with_named_fields
from .validity import with_validity

Arguments = dict[str, Any]

# By the version that they read and the class's name in the file. Each is given the saved
# arguments, whose own values are up to date already, and returns those of the next version.
MIGRATIONS: dict[tuple[int, str], Callable[[Arguments], Arguments]] = {
    (1, "Predictor"): with_validity,
    (1, "SoftSensor"): with_named_fields,
}


def upgraded(tag: str, arguments: Arguments, saved_version: int, version: int) -> Arguments:
    for step in range(saved_version, version):
        arguments = MIGRATIONS.get((step, tag), dict)(arguments)
    return arguments

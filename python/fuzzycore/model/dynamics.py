"""How a fitted model responds over time to a step in each of its inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, NamedTuple, Self

import numpy as np

from . import checks
from .checks import Array
from .record import Record
from .sampling import duration

FEWEST_MEASUREMENTS = 20  # in which dynamics are looked for
SETTLED = 0.05  # of the step response's peak


class InputDynamics(NamedTuple):
    """The model's response to a step of one unit in an input, averaged over the training rows.

    Attributes
    ----------
    delay : int or timedelta
        The dead time, in rows unless the training rows had time stamps.
    settling_time : int or timedelta
        From the step until the response stays near its final value, within 5% of its peak. It
        includes the delay.
    gain : float
        That final value, in units of the target for each unit of the input.
    step_response : array
        The response at the step's own row and at each row after it.
    """

    delay: int | timedelta
    settling_time: int | timedelta
    gain: float
    step_response: Array


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics(Record, Mapping[str, InputDynamics]):
    """An `InputDynamics` by the name of each column of numbers that the model uses.

    With several targets, the keys are like "speed -> temperature". It prints as a table.

    Attributes
    ----------
    step_responses : dict of array
    delays : dict of int
        In rows.
    period : float or None
        The seconds between rows, if they had time stamps.
    warm_up : int
        For so many rows after the start or a stop, what came before still adds much to the error.
    """

    step_responses: dict[str, Array]
    delays: dict[str, int]
    period: float | None = None
    warm_up: int = 0

    def __post_init__(self) -> None:
        responses = {
            name: checks.parameter("a step response", own, (max(np.size(own), 1),))
            for name, own in self.step_responses.items()
        }
        if responses.keys() != self.delays.keys():
            raise ValueError("step_responses and delays must name the same inputs")
        self._settle(step_responses=responses, warm_up=checks.whole("warm_up", self.warm_up, 0))

    def __getitem__(self, name: str) -> InputDynamics:
        response, delay = self.step_responses[name], self.delays[name]
        moving = np.abs(response - response[-1]) > SETTLED * np.abs(response).max()
        settling = max(len(np.trim_zeros(moving, "b")), delay)
        unit = self._unit
        return InputDynamics(delay * unit, settling * unit, float(response[-1]), response)

    def __iter__(self) -> Iterator[str]:
        return iter(self.step_responses)

    def __len__(self) -> int:
        return len(self.step_responses)

    def __repr__(self) -> str:
        rows = self.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in rows
        )

    def points(self, name: str) -> list[tuple[str, float]]:
        """A few times and values of one step response, from its delay to its end."""
        response = self.step_responses[name]
        first = min(self.delays[name], len(response) - 1)
        rows = np.unique(np.rint(first + (len(response) - 1 - first) * np.linspace(0, 1, 6) ** 2))
        return [(as_text(int(row) * self._unit), float(response[int(row)])) for row in rows]

    @property
    def _unit(self) -> Any:
        return timedelta(seconds=self.period) if self.period else 1

    def negated(self) -> Self:
        """Those of a model that gives minus this one's output."""
        return replace(self, step_responses={k: -own for k, own in self.step_responses.items()})

    def table(self) -> list[list[str]]:
        """Headings, and a row of text for each input."""
        rows = [["input", "delay", "settling time", "gain"]]
        for name, own in self.items():
            rows.append([" ".join(name.split()), *map(as_text, own[:2]), f"{own.gain:.4g}"])
        return rows


def as_text(time: int | timedelta) -> str:
    return duration(time) if isinstance(time, timedelta) else f"{time} row{'s' * (time != 1)}"

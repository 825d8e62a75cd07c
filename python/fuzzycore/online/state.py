"""The arrays in which the kernels keep what a sensor has learned, and their saved form."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from .. import kernels
from ..kernels import struct_dtype
from .named_fields import as_doubles, from_table, listing, to_table
from .plan import SensorPlan


class SensorState:
    """Structured arrays, made of the structs in fuzzycore/online/."""

    def __init__(self, plan: SensorPlan, rows: int, groups: int) -> None:
        self._plan, self._priors = plan, [*plan.filter_priors, *plan.regression_priors]
        sizes = len(plan.columns), len(plan.sources), plan.shares, len(plan.sloped)
        learned, history, sample = _dtypes(tuple(map(len, self._priors)), *sizes)
        self.learned = np.zeros((), learned)  # one block, so that an update is undone by one copy
        self._models = [self.learned[name] for name in learned.names[2:]]
        self.filters = self._models[: kernels.active.FILTERS]
        self.regressions = self._models[kernels.active.FILTERS :]
        self.gates = kernels.struct_array("Gates", ())
        self.biases = kernels.struct_array("GroupBias", groups)
        self.history = np.zeros(rows, history)
        self.sample = np.zeros((), sample)  # the one at hand; a pending one is such bytes
        self.reset()

    def reset(self) -> None:
        for array in (self.learned, self.gates, self.biases):
            as_doubles(array)[:] = 0
        for model, prior in zip(self._models, self._priors, strict=True):
            model["covariance"].flat[:: len(prior) + 1] = prior
        factor = NormalDist().inv_cdf(0.5 + self._plan.coverage / 2) * math.sqrt(math.pi / 2)
        band = self.gates["band"]
        band["scale"], band["log_factor"] = self._plan.unit, math.log(factor)

    def saved(self, rows: range, groups: int, pending: list[bytes]) -> dict[str, Any]:
        """Tables of what is in use: those rows of the history, and so many groups."""
        arrays = {
            "learned": self.learned,
            "gates": self.gates,
            "biases": self.biases[:groups],
            "history": self.history.take(np.arange(rows.start, rows.stop) % len(self.history)),
            "samples": np.frombuffer(b"".join(pending), self.sample.dtype),
        }
        fields = {name: listing(array.dtype) for name, array in arrays.items()}
        return {"fields": fields, **{name: to_table(array) for name, array in arrays.items()}}

    def restore(self, saved: dict[str, Any], last_row: int) -> list[bytes]:
        """Take in what was `saved`, and return its pending samples."""

        def read(name: str, like: np.ndarray) -> np.ndarray:
            return from_table(saved[name], saved["fields"][name], like.dtype)

        if "fields" not in saved or not np.isfinite(saved["learned"]).all():
            raise ValueError("state does not fit this model")
        self.learned[...] = read("learned", self.learned)
        self.gates[...] = read("gates", self.gates)
        self.biases[: len(saved["biases"])] = read("biases", self.biases)
        rows = read("history", self.history)[-len(self.history) :]
        numbers = np.arange(last_row + 1 - len(rows), last_row + 1)
        self.history.put(numbers % len(self.history), rows)
        return read("samples", self.sample).view(f"V{self.sample.itemsize}").tolist()


@lru_cache(32)
def _dtypes(sizes: tuple[int, ...], columns: int, inputs: int, shares: int, slopes: int) -> Any:
    """Of what is learned, of a row of the history, and of a sample. `sizes` are of the weights."""
    active = kernels.active
    names = [f"filter_{k}" for k in range(active.FILTERS)]
    names += [f"regression_{k}" for k in range(active.REGRESSIONS)]
    learned: list[Any] = [
        ("statistics", struct_dtype("Statistics")),
        ("past", struct_dtype("Measured"), (active.REMEMBERED,)),
    ]
    for name, size in zip(names, sizes, strict=True):
        learned.append((name, [("covariance", float, (size, size)), ("mean", float, (size,))]))
    runs = ("runs", struct_dtype("Run"), (columns,))
    row = [*struct_dtype("HistoryRow").descr, runs, ("trends", float, (active.TRENDS, slopes))]
    arrays = {"inputs": inputs, "basis": shares + slopes, "features": sizes[-1]}
    sample = struct_dtype("Sample").descr + [(name, float, (n,)) for name, n in arrays.items()]
    return np.dtype(learned), np.dtype(row), np.dtype(sample)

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
        self._plan = plan
        learned, history = _dtypes(plan.priors.shape[1], len(plan.columns))
        self.learned = np.zeros((), learned)  # one block, so that an update is undone by one copy
        self.filters = [self.learned[name] for name in learned.names[2:]]
        self.gates = kernels.struct_array("Gates", ())
        self.biases = kernels.struct_array("GroupBias", groups)
        self.extensions = kernels.struct_array("Extension", len(plan.columns))
        self.history = np.zeros(rows, history)
        self.reset(0)

    def reset(self, row: int) -> None:
        """As if the sensor had started after that row."""
        for array in (self.learned, self.gates, self.biases, self.extensions):
            as_doubles(array)[:] = 0
        self._take_priors()
        factor = NormalDist().inv_cdf(0.5 + self._plan.coverage / 2) * math.sqrt(math.pi / 2)
        band, schedule = self.gates["band"], self.gates["schedule"]
        band["scale"] = band["usual"] = self._plan.unit
        band["log_factor"] = math.log(factor)
        band["least"], band["most"] = self._plan.measured_range
        schedule["latest"] = schedule["arrived"] = row
        if warm := self._plan.warm:
            own, (mean, spread, change) = self.gates["outliers"], warm.signal
            own["mean"], own["variance"], own["square_change"] = mean, spread**2, change**2
            own["known"] = self._plan.thresholds.outliers.known_signal
            schedule["longest"] = warm.spacing

    def _take_priors(self) -> None:
        """Narrowed by the measurements that the means rest on, if there have been any."""
        count = min(float(self.learned["statistics"]["count"]), 100)
        for own, prior in zip(self.filters, self._plan.priors, strict=True):
            own["covariance"] = np.diag(prior) / (1 + count)
        self.learned["statistics"]["noise"] = self._plan.variances

    def time_of(self, row: int) -> float:
        return float(self.history["time"][row % len(self.history)])

    def row_at(self, time: float, rows: range) -> int | None:
        """The nearest of those rows, if it is within two usual steps, or `rows.start - 1` for a
        time before them all."""
        numbers = np.arange(rows.start, rows.stop)
        times = self.history["time"].take(numbers % len(self.history))
        numbers, times = numbers[times != 0], times[times != 0]
        if not len(times):
            return None
        steps, nearest = np.diff(np.unique(times)), np.abs(times - time).argmin()
        if abs(times[nearest] - time) <= 2 * (np.median(steps) if len(steps) else 0):
            return int(numbers[nearest])
        return rows.start - 1 if time < times.min() else None

    def saved(self, rows: range, groups: int, pending: list[bytes]) -> dict[str, Any]:
        """Tables of what is in use: those rows of the history, and so many groups."""
        arrays = {
            "learned": self.learned,
            "gates": self.gates,
            "biases": self.biases[:groups],
            "extensions": self.extensions,
            "history": self.history.take(np.arange(rows.start, rows.stop) % len(self.history)),
            "samples": np.frombuffer(b"".join(pending), struct_dtype("Sample")),
        }
        fields = {name: listing(array.dtype) for name, array in arrays.items()}
        return {"fields": fields, **{name: to_table(array) for name, array in arrays.items()}}

    def restore(self, saved: dict[str, Any], last_row: int) -> list[bytes]:
        """Take in what was `saved`, and return its pending samples."""

        def read(name: str, dtype: np.dtype[Any]) -> np.ndarray:
            return from_table(saved[name], saved["fields"][name], dtype)

        is_whole = "fields" in saved and len(saved["extensions"]) == len(self.extensions)
        if not (is_whole and np.isfinite(saved["learned"]).all()):
            raise ValueError("state does not fit this model")
        for name in ("learned", "gates", "extensions"):
            getattr(self, name)[...] = read(name, getattr(self, name).dtype)
        if not self.learned["statistics"]["noise"].any():  # a migration brings only the means
            self._take_priors()
        self.biases[: len(saved["biases"])] = read("biases", self.biases.dtype)
        rows = read("history", self.history.dtype)[-len(self.history) :]
        numbers = np.arange(last_row + 1 - len(rows), last_row + 1)
        self.history.put(numbers % len(self.history), rows)
        samples = read("samples", struct_dtype("Sample"))
        return samples.view(f"V{samples.itemsize}").tolist()


@lru_cache(32)
def _dtypes(size: int, columns: int) -> Any:
    """Of what is learned by filters with so many weights, and of a row of the history."""
    own = [("covariance", float, (size, size)), ("mean", float, (size,))]
    learned: list[Any] = [
        ("statistics", struct_dtype("Statistics")),
        ("past", struct_dtype("Measured"), (kernels.active.REMEMBERED,)),
        *((f"filter_{k}", own) for k in range(kernels.active.FILTERS)),
    ]
    arrays = [("runs", struct_dtype("Run"), (columns,)), ("readings", float, (columns,))]
    return np.dtype(learned), np.dtype([*struct_dtype("HistoryRow").descr, *arrays])

"""The arrays in which the kernels keep what a sensor has learned."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from .. import kernels
from .design import Design


class State:
    def __init__(self, design: Design, coverage: float, lines: int, products: int) -> None:
        sizes = kernels.active.SENSOR_SIZES
        priors = [*design.ceilings, *design.priors]
        ends = np.cumsum([sizes["tally"], *((len(one) + 1) * len(one) for one in priors)])
        # One block, so that an update is undone by one copy.
        self.learned = np.zeros(ends[-1])
        parts = np.split(self.learned, ends[:-1])[1:]
        self._start = self.learned.copy()
        for part, prior in zip(np.split(self._start, ends[:-1])[1:], priors, strict=True):
            part[: -len(prior)] = np.diag(prior).ravel()  # a covariance, with the mean below it
        self.filters, self.regressions = (
            parts[: len(design.ceilings)],
            parts[len(design.ceilings) :],
        )
        self.products = np.zeros((products, len(design.ceilings), 2))
        self.watch = np.zeros(sizes["watch"])
        width = sizes["line"] + sizes["run"] * len(design.columns)
        self.ring = np.zeros((lines, width + len(design.smoothing) * len(design.sloped)))
        stretch = NormalDist().inv_cdf(0.5 + coverage / 2) * math.sqrt(math.pi / 2)
        self._band = (0, design.unit, math.log(stretch))
        self.reset()

    def reset(self) -> None:
        self.learned[:], self.products[:], self.watch[:] = self._start, 0, 0
        self.watch[: len(self._band)] = self._band

    def saved(self, rows: range, products: int) -> dict[str, Any]:
        """Copies of what is in use: the lines of those rows, and so many products."""
        return {
            "learned": self.learned.copy(),
            "watch": self.watch.copy(),
            "products": self.products[:products].copy(),
            "lines": self.ring[np.arange(rows.start, rows.stop) % len(self.ring)],
        }

    def restore(self, saved: dict[str, Any], last_row: int) -> None:
        lines, products = saved["lines"][-len(self.ring) :], saved["products"]
        if saved["learned"].shape != self.learned.shape or not np.isfinite(saved["learned"]).all():
            raise ValueError("state does not fit this model")
        self.learned[:], self.watch[:] = saved["learned"], saved["watch"]
        self.products[: len(products)] = products
        self.ring[np.arange(last_row + 1 - len(lines), last_row + 1) % len(self.ring)] = lines

"""The soft sensor's adaptation, for believed measurements of bars with good inputs.

Products are numbered, and all are in the filters at once, so this equals the kernels for as many
products as those have seats.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..model.checks import Array

FAST = 0  # the first weight; then come the level, six products, the rules and the slopes


class Kalman:
    """The weights of a linear model, with variances that stop at their priors."""

    def __init__(self, ceiling: Array) -> None:
        self.ceiling, self.mean, self.P = ceiling, np.zeros(len(ceiling)), np.diag(ceiling)

    def wander(self, drift: Array) -> None:
        self.P = self.P + np.diag(np.clip(self.ceiling - self.P.diagonal(), 0, drift))

    def forget(self, growth: float) -> None:
        root = np.where(self.P.diagonal() * growth < self.ceiling, np.sqrt(growth), 1)
        self.P = self.P * np.outer(root, root)

    def shrink(self, at: int, keep: float) -> None:
        F = np.diag(np.where(np.arange(len(self.mean)) == at, keep, 1))
        self.mean, self.P = F @ self.mean, F @ self.P @ F

    def correct(self, row: Array, y: float, noise: float) -> None:
        gain = self.P @ row / (row @ self.P @ row + noise)
        self.mean = self.mean + gain * (y - row @ self.mean)
        self.P = self.P - np.outer(gain, row @ self.P)


@dataclass
class Mean:
    """A plain mean of the first values, which turns into a moving one."""

    rate: float
    value: Any = 0.0
    count: int = 0

    def add(self, value: Any) -> None:
        self.count += 1
        self.value = self.value + max(1 / self.count, self.rate) * (value - self.value)


class Adaptation:
    """The arguments are those of online/design.py."""

    def __init__(self, design: Any, tuning: Any, localities: list[float]) -> None:
        self.design, self.tuning, self.localities = design, tuning, localities
        self.means = Mean(tuning.slow_mean), Mean(tuning.fast_mean)
        self.filters = [Kalman(ceiling) for ceiling in design.ceilings]
        self.regressions = [Kalman(prior) for prior in design.priors]
        self.noise = [Mean(tuning.rate) for _ in self.filters]
        self.loss, self.long_loss = Mean(tuning.loss_rate), Mean(tuning.long_rate)
        self.delay = Mean(0.05)
        self.past: list[SimpleNamespace] = []  # measured bars, the latest first
        self.chain = np.empty(0)
        self.steps = 0

    def estimate(self, model: float, shares: Array, scaled: Array, product: int) -> SimpleNamespace:
        """A bar, with its `value`, from the model's own estimate and the bar's basis."""
        self.steps += 1
        self.chain = self.chain if self.steps > 1 else np.tile(scaled, (9, 1))
        self.chain[1:] += self.design.smoothing[1:, None] * (self.chain[:-1] - self.chain[1:])
        self.chain[0] = scaled
        row = np.concatenate([[1, 1], np.arange(6) == product, shares, scaled])
        bar = SimpleNamespace(step=self.steps, model=model, scaled=scaled, row=row, ahead=0)
        bar.value, filtered = model, [model + f.mean @ row for f in self.filters]
        if not self.past:
            return bar
        past, slow = self.past, filtered[0]
        bar.ahead, bar.starts = bar.step - past[0].step, [slow] * 2 + [past[0].measured] * 3
        changes = -np.diff([past[:j][-1].measured for j in range(1, 5)])
        slope = changes[0] / max(past[0].step - past[:2][-1].step, 1)
        uneven = slope * (min(bar.ahead / max(self.delay.value, 1), 3) - 1), slope - changes[0]
        bar.features = np.concatenate([
            np.array([model, past[0].measured, *filtered[1:]]) - slow,
            [model - past[0].model, past[0].model - past[:2][-1].model],
            changes,
            [mean.value - past[0].measured for mean in self.means],
            uneven,
            self.design.unit * (scaled - past[0].scaled),
            self.design.unit * (self.chain[:-1] - self.chain[1:]).ravel(),
        ])  # fmt: skip
        regressed = [
            start + f.mean @ bar.features[: len(f.mean)]
            for start, f in zip(bar.starts, self.regressions, strict=True)
        ]
        bar.experts = np.array([model, past[0].measured, *filtered, *regressed])
        known, apart = self.design.known_error, past[0].measured - filtered[1]
        bar.value = filtered[1] + apart * 0.7 * known / (known + apart**2 / 4)
        if self.loss.count:
            loss, youth = (
                self.loss.value + self.tuning.lead * self.long_loss.value,
                self.loss.count**-2,
            )
            loss += np.minimum(youth * (bar.experts - filtered[-1]) ** 2, 30 * loss)
            loss += youth * self.tuning.lead * known * np.array([1, 0, 1, 1, 1, 1, 1, 0, 0, 0])
            power = min(1 + self.loss.count / 2, self.tuning.sharpness)
            bar.value = np.average(bar.experts, weights=(loss.min() / loss) ** power)
        return bar

    def observe(self, bar: SimpleNamespace, measured: float) -> None:
        late = max(self.past[0].step - bar.step, 0) if self.past else 0
        floor = self.design.unit * (0.01 if len(self.past) >= 8 else 1)
        for f, drift, noise in zip(self.filters, self.design.drifts, self.noise, strict=True):
            if not late:
                f.shrink(FAST, self.tuning.persistence)
                f.wander(drift)
            own = 1 + late * drift[FAST]
            square = (measured - bar.model - f.mean @ bar.row) ** 2 / (
                own + bar.row @ f.P @ bar.row
            )
            unit = max(noise.value, floor**2 / (1 + drift[FAST]))
            noise.add(min(square, 25 * unit))
            doubt = max(np.sqrt(square / unit) / self.tuning.huber - 1, 0)
            f.correct(bar.row, measured - bar.model, own + doubt)
        if bar.ahead:
            self._score(bar, measured)
        for mean in self.means:
            mean.add(measured)
        bar.measured = measured
        self.past = sorted([*self.past, bar], key=lambda one: -one.step)

    def _score(self, bar: SimpleNamespace, measured: float) -> None:
        self.delay.add(min(bar.ahead, 3 * self.delay.value or np.inf))
        squares = (bar.experts - measured) ** 2
        if self.loss.count >= 10:
            usual = (self.loss.value + self.long_loss.value).min()
            squares *= min(np.sqrt(4 * usual / squares[-5:].mean()), 1)
        self.loss.add(squares)
        self.long_loss.add(squares)
        long = self.long_loss.value[-5:]
        noises = long + np.multiply(self.localities, self.loss.value[-5:] - long)
        for f, start, noise in zip(self.regressions, bar.starts, noises, strict=True):
            row = bar.features[: len(f.mean)]
            size = abs(measured - start - f.mean @ row) / np.sqrt(noise)
            f.forget(self.tuning.growth)
            f.correct(row, measured - start, noise * max(size / self.tuning.huber, 1))

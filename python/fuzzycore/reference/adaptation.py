"""The soft sensor's adaptation, for believed measurements of samples with good inputs.

Groups are numbered, and all are in the filters at once, so this equals the kernels for as many
groups as those have slots.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import kernels
from ..model.checks import Array
from .gates import moved

TRENDS, GROUP_SLOTS = kernels.active.TRENDS, kernels.active.GROUP_SLOTS
FAST = 0  # the first weight; then come the level, the groups, the rules and the slopes


class Kalman:
    """The weights of a linear model, with variances that stop at their priors."""

    def __init__(self, prior: Array) -> None:
        self.prior, self.mean, self.P = prior, np.zeros(len(prior)), np.diag(prior)

    def add_process_noise(self, variances: Array) -> None:
        self.P = self.P + np.diag(np.clip(self.prior - self.P.diagonal(), 0, variances))

    def forget(self, growth: float) -> None:
        root = np.where(self.P.diagonal() * growth < self.prior, np.sqrt(growth), 1)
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
    """The arithmetic mean of the first values, and later a moving one."""

    rate: float
    value: Any = 0.0
    count: int = 0

    def add(self, value: Any) -> None:
        self.count += 1
        self.value = moved(self.value, value, self.count, self.rate)


class Adaptation:
    """The filters, the regressions and their average, for a SensorPlan."""

    def __init__(self, plan: Any) -> None:
        self.plan = plan
        self.tuning = tuning = plan.tuning
        self.means = Mean(tuning.slow_mean_rate), Mean(tuning.fast_mean_rate)
        self.filters = [Kalman(prior) for prior in plan.filter_priors]
        self.regressions = [Kalman(prior) for prior in plan.regression_priors]
        self.noise = [Mean(tuning.noise_rate) for _ in self.filters]
        self.loss, self.long_loss = Mean(tuning.loss_rate), Mean(tuning.long_rate)
        self.delay = Mean(tuning.timing_rate)
        self.past: list[SimpleNamespace] = []  # measured samples, the latest first
        self.chain = np.empty(0)
        self.steps = 0

    def estimate(self, model: float, shares: Array, scaled: Array, group: int) -> SimpleNamespace:
        """A sample, with its `value`, from the model's own estimate and the sample's basis."""
        self.steps += 1
        self.chain = self.chain if self.steps > 1 else np.tile(scaled, (TRENDS, 1))
        self.chain[1:] += self.plan.smoothing[1:, None] * (self.chain[:-1] - self.chain[1:])
        self.chain[0] = scaled
        row = np.concatenate([[1, 1], np.arange(GROUP_SLOTS) == group, shares, scaled])
        sample = SimpleNamespace(step=self.steps, model=model, scaled=scaled, row=row, ahead=0)
        sample.value, filtered = model, [model + f.mean @ row for f in self.filters]
        if not self.past:
            return sample
        t, past, slow = self.tuning, self.past, filtered[0]
        sample.ahead, sample.starts = (
            sample.step - past[0].step,
            [slow] * 2 + [past[0].measured] * 3,
        )
        changes = -np.diff([past[:j][-1].measured for j in range(1, 5)])
        slope = changes[0] / max(past[0].step - past[:2][-1].step, 1)
        ahead = min(sample.ahead / max(self.delay.value, 1), t.most_ahead)
        sample.features = np.concatenate([
            np.array([model, past[0].measured, *filtered[1:]]) - slow,
            [model - past[0].model, past[0].model - past[:2][-1].model],
            changes,
            [mean.value - past[0].measured for mean in self.means],
            [slope * (ahead - 1), slope - changes[0]],
            self.plan.unit * (scaled - past[0].scaled),
            self.plan.unit * (self.chain[:-1] - self.chain[1:]).ravel(),
        ])  # fmt: skip
        regressed = [
            start + f.mean @ sample.features[: len(f.mean)]
            for start, f in zip(sample.starts, self.regressions, strict=True)
        ]
        sample.experts = np.array([model, past[0].measured, *filtered, *regressed])
        known, apart = self.plan.known_error, past[0].measured - filtered[1]
        sample.value = filtered[1] + apart * t.first_weight * known / (
            known + apart**2 / t.first_reach
        )
        if self.loss.count:
            loss = self.loss.value + t.long_weight * self.long_loss.value
            newness = self.loss.count**-2
            loss += np.minimum(newness * (sample.experts - filtered[-1]) ** 2, t.stray_cap * loss)
            loss += newness * t.long_weight * known * np.array([1, 0, 1, 1, 1, 1, 1, 0, 0, 0])
            power = min(1 + self.loss.count * t.sharpness_rate, t.sharpness)
            sample.value = np.average(sample.experts, weights=(loss.min() / loss) ** power)
        return sample

    def observe(self, sample: SimpleNamespace, measured: float) -> None:
        t, late = self.tuning, max(self.past[0].step - sample.step, 0) if self.past else 0
        floor = self.plan.unit * (t.noise_floor if len(self.past) >= t.noise_count else 1)
        process_noise = self.plan.process_noise
        for f, variances, noise in zip(self.filters, process_noise, self.noise, strict=True):
            if not late:
                f.shrink(FAST, self.tuning.persistence)
                f.add_process_noise(variances)
            own = 1 + late * variances[FAST]
            innovation = measured - sample.model - f.mean @ sample.row
            square = innovation**2 / (own + sample.row @ f.P @ sample.row)
            unit = max(noise.value, floor**2 / (1 + variances[FAST]))
            noise.add(min(square, t.noise_cap * unit))
            excess = max(np.sqrt(square / unit) / self.tuning.huber - 1, 0)
            f.correct(sample.row, measured - sample.model, own + excess)
        if sample.ahead:
            self._score(sample, measured)
        for mean in self.means:
            mean.add(measured)
        sample.measured = measured
        self.past = sorted([*self.past, sample], key=lambda one: -one.step)

    def _score(self, sample: SimpleNamespace, measured: float) -> None:
        self.delay.add(min(sample.ahead, self.tuning.timing_cap * self.delay.value or np.inf))
        squares = (sample.experts - measured) ** 2
        if self.loss.count >= self.tuning.upset_count:
            usual = (self.loss.value + self.long_loss.value).min()
            squares *= min(np.sqrt(self.tuning.upset_ratio * usual / squares[-5:].mean()), 1)
        self.loss.add(squares)
        self.long_loss.add(squares)
        long = self.long_loss.value[-5:]
        noises = long + np.multiply(self.plan.localities, self.loss.value[-5:] - long)
        for f, start, noise in zip(self.regressions, sample.starts, noises, strict=True):
            row = sample.features[: len(f.mean)]
            size = abs(measured - start - f.mean @ row) / np.sqrt(noise)
            f.forget(self.tuning.growth)
            f.correct(row, measured - start, noise * max(size / self.tuning.huber, 1))

"""The soft sensor's adaptation, for believed measurements of samples with good inputs.

Groups are numbered, and all are in the filters at once, so this equals the kernels for as many
groups as those have slots.
"""

from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import kernels
from ..model.checks import Array
from ..model.warm_start import WINDOW_EDGES, Covariance
from .gates import moved

GROUP_SLOTS, REMEMBERED = kernels.active.GROUP_SLOTS, kernels.active.REMEMBERED
FAST = 0  # the first weight; then come the level, the groups, the gain, the rules and the slopes


class Kalman:
    """The weights of a linear model, with variances that stop at their priors."""

    def __init__(self, prior: Array) -> None:
        self.prior, self.mean, self.P = prior, np.zeros(len(prior)), np.diag(prior)

    def add_process_noise(self, variances: Array) -> None:
        self.P = self.P + np.diag(np.clip(self.prior - self.P.diagonal(), 0, variances))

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
    count: float = 0

    def add(self, value: Any) -> None:
        self.count += 1
        self.value = moved(self.value, value, self.count, self.rate)


class Adaptation:
    """The filters and their average, for a SensorPlan."""

    def __init__(self, plan: Any) -> None:
        self.plan, self.tuning = plan, plan.tuning
        self.filters = [Kalman(prior) for prior in plan.priors]
        self.covariances = [Covariance(*own) for own in plan.covariances.tolist()]
        t = self.tuning
        self.noise = [Mean(t.noise_rate, own, t.prior_count) for own in plan.variances]
        self.loss, self.long_loss = Mean(t.loss_rate), Mean(t.long_rate)
        self.past: list[SimpleNamespace] = []  # measured samples, the latest first
        self.readings: list[Array] = []  # standardised, the latest first

    def estimate(self, model: float, shares: Array, x: Array, group: int) -> SimpleNamespace:
        """A sample, with its `value`, from the model's estimate and the sloped readings `x`."""
        plan, limit = self.plan, self.tuning.scaled_limit
        self.readings.insert(0, np.clip((x - plan.origins) * plan.inverse_scales, -limit, limit))
        recent = np.array([self.readings[: lag + 1][-1] for lag in range(WINDOW_EDGES[-1])])
        means = [recent[start:stop].mean(axis=0) for start, stop in pairwise(WINDOW_EDGES)]
        own = [1, 1, *(np.arange(GROUP_SLOTS) == group), (model - plan.origin) / plan.scale]
        row = np.concatenate([own, shares, *means])
        sample = SimpleNamespace(step=len(self.readings), model=model, row=row, value=model)
        sample.experts = None
        if self.past:
            found = (self._whitened(k, sample)[:2] for k in range(len(self.filters)))
            sample.experts = model + np.array(
                [foreseen + self._weights(k) @ row for k, (row, foreseen) in enumerate(found)]
            )
            sample.value = self._shares() @ sample.experts
        return sample

    def observe(self, sample: SimpleNamespace, measured: float) -> None:
        t, shares = self.tuning, self._shares()
        floor = self.plan.unit * (t.noise_floor if len(self.past) >= t.noise_count else 1)
        for k, (f, noise) in enumerate(zip(self.filters, self.noise, strict=True)):
            if not self.past or sample.step >= self.past[0].step:
                f.shrink(FAST, t.persistence)
                f.add_process_noise(self.plan.process_noise[k])
            row, foreseen, unforeseen = self._whitened(k, sample)
            innovation = measured - sample.model - foreseen - self._weights(k) @ row
            variance = unforeseen + row @ f.P @ row
            z = abs(innovation) / np.sqrt(unit := max(noise.value * variance, floor**2))
            noise.add(min(innovation**2, t.noise_cap * unit) / variance)
            f.correct(row, innovation + f.mean @ row, unforeseen * max(z / t.huber, 1))
        if sample.experts is not None:
            squares = (sample.experts - measured) ** 2
            if self.loss.count >= t.upset_count:
                usual = (self.loss.value + self.long_loss.value).min()
                squares *= min(np.sqrt(t.upset_ratio * usual / (shares @ squares)), 1)
            self.loss.add(squares)
            self.long_loss.add(squares)
        sample.error = measured - sample.model
        self.past = sorted([*self.past, sample], key=lambda one: -one.step)

    def _weights(self, k: int) -> Array:
        return self.plan.starts[k] + self.filters[k].mean

    def _whitened(self, k: int, sample: SimpleNamespace) -> tuple[Array, Any, Any]:
        """The row less what kriging foresees of it, what it foresees of the error, and the variance
        that it leaves."""
        past, covariance = self.past[:REMEMBERED], self.covariances[k]
        steps = np.array([one.step for one in past], float)
        near = covariance.at(sample.step - steps)
        weights = np.linalg.solve(covariance.at(steps[:, None] - steps), near)
        rows = np.reshape([one.row for one in past], (len(past), len(sample.row)))
        return (
            sample.row - weights @ rows,
            weights @ [one.error for one in past],
            1 - weights @ near,
        )

    def _shares(self) -> Array:
        t, count = self.tuning, self.loss.count
        known = count / (count + t.prior_count)
        logs = (1 - known) * np.log(self.plan.first_losses)
        if count:
            logs += known * t.sharpness * np.log(self.loss.value)
            logs += (
                t.long_sharpness
                * count
                / (count + t.sharpness_count)
                * np.log(self.long_loss.value)
            )
        shares = np.exp(logs.min() - logs)
        return shares / shares.sum()

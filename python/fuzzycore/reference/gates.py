"""The soft sensor's gates: which readings and measurements it believes, and what it says meanwhile.

Each takes its thresholds `t` from online/thresholds.py, and has the fields of the kernels' struct.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.checks import Array


def moved(mean: float, value: float, count: float, rate: float) -> float:
    """A mean after its `count`th value: an arithmetic one at first, and later a moving one."""
    return mean + max(1 / count, rate) * (value - mean)


@dataclass
class Run:
    """The latest run of equal readings, and the usual length of the earlier ones."""

    value: float = 0
    length: int = 0
    usual: float = 0
    ended: int = 0

    def extend(self, value: float, rate: float) -> None:
        if self.length and value != self.value:
            self.ended += 1
            self.usual, self.length = moved(self.usual, self.length, self.ended, rate), 0
        self.value, self.length = value, self.length + 1

    def is_stuck(self, usual_runs: float) -> bool:
        return self.length >= usual_runs * max(self.usual, 1)


def screen(
    t: Any, columns: Array, extensions: Array, runs: list[Run], x: Array
) -> tuple[Array, Array, Array]:
    """Which readings are replaced, which are stuck, and by how many ranges each is outside.

    An invalid reading is given as NaN. Each run is left holding the value that is used.
    `extensions` are (2, columns): how far measurements have moved the ranges down and up.
    """
    (below, above), is_used = extensions, columns["is_unused"] == 0
    jump = np.abs(x - [run.value if run.length else np.inf for run in runs]) / columns["span"]
    dropout = (x == 0) & (columns["zero_is_bad"] != 0) & (jump > t.dropout_jump)
    within = (columns["least"] - below <= x) & (x <= columns["most"] + above)
    good = (within | (jump < t.plausible_jump)) & ~dropout & is_used
    for at in np.flatnonzero(is_used):
        if good[at]:
            runs[at].extend(x[at], t.run_rate)
        elif not runs[at].length:
            runs[at].value = columns["initial"][at]
    stuck = np.array([run.length for run in runs]) > columns["longest_run"]
    stuck &= list(map(Run.is_stuck, runs, columns["stuck_runs"]))
    excess = np.maximum(columns["low"] - below - x, x - columns["high"] - above) / columns["span"]
    return ~good & is_used, good & stuck, np.where(good & (excess > 0), excess, 0)


def extended(t: Any, columns: Array, extensions: Array, x: Array) -> Array:
    """`extensions`, once a measurement has borne out the readings `x`."""
    beyond = np.array([columns["low"] - x, x - columns["high"]])
    is_outside = beyond > extensions + t.outside * columns["span"]
    return np.where(is_outside, beyond + t.extension * columns["span"], extensions)


def baseline_reach(
    t: Any, x: float, last: float, replaced: bool, unit: float, reach: float, change: float | None
) -> float:
    """How far a physical estimate may be from the nearer of the `last` and the last measurement.

    `replaced` says that another reading was bad, and `change` is the measurements' usual one.
    """
    if collapsed := x == 0 or abs(x) < t.collapse * abs(last):
        reach = t.collapse_reach * unit
    if change is not None:
        return max(reach, t.change_reach * change)
    return reach if collapsed or replaced or abs(x) > t.surge * abs(last) else np.inf


@dataclass
class OutlierGate:
    """Judges a measurement by its innovation, and by how earlier jumps of the signal ended."""

    t: Any
    peak: float = 0
    returns: float = 0
    origin: float = 0
    jump: float = 0
    count: int = 0
    last: float = 0
    mean: float = 0
    variance: float = 0
    square_change: float = 0
    known: float = 0

    @property
    def is_smooth(self) -> bool:
        t = self.t
        return (
            self.count + self.known >= t.smooth_count
            and self.square_change < t.smooth_ratio * self.variance
        )

    def may_be_upset(self, jump: float) -> bool:
        reach = self.t.upset_reach * np.sqrt(self.variance)
        return self.is_smooth and self.returns <= 0 and abs(jump) < reach

    def is_outlier(
        self, run: Run, innovation: float, z: float, near_estimate: bool, follows_outlier: bool
    ) -> bool:
        """Of the measurement that `run` has just taken."""
        t, change, lasted = self.t, run.value - self.last, False
        sudden = abs(z) > t.sudden_z and abs(innovation) > t.sudden_ratio * self.peak
        if self.jump:
            left = (run.value - self.origin) / self.jump
            lasted = 0 < abs(run.value - self.origin - self.jump) < t.lasted * abs(self.jump)
            returns = self.returns + (1 if abs(left) < t.returned else -1)
            self.returns = np.clip(returns, t.fewest_returns, t.most_returns)
        self.origin, self.jump = self.last, change if sudden and self.count else 0
        if run.length > 1 and run.usual < t.coarse_run and abs(z) > t.repeat_z:
            return follows_outlier or not self.is_smooth
        real = self.may_be_upset(change) or (lasted and self.returns < 0 and self.is_smooth)
        return sudden and abs(z) > t.outlier_z and not (real or near_estimate)

    def accept(self, measured: float, innovation: float) -> None:
        change, rate = measured - self.last if self.count else 0, self.t.signal_rate
        self.count += 1
        count = self.count + self.known
        self.mean = moved(self.mean, measured, count, rate)
        self.variance = moved(self.variance, (measured - self.mean) ** 2, count, rate)
        self.square_change = moved(self.square_change, change**2, count, rate)
        self.last, self.peak = measured, max(abs(innovation), self.t.peak_decay * self.peak)


@dataclass
class StepDetector:
    """Three large innovations in a row, of one sign and of like size, are a step."""

    t: Any
    previous: float = 0
    earlier: float = 0
    streak: int = 0

    def is_step(self, z: float, outlier: bool) -> bool:
        shares = np.array([self.t.earlier_share, self.t.previous_share, 0])
        least = np.maximum(self.t.z, shares * abs(z))
        step = all(np.sign(z) * np.array([self.earlier, self.previous, z]) > least)
        self.earlier, self.previous = (0, 0) if step else (self.previous, z)
        self.streak = self.streak + 1 if outlier and not step else 0
        return step


@dataclass
class IntervalBand:
    """The half-width is the expected mean absolute error, times exp(`log_factor`)."""

    t: Any
    scale: float
    usual: float
    log_factor: float
    least: float = 0
    most: float = 0
    count: int = 0

    def expected_error(self, overlap: float) -> float:
        share = self.t.recent_share / (1 + overlap / self.t.recent_overlap)
        return share * self.scale + (1 - share) * self.usual

    def track(
        self, unit: float, coverage: float, error: float, scale: float, widening: float
    ) -> None:
        """The last two are as they were at the estimate."""
        t, covered = self.t, abs(error) <= scale * np.exp(self.log_factor)
        size = min(abs(error) / widening, t.largest_error * max(self.scale, t.error_floor * unit))
        self.count += 1
        self.scale = moved(self.scale, size, self.count + 1, t.scale_rate)
        self.usual = moved(self.usual, size, self.count + 1, t.usual_rate)
        step = max(t.factor_rate, t.first_factor_rate / np.sqrt(self.count)) * (coverage - covered)
        self.log_factor = np.clip(self.log_factor + step, t.least_log_factor, t.most_log_factor)


@dataclass
class Schedule:
    """When measurements arrive, in samples, and how far the next is overdue."""

    t: Any
    latest: int = 0
    arrived: int = 0
    longest: float = 0
    count: int = 0

    def freshness(self, row: int) -> float:
        t = self.t
        patience = max(
            t.waits * self.longest + t.slack, t.first_wait * (self.count < t.known_count)
        )
        return min(np.exp((1 - (row - self.arrived) / patience) / t.fade), 1)

    def note_arrival(self) -> None:
        if wait := self.latest - self.arrived:
            most = np.inf if self.count < self.t.known_count else self.t.growth * self.longest
            self.longest = max(min(wait, most), self.t.decay * self.longest)
            self.arrived, self.count = self.latest, self.count + 1


@dataclass
class Fallback:
    """Follows the measurements while an input is bad, by an offset and by the last of them."""

    t: Any
    count: int = 0
    last: float = 0
    offset: float = 0
    own_loss: float = 0
    last_loss: float = 0

    @property
    def rmse(self) -> float:
        return np.sqrt(min(self.own_loss, self.last_loss))

    def estimate(self, value: float, base: float, faulty: bool, smooth: bool) -> float:
        """In place of the adapted `value`. `base` is the slowest filter's."""
        if self.count < (1 if smooth else self.t.least_count):
            return value
        odds = ((self.own_loss + 1e-300) / (self.last_loss + 1e-300)) ** self.t.sharpness
        return self.last + ((base + self.offset if faulty else value) - self.last) / (1 + odds)

    def track(self, measured: float, upset: bool, base: float, offset: float, last: float) -> None:
        """The last three are as they were at the estimate."""
        t, own = self.t, measured - base - offset
        far = 0 < t.outlier_z * self.rmse < min(abs(measured - self.last), abs(own))
        if far and self.count >= t.settled_count and not upset:
            self.own_loss *= t.loss_growth
            self.last_loss *= t.loss_growth
            return
        self.count += 1
        self.own_loss = moved(self.own_loss, own**2, self.count, t.loss_rate)
        self.last_loss = moved(self.last_loss, (measured - last) ** 2, self.count, t.loss_rate)
        self.offset = moved(self.offset, measured - base, self.count, t.offset_rate)
        self.last = measured

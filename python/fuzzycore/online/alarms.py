"""The alarms that follow from a sensor's errors. online/thresholds.py has their limits."""

import math
from dataclasses import dataclass, field

from .thresholds import ALARMS

TEXTS = {
    "limit": "adaptation is at its limit",
    "stuck": "the measurement is stuck",
    "flat": "the measurement hardly moves while the model does: check the analyser",
    "overdue": "measurements are overdue: check the analyser or the laboratory's link",
    "replaced": "an input has been bad for a long time: {}",
    "error": "the error is well above the usual: check the measurement and the process",
    "bias": "the estimates are biased: check the limits, and that learning is not frozen",
    "correction": "the correction keeps growing: check the plant and the analyser for drift",
    "retrain": "the model no longer fits the plant: retrain it",
}


@dataclass
class ErrorWatch:
    """Moving means of the sensor's error and of the model's own, which the sensor corrects."""

    count: int = 0
    row: int = 0  # the latest sample that was measured
    usual: float = 0.0  # mean squares of the sensor's error
    recent: float = 0.0
    bias: float = 0.0
    first: float = 0.0  # mean squares of the correction: at the start, and over a long time
    lasting: float = 0.0
    correction: float = 0.0
    slow_correction: float = 0.0
    block: list[float] = field(default_factory=list)  # a square error, a measurement, a model, ...
    last_block: float = 0.0  # its mean square error, which may yet prove to be a fault's
    flatness: float = 0.0  # in that block, over its limit
    since_limit: int = 0  # measurements since adaptation was at its limit

    def add(self, error: float, correction: float, row: int, overlap: float) -> None:
        """Estimates that `overlap` share their errors, so each says less."""
        t, self.count = ALARMS, self.count + 1
        first, rate = 1 / self.count, t.recent_rate / math.sqrt(1 + overlap)
        if self.count > t.block and self.usual:
            most = t.largest_error * math.sqrt(self.usual)
            error = min(max(error, -most), most)
        else:
            self.first += first * (correction * correction - self.first)
        self.recent += max(first, rate) * (error * error - self.recent)
        self.bias += max(first, rate) * (error - self.bias)
        rate = min(t.correction_rate * max(row - self.row, 1), t.most_rate)
        self.correction += rate * (correction - self.correction)
        self.slow_correction += t.slow_share * rate * (correction - self.slow_correction)
        self.lasting += t.lasting_share * rate * (correction * correction - self.lasting)
        self.row = max(row, self.row)

    def add_to_block(self, error: float, measured: float, model: float, is_alarmed: bool) -> None:
        t, most = ALARMS, ALARMS.largest_error**2 * self.usual or math.inf
        self.block += min(error * error, most), measured, model
        if len(self.block) < 3 * t.block:
            return
        squares, *signals = (self.block[at::3] for at in range(3))
        own, models = (max(values) - min(values) for values in signals)
        self.flatness = t.flat * models / own if own else 0.0
        rate = max(t.block / max(self.count - t.block, t.block), t.usual_rate)
        latest, self.block = sum(squares) / t.block, []
        change = (self.last_block if self.usual else latest) - self.usual
        self.usual += change * rate * (t.alarmed_share if is_alarmed and self.usual else 1)
        self.last_block = latest

    def levels(self, model_rmse: float | None) -> dict[str, float]:
        """By alarm, its statistic over its limit. `model_rmse` is from calibration, if any."""
        t, is_known, found = ALARMS, self.count > ALARMS.block, {"flat": self.flatness}
        if is_known and (usual := math.sqrt(self.usual)):
            found["error"] = math.sqrt(self.recent) / (t.error * usual)
            found["bias"] = abs(self.bias) / (t.bias * usual)
        unit = model_rmse or math.sqrt(self.first) * is_known
        if unit and self.count > t.fewest_count:
            size, growth = abs(self.correction), abs(self.correction) - abs(self.slow_correction)
            found["correction"] = min(size / t.correction, growth / t.growth) / unit
            found["retrain"] = math.sqrt(self.lasting) / (t.retrain * unit)
        return found

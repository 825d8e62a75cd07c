"""The alarms that follow from a sensor's errors. online/thresholds.py has their limits."""

import math
from dataclasses import dataclass

from .thresholds import ALARMS

TEXTS = {
    "limit": "adaptation is at its limit",
    "stuck": "the measurement is stuck",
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

    def add(
        self, error: float, correction: float, row: int, overlap: float, is_usual: bool
    ) -> None:
        """Estimates that `overlap` share their errors, so each says less."""
        t, self.count = ALARMS, self.count + 1
        first, rate = 1 / self.count, t.recent_rate / math.sqrt(1 + overlap)
        square, usual_rate = error * error, max(first, t.usual_rate)
        if self.count > t.known_count and self.usual:
            most = t.largest_error * math.sqrt(self.usual)
            error = min(max(error, -most), most)
            square = min(square, t.largest_usual**2 * self.usual)
        else:
            self.first += first * (correction * correction - self.first)
        self.usual += usual_rate * (1 if is_usual else t.alarmed_share) * (square - self.usual)
        self.recent += max(first, rate) * (error * error - self.recent)
        self.bias += max(first, rate) * (error - self.bias)
        rate = min(t.correction_rate * max(row - self.row, 1), t.most_rate)
        self.correction += rate * (correction - self.correction)
        self.slow_correction += t.slow_share * rate * (correction - self.slow_correction)
        self.lasting += t.lasting_share * rate * (correction * correction - self.lasting)
        self.row = max(row, self.row)

    def levels(self, model_rmse: float | None) -> dict[str, float]:
        """By alarm, its statistic over its limit. `model_rmse` is from calibration, if any."""
        t, is_known, found = ALARMS, self.count > ALARMS.known_count, {}
        if is_known and (usual := math.sqrt(self.usual)):
            found["error"] = math.sqrt(self.recent) / (t.error * usual)
            found["bias"] = abs(self.bias) / (t.bias * usual)
        unit = model_rmse or math.sqrt(self.first) * is_known
        if unit and self.count > t.fewest_count:
            size, growth = abs(self.correction), abs(self.correction) - abs(self.slow_correction)
            found["correction"] = min(size / t.correction, growth / t.growth) / unit
            found["retrain"] = math.sqrt(self.lasting) / (t.retrain * unit)
        return found

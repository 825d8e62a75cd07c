"""A causal back-test of the soft sensor, beside what a mill would otherwise do."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..learning.metrics import rmse
from ..model import checks
from ..model.checks import Array
from ..model.encoding import is_named
from ..model.history import inputs_of
from ..model.no_rule import NoRuleWarning
from ..model.pi_control import PICompensator
from ..model.predictor import Predictor, predictor_of
from ..online.arguments import seconds
from ..online.sensor import SoftSensor
from .metrics import error_figures

SENSOR, FROZEN, LAST, PI = "soft sensor", "frozen model", "last measurement", "model + PI"
HEADER = ("", "RMSE", "MAE", "bias", "RMSE / last")
DRAWN = 300  # rows in the upper panel
MOST_POINTS = 2000


@dataclass(frozen=True)
class Replay:
    """What `replay` found. The arrays and lists have an entry for each row.

    Attributes
    ----------
    measured : array
        With NaN where there was no valid measurement.
    estimates : dict of array
        By contender: "soft sensor", "frozen model", "last measurement" and "model + PI", and for a
        grey box "physical estimate" and "physical + PI". NaN where it had no estimate.
    low, high : array
        The sensor's intervals.
    statuses : list of str
        Of the sensor's estimates.
    sensor : SoftSensor
        As the last row left it.
    """

    measured: Array
    estimates: dict[str, Array]
    low: Array
    high: Array
    statuses: list[str]
    sensor: SoftSensor

    @property
    def scored(self) -> Array:
        """The rows that were measured, and that every contender estimated."""
        return np.logical_and.reduce(np.isfinite([self.measured, *self.estimates.values()]))

    @property
    def coverage(self) -> float:
        """The share of the scored rows whose measurement is within the sensor's interval."""
        inside = (self.low <= self.measured) & (self.measured <= self.high)
        return float(inside[self.scored].mean())

    def rmse(self, contender: str = SENSOR) -> float:
        """The RMSE on the scored rows.

        Parameters
        ----------
        contender : str
            A key of `estimates`.

        Returns
        -------
        float
        """
        return rmse(self.estimates[contender][self.scored], self.measured[self.scored])

    def rows(self) -> list[tuple[Any, ...]]:
        """Each contender's name, RMSE, MAE and bias, and its RMSE over the last measurement's."""
        rows, scored, last = [], self.scored, self.rmse(LAST) or np.nan
        for name, values in self.estimates.items():
            own = error_figures(values[scored], self.measured[scored], 0)
            rows.append((name, own["RMSE"], own["MAE"], own["mean error"], own["RMSE"] / last))
        return rows

    def summary(self) -> list[str]:
        """Lines on the rows scored, the coverage, the measurements and the commonest statuses."""
        outcomes = self.sensor.health().outcomes
        return [
            f"Scored {self.scored.sum():,} of {len(self.measured):,} rows: "
            "those with a measurement and an estimate from every contender",
            f"The {100 * self.sensor.coverage:g}% intervals covered {self.coverage:.1%}",
            "Measurements: " + ", ".join(f"{n:,} {what}" for what, n in outcomes.items() if n),
            *(
                f"In {n:,} row{'s' * (n > 1)}, {status}"
                for status, n in Counter(s for s in self.statuses if s != "ok").most_common(8)
            ),
        ]

    def draw(self, figure: Any, label: str) -> None:
        """Draw the last rows with their intervals, and each contender's running error.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            An empty one.
        label : str
            The name of what is estimated.
        """
        upper, lower = figure.subplots(2)
        at = np.arange(len(self.measured))[-DRAWN:]
        upper.fill_between(at + 1, self.low[at], self.high[at], alpha=0.25, linewidth=0)
        upper.plot(at + 1, self.estimates[SENSOR][at], linewidth=1, label=SENSOR)
        upper.scatter(at + 1, self.measured[at], s=6, color="black", label="measured", zorder=3)
        upper.set_ylabel(label, parse_math=False)
        at = np.flatnonzero(self.scored)
        window = max(len(at) // 20, 1)
        ends = np.arange(window, len(at) + 1, -(-len(at) // MOST_POINTS))
        for name, values in self.estimates.items():
            sums = np.cumsum(np.append(0, (values - self.measured)[at] ** 2))
            running = np.sqrt((sums[ends] - sums[ends - window]) / window)
            lower.plot(at[ends - 1] + 1, running, linewidth=2 if name == SENSOR else 1, label=name)
        lower.set(xlabel="row", ylabel=f"RMSE over {window:,} rows")
        lower.set_yscale("log" if self.rmse() > 0 else "linear")
        for axes in (upper, lower):
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def replay(
    model: Any,
    X: Any,
    y: Any,
    delay: int = 1,
    groups: Any = None,
    times: Any = None,
    progress: Callable[[float], object] | None = None,
    **settings: Any,
) -> Replay:
    """Run a model as a soft sensor through past rows, beside three simpler methods.

    Those are the frozen model, the last measurement and model + PI. None of them learns from or is
    scored on a reading that the model's `validity` does not allow.

    Parameters
    ----------
    model : fitted regressor, Predictor or FuzzySystem
    X : array, data frame or dict of columns
        The rows, oldest first. NaN is a missing reading.
    y : array of shape (rows,)
        NaN is a measurement that never came.
    delay : int
        Row t - `delay` is measured just before row t is estimated.
    groups, times : sequence, optional
        Each row's product, and its time as a datetime or in seconds.
    progress : callable, optional
        Called with the share of the rows that are done.
    **settings
        Arguments of SoftSensor.

    Returns
    -------
    Replay

    Raises
    ------
    ValueError
        If the lengths differ, the rows are no more than `delay`, the sensor refuses a setting, or
        no row can be scored.
    """
    predictor, measured = predictor_of(model), checks.as_numbers("y", y).astype(float)
    table = predictor.encoding.table(X, strict=False)
    if measured.shape != (len(table),):
        raise ValueError(f"y must have shape ({len(table)},), not {measured.shape}")
    if checks.whole("delay", delay, 1) >= len(table):
        raise ValueError(f"a delay of {delay:,} needs more than {len(table):,} rows")
    groups, times = ([None] * len(table) if one is None else list(one) for one in (groups, times))
    if not len(groups) == len(times) == len(table):
        raise ValueError(f"groups and times must have {len(table)} entries, one for each row")
    rows: Any = table
    if predictor.categories:
        named = is_named(X)

        def column(name: str) -> Any:
            return np.zeros(len(table)) if name in predictor.encoding.unused else X[name]

        rows = list(zip(*map(column, predictor.columns), strict=True)) if named else list(X)

    sensor = SoftSensor(predictor, **{"max_pending": max(delay, 1000), **settings})
    values, found, statuses = measured.tolist(), np.empty((len(table), 3)), []
    for t, (x, group, time) in enumerate(zip(rows, groups, times, strict=True)):
        if t >= delay and values[t - delay] == values[t - delay]:
            sensor.observe(t - delay, values[t - delay])
        estimate = sensor.estimate(x, t, group, time)
        found[t] = estimate[:3]
        statuses.append(estimate.status)
        if progress and not t % 4096:
            progress(t / len(table))

    output, table = predictor.targets.index(sensor.output), predictor.screened(table)
    measured = np.where(predictor.validity.targets[output].faults(measured), np.nan, measured)
    frozen, values = _frozen(predictor, table, times, output), measured.tolist()
    latest = np.maximum.accumulate(np.where(np.isfinite(measured), np.arange(len(table)), 0))
    last = np.append(np.full(delay, np.nan), measured[latest][:-delay])
    estimates = {SENSOR: found[:, 0], FROZEN: frozen, LAST: last, PI: _pi(frozen, values, delay)}
    if predictor.baseline:
        physical = table[:, predictor.columns.index(predictor.baseline)]
        estimates |= {"physical estimate": physical, "physical + PI": _pi(physical, values, delay)}
    result = Replay(measured, estimates, found[:, 1], found[:, 2], statuses, sensor)
    if not result.scored.any():
        raise ValueError("no row has usable inputs, a measurement, and an earlier measurement")
    return result


def _frozen(predictor: Predictor, table: Array, times: list[Any], output: int) -> Array:
    stamps = np.array([seconds(time) or np.nan for time in times]) if predictor.sampling else None
    if predictor.sampling and stamps is not None:
        predictor.sampling.require_period(stamps, "X")
    inputs = inputs_of(predictor.encoding, predictor.sampling, table, stamps)
    result = np.full(len(table), np.nan)
    good = ~np.isnan(inputs).any(axis=1)
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        answers = predictor.output(table[good], inputs[good])
    result[good] = answers.reshape(-1, len(predictor.targets))[:, output]
    return result


def _pi(estimates: Array, measured: list[float], delay: int) -> Array:
    """As the sensor's own PI method, but with no guards."""
    pi, own, corrected = PICompensator(), estimates.tolist(), []
    for t, estimate in enumerate(own):
        if t >= delay and abs(error := own[t - delay] - measured[t - delay]) < np.inf:
            pi.observe(error - pi.correction)
        corrected.append(estimate - pi.correction)
    return np.array(corrected)

"""A causal back-test of the soft sensor, beside what a mill would otherwise do."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.held_values import without_repeats
from ..learning.metrics import rmse
from ..learning.thread_limit import one_thread
from ..model import checks
from ..model.checks import Array
from ..model.encoding import is_named
from ..model.history import inputs_of
from ..model.no_rule import NoRuleWarning
from ..model.predictor import Predictor, predictor_of
from ..online.arguments import seconds
from ..online.sensor import SoftSensor
from .live_rivals import Stream, with_pi
from .metrics import error_figures

SENSOR, FROZEN, LAST, PI = "soft sensor", "frozen model", "last measurement", "model + PI"
RIDGE, ARX = "lagged ridge + bias", "ARX"
HEADER = ("", "RMSE", "MAE", "bias", "RMSE / last")
PARTS_HEADER = ("soft sensor", "rows", "RMSE", "bias", "coverage %", "mean width")
PARTS = 5
MOST_COLUMNS = 100  # that the regressions take
DRAWN = 300  # rows in the middle panel
MOST_POINTS = 2000


@dataclass(frozen=True)
class Replay:
    """What `replay` found. The arrays and lists have an entry for each row.

    Attributes
    ----------
    measured : array
        With NaN where there was no valid measurement, or only a held one.
    estimates : dict of array
        By contender: "soft sensor", "frozen model", "last measurement", "model + PI", "lagged ridge
        + bias" and "ARX", and for a grey box "physical estimate" and "physical + PI". NaN where it
        had no estimate.
    low, high : array
        The sensor's intervals.
    statuses : list of str
        Of the sensor's estimates.
    sensor : SoftSensor
        As the last row left it.
    alarms : list of (int, str)
        Each alarm that was raised, after the number of its row.
    """

    measured: Array
    estimates: dict[str, Array]
    low: Array
    high: Array
    statuses: list[str]
    sensor: SoftSensor
    alarms: list[tuple[int, str]]

    @property
    def scored(self) -> Array:
        """The rows that were measured, and that every contender estimated."""
        return np.logical_and.reduce(np.isfinite([self.measured, *self.estimates.values()]))

    @property
    def coverage(self) -> float:
        """The share of the scored rows whose measurement is within the sensor's interval."""
        return float(self._covered[self.scored].mean())

    @property
    def width(self) -> float:
        """The mean width of the sensor's intervals on the scored rows."""
        return float((self.high - self.low)[self.scored].mean())

    @property
    def _covered(self) -> Array:
        return (self.low <= self.measured) & (self.measured <= self.high)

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

    def parts(self) -> list[tuple[Any, ...]]:
        """The sensor's figures on each fifth of the scored rows, and on the target's top tenth.

        Each is a label, the number of rows, the RMSE, the bias, the coverage in percent, and the
        intervals' mean width.
        """
        at, errors = np.flatnonzero(self.scored), self.estimates[SENSOR] - self.measured
        fifths = (own for own in np.array_split(at, PARTS) if len(own))
        parts = {f"rows {own[0] + 1:,} to {own[-1] + 1:,}": own for own in fifths}
        parts["top tenth of the target"] = at[np.argsort(-self.measured[at])[: -(-len(at) // 10)]]
        return [
            (
                label,
                len(own),
                rmse(errors[own], 0),
                errors[own].mean(),
                100 * self._covered[own].mean(),
                (self.high - self.low)[own].mean(),
            )
            for label, own in parts.items()
        ]

    def summary(self) -> list[str]:
        """Lines on the rows scored, the intervals, the measurements, statuses and alarms."""
        outcomes, firsts = self.sensor.health().outcomes, {t: row for row, t in self.alarms[::-1]}
        return [
            f"Scored {self.scored.sum():,} of {len(self.measured):,} rows: "
            "those with a measurement and an estimate from every contender",
            f"The {100 * self.sensor.coverage:g}% intervals covered {self.coverage:.1%}, "
            f"with a mean width of {self.width:.4g}",
            "Measurements: " + ", ".join(f"{n:,} {what}" for what, n in outcomes.items() if n),
            *(
                f"In {n:,} row{'s' * (n > 1)}, {status}"
                for status, n in Counter(s for s in self.statuses if s != "ok").most_common(8)
            ),
            *(
                f"Alarm at row {firsts[text] + 1:,}{f' and {n - 1:,} later' * (n > 1)}: {text}"
                for text, n in Counter(text for _, text in self.alarms).most_common(8)
            ),
        ]

    def draw(self, figure: Any, label: str) -> None:
        """Draw the whole run and its last rows with their intervals, and the running errors.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            An empty one.
        label : str
            The name of what is estimated.
        """
        upper, middle, lower = figure.subplots(3)
        rows = np.arange(len(self.measured))
        for axes, at in (upper, rows), (middle, rows[-DRAWN:]):
            starts = at[:: -(-len(at) // MOST_POINTS)]  # the band spans the rows that are not drawn
            low, high = np.fmin.reduceat(self.low, starts), np.fmax.reduceat(self.high, starts)
            axes.fill_between(starts + 1, low, high, alpha=0.25, linewidth=0)
            axes.plot(starts + 1, self.estimates[SENSOR][starts], linewidth=1, label=SENSOR)
            at = at[np.isfinite(self.measured[at])]
            at = at[:: len(at) // (5 * MOST_POINTS) + 1]
            axes.scatter(at + 1, self.measured[at], s=3, color="black", label="measured", zorder=3)
            axes.set_ylabel(label, parse_math=False)
        if raised := [row + 1 for row, _ in self.alarms]:
            upper.vlines(raised, *upper.get_ylim(), color="red", linewidth=0.7, label="alarm")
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
    *,
    every: int = 1,
    history: tuple[Any, Any] | None = None,
    **settings: Any,
) -> Replay:
    """Run a model as a soft sensor through past rows, beside simpler methods.

    Those are the frozen model, the last measurement, model + PI, ridge regression on lagged inputs
    with a bias update, and an ARX model. None of them learns from or is scored on a reading that
    the model's `validity` does not allow.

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
    every : int
        Only the first measurement in so many rows arrives. All of them are scored.
    history : (X, y), optional
        The rows before these, such as those that the model was fitted on. The two regressions start
        from them; otherwise they learn only from the measurements as these arrive.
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
    if predictor.categories and is_named(X):
        unused, zeros = predictor.encoding.unused, np.zeros(len(table))
        rows = zip(
            *(zeros if name in unused else X[name] for name in predictor.columns), strict=True
        )
    elif predictor.categories:
        rows = X
    known, arrives = np.flatnonzero(~np.isnan(measured)), np.zeros(len(table), bool)
    arrives[known[np.diff(known // checks.whole("every", every, 1), prepend=-1) > 0]] = True
    sensor = SoftSensor(predictor, **{"max_pending": max(delay, 1000), **settings})
    output, table = predictor.targets.index(sensor.output), predictor.screened(table)
    frozen = _frozen(predictor, table, times, output)

    values, found = np.where(arrives, measured, np.nan).tolist(), np.empty((len(table), 3))
    statuses, alarms, raised = [], [], sensor.alarms
    for t, (x, group, time) in enumerate(zip(rows, groups, times, strict=True)):
        if t >= delay and values[t - delay] == values[t - delay]:
            sensor.observe(t - delay, values[t - delay])
        estimate = sensor.estimate(x, t, group, time)
        found[t] = estimate[:3]
        statuses.append(estimate.status)
        if raised != (now := sensor.alarms):
            alarms += [(t, text) for text in now if text not in raised]
            raised = now
        if progress and not t % 4096:
            progress(t / len(table))

    valid = _valid(predictor, output, measured)
    given = without_repeats(np.where(arrives, valid, np.nan))
    stream = Stream(*_with_history(predictor, output, table, given, history), delay, every)
    estimates = {
        SENSOR: found[:, 0],
        FROZEN: frozen,
        LAST: stream.last_measurement()[stream.start :],
    }
    estimates[PI] = with_pi(frozen, given, delay)
    with one_thread():
        for name, method in (RIDGE, stream.lagged_ridge_with_bias), (ARX, stream.arx):
            estimates[name] = method()[stream.start :]
    if predictor.baseline:
        physical = table[:, predictor.columns.index(predictor.baseline)]
        estimates["physical estimate"] = physical
        estimates["physical + PI"] = with_pi(physical, given, delay)
    valid = without_repeats(valid)
    result = Replay(valid, estimates, found[:, 1], found[:, 2], statuses, sensor, alarms)
    if not result.scored.any():
        raise ValueError("no row has usable inputs, a measurement, and an earlier measurement")
    return result


def _valid(predictor: Predictor, output: int, y: Array) -> Array:
    return np.where(predictor.validity.targets[output].faults(y), np.nan, y)


def _with_history(
    predictor: Predictor, output: int, table: Array, y: Array, history: Any
) -> tuple[Array, Array, int]:
    """The model's columns of numbers with their gaps filled, y, and how many rows are history."""
    start = 0
    if history is not None:
        earlier = predictor.encoding.table(history[0], strict=False, argument="history")
        own = checks.as_numbers("history", history[1]).astype(float)
        if own.shape != ((start := len(earlier)),):
            raise ValueError(f"history's y must have shape ({start},), not {own.shape}")
        table = np.vstack([predictor.screened(earlier), table])
        y = np.r_[without_repeats(_valid(predictor, output, own)), y]
    names = [*filter(None, [predictor.baseline]), *predictor.encoding.numbers][:MOST_COLUMNS]
    X = pd.DataFrame(table[:, list(map(predictor.columns.index, names)) or [0]])
    return X.ffill().bfill().fillna(0).to_numpy(), y, start


def _frozen(predictor: Predictor, table: Array, times: list[Any], output: int) -> Array:
    stamps = np.array([seconds(time) or np.nan for time in times]) if predictor.sampling else None
    if predictor.sampling and stamps is not None:
        predictor.sampling.require_period(stamps, "the replay")
    inputs = inputs_of(predictor.encoding, predictor.sampling, table, stamps)
    result = np.full(len(table), np.nan)
    good = predictor.has_all(table, inputs)
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        answers = predictor.output(table[good], inputs[good])
    result[good] = answers.reshape(-1, len(predictor.targets))[:, output]
    return result

"""SoftSensor: a model that runs in the plant and learns from measurements as they arrive."""

import logging
import math
from collections import deque
from typing import Any

import numpy as np

from .. import kernels
from ..formats.atomic import PathLike
from ..model import checks
from ..model.encoding import label
from . import locks
from .arguments import builtin_key, is_good, named, number, readings, seconds
from .health import REJECTED, WINDOW, Health, Monitor, log, shadow_log
from .keys import KeyIndex
from .outcomes import ESTIMATE, MEASUREMENT, Estimate, Flag, MeasurementOutcome, describe
from .persistence import UNUSED
from .plan import SensorPlan
from .settings import SensorSettings
from .shadowing import ShadowingSensor
from .state import SensorState

_OK = Flag(0)
_OUTCOMES = [MeasurementOutcome[name] for name in kernels.enum_members("OUTCOME_")]
_LEARNED, _STEP, _STUCK = map(MeasurementOutcome, ("learned", "step", "stuck"))
_OUTLIER, _BAD_INPUTS = MeasurementOutcome.OUTLIER, MeasurementOutcome.BAD_INPUTS
_ROUTINE = frozenset(map(MeasurementOutcome, ("learned", "frozen", "held")))  # and not logged
_UNSCORED = REJECTED | {MeasurementOutcome.HELD}

_OVERDUE, _REPLACED = kernels.active.ALARM_OVERDUE, kernels.active.ALARM_REPLACED


class SoftSensor(ShadowingSensor):
    """Estimates each sample before it arrives, and learns from its measurement any time later.

    Parameters
    ----------
    model : a fitted regressor, a grey box, a Predictor or a FuzzySystem
        It is never changed.
    coverage : float
        The share of measurements that the intervals are to hold.
    checkpoint : path, optional
        The sensor resumes from this file if it exists, and keeps it up to date.
    checkpoint_every : float
        Seconds between writes, which happen in another thread and only after a change.
    journal : path, optional
        A SQLite file for every estimate and measurement, which `explain` and `shadow` read. With a
        checkpoint, a restart then also recovers what happened after the last write of that.
    max_records : int
        The journal keeps so many of the latest estimates and measurements.
    method : {"kalman", "ols-bp", "pi"}
        How it adapts: by kriging and Kalman filters, by the type-3 paper's online solver, or
        by PI compensation.
    output : str, optional
        Which to estimate, if the model has several.
    limits : (low, high), optional
        Of the estimate. A measurement beyond them is still learned from.
    max_correction : float, optional
        How far a grey box's estimate may be from the physical one.
    max_adaptation : float, optional
        How far the estimate may be from the model's own. By default, set from the model.
    input_limits : dict, optional
        (low, high) by column, in place of the model's valid ranges.
    stop_time : float, optional
        The seconds of a stop over which the fast bias falls to 1/e. By default, ten samples' time.
    max_pending : int, optional
        A key expires once so many newer keys have been estimated. By default 20,000, or fewer for a
        model with over 100 columns.
    max_groups : int
        Beyond so many groups, the one unmeasured for longest is forgotten.
    state : dict, optional
        The `state` of a sensor on the same model, to continue from.

    Raises
    ------
    ValueError
        If a setting is impossible. Also if the checkpoint is damaged, was made for another model,
        output or method, or is being written by another sensor.
    TypeError
        If `model` is not one of fuzzycore's.

    Examples
    --------
    >>> from fuzzycore import FuzzySystem
    >>> sensor = SoftSensor(FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [10.0, 20.0]))
    >>> sensor.estimate([0.5], key="C1").value
    15.0
    >>> print(sensor.observe("C1", 16.0))
    learned
    >>> 15 < sensor.estimate([0.5]).value < 16
    True
    >>> sensor.estimate([None]).status
    'x1 is missing: used its last good value'
    """

    _log = log
    _alarms: int  # as the kernel last had them
    _learning: bool
    _monitor: Monitor
    _status: str  # of the last estimate with a key, so that only changes are logged

    def __init__(
        self,
        model: Any,
        coverage: float = 0.9,
        checkpoint: PathLike | None = None,
        *,
        checkpoint_every: float = 1.0,
        journal: PathLike | None = None,
        max_records: int = 2_000_000,
        method: str = "kalman",
        output: str | None = None,
        limits: Any = None,
        max_correction: float | None = None,
        max_adaptation: float | None = None,
        input_limits: Any = None,
        stop_time: float | None = None,
        max_pending: int | None = None,
        max_groups: int = 1000,
        state: dict[str, Any] | None = None,
    ) -> None:
        self._configure(
            model, coverage=coverage, method=method, output=output, limits=limits,
            max_correction=max_correction, max_adaptation=max_adaptation, input_limits=input_limits,
            stop_time=stop_time, max_pending=max_pending, max_groups=max_groups,
        )  # fmt: skip
        every = checks.real("checkpoint_every", checkpoint_every, 0, 1e6)
        self._plan, self._lock = SensorPlan(self), locks.new_lock()
        self._columns, self._is_named = self.model.columns, bool(self.model.system.input_names)
        self._start(state)
        if checkpoint is not None or journal is not None:
            most = checks.whole("max_records", max_records, 100)
            self._open(checkpoint, every, journal, most, resume=state is None)

    def estimate(self, x: Any, key: Any = None, group: Any = None, time: Any = None) -> Estimate:
        """Estimate the output for one sample. No reading, however bad, makes this raise.

        Parameters
        ----------
        x : dict, pandas row or sequence
            The readings, by name or in the model's order.
        key : hashable, optional
            The estimate waits for `observe` under this, and replaces any that waits under it.
            Without a key, the sensor does not change.
        group : str or int, optional
            The product or grade, which has a bias of its own.
        time : datetime or float, optional
            When the sample was taken, for stops and for `observe_at`. A number is in seconds.

        Returns
        -------
        Estimate
            The value, its interval, and what is wrong, if anything.

        Raises
        ------
        ValueError
            If `x` has the wrong shape or none of the model's columns, or `time` is not a time.
        """
        if type(key) is not str and type(key) is not int and key is not None:
            key = builtin_key(key)
        if group is not None:
            group = group.strip() or None if type(group) is str else label(group)
        if type(time) is not float or time - time:
            time = seconds(time)
        with self._lock:
            kernel, keys = self._kernel, self._keys
            waiting = keys.pending.get(key)
            row = keys.row + 1 if waiting is None else waiting[0]
            if not (self._is_positional and kernel.read(x, row, time)):
                x = self._named(x, group)
                kernel.read(readings(x, self.model), row, time)
            place = -1 if group is None else keys.groups.get(group, -1)
            record = kernel.issue(
                place,
                key is not None,
                self._learning,
                self._method and self._method.estimate(kernel),
            )
            status, flags = "ok", _OK
            if kernel.flags:
                status, flags = self._describe(kernel.flags, kernel.faults)
            result = (kernel.value, kernel.low, kernel.high, status, flags)
            if key is not None:
                keys.pending[key] = row, group, record
                self._changes += 1
                if waiting is None:
                    keys.row = row
                    if row - keys.oldest >= self.max_pending:
                        keys.expire()
                if kernel.alarms != self._alarms:
                    self._raise_alarms(status)
                if status != self._status:
                    self._status = status
                    level = logging.INFO if flags in (_OK, Flag.OUTSIDE) else logging.WARNING
                    self._log.log(level, "estimate for %r: %s", key, status)
                if self._shadow:
                    self._shadow.estimate(self._shadow._filled(x), key, group, time)
            if self._queue is not None:
                given = x if type(x) is dict else x.tolist() if hasattr(x, "tolist") else tuple(x)
                self._add_event(
                    ESTIMATE, key, row, time, group, self.identity, self._columns, given, status,
                    len(self.model.columns), kernel.trace(place),
                )  # fmt: skip
        return tuple.__new__(Estimate, result)

    def observe(
        self, key: Any, measured: Any, x: Any = None, *, valid: bool = True
    ) -> MeasurementOutcome:
        """Take the measurement of a sample that was estimated earlier.

        Parameters
        ----------
        key : hashable
            The one given to `estimate`.
        measured : float
            If the model's `validity` does not allow it, the key waits for a better one.
        x : dict, pandas row or sequence, optional
            Corrected readings, to learn from in place of those that were estimated from.
        valid : bool
            False, or a quality that is missing or not good, also leaves the key waiting.

        Returns
        -------
        MeasurementOutcome
            What became of the measurement. It is a str, such as "learned" or "wild".

        Raises
        ------
        ValueError
            If `x` has the wrong shape or none of the model's columns.
        """
        if type(key) is not str and type(key) is not int:
            key = builtin_key(key)
        value = measured if type(measured) is float else number(measured)
        with self._lock:
            waiting = self._keys.pending.get(key)
            x = None if x is None else self._named(x, waiting and waiting[1])
            if waiting is None:
                outcome = MeasurementOutcome(self._keys.closed.get(key, "unknown"))
            elif not (valid is True or is_good(valid)) or self._plan.target_validity.fault(
                0, value
            ):
                outcome = MeasurementOutcome.INVALID
            else:
                row, group, record = waiting
                outcome = self._learn(
                    row, group, record, value, x if x is None else readings(x, self.model)
                )
                self._keys.close(key, "repeated")
            if self._shadow and outcome not in UNUSED:
                self._observe_in_shadow(key, value, x, outcome)
            if self._queue is not None:
                self._add_event(MEASUREMENT, key, value, outcome, x)
            return self._count(outcome, measured, key)

    def observe_at(self, time: Any, measured: Any, *, valid: bool = True) -> MeasurementOutcome:
        """Take a measurement by the time at which its sample was taken, as a laboratory gives it.

        Parameters
        ----------
        time : datetime or float
            It belongs to the nearest estimate that had a key and a `time`, if that is within two
            usual steps.
        measured : float
        valid : bool
            As for `observe`.

        Returns
        -------
        MeasurementOutcome
            As for `observe`. It is "unknown" if no estimate is near that time.

        Raises
        ------
        ValueError
            If `time` is not a time.
        """
        with self._lock:
            keys, taken = self._keys, seconds(time)
            first = min(max(keys.row + 1 - self.max_pending, 1), keys.row)
            row = self._arrays.row_at(taken, range(first, keys.row + 1)) if taken else None
            if row is not None and (key := keys.key_at(row)) is not None:
                return self.observe(key, measured, valid=valid)
            outcome = "unknown" if not row else "expired" if row < first else "repeated"
            if self._queue is not None:
                self._add_event(MEASUREMENT, None, number(measured), outcome, None)
            return self._count(MeasurementOutcome(outcome), measured, time)

    def _expire(self, key: Any) -> None:
        """Stop waiting under that key, so that its next estimate is of a new sample."""
        with self._lock:
            if key in self._keys.pending:
                self._keys.close(key, "expired")
                if self._shadow:
                    self._shadow._expire(key)
                if self._queue is not None:
                    self._add_event(MEASUREMENT, key, math.nan, MeasurementOutcome.EXPIRED, None)

    def _observe_in_shadow(
        self, key: Any, value: float, x: Any, outcome: MeasurementOutcome
    ) -> None:
        """The two are scored on a measurement that either believes."""
        shadow = self._shadow
        other = shadow.observe(key, value, x if x is None else shadow._filled(x))
        if other in UNUSED:
            if key in shadow._keys.pending:
                shadow._keys.close(key, "repeated")
            return
        both = self._kernel, shadow._kernel
        errors = [kernel.value - value for kernel in both]
        if not (outcome in _UNSCORED and other in _UNSCORED) and math.isfinite(sum(errors)):
            self._pairs.append((*errors, *(kernel.low <= value <= kernel.high for kernel in both)))

    def _named(self, x: Any, group: str | None) -> dict[str, Any]:
        """A row by position is in the order of the model that the sensor was given."""
        if type(x) is dict and not x.keys().isdisjoint(self.model.columns):
            x = dict(x)
        else:
            x = named(x, self._columns, self._is_named)
        if group is not None and self._reads_group and x.get("group") is None:
            x["group"] = group  # as a model that was fitted to the journal has it
        return x

    def _count(self, outcome: MeasurementOutcome, measured: Any, key: Any) -> MeasurementOutcome:
        self._monitor.outcomes[outcome] += 1
        self._changes += 1
        if outcome not in _ROUTINE:
            self._log.warning("measurement %r for %r: %s", measured, key, outcome.value)
        return outcome

    def _raise_alarms(self, status: str = "") -> None:
        """Those that the kernel keeps watch for."""
        self._alarms, monitor = self._kernel.alarms, self._monitor
        monitor.set_alarm(
            "overdue", bool(self._alarms & _OVERDUE) and "stuck" not in monitor.alarms
        )
        monitor.set_alarm("replaced", bool(self._alarms & _REPLACED), status)

    def _learn(
        self, row: int, group: str | None, record: bytes, value: float, x: Any
    ) -> MeasurementOutcome:
        kernel, monitor, place = self._kernel, self._monitor, -1
        time = kernel.recall(record)
        if x is not None:
            kernel.read(x, row, time)
            kernel.keep_row()
        if group is not None and self._learning:
            place, dropped = self._keys.place(group)
            if dropped is not None:
                kernel.clear_group(place)
                self._log.info("forgot the product %r to make room for %r", dropped, group)
        outcome = _OUTCOMES[kernel.observe(record, value, place, self._learning)]
        if outcome is _LEARNED or outcome is _STEP:
            if self._method and not self._method.learn(kernel):
                return MeasurementOutcome.NOT_FINITE
            monitor.note_limit(kernel.accepted != value)
        monitor.set_alarm("stuck", outcome is _STUCK)
        if kernel.alarms != self._alarms:
            self._raise_alarms()
        if outcome not in _UNSCORED and (error := kernel.value - value) == error:
            covered, own = kernel.low <= value <= kernel.high, kernel.unadapted - value
            monitor.recent.append((error, covered, own, row, time))
            if outcome is not _BAD_INPUTS:
                monitor.judge(value, kernel.value, kernel.unadapted, row, kernel.overlap)
        elif outcome is _OUTLIER:  # many of them are an error that has grown
            monitor.judge(value, kernel.value, math.nan, row, kernel.overlap)
        return outcome

    def health(self) -> Health:
        """Say how the sensor is doing.

        Returns
        -------
        Health
            Its recent errors, what became of its measurements, and its alarms.
        """
        with self._lock:
            failure = self._checkpoints and self._checkpoints.failure
            failures = [failure and f"the checkpoint cannot be written: {failure}"]
            failures.append(self._journal and self._journal.alarm)
            pending, row = len(self._keys.pending), self._keys.row
            own = self._monitor.health(
                pending, [*filter(None, failures)], row, self._arrays.time_of(row)
            )
            return own._replace(shadow=self._shadow_health())

    @property
    def alarms(self) -> tuple[str, ...]:
        """What is wrong at present, as in `health` but for its files. It is quick to read."""
        return tuple(self._monitor.alarms.values())

    def group_biases(self) -> dict[str, float]:
        """Read what each group adds to the estimate, beside what all of them share.

        Returns
        -------
        dict of str to float
            The bias of each group that has been measured. It is empty unless `method` is "kalman".
        """
        with self._lock:
            groups = {} if self._method else self._keys.groups
            return {group: self._kernel.group_bias(at) for group, at in sorted(groups.items())}

    def reset_group(self, group: Any) -> None:
        """Forget a group's bias, as after a change to that product's practice.

        Parameters
        ----------
        group : str or int
            As given to `estimate`.

        Raises
        ------
        ValueError
            If the sensor knows no such group.
        """
        with self._lock:
            name = checks.choice("group", label(group), self._keys.groups)
            for own in filter(None, (self, self._shadow)):
                if name in own._keys.groups:
                    own._kernel.clear_group(own._keys.groups[name])
            self._note(f"reset the product {name!r}")

    @property
    def frozen(self) -> bool:
        """Whether `freeze` has stopped learning."""
        return not self._learning

    def freeze(self, frozen: bool = True) -> None:
        """Stop learning, or resume. What has been learned stays in use.

        Parameters
        ----------
        frozen : bool
            False resumes.
        """
        with self._lock:
            for own in filter(None, (self, self._shadow)):
                own._learning = not frozen
            self._note("learning is frozen" if frozen else "learning has resumed")

    def reset(self) -> None:
        """Go back to the offline model. Pending keys still wait."""
        with self._lock:
            self._arrays.reset(self._keys.row)
            self._kernel.refresh()
            self._keys.groups.clear()
            for name in list(self._monitor.alarms):
                self._monitor.set_alarm(name, False)
            self._monitor = Monitor({"outcomes": self._monitor.outcomes}, self._plan.model_rmse)
            if self._method:
                self._method.reset()
            self._note("reset to the offline model")

    @property
    def state(self) -> dict[str, Any]:
        """A copy of everything that changes as the sensor runs, as plain data."""
        if "state" in vars(self):  # see _snapshot
            return vars(self)["state"]
        with self._lock:
            keys = self._keys
            first = max(keys.first_row() - self._plan.reach, 0)
            records = [record for _, _, record in keys.pending.values()]
            return {
                **self._arrays.saved(range(first, keys.row + 1), len(keys.groups), records),
                **keys.saved(),
                **self._monitor.saved(),
                "method": self._method and self._method.saved(),
                "learning": self._learning,
                "sequence": self._sequence,
                "lineage": list(self._lineage),
                "shadow": self._shadow and self._shadow._snapshot(),
                "pairs": np.array(self._pairs, float).reshape(-1, 4),
            }

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has no checkpoint, as a path has one writer."""
        return _rebuild, ({name: getattr(self, name) for name in self.__dataclass_fields__},)

    def __repr__(self) -> str:
        return f"<SoftSensor for {self.output}: {self.method}, {len(self._keys.pending)} pending>"

    def _start(self, state: dict[str, Any] | None) -> None:
        keys, method = KeyIndex(self.max_pending, self.max_groups), None
        rows = self.max_pending + self._plan.reach + 2
        groups = max(self.max_groups, len(state["groups"]) if state else 0)
        arrays = SensorState(self._plan, rows, groups)
        if self.method != "kalman":
            from .methods import make_method

            method = make_method(self, self._plan)
        if state:
            keys.restore(state, arrays.restore(state, state["row"]))
            if method:
                method.restore(state["method"])
        saved = state or {}
        self._keys, self._arrays, self._method = keys, arrays, method
        self._kernel = kernels.active.Sensor(self.model.system._engine, self._plan, arrays)
        self._learning = saved.get("learning", True)
        self._monitor = monitor = Monitor(saved, self._plan.model_rmse)
        overdue, replaced = (name in monitor.alarms for name in ("overdue", "replaced"))
        self._alarms = self._kernel.alarms = _OVERDUE * overdue | _REPLACED * replaced
        self._status = "ok"
        self._texts: dict[tuple[int, bytes], tuple[str, Flag]] = {}
        self._sequence, self._lineage = saved.get("sequence"), list(saved.get("lineage", ()))
        self._pairs = deque(map(tuple, np.asarray(saved.get("pairs", ())).tolist()), WINDOW)
        self._shadow = saved.get("shadow") and _rebuild(saved["shadow"].__reduce__()[1][0])
        self._take_model()

    def _resume(self, saved: SensorSettings) -> None:
        """From a checkpoint, whose model may have been promoted in place of the one given."""
        if saved.identity != self.identity:
            own = ("model", "output", "input_limits", "max_correction", "identity")
            self._settle(**{name: getattr(saved, name) for name in own})
            self._plan = SensorPlan(self)
        self._start(saved.state)

    def _take_model(self) -> None:
        """After the model or the shadow has changed."""
        model, shadow = self.model, self._shadow
        self._is_positional = model.columns == self._columns and not (model.categories or shadow)
        self._reads_group = any("group" in own.model.columns for own in (self, shadow) if own)
        self._monitor.log = self._log
        if shadow:
            shadow._log, shadow._columns = shadow_log, shadow.model.columns
            shadow._take_model()

    def _describe(self, flags: int, faults: bytes) -> tuple[str, Flag]:
        found = self._texts.get((flags, faults))
        if found is None:
            if len(self._texts) >= 256:
                self._texts.clear()
            found = describe(flags, faults, self.model.columns), Flag(flags)
            self._texts[flags, faults] = found
        return found


def _rebuild(arguments: dict[str, Any]) -> SoftSensor:
    if "fields" not in arguments["state"]:  # pickled by the first release
        from ..formats.migrations.sensor import with_named_fields

        arguments = with_named_fields(arguments)
    return SoftSensor(**arguments)

"""A second model that runs beside a sensor's own, and can take its place without a gap."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ..model.predictor import predictor_of
from .health import WINDOW, ShadowHealth, shadow_log
from .persistence import PersistentSensor, replay
from .settings import SensorSettings

WARM_EVENTS = 20_000  # from the end of the journal
# What a sensor has of its model, and exchanges with its shadow.
OF_MODEL = (
    *("model", "output", "input_limits", "max_correction", "identity"),
    *("_plan", "_keys", "_arrays", "_method", "_kernel", "_monitor", "_alarms", "_texts"),
)


class ShadowingSensor(PersistentSensor):
    _shadow: Any = None
    _given: Any = frozenset()  # the columns that a shadow has been given
    _pairs: deque[Any]  # for each measurement: the two errors, and whether each interval held it
    _columns: tuple[str, ...]  # of a row that is given by position, whichever model is in use
    _keys: Any
    _arrays: Any
    _learning: bool
    _take_model: Callable[[], None]

    def shadow(self, model: Any) -> None:
        """Run a second model on the same samples and measurements, in place of any earlier one.

        It first learns from the end of the journal. `health().shadow` then compares the two.

        Parameters
        ----------
        model : a fitted regressor, a grey box, a Predictor, a FuzzySystem or None
            Its inputs are matched by name. None stops the shadow.

        Raises
        ------
        ValueError
            If the model estimates something else, shares no input, or does not suit the settings.
        TypeError
            If `model` is not one of fuzzycore's.
        """
        other = None if model is None else self._like_this(model)
        done = None
        if other and self._journal:  # most of it is run while the sensor carries on
            start = max((self._sequence or 0) - WARM_EVENTS, 0)
            done = replay(other, self._journal.events(start)) or start
        with self._lock:
            if other and done is not None:
                replay(other, self._journal.events(done))
            if other:
                self._hand_over_keys(other)
                other._learning = self._learning
            self._shadow, self._pairs = other, deque(maxlen=WINDOW)
            self._take_model()
            self._note(f"the shadow is now {other and other.identity}", save=True)

    def promote(self) -> None:
        """Put the shadow in service at once, with every pending key.

        The model that it replaces becomes the shadow, so a second call undoes the first.

        Raises
        ------
        ValueError
            If there is no shadow, or the samples have never had one of its inputs.
        """
        with self._lock:
            if (other := self._shadow) is None:
                raise ValueError("there is no shadow to promote; call shadow(model) first")
            for name in other.model.columns if other._given else ():
                if name not in other._given and name not in other.model.encoding.unused:
                    raise ValueError(f"the shadow needs {name!r}, which no sample has supplied")
            self._given = other._given = frozenset()
            own, others = ({name: getattr(one, name) for name in OF_MODEL} for one in (self, other))
            self._settle(**others)
            other._settle(**own)
            self._pairs = deque(((b, a, d, c) for a, b, c, d in self._pairs), WINDOW)
            self._lineage = [*dict.fromkeys([*self._lineage, other.identity, self.identity])]
            self._take_model()
            self._register_model()
            self._note(f"promoted {self.identity} in place of {other.identity}", save=True)

    def _like_this(self, model: Any) -> Any:
        predictor = predictor_of(model)
        if not {*predictor.columns} & {*self._columns, *self.model.columns}:
            raise ValueError(f"the model has none of the sensor's inputs {self.model.columns}")
        is_unnamed = "y" in (self.output, *predictor.targets) and len(predictor.targets) == 1
        if self.output not in predictor.targets and not is_unnamed:
            raise ValueError(f"the model estimates {predictor.targets}, and not {self.output!r}")
        settings = {
            name: getattr(self, name)
            for name in SensorSettings.__dataclass_fields__
            if name != "state"
        }
        settings |= {
            "model": predictor,
            "output": None if is_unnamed else self.output,
            "input_limits": {k: v for k, v in self.input_limits.items() if k in predictor.columns},
            "max_correction": self.max_correction if predictor.baseline else None,
        }
        other: Any = type(self)(**settings)
        other._log = other._monitor.log = shadow_log
        return other

    def _hand_over_keys(self, other: Any) -> None:
        """Make the keys that wait here wait there, from the readings that this sensor has kept."""
        history, model = self._arrays.history, self.model
        for key, (row, group, _) in self._keys.pending.items():
            if key not in other._keys.pending:
                kept = history[row % len(history)]
                x = dict(zip(model.columns, kept["readings"].tolist(), strict=True))
                for name, texts in model.categories.items():
                    x[name] = texts[int(x[name])] if x[name] >= 0 else None
                other.estimate(other._filled(x, group), key, group, float(kept["time"]))
        for key in [key for key in other._keys.pending if key not in self._keys.pending]:
            other._keys.close(key, self._keys.closed.get(key, "expired"))

    def _filled(self, x: dict[str, Any], group: str | None = None) -> dict[str, Any]:
        """With an entry for each of this model's columns, so that none is a wrong shape."""
        x = x if group is None else {"group": group} | x
        if not x.keys() <= self._given:
            self._given |= x.keys() & {*self.model.columns}
        return dict.fromkeys(self.model.columns) | x

    def _shadow_health(self) -> ShadowHealth | None:
        if self._shadow is None:
            return None
        table = np.array(self._pairs).reshape(-1, 4) ** 2
        means = table.mean(axis=0).tolist() if len(table) else [math.nan] * 4
        return ShadowHealth(
            self._shadow.identity,
            len(table),
            math.sqrt(means[1]),
            math.sqrt(means[0]),
            means[3],
            means[2],
            self._shadow.alarms,
        )

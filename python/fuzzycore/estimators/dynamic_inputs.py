"""`lags="auto"`: from the dynamics that are found to a system's inputs, and back to a summary."""

from typing import NamedTuple

import numpy as np

from ..learning.dynamics.identification import Identified
from ..learning.importance import mean_slopes
from ..learning.ridge import LinearFit
from ..learning.scaling import Scaler
from ..learning.selection import MOST_VALUES, Stepwise
from ..learning.time_order import thinned
from ..model.checks import Array
from ..model.dynamics import Dynamics
from ..model.encoding import Encoding
from ..model.filters import Filter, bridged
from ..model.predictor import Predictor
from .time_rows import TimeRows
from .training_rows import InputTable


class DynamicInputs(NamedTuple):
    """The `lags` and `filters` of a Predictor."""

    table: InputTable
    filters: tuple[Filter, ...]
    categorical: frozenset[str]
    """The columns of categories that are used."""

    @property
    def lags(self) -> dict[str, tuple[int, ...]]:
        return {name: () for name in self.table.columns if name not in self.categorical}

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.table.columns, self.table.categories, self.lags, None, self.filters)

    def at_rows(self, found: Identified) -> Array:
        """(rows, inputs) to learn from."""
        static = Encoding(self.table.columns, self.table.categories, {}).sources
        places, columns = {source.name: at for at, source in enumerate(static)}, []
        for _, column, _, category, own in self.encoding.sources:
            if own and places[own.column] in found.inputs:
                columns.append(found.filtered(places[own.column], own.taps))
            else:
                readings = bridged(self.table.values[:, column])[found.rows]
                columns.append(readings if own else readings == category)
        return np.column_stack(columns)

    @property
    def groups(self) -> Array:
        """A label for each input. The indicators of a column share theirs."""
        return np.array(
            [at if own.filter else -1 - own.column for at, own in enumerate(self.encoding.sources)]
        )

    def only(self, kept: Array) -> "DynamicInputs":
        sources = list(map(self.encoding.sources.__getitem__, kept))
        filters = tuple(own.filter for own in sources if own.filter)
        names = (self.table.columns[own.column] for own in sources if not own.filter)
        return DynamicInputs(self.table, filters, frozenset(names))


def dynamic_inputs(
    rows: TimeRows,
    found: Identified,
    targets: tuple[str, ...],
    monotonic: dict[str, int],
    *,
    with_present: bool,
) -> tuple[DynamicInputs, list[LinearFit]]:
    """The filters, and each output's linear model on them.

    `with_present` adds present readings, in case the rules need them. The filter of a `monotonic`
    column weighs no reading negatively.
    """
    table = rows.table
    sources = Encoding(table.columns, table.categories, {}).sources
    filters: dict[str, Filter] = {}
    slopes: list[dict[str, float]] = [{} for _ in targets]
    for target, responses, own in zip(targets, found.responses, slopes, strict=True):
        for at, response in responses.items():
            name, gain = sources[at].name, _gain(response)
            if sources[at].category < 0:
                column = name
                if np.count_nonzero(response) > 1:
                    name += "[filtered]" if len(targets) == 1 else f"[filtered for {target}]"
                elif len(response) > 1:
                    name += f"[t-{len(response) - 1}]"
                taps = response / gain
                if column in monotonic:
                    taps = taps.clip(0) / taps.clip(0).sum()
                filters[name] = _filter(name, table, column, taps)
            own[name] = gain
    for name in _worth_reading(table, found, rows.Y, rows.weights) if with_present else ():
        filters.setdefault(name, _filter(name, table, name, np.ones(1)))
    inputs = DynamicInputs(table, tuple(filters.values()), frozenset(table.categories))
    names = [source.name for source in inputs.encoding.sources]
    lines = [
        LinearFit(np.array([own.get(name, 0.0) for name in names]), estimates)
        for own, estimates in zip(slopes, found.estimates, strict=True)
    ]
    return inputs, lines


def _filter(name: str, table: InputTable, column: str, taps: Array) -> Filter:
    readings = table.values[:, table.columns.index(column)]
    return Filter(name, column, taps, np.array([np.nanmin(readings), np.nanmax(readings)]))


def _worth_reading(table: InputTable, found: Identified, Y: Array, weights: Array) -> list[str]:
    """The columns of numbers that have a response, or that explain the linear model's residuals."""
    sources = Encoding(table.columns, table.categories, {}).sources
    chosen = {at for own in found.responses for at in own}
    present = {
        at: bridged(table.values[:, source.column])[found.rows]
        for at, source in enumerate(sources)
        if source.category < 0
    }
    present = {at: x for at, x in present.items() if not np.isnan(x).any()}
    if others := [at for at in present if at not in chosen]:
        residuals = Y[found.rows] - np.transpose([own[-1] for own in found.estimates])
        rows = thinned(np.arange(len(residuals)), max(MOST_VALUES // len(others), 1000))
        X = np.column_stack([present[at][rows] for at in others])
        X, residuals = (Scaler.standard(own).transform(own) for own in (X, residuals[rows]))
        shares = weights[found.rows[rows]] / weights[found.rows[rows]].mean()
        for y in residuals.T:
            chosen |= {others[at] for at in Stepwise(X, y, shares, drifts=True).inputs}
    return [sources[at].name for at in present if at in chosen]


def _gain(response: Array) -> float:
    """What a filter is divided by, to be in its column's units. One that dies away has its peak."""
    step = np.cumsum(response)
    peak = step[np.abs(step).argmax()]
    return float(step[-1] if abs(step[-1]) >= abs(peak) / 2 else peak)


def dynamics_of(predictor: Predictor, sample: Array, found: Identified | None) -> Dynamics:
    """The responses of the whole model, with its slopes averaged over a `sample` of its inputs.

    The delays and the warm-up are those that were `found`, or else those that the model has.
    """
    known = Dynamics({}, {}) if predictor.dynamics is None else predictor.dynamics
    encoding, slopes = predictor.encoding, mean_slopes(predictor.system, sample)
    static = Encoding(predictor.columns, predictor.categories, {}).sources
    steps, delays = {}, {}
    for output, target in enumerate(predictor.targets):
        for at, (name, column, _, category, _) in enumerate(static):
            response = np.zeros(encoding.max_lag + 1)
            for source, slope in zip(encoding.sources, slopes[:, output], strict=True):
                if source.column == column and category < 0:
                    taps = source.filter.taps if source.filter else np.ones(1)
                    response[: len(taps)] += slope * taps
            if len(response := np.trim_zeros(response, "b")):
                key = name if len(predictor.targets) == 1 else f"{name} -> {target}"
                steps[key] = np.cumsum(response)
                delays[key] = (
                    found.delay(output, at, response) if found else known.delays.get(key, 0)
                )
    period = predictor.sampling.period if predictor.sampling else None
    return Dynamics(steps, delays, period, (found or known).warm_up)

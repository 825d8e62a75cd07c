"""From a fitted model and its training rows to what a soft sensor starts from."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .. import kernels
from ..learning.error_regressions import fit_error_regression
from ..learning.metrics import rmse
from ..learning.problem import with_penalty
from ..learning.scaling import Scaler
from ..learning.thread_limit import one_thread
from ..model.checks import Array
from ..model.filters import bridged
from ..model.history import History, longest_step
from ..model.predictor import Predictor
from ..model.warm_start import REGRESSIONS, WINDOW_EDGES, WarmStart
from .screening import Screened
from .time_rows import TimeRows

FEWEST_MEASUREMENTS, MOST_MEASUREMENTS = 30, 6000  # the latest are used
SCALED_LIMIT = 8


def with_warm_starts(predictor: Predictor, screened: Screened, weights: Array) -> Predictor:
    """Only rows in time order show how errors follow one another."""
    if predictor.calibration is None or not predictor.calibration.time_order:
        return predictor
    rows = TimeRows(screened.table, screened.Y, weights * ~np.isnan(screened.Y).any(axis=1))
    rows = rows.on_grid(longest_step(predictor.encoding)) if predictor.sampling else rows
    table, measured = rows.table.values, np.flatnonzero(rows.weights)[-MOST_MEASUREMENTS:]
    history, first = History(predictor.encoding), max(measured[0] - predictor.encoding.max_lag, 0)
    history.add(table[first:])
    inputs = history.inputs()[measured - first]
    is_known = predictor.has_all(table[measured], inputs)
    measured, inputs = measured[is_known], inputs[is_known]
    if len(measured) < FEWEST_MEASUREMENTS:
        return predictor
    bounded = replace(predictor, system=with_penalty(predictor.system))
    estimates = bounded.output(table[measured], inputs, 1).reshape(len(measured), -1)
    columns = {name: table[:, predictor.columns.index(name)] for name in predictor.encoding.numbers}
    with one_thread():
        found = [
            _warm_start(predictor, columns, measured, own, y)
            for own, y in zip(estimates.T, rows.Y[measured].T, strict=True)
        ]
    return replace(predictor, warm_starts=tuple(found))


def _warm_start(
    predictor: Predictor, columns: dict[str, Array], rows: Array, estimates: Array, y: Array
) -> WarmStart:
    names = _telling_columns({name: columns[name] for name in predictor.free_columns}, rows, y)
    lagged = (rows[:, None] - np.arange(WINDOW_EDGES[-1])).clip(0)
    readings = np.zeros((*lagged.shape, len(names)))
    for at, name in enumerate(names):
        own = bridged(columns[name])[lagged]
        readings[..., at] = np.where(np.isnan(own), np.nanmean(columns[name]), own)
    scaler = Scaler.standard(np.column_stack([estimates, readings[:, 0]]))
    readings = ((readings - scaler.origin[1:]) / scaler.scale[1:]).clip(-SCALED_LIMIT, SCALED_LIMIT)
    means = [readings[:, start:stop].mean(axis=1) for start, stop in pairwise(WINDOW_EDGES)]
    own, unit = (estimates - scaler.origin[0]) / scaler.scale[0], scaler.scale[0]

    fits = []
    for corrects, ahead in REGRESSIONS:
        has_gain = corrects and not predictor.monotonic
        features = np.column_stack([np.ones(len(y)), own * has_gain, *means])
        target = (y - (estimates if corrects else scaler.origin[0])) / unit
        fit = fit_error_regression(features, target, rows, min(ahead, len(y) // 12))
        if not corrects:  # it takes the model's estimate off again
            fit.weights[1], fit.priors[1] = -1, 0
        fits.append(fit)
    errors, covariances, variances, weights, priors = map(np.array, zip(*fits, strict=True))
    return WarmStart(
        tuple(names),
        *scaler,
        covariances=covariances,
        variances=variances,
        errors=errors,
        weights=weights,
        priors=priors,
        signal=np.array([y.mean(), y.std(), rmse(y[1:], y[:-1])]),
        spacing=float(np.median(np.diff(rows))),
        longest_runs={name: _longest_run(own) for name, own in columns.items()},
    )


def _telling_columns(columns: dict[str, Array], rows: Array, y: Array) -> list[str]:
    """Those whose changes go most with the target's."""

    def covariance(name: str) -> float:
        changes = np.nan_to_num(np.diff(columns[name][rows]))
        return abs(changes @ np.diff(y)) / (changes.std() or 1)

    best = sorted(columns, key=covariance, reverse=True)[: kernels.active.MOST_SLOPES]
    return [name for name in columns if name in best]


def _longest_run(readings: Array) -> int:
    return int(np.diff(np.flatnonzero(np.diff(readings, prepend=np.nan, append=np.nan))).max())

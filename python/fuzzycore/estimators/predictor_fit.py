"""From screened rows to a Predictor, with the lags that are given or the dynamics found."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data.constants import without_rounding
from ..learning.dynamics.identification import Identified, identify
from ..learning.fitting import Fit, fit_system
from ..learning.problem import Progress
from ..learning.settings import FitSettings
from ..learning.thread_limit import one_thread
from ..learning.time_order import has_wandering_inputs
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.filters import Filter
from ..model.history import longest_step
from ..model.predictor import Predictor
from ..model.system import FuzzySystem
from .base import column_ranges, with_labels
from .constraints import for_inputs, read_monotonic
from .dynamic_inputs import dynamic_inputs, dynamics_of
from .screening import Screened
from .time_rows import TimeRows
from .training_rows import is_auto, read_lags, target_labels


class PredictorFit(NamedTuple):
    predictor: Predictor
    fit: Fit
    table: Array
    """Every row, on the grid if there is one."""
    weights: Array
    """Of the rows that were learned from."""


def fit_predictor(
    settings: FitSettings,
    given_lags: Any,
    screened: Screened,
    weights: Array,
    targets: tuple[str, ...] | None,
    progress: Progress,
    groups: Array | None = None,
) -> PredictorFit:
    table, Y, validity = screened
    rows = TimeRows(table, Y, weights * ~np.isnan(Y).any(axis=1))
    lags, found = read_lags(given_lags, table), None
    order = settings.init.input_names if isinstance(settings.init, FuzzySystem) else None
    encoding = Encoding(table.columns, table.categories, lags, order=order if table.names else None)
    filters, monotonic = tuple[Filter, ...](), read_monotonic(settings.monotonic_cst, table)
    if groups is not None and (given_lags is not None or settings.time_order):
        raise ValueError("rows in time order are held out in blocks, so leave groups out")
    if groups is not None:
        settings = replace(settings, time_order=False)
    if is_auto(given_lags):
        _require_free_inputs(settings)
        gridded, found = find_dynamics(rows, lambda done: progress(done / 2))
        rows, progress = gridded if found else rows, _second_half(progress)
    elif lags:
        rows = rows.on_grid(longest_step(encoding))

    if found:
        labels, is_local = target_labels(targets, Y.shape[1]), settings.corrects_a_line
        inputs, lines = dynamic_inputs(rows, found, labels, monotonic, with_present=is_local)
        settings, X, used = replace(settings, time_order=True), inputs.at_rows(found), found.rows
        settings = for_inputs(settings, monotonic, inputs.encoding)
        start = (lines, inputs.groups) if is_local else ((), None)
        fit = fit_system(settings, X, rows.Y[used], rows.weights[used], progress, *start)
        X, inputs = X[:, fit.inputs], inputs.only(fit.inputs)
        encoding, lags, filters = inputs.encoding, inputs.lags, inputs.filters
    else:
        X, used = _lagged_inputs(settings, rows, encoding)
        settings = for_inputs(settings, monotonic, encoding)
        # Measurements may be too few or too far apart to show the order that all the rows do.
        if given_lags is not None and settings.time_order is None:
            settings = replace(settings, time_order=has_wandering_inputs(table.values) or None)
        own = None if groups is None else groups[used]
        fit = fit_system(settings, X, rows.Y[used], rows.weights[used], progress, row_groups=own)

    names = tuple(source.name for source in encoding.sources) if table.names or lags else None
    columns = table.columns if names else ()
    if isinstance(init := settings.init, FuzzySystem) and init.input_names:
        names, targets = init.input_names, targets or init.output_names
    predictor = Predictor(
        with_labels(fit.system, X, names, targets),
        column_ranges(X),
        columns=columns,
        categories=table.categories,
        lags=lags,
        calibration=fit.calibration,
        validity=validity,
        filters=filters,
        sampling=rows.sampling,
        monotonic=monotonic,
        support=fit.support,
    )
    if is_auto(given_lags):
        predictor = replace(predictor, dynamics=dynamics_of(predictor, fit.sample, found))
    return PredictorFit(predictor, fit, rows.table.values, rows.weights[used])


def find_dynamics(rows: TimeRows, progress: Progress) -> tuple[TimeRows, Identified | None]:
    """The rows on their grid, and their dynamics if they have any."""
    encoding = Encoding(rows.table.columns, rows.table.categories, {})
    rows = rows.on_grid(longest_step(encoding))
    X = encoding.inputs(rows.table.values) if encoding.codes else rows.table.values
    is_static = np.array([source.category >= 0 for source in encoding.sources])
    with one_thread():
        return rows, identify(X, rows.Y, rows.weights, is_static, progress)


def _second_half(progress: Progress) -> Progress:
    return lambda done: progress((1 + done) / 2)


def _require_free_inputs(settings: FitSettings) -> None:
    is_given = isinstance(settings.init, FuzzySystem) or np.ndim(settings.input_noise)
    if is_given or settings.time_order is False:
        raise ValueError(
            'lags="auto" chooses the inputs from rows in time order, so it goes with neither '
            "an init system, an input_noise for each input nor time_order=False"
        )


def _lagged_inputs(
    settings: FitSettings, rows: TimeRows, encoding: Encoding
) -> tuple[Array, Array]:
    """The system's inputs in training, and which rows those are."""
    names, reach = tuple(source.name for source in encoding.sources), encoding.max_lag
    own = settings.init.input_names if isinstance(settings.init, FuzzySystem) else None
    if own and (rows.table.names or reach) and names != own:
        raise ValueError(f"init has the inputs {own}, but X has the columns {names}")
    if reach and not rows.weights[reach:].any():
        raise ValueError(f"lags reach back {reach} rows, and X has no more than that")
    X = encoding.inputs(rows.table.values)
    used = np.flatnonzero((rows.weights > 0) & ~np.isnan(X).any(axis=1))
    if not len(used):
        emptiest = rows.table.columns[np.isnan(rows.table.values).sum(axis=0).argmax()]
        raise ValueError(
            "every row needs a reading that is a code or outside its valid range, or is missing; "
            f"{emptiest!r} lacks the most"
        )
    return without_rounding(X[used]), used

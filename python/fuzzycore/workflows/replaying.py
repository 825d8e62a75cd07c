"""Running a model as a soft sensor through a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..formats.atomic import PathLike
from ..formats.tables import Table
from ..formats.tables.screening import columns_with_options, with_options
from ..formats.tables.times import is_time_column, require_oldest_first
from ..model.checks import Array
from ..model.predictor import Predictor
from ..model.sampling import as_seconds, time_order
from ..model.validity import Validity
from ..reporting import plots, sections
from ..reporting.html import Report
from ..reporting.model_sections import add_model
from ..reporting.replay import HEADER, PARTS_HEADER, SENSOR, Replay
from ..reporting.replay import replay as replay_arrays
from .arguments import Progress, as_predictor, as_table, read_options
from .lab import with_lab_samples
from .process_rows import row_stamps
from .scoring.grid_times import GridTimes
from .scoring.job import ScoringJob
from .scoring.scorer import with_results


@dataclass(frozen=True)
class ReplayResult:
    """What `replay` found.

    Attributes
    ----------
    backtest : Replay
        The estimates of the sensor and of the other methods, their errors, and the sensor itself.
    title : str
    notes : list of str
        The rows scored, the intervals' coverage and width, the commonest statuses, and the alarms.
    table : Table
        The rows, in the order in which they were replayed.
    target : str
        The column of measurements, as the table spells it.
    """

    backtest: Replay
    title: str
    notes: list[str]
    table: Table
    target: str

    @cached_property
    def figure(self) -> Any:
        """The run with its intervals, and the running errors, for `plots.save_figure`."""
        figure = plots.new_figure(10, 8)
        self.backtest.draw(figure, self.target)
        return figure

    def save_rows(self, path: PathLike) -> None:
        """Write the table with the sensor's `status`, `low`, `high` and `prediction`.

        Parameters
        ----------
        path : str or path
            A .csv, .parquet or .xlsx file.
        """
        found = self.backtest
        added = {"low": found.low, "high": found.high, "prediction": found.estimates[SENSOR]}
        columns = {key: pa.array(values, from_pandas=True) for key, values in added.items()}
        cells = with_results(self.table.cells, {"status": pa.array(found.statuses), **columns})
        ScoringJob(found.sensor.model, self.table.source.options).write_all([cells], str(path))

    def save_report(self, path: PathLike) -> None:
        """Write the errors, the plots, the products' biases and the rules as one HTML page.

        Parameters
        ----------
        path : str or path
        """
        found, page = self.backtest, Report(self.title)
        page.table(HEADER, found.rows())
        page.table(PARTS_HEADER, found.parts())
        page.text(*self.notes)
        page.add_figure(self.figure, "The whole run, its last rows, and the running errors")
        if biases := found.sensor.group_biases():
            page.heading("Products")
            page.table(("product", "bias at the end"), biases.items())
        page.heading("The sensor's errors")
        estimates = found.estimates[SENSOR]
        sections.add_errors(page, found.measured, estimates, self.target, "replayed rows")
        add_model(page, found.sensor.model)
        page.save(path)


def replay(
    model: Any,
    data: Any,
    target: str,
    *,
    delay: int = 1,
    every: int = 1,
    history: Any = None,
    group: str | None = None,
    time: str | None = None,
    lab: Any = None,
    lab_time: str | None = None,
    sensor: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ReplayResult:
    """Run a model as a soft sensor through a table, with no sight of the future.

    Its error is set beside that of the frozen model, the last measurement, model + PI, lagged
    ridge with a bias update and an ARX model. For arrays,
    use `fuzzycore.reporting.replay.replay`.

    Parameters
    ----------
    model : path, fitted regressor, Predictor or FuzzySystem
        A path names a model file or a .fis file.
    data : path, data frame or Table
        A path names a CSV, Excel or Parquet file, or a folder of Parquet files.
    target : str
        The column of measurements. With several outputs, it also names the one to estimate.
    delay : int
        A row's measurement arrives just before the row so many later is estimated.
    every : int
        Only the first measurement in so many rows arrives. All of them are scored.
    history : path, data frame or Table, optional
        Earlier rows with their measurements, for the two regressions to start from.
    group : str, optional
        The column of products, each of which has a bias of its own.
    time : str, optional
        The column of time stamps or seconds. It puts the rows in order, and shows the stops.
    lab, lab_time : optional
        Samples of the target and their column of times, as for `fit`.
    sensor : dict, optional
        Arguments of SoftSensor, such as `method` and `coverage`.
    progress : callable, optional
        Called with the share of the rows that are done.
    **options
        How the table is read: the fields of `formats.tables.ReadOptions`.

    Returns
    -------
    ReplayResult

    Raises
    ------
    ValueError
        If a column is unknown, the target is an input of the model, the time stamps run backwards
        and `time` is not given, or no row can be scored.
    OSError
        If a file cannot be read.
    """
    predictor, settings = as_predictor(model), dict(sensor or {})
    reading = read_options(**options)
    table, times, told = _in_time_order(as_table(data, reading), time)
    if lab is not None or lab_time:
        table, joined = with_lab_samples(table, row_stamps(table, time), lab, target, lab_time)
        told += joined
    name = table.find(target)
    if not time:
        times = GridTimes(predictor.sampling).of(table)
    for column in table.source.options.ranges:
        table.find(column)
    for column in predictor.encoding.current:
        if table.find(column) == name:
            raise ValueError(f"{name!r} is an input of the model, so it cannot be the --target")
    if len(predictor.targets) > 1:
        output = next((own for own in predictor.targets if name in table.like(own)), target)
        settings.setdefault("output", output)
    predictor = _under_options(predictor, table, name, settings.get("output"))
    X, y = _columns(predictor, table), table.numbers(name)
    groups = table.labels(group) if group else None
    if history is not None:
        earlier = _in_time_order(as_table(history, reading), time)[0]
        if lab is not None and not earlier.like(target):
            earlier = with_lab_samples(earlier, row_stamps(earlier, time), lab, target, lab_time)[0]
        settings["history"] = _columns(predictor, earlier), earlier.numbers(target)
    found = replay_arrays(predictor, X, y, delay, groups, times, progress, every=every, **settings)
    title = f"Replay of {name} at a delay of {delay:,} row{'s' * (delay > 1)}"
    title += f", measured every {every:,} rows" * (every > 1)
    notes = [*found.summary(), *table.source.notes, *told]
    return ReplayResult(found, title, notes, table, name)


def _under_options(
    predictor: Predictor, table: Table, target: str, output: str | None
) -> Predictor:
    """With --missing and --range in its validity, for the sensor to apply as it would live."""
    targets = (
        with_options(table, target, own) if output in (None, name) else own
        for name, own in zip(predictor.targets, predictor.validity.targets, strict=True)
    )
    return replace(
        predictor, validity=Validity(columns_with_options(table, predictor), tuple(targets))
    )


def _columns(predictor: Predictor, table: Table) -> dict[str, Array]:
    """Categories stay labels, as the sensor tells an unseen one from a missing one."""
    columns = {}
    for name in predictor.columns:
        if name in predictor.encoding.unused:
            columns[name] = np.zeros(len(table))
        elif name in predictor.categories:
            labels, rows = table.coded_labels(name, predictor.categories[name])
            columns[name] = labels[rows]
        else:
            columns[name] = table.numbers(name)
    return columns


def _in_time_order(table: Table, time: str | None) -> tuple[Table, Array | None, list[str]]:
    """The table, each row's time in seconds, and what to tell the user."""
    if time is None:
        require_oldest_first(table, ", or give --time")
        return table, None, []
    try:
        seconds = as_seconds(table.times(time))
    except ValueError:
        if is_time_column(table, time):
            raise
        seconds = table.numbers(time)
    if np.isnan(seconds).all():
        raise ValueError(f"the column {time!r} holds neither time stamps nor seconds")
    order = time_order(seconds)
    if (np.diff(order) > 0).all():
        return table, seconds, []
    notes = [f"The rows were put in the order of {table.find(time)}"]
    return table.rows(order), seconds[order], notes

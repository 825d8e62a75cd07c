"""fuzzycore replay"""

from typing import Any

import click

from ... import workflows
from ...reporting.text import text_table
from ...workflows.outputs import check_outputs
from .. import options
from ..lag_options import lab_options
from ..table_options import table_options
from ..terminal import echo_lines, progress_bar


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", required=True, metavar="COLUMN", help="The measurements.")
@click.option(
    "--delay",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="A measurement arrives just before the row N later is estimated. Default: 1.",
)
@click.option(
    "--every",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Only one row in N has its measurement arrive. Default: 1.",
)
@click.option("--history", metavar="FILE", help="Earlier rows, for the regressions to start from.")
@lab_options
@click.option("--group", metavar="COLUMN", help="The product, for a bias of its own.")
@click.option("--time", metavar="COLUMN", help="Time stamps or seconds, which show the stops.")
@click.option("--method", default="kalman", metavar="NAME", help="kalman (default), ols-bp or pi.")
@click.option(
    "--coverage",
    type=options.SHARE,
    default=0.9,
    metavar="SHARE",
    help="Of the intervals. Default: 0.9.",
)
@click.option("-o", "--output", metavar="OUT", help="Write each row with the sensor's estimate.")
@click.option("--plot", metavar="FILE.png", help="Draw the estimates and the running errors.")
@options.report
@table_options
def replay(output: str | None, plot: str | None, report: str | None, **settings: Any) -> None:
    """Run MODEL as a soft sensor through the table DATA, with no sight of the future.

    Its error is shown beside that of the frozen model, the last measurement, model + PI, lagged
    ridge with a bias update and an ARX model.
    """
    inputs = map(settings.get, ("model", "data", "history", "lab"))
    check_outputs(output, plot, report, inputs=[*filter(None, inputs)])

    from ...formats.tables.writing import format_of
    from ...reporting.plots import save_figure
    from ...reporting.replay import HEADER, PARTS_HEADER

    format_of(output)
    if plot and not plot.lower().endswith((".png", ".svg", ".pdf")):
        raise ValueError(f"cannot write {plot}: the plot is .png, .svg or .pdf")
    sensor = {name: settings.pop(name) for name in ("method", "coverage")}
    with progress_bar("Replaying") as progress:
        result = workflows.replay(sensor=sensor, progress=progress, **settings)
    if output:
        result.save_rows(output)
    if plot:
        save_figure(result.figure, plot)
    if report:
        result.save_report(report)
    echo_lines([result.title, "", text_table(HEADER, result.backtest.rows())])
    echo_lines(["", text_table(PARTS_HEADER, result.backtest.parts()), "", *result.notes])

"""fuzzycore compare"""

from typing import Any

import click

from ... import workflows
from ...workflows.defaults import COMPARED_MODELS
from ...workflows.outputs import check_outputs
from .. import options
from ..lag_options import lag_options
from ..table_options import column_options, list_option, table_options
from ..terminal import echo_frames, echo_lines, progress_bar


@click.command()
@click.argument("data")
@column_options
@list_option(
    "--model",
    "--models",
    "models",
    metavar="NAME",
    help=f"Zoo systems, or default. Repeatable. Default: {', '.join(COMPARED_MODELS)}.",
)
@click.option("--baseline", metavar="COLUMN", help="A physical model's estimate, for grey boxes.")
@lag_options
@options.folds
@click.option("--time-order", is_flag=True, help="Predict each block of rows from those before it.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    help="The error that counts as within. Default: a quarter of the target's standard deviation.",
)
@options.seed
@options.report
@options.scheduler
@table_options
def compare(data: str, report: str | None, **settings: Any) -> None:
    """Cross-validate fuzzy systems on the table DATA, beside ridge, PLS and boosting."""
    check_outputs(report or None, inputs=[data, *filter(None, [settings["lab"]])])
    with progress_bar("Comparing") as progress:
        result = workflows.compare(data, progress=progress, **settings)
    echo_lines(result.notes)
    echo_frames(result.tables)
    if report:
        result.save_report(report)
        click.echo(f"\nSaved {report}")

"""fuzzycore paper"""

from typing import Any

import click

from ... import workflows
from ...workflows.outputs import check_outputs
from .. import options
from ..terminal import echo_frames, echo_lines, progress_bar


@click.command()
@click.argument("name", type=click.Choice(["type3", "grey-box", "benchmarks"]))
@click.option("--seeds", type=click.IntRange(1, 1000), default=5, show_default=True)
@click.option(
    "--rows", type=click.IntRange(50, 100_000), help="Training rows. Default: as in the paper."
)
@click.option("--gas-furnace", metavar="DATA", help="For benchmarks: a table of gas rate and CO2.")
@click.option("--report", metavar="FILE.html", help="The tables and plots. Default: NAME.html.")
@options.scheduler
def paper(name: str, gas_furnace: str | None, report: str | None, **settings: Any) -> None:
    """Regenerate a paper's tables and plots on the simulated mill, or run the usual benchmarks."""
    report, furnace = report or f"{name}.html", gas_furnace or None
    check_outputs(report, inputs=[furnace] if furnace else [])
    with progress_bar("Training") as progress:
        study = workflows.run_study(name, gas_furnace=furnace, progress=progress, **settings)
    echo_lines([study.title, study.method])
    echo_frames(study.tables)
    study.save_report(report)
    click.echo(f"\nSaved {report}")

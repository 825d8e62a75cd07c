"""fuzzycore diagnose"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ... import workflows
from ...workflows.outputs import check_outputs
from .. import options
from ..table_options import list_option, stacked, table_options
from ..terminal import echo_lines, progress_bar

_recording_options = stacked(
    click.argument("paths", metavar="RECORDINGS...", nargs=-1, required=True),
    *(
        click.option(flag, metavar="COLUMN", help=text)
        for flag, text in [
            ("--label", "The true fault. Default: label or fault, or else the file's folder."),
            ("--recording", "What tells a table's recordings apart. Default: recording."),
            ("--time", "Time stamps in seconds or as dates, or sequence numbers."),
        ]
    ),
)


@click.group()
def diagnose() -> None:
    """Learn to name faults from labelled recordings, and name them in new ones."""


@diagnose.command()
@_recording_options
@options.model_output
@click.option("--plot", metavar="FILE", help="The confusion matrix. Default: MODEL-confusion.png.")
@click.option("--window", type=click.IntRange(16), default=1024, show_default=True, help="Samples.")
@list_option("--channels", help="Default: all signals.")
@options.seed
@table_options
def train(output: str, plot: str | None, **settings: Any) -> None:
    """Learn from RECORDINGS: tables, .wav, .npy or .npz files, or folders of them."""
    plot = plot or f"{Path(output).with_suffix('')}-confusion.png"
    check_outputs(output)
    _check_plot(plot, output)

    from ...formats.model_file import save

    on_read = partial(_after_reading, output, plot)
    with progress_bar("Fitting") as progress:
        result = workflows.train_diagnoser(
            on_read=on_read, on_start=echo_lines, progress=progress, **settings
        )
    _echo_repairs(result.windows)
    if result.untested:
        click.echo(f"Not tested, for want of a second recording: {', '.join(result.untested)}")
    if result.held_out.any():
        click.echo(f"\nOn {result.held_out.sum():,} recordings held out:")
    _echo_confusion(result.confusion, plot, err=False)
    save(result.model, output)
    click.echo(f"Saved {output}, fitted on all {len(result.held_out):,} recordings")


@diagnose.command()
@click.argument("model")
@_recording_options
@click.option("-o", "--output", metavar="OUT", help="CSV, Excel or Parquet. Default: stdout.")
@click.option("--plot", metavar="FILE", help="The confusion matrix, if the faults are known.")
@click.option("--each-window", is_flag=True, help="A row for each window, not each recording.")
@table_options
def label(model: str, output: str | None, plot: str | None, **settings: Any) -> None:
    """Name the fault in each of RECORDINGS with MODEL."""
    check_outputs(output or None, inputs=[model])
    if plot:
        _check_plot(plot, model, output or "")

    import pyarrow as pa

    from ...formats.tables.writing import table_writer

    def on_read(recordings: list[Any], notes: list[str]) -> None:
        _after_reading(output, plot, recordings, notes)
        if plot and not any(recording.label for recording in recordings):
            raise ValueError("--plot needs the true faults; give --label")

    result = workflows.diagnose(model, on_read=on_read, **settings)
    _echo_repairs(result.windows)
    _echo_confusion(result.confusion, plot, err=True)
    with table_writer(output) as write:
        write(pa.Table.from_pylist(result.verdicts))


def _check_plot(plot: str, *others: str) -> None:
    check_outputs(plot, inputs=others)
    if Path(plot).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"cannot draw {plot}: its name must end in .png, .svg or .pdf")
    if any(Path(plot).resolve() == Path(other).resolve() for other in others):
        raise ValueError(f"{plot} is named twice; choose another name for the plot")


def _after_reading(
    output: str | None, plot: str | None, recordings: list[Any], notes: list[str]
) -> None:
    """Only now is it known which files in the folders are inputs."""
    check_outputs(output or None, plot or None, inputs={str(own.path) for own in recordings})
    echo_lines(notes, err=True)


def _echo_repairs(found: Any) -> None:
    totals = {kind.replace("_", " "): counts.sum() for kind, counts in found.bad_readings.items()}
    if any(totals.values()):
        listed = ", ".join(f"{total:,} {kind}" for kind, total in totals.items() if total)
        click.echo(f"Bad readings: {listed}", err=True)
    if unusable := (found.status == "unusable").sum():
        click.echo(f"Left out {unusable:,} windows with too few good readings", err=True)


def _echo_confusion(matrix: Any, plot: str | None, err: bool) -> None:
    if matrix is not None:
        click.echo(matrix, err=err)
        if plot:
            matrix.save_plot(plot)
            click.echo(f"Saved {plot}", err=err)

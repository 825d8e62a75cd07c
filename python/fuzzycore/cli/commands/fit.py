"""fuzzycore fit"""

from typing import Any

import click

from ... import workflows
from ...reporting.text import text_table
from ...workflows.outputs import check_outputs
from .. import options
from ..table_options import column_options, table_options
from ..terminal import echo_lines, progress_bar

_MAX_LAG = 10_000


def _lags(context: Any, option: Any, given: tuple[str, ...]) -> dict[str, int | list[int]]:
    """By column, with "" for every column of numbers."""
    lags: dict[str, int | list[int]] = {}
    for item in given:
        name, _, text = item.rpartition("=")
        parts = text.rstrip(",").split(",")
        if not all(part.strip().isdecimal() and int(part) <= _MAX_LAG for part in parts):
            raise click.BadParameter(
                f"{item!r} is not like 3, speed=3 or speed=0,5,10, with lags up to {_MAX_LAG:,}"
            )
        lags[name] = list(map(int, parts)) if "," in text else int(text)
    return lags


@click.command()
@click.argument("data")
@column_options
@options.model_output
@click.option("--model", metavar="NAME", help='A zoo system: "EWH IT3 NSFLS-1 (OLS-BP)".')
@click.option("--baseline", metavar="COLUMN", help="A physical model's estimate, to be corrected.")
@click.option(
    "--lags",
    metavar="[COLUMN=]N",
    multiple=True,
    callback=_lags,
    help="Also learn from the N rows before, or from those listed: speed=0,5,10. Repeatable.",
)
@options.seed
@options.report
@table_options
def fit(data: str, output: str, report: str | None, **settings: Any) -> None:
    """Learn a model from the table DATA, and report its error on rows held out.

    DATA is a CSV, Excel or Parquet file, a folder of Parquet files, or - for standard input.
    """
    check_outputs(output, report or None, inputs=[data])

    from ...formats.model_file import save
    from ...learning.splits import FEWEST_ROWS

    with progress_bar("Fitting") as progress:
        result = workflows.fit(data, on_start=echo_lines, progress=progress, **settings)
    save(result.model, output)
    if result.holdouts:
        splits = result.errors.groupby(["split", "rows"], sort=False)["RMSE"]
        rows = [[f"{split} ({count:,})", *own] for (split, count), own in splits]
        click.echo(f"\n{text_table(['Held-out RMSE', *result.holdouts[0].estimates], rows)}")
    else:
        click.echo(f"\nNo error is reported, as that takes at least {FEWEST_ROWS} rows.")
    click.echo(f"\nSaved {output}, {result.description}")
    if report:
        result.save_report(report)
        click.echo(f"Saved {report}")

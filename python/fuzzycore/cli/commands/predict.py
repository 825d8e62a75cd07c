"""fuzzycore predict"""

from typing import Any

import click

from ... import workflows
from ...reporting.text import text_table
from .. import options
from ..table_options import table_options
from ..terminal import echo_lines, progress_bar


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="OUT",
    help="A .csv, .parquet or .xlsx file, or a new FOLDER/. Default: CSV on standard output.",
)
@click.option("--intervals", is_flag=True, help="Add the columns low and high.")
@click.option(
    "--coverage", type=options.SHARE, metavar="SHARE", help="Of the intervals. Default: 0.9."
)
@click.option("--target", metavar="COLUMN", help="Report the error against these measurements.")
@click.option("--by", metavar="month|COLUMN", help="Report the error for each month or value.")
@click.option("--time", metavar="COLUMN", help="The time stamps, for --by month and dynamics.")
@click.option(
    "--threads", "n_threads", type=click.IntRange(1), metavar="N", help="Default: every processor."
)
@options.scheduler
@table_options
def predict(output: str, intervals: bool, coverage: float | None, **settings: Any) -> None:
    """Write the table DATA with a status and MODEL's prediction as its last columns.

    DATA is one or more CSV, Excel or Parquet files, folders of Parquet files, or - for standard
    input. A row that cannot be scored stays, and its status says why.
    """
    from ...workflows.scoring.scorer import OK

    coverage, to_file = coverage or (0.9 if intervals else None), output != "-"
    with progress_bar("Scoring", to_file) as progress:
        result = workflows.score(output=output, coverage=coverage, progress=progress, **settings)
    rows, lines = result.statuses.total(), list(result.notes)
    if to_file or result.statuses[OK] < rows:
        lines.append(f"Scored {result.scored:,} of {rows:,} rows{f' into {output}' * to_file}")
    lines += [f"{n:>10,}  {text}" for text, n in result.statuses.most_common() if text != OK]
    echo_lines(lines, err=True)
    if errors := result.errors:
        table = text_table((errors.by or "", "rows", "mean error", "MAE", "RMSE"), errors.rows())
        text = f"Error of {errors.target} (predicted minus measured)\n{table}"
        if judged := [(name, f"{share:.1%}", width) for name, share, width in errors.intervals()]:
            table = text_table((errors.by or "", "coverage", "mean width"), judged)
            text = f"The {100 * (errors.coverage or 0):g}% intervals\n{table}\n\n{text}"
        none = f"No row has both a prediction and a measured {errors.target}"
        click.echo(text if errors.sums else none, err=not to_file)

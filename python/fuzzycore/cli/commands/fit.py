"""fuzzycore fit"""

from typing import Any

import click

from ... import workflows
from ...reporting.text import dynamics_lines, prediction_facts, text_table
from ...workflows.outputs import check_outputs
from .. import options
from ..lag_options import lag_options
from ..table_options import column_options, list_option, parsed, table_options
from ..terminal import echo_lines, progress_bar


@click.command()
@click.argument("data")
@column_options
@options.model_output
@click.option("--model", metavar="NAME", help='A zoo system: "EWH IT3 NSFLS-1 (OLS-BP)".')
@click.option("--baseline", metavar="COLUMN", help="A physical model's estimate, to be corrected.")
@click.option(
    "--rules", "n_rules", type=click.IntRange(1), metavar="N", help="Default: as many as it takes."
)
@click.option("--readable", is_flag=True, help="Learn at most ten rules in words, and print them.")
@list_option("--increasing", help="Inputs with which the prediction may only rise.")
@list_option("--decreasing", help="Inputs with which it may only fall.")
@click.option(
    "--bounds", metavar="LOW:HIGH", callback=parsed, help="Of the prediction; 0: is at least 0."
)
@click.option("--groups", metavar="COLUMN", help="Rows with one value of it are held out together.")
@lag_options
@options.seed
@options.report
@table_options
def fit(data: str, output: str, report: str | None, **settings: Any) -> None:
    """Learn a model from the table DATA, and report its error on rows held out.

    DATA is a CSV, Excel or Parquet file, a folder of Parquet files, or - for standard input.
    """
    check_outputs(output, report or None, inputs=[data, *filter(None, [settings["lab"]])])

    from ...formats.model_file import save
    from ...learning.splits import FEWEST_ROWS

    with progress_bar("Fitting") as progress:
        result = workflows.fit(data, on_start=echo_lines, progress=progress, **settings)
    save(result.model, output)
    if settings["readable"]:
        facts = [f"# {fact}" for fact in prediction_facts(result.model.predictor_)]
        echo_lines(["", *facts, *result.model.system_.describe(digits=4).splitlines()])
    if result.holdouts:
        splits = result.errors.groupby(["split", "rows"], sort=False)["RMSE"]
        rows = [[f"{split} ({count:,})", *own] for (split, count), own in splits]
        click.echo(f"\n{text_table(['Held-out RMSE', *result.holdouts[0].estimates], rows)}")
    else:
        click.echo(f"\nNo error is reported, as that takes at least {FEWEST_ROWS} rows.")
    for remark in filter(None, [result.cost, result.advice]):
        click.echo(f"\n{remark}")
    if lines := dynamics_lines(result.model.predictor_):
        echo_lines(["", *lines])
    click.echo(f"\nSaved {output}, {result.description}")
    if report:
        result.save_report(report)
        click.echo(f"Saved {report}")

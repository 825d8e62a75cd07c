"""fuzzycore doe"""

import math
import os
from contextlib import suppress
from typing import Any

import click

from ... import workflows
from ...workflows.outputs import check_outputs
from .. import options
from ..table_options import column_options, table_options
from ..terminal import echo_lines, progress_bar


def _paper(context: click.Context, option: Any, given: bool) -> None:
    if given:
        from ...doe.tables import paper_tables

        for title, table in paper_tables():
            click.echo(f"{title}\n{_text(table, 5)}\n")
        context.exit()


def _goal(given: str) -> str | float:
    if given in ("max", "min"):
        return given
    with suppress(ValueError):
        if math.isfinite(target := float(given)):
            return target
    raise click.BadParameter("give max, min or a number")


@click.command()
@click.argument("data")
@column_options
@click.option("--goal", type=_goal, metavar="max|min|VALUE", help="Default: max and min.")
@click.option("--model", metavar="NAME", help="Use this method, not the best.")
@click.option("--split", metavar="COLUMN", help="Marks each run as train, validation or test.")
@options.folds
@options.seed
@click.option("-o", "--output", metavar="MODEL", help="Save the best fuzzy system, or --model.")
@options.report
@click.option(
    "--paper",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_paper,
    help="Only regenerate the DOE-ANFIS paper's tables.",
)
@table_options
def doe(data: str, output: str | None, report: str | None, **settings: Any) -> None:
    """Rank models of the factorial experiment in DATA, and find the best settings."""
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise ValueError("-o and --report name the same file")
    check_outputs(output or None, report or None, inputs=[data])
    with progress_bar("Fitting") as progress:
        result = workflows.analyse_experiment(data, progress=progress, **settings)
    echo_lines([*result.rows.summary(), "", result.title, _text(result.errors, 4), *result.notes])
    echo_lines([f"\nBest settings by {result.chosen}; confirm them with a run", *result.advice])
    if report:
        result.save_report(report)
    if output:
        result.save_model(output)
        fuzzy = hasattr(result.ranking.models[result.chosen_to_save], "predictor_")
        limit = "" if fuzzy else "; it is not a fuzzy system, so only fuzzycore.load opens it"
        click.echo(f"\nSaved {result.chosen_to_save} as {output}{limit}")


def _text(table: Any, digits: int) -> str:
    return table.to_string(float_format=lambda value: f"{value:.{digits}g}", na_rep="")

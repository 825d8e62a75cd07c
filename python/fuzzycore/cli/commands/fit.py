"""fuzzycore fit"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ..common import check_output, progress_bar
from ..table_options import column_options, table_options

if TYPE_CHECKING:
    import pandas as pd

    from ...formats.tables import ColumnChoice, ReadOptions


@click.command()
@click.argument("data")
@column_options
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--model", "name", metavar="NAME", help='A zoo system: "EWH IT3 NSFLS-1 (OLS-BP)".')
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@table_options
def fit(
    data: str, columns: ColumnChoice, output: str, name: str | None, seed: int, reading: ReadOptions
) -> None:
    """Learn a model from the table DATA, and report its error on rows held out."""
    check_output(output, data)

    from sklearn.base import clone

    from ...estimators import zoo
    from ...estimators.regressor import FuzzyRegressor
    from ...formats.model_file import save
    from ...formats.tables import read_table, training_rows
    from ...model.description import headline
    from ...reporting.holdout import FEWEST_ROWS, holdout_scores

    template = zoo.make(name, random_state=seed) if name else FuzzyRegressor(random_state=seed)
    rows = training_rows(read_table(data, reading), columns)
    X, y = rows.X.drop(columns=rows.categorical), rows.y

    def train(X: pd.DataFrame, y: pd.Series) -> Any:
        with progress_bar(f"Fitting {len(X):,} rows") as progress:
            return clone(template).fit(X, y, progress=progress)

    scores = holdout_scores(train, X, y, seed)
    model = train(X, y)
    save(model, output)

    click.echo("\n".join(rows.summary()))
    if scores:
        click.echo(f"\n{'Held-out RMSE':28}{'fuzzy':>10}{'linear':>10}")
    else:
        click.echo(f"\nNo error is reported, as that takes at least {FEWEST_ROWS} rows.")
    for score in scores:
        label = f"{score.split} ({score.rows:,})"
        click.echo(f"{label:28}{score.model:10.4g}{score.linear:10.4g}")
    click.echo(f"\nSaved {output}, fitted on all {len(X):,} rows: {headline(model.system_)}")

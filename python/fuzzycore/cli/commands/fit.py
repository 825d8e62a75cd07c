"""fuzzycore fit"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ..common import check_output, progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from ...formats.tables import Table


@click.command()
@click.argument("data")
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--model", "name", metavar="NAME", help='A zoo system: "EWH IT3 NSFLS-1 (OLS-BP)".')
@click.option("--inputs", metavar="A,B", help="Default: every other column of numbers.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
def fit(
    data: str, target: str, output: str, name: str | None, inputs: str | None, seed: int
) -> None:
    """Learn a model from the table DATA, and report its error on rows held out."""
    check_output(output, data)

    from sklearn.base import clone

    from ...estimators import zoo
    from ...estimators.regressor import FuzzyRegressor
    from ...formats.model_file import save
    from ...formats.tables import read_table
    from ...model.description import headline
    from ...reporting.holdout import FEWEST_ROWS, holdout_scores

    template = zoo.make(name, random_state=seed) if name else FuzzyRegressor(random_state=seed)
    X, y = _training_rows(read_table(data), target, inputs)

    def train(X: pd.DataFrame, y: pd.Series) -> Any:
        with progress_bar(f"Fitting {len(X):,} rows") as progress:
            return clone(template).fit(X, y, progress=progress)

    scores = holdout_scores(train, X, y, seed)
    model = train(X, y)
    save(model, output)

    click.echo(f"Target: {y.name}\nInputs: {', '.join(X.columns)}")
    if scores:
        click.echo(f"\n{'Held-out RMSE':28}{'fuzzy':>10}{'linear':>10}")
    else:
        click.echo(f"\nNo error is reported, as that takes at least {FEWEST_ROWS} rows.")
    for score in scores:
        label = f"{score.split} ({score.rows:,})"
        click.echo(f"{label:28}{score.model:10.4g}{score.linear:10.4g}")
    click.echo(f"\nSaved {output}, fitted on all {len(X):,} rows: {headline(model.system_)}")


def _training_rows(table: Table, target: str, inputs: str | None) -> tuple[pd.DataFrame, pd.Series]:
    import pandas as pd

    target = table.find(target)
    others = [column for column in table.cells if column != target]
    chosen = [table.find(name) for name in inputs.split(",")] if inputs else others
    if target in chosen:
        raise ValueError(f"{target!r} is the target, so it cannot also be an input")
    numbers = pd.DataFrame({name: table.numbers(name) for name in [*chosen, target]})
    for name in list(numbers):
        if numbers[name].isna().mean() > 0.5:
            if inputs or name == target:
                raise ValueError(f"most of the column {name!r} in {table.source} is not numbers")
            click.echo(f"Left out {name}: not numbers")
            del numbers[name]
    for name, count in numbers.isna().sum().items():
        if count:
            click.echo(f"Dropped {count:,} rows where {name} is not a number")
    numbers = numbers.dropna()
    if numbers.shape[1] < 2 or len(numbers) < 2:
        raise ValueError(f"{table.source} needs two complete rows with an input and the target")
    return numbers.drop(columns=target), numbers[target]

"""fuzzycore predict"""

import sys

import click

from ..common import check_output


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("-o", "--output", metavar="OUT", help="A CSV file. Default: standard output.")
def predict(model: str, data: str, output: str | None) -> None:
    """Write the table DATA with MODEL's prediction as its last column."""
    if output:
        check_output(output, model, data)

    import numpy as np

    from ...formats.atomic import replacing
    from ...formats.model_file import load_predictor
    from ...formats.tables import read_table

    predictor, table = load_predictor(model), read_table(data)
    X = np.column_stack([table.numbers(name) for name in predictor.columns])
    missing = np.isnan(X)
    complete = ~missing.any(axis=1)
    if not complete.any():
        raise ValueError(
            f"no row of {data} has a number for each of {', '.join(predictor.columns)}"
        )
    reasons = np.array([f"{name} is not a number" for name in predictor.columns])
    added = {"status": np.where(complete, "ok", reasons[missing.argmax(axis=1)])}
    outputs = predictor.system.output_labels
    for name, values in zip(
        outputs, predictor.predict(X[complete]).reshape(-1, len(outputs)).T, strict=True
    ):
        column = added["prediction" if len(outputs) == 1 else f"prediction_{name}"] = np.full(
            len(X), np.nan
        )
        column[complete] = values
    result = (
        table.cells.to_pandas()
        .rename(columns={name: f"input_{name}" for name in added})
        .assign(**added)
    )
    if output:
        with replacing(output) as file:
            result.to_csv(file, index=False)
    else:
        result.to_csv(sys.stdout.buffer, index=False)
    if not complete.all():
        click.echo(
            f"{(~complete).sum():,} rows have no prediction; see the status column", err=True
        )

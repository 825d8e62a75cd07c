"""fuzzycore show"""

import click


@click.command()
@click.argument("model")
def show(model: str) -> None:
    """Print MODEL's rules, and what it was trained on."""
    from ...formats.model_file import load_predictor

    predictor = load_predictor(model)
    for key, value in predictor.provenance.items():
        click.echo(f"# {key}: {value}")
    if predictor.training_range is not None:
        for name, (low, high) in zip(
            predictor.system.input_labels, predictor.training_range.T, strict=True
        ):
            click.echo(f"# {name} was trained from {low:.6g} to {high:.6g}")
    click.echo(predictor.system.describe())

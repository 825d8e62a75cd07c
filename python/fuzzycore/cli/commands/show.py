"""fuzzycore show"""

import click

from ...reporting.text import dynamics_lines, prediction_facts
from ...workflows.outputs import check_outputs
from .. import options


@click.command()
@click.argument("model")
@click.option("--exact", is_flag=True, help="Print numbers in full, not rounded to five digits.")
@click.option("--plot", metavar="FILE", help="Also draw the sets, the surface and any dynamics.")
@options.model_encoding
def show(model: str, exact: bool, plot: str | None, encoding: str | None) -> None:
    """Print the rules of MODEL, a model file or a .fis file, and what it was trained on."""
    check_outputs(plot or None, inputs=[model])

    from ...formats.model_file import load, load_predictor
    from ...model.sampling import duration

    predictor = load_predictor(model, encoding)
    facts = [f"{key}: {value}" for key, value in predictor.provenance.items()]
    if predictor.training_range is not None:
        limits = zip(predictor.system.input_labels, predictor.training_range.T, strict=True)
        facts += (
            f"{name} was trained from {low:.6g} to {high:.6g}" for name, (low, high) in limits
        )
    validity = (*predictor.validity.columns, *predictor.validity.targets)
    for name, own in zip((*predictor.columns, *predictor.targets), validity, strict=True):
        facts += [f"{name} {rule}" for rule in own.describe()]
    facts += prediction_facts(predictor)
    if predictor.sampling:
        facts.append(f"the rows must be {duration(predictor.sampling.period)} apart")
    for fact in facts:
        click.echo(f"# {' '.join(fact.split())}")
    for line in dynamics_lines(predictor, step_responses=True):
        click.echo(f"# {' '.join(line.splitlines())}")
    click.echo(predictor.system.describe(None if exact else 5))
    if plot:
        from ...reporting import plots

        plots.save_figure(plots.overview(load(model) if predictor.provenance else predictor), plot)

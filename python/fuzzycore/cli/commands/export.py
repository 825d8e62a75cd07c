"""fuzzycore export"""

from collections.abc import Callable
from pathlib import Path

import click

from ...workflows.outputs import check_outputs
from .. import options


@click.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="OUT", help="NAME.c, NAME.fis or NAME.fz.")
@click.option(
    "--rules", metavar="FILE", help="Edited text from show, to replace the model's rules."
)
@options.model_encoding
def export(model: str, output: str, rules: str | None, encoding: str | None) -> None:
    """Write MODEL as C99 source with its header, for MATLAB, or as a model file."""
    from ...formats.c_export import export_c
    from ...formats.fis import write_fis
    from ...formats.model_file import load_predictor, save
    from ...formats.text import decoded

    writers: dict[str, Callable[..., None]] = {".c": export_c, ".fis": write_fis, ".fz": save}
    suffix = Path(output).suffix.lower()
    if suffix not in writers:
        raise ValueError(f"the output must end in one of {', '.join(writers)}, not {output!r}")
    check_outputs(output, inputs=[model, *filter(None, [rules])])
    predictor = load_predictor(model, encoding)
    if rules:
        predictor = predictor.with_rules(decoded(Path(rules).read_bytes()))
    writers[suffix](predictor, output)
    header = f" and {Path(output).with_suffix('.h')}" if suffix == ".c" else ""
    click.echo(f"Saved {output}{header}")

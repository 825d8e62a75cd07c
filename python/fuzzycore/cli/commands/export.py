"""fuzzycore export"""

from collections.abc import Callable
from pathlib import Path

import click

from ...workflows.outputs import check_outputs
from .. import options


@click.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="OUT", help="NAME.c, NAME.fis or NAME.fz.")
@options.model_encoding
def export(model: str, output: str, encoding: str | None) -> None:
    """Write MODEL as C99 source with its header, for MATLAB, or as a model file."""
    from ...formats.c_export import export_c
    from ...formats.fis import write_fis
    from ...formats.model_file import load_predictor, save

    writers: dict[str, Callable[..., None]] = {".c": export_c, ".fis": write_fis, ".fz": save}
    suffix = Path(output).suffix.lower()
    if suffix not in writers:
        raise ValueError(f"the output must end in one of {', '.join(writers)}, not {output!r}")
    check_outputs(output, inputs=[model])
    writers[suffix](load_predictor(model, encoding), output)
    header = f" and {Path(output).with_suffix('.h')}" if suffix == ".c" else ""
    click.echo(f"Saved {output}{header}")

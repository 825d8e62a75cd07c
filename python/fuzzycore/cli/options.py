"""The options that several commands share. Each is passed under the name that workflows take."""

import click

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
folds = click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
model_output = click.option(
    "-o", "--output", required=True, metavar="MODEL", help="The model file to write."
)
model_encoding = click.option(
    "--encoding", metavar="NAME", help="Of a .fis MODEL, if not UTF-8, UTF-16 or Windows-1252."
)
report = click.option(
    "--report", metavar="FILE.html", help="Also write a self-contained page of figures and plots."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://host:8786."
)

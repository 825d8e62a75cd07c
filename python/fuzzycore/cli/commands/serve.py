"""fuzzycore serve"""

import logging
from pathlib import Path

import click


@click.command()
@click.argument("config", required=False)
@click.option("--demo", is_flag=True, help="Serve a simulated mill, in place of a CONFIG.")
@click.option("--port", type=click.IntRange(0, 65535), help="Of the demo's page. Default: 8080.")
def serve(config: str | None, demo: bool, port: int | None) -> None:
    """Run the sensors of the TOML file CONFIG on OPC UA and HTTP, with an operator's page."""
    if demo == (config is not None) or (port is not None and not demo):
        raise click.UsageError("give either CONFIG, or --demo with any --port")
    try:
        from ...service.config import read_config
        from ...service.server import serve
    except ModuleNotFoundError as error:
        raise ValueError(f"serve needs {error.name}: pip install 'fuzzycore[serve]'") from None

    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("fuzzycore").setLevel(logging.INFO)
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # a link reports its own failures
    if config is None:
        from ...service.demo import run_demo

        run_demo(8080 if port is None else port, click.echo)
    else:
        serve(read_config(Path(config)), lambda page: click.echo(f"Serving {page}"))

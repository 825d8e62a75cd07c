"""The command group, and the one line that any failure becomes."""

import os
import pkgutil
import sys
from importlib import import_module

import click

from .. import __version__
from . import commands

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


@click.group(commands=[getattr(import_module(f"{commands.__name__}.{n}"), n) for n in NAMES])
@click.version_option(__version__, prog_name="fuzzycore")
def group() -> None:
    """Learn fuzzy soft sensors from process data, and run them."""


def main(arguments: list[str] | None = None) -> int:
    try:
        return group.main(arguments, prog_name="fuzzycore", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # as into `head`; keep Python from complaining again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, TypeError, MemoryError) as error:
        return _fail(str(error) or "out of memory")


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"fuzzycore: {' '.join(message.split())}", err=True)
    return status

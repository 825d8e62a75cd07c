"""The command group, and the one line that any failure becomes."""

import io
import os
import pkgutil
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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
        with _as_a_command():
            status = group.main(arguments, prog_name="fuzzycore", standalone_mode=False)
            sys.stdout.flush()
        return status or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", 130)
    except BrokenPipeError:  # as into `head`
        _give_up_output()
        return 1
    except OSError as error:
        _give_up_output()
        cause = error.strerror or str(error)
        return _fail(f"{error.filename}: {cause}" if error.filename else cause)
    except (ValueError, TypeError, MemoryError) as error:
        return _fail(str(error) or "out of memory")


@contextmanager
def _as_a_command() -> Iterator[None]:
    """A warning is one line, any name can be printed, and `kill` tidies up as Ctrl-C does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        with suppress(ValueError):  # only the main thread has signals
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def _give_up_output() -> None:
    """If standard output is what failed, keeps Python from complaining again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _say(message: str) -> None:
    click.echo(f"fuzzycore: {' '.join(message.split())}", err=True)


def _fail(message: str, status: int = 1) -> int:
    _say(message)
    return status

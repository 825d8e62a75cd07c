"""What several commands need."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

report_option = click.option(
    "--report", metavar="FILE.html", help="Also write a self-contained page of figures and plots."
)


def check_output(output: str, *inputs: str) -> None:
    """Before any work is done, refuse a path that cannot be written or would replace an input."""
    folder = os.path.dirname(output) or "."
    if not os.path.isdir(folder):
        raise ValueError(f"cannot write {output}: there is no folder {folder}")
    if os.path.isdir(output):
        raise ValueError(f"cannot write {output}: it is a folder")
    for source in inputs:
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source):
            raise ValueError(f"{output} is also an input; choose another name for the output")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], object]]:
    """A function that takes the share done, and draws it if standard error is a terminal."""
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=title, total=1000, bar_format=layout, leave=False, disable=None) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.n)

"""Progress bars, and lines and tables that do not run into them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from ..reporting.text import header_and_rows, text_table


@contextmanager
def progress_bar(title: str, wanted: bool = True) -> Iterator[Callable[[float], object]]:
    """A function that takes the share done, and draws it if standard error is a terminal."""
    from tqdm import tqdm

    layout, disable = "{l_bar}{bar}| {elapsed}<{remaining}", None if wanted else True
    with tqdm(desc=title, total=1000, bar_format=layout, leave=False, disable=disable) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.n)


def echo_lines(lines: Sequence[str], err: bool = False) -> None:
    """Above the progress bar, if there is one."""
    from tqdm import tqdm

    with tqdm.external_write_mode():
        for line in lines:
            click.echo(line, err=err)


def echo_frames(frames: Mapping[str, Any]) -> None:
    for title, frame in frames.items():
        click.echo(f"\n{title}\n{text_table(*header_and_rows(frame))}")

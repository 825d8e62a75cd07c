"""Data frames of results, on the terminal and in a report."""

from typing import Any

import click

from .common import text_table


def show_frame(title: str, frame: Any, report: Any = None) -> None:
    header = [frame.index.name or "", *map(str, frame.columns)]
    rows = [[str(label), *cells] for label, *cells in frame.itertuples(name=None)]
    click.echo(f"\n{title}\n{text_table(header, rows)}")
    if report is not None:
        report.heading(title)
        report.table(header, rows)

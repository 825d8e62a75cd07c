"""The options of every command that reads a table.

Each is passed under the name of its field in ReadOptions or ColumnChoice, as workflows take it.
"""

import csv
import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Any], Any]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def _names(*given: str) -> tuple[str, ...]:
    rows = csv.reader(given, skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


def _separator(given: str) -> str:
    mark = _SEPARATORS.get(given.lower(), given)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise click.BadParameter("give one character, or tab or space")
    return mark


def _decimal(given: str) -> str:
    if given not in _DECIMALS:
        raise click.BadParameter("give point or comma")
    return _DECIMALS[given]


def _pivot(given: str) -> tuple[str, ...]:
    if len(found := _names(given)) != 3:
        raise click.BadParameter("give three columns: TIME,TAG,VALUE")
    return found


def _quality(given: str) -> tuple[str, ...]:
    column, _, good = given.partition("=")
    if not column:
        raise click.BadParameter("give a column, as in Quality or Quality=0,133, or none")
    return () if given == "none" else (column, *_names(good))


def _ranges(context: Any, option: Any, given: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for item in given:
        name, _, span = item.rpartition("=")
        try:
            least, greatest = span.split(":")
            low, high = float(least or -math.inf), float(greatest or math.inf)
        except ValueError:
            low = high = math.nan
        if not (name and low <= high):
            raise click.BadParameter(f"{item!r} is not like speed=0:20, speed=0: or speed=:20")
        ranges[name] = (low, high)
    return ranges


def list_option(*names: str, help: str, metavar: str = "A,B") -> Decorator:
    """A repeatable option that lists names as a CSV row does: a,"b, c",d."""
    return click.option(
        *names, metavar=metavar, multiple=True, callback=lambda _, __, own: _names(*own), help=help
    )


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that does as these would, written one above the other."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


table_options = stacked(
    list_option("--missing", help="Codes that mean no value, besides -9999 and its like."),
    click.option(
        "--range", "ranges", metavar="COLUMN=LOW:HIGH", multiple=True, callback=_ranges,
        help="A column's valid values. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--header-row", type=click.IntRange(1, 100_000), metavar="N",
        help="The row of column names.",
    ),
    click.option(
        "--no-header", is_flag=True,
        help="Every row is data; the columns are column_1, column_2, ...",
    ),
    list_option("--names", help="The columns of a file that has no header."),
    click.option(
        "--units-row/--no-units-row", default=None,
        help="Whether the row below the header holds units.",
    ),
    click.option(
        "--separator", type=_separator, metavar="CHAR", help="A character, or tab or space."
    ),
    click.option(
        "--multiline/--no-multiline", default=None,
        help="Whether a cell in quotation marks may run over several lines.",
    ),
    click.option(
        "--decimal", type=_decimal, metavar="point|comma", help="Settles numbers such as 1,234."
    ),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]),
        help="Settles dates such as 01/02/2025.",
    ),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--pivot", type=_pivot, metavar="TIME,TAG,VALUE",
        help="The columns of an export with one row per tag and time.",
    ),
    click.option(
        "--quality", type=_quality, metavar="COLUMN=GOOD|none",
        help="With --pivot, the quality column and its values that mean good.",
    ),
)  # fmt: skip

column_options = stacked(
    click.option("--target", required=True, metavar="COLUMN", help="What to predict."),
    list_option("--inputs", help="Default: all but time stamps and identifiers."),
    list_option("--exclude", help="Columns not to learn from."),
    list_option("--categorical", help="Inputs whose values are labels, not amounts."),
)

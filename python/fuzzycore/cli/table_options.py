"""The options of every command that reads a table.

Each is passed under the name of its field in ReadOptions or ColumnChoice, as workflows take it.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from ..formats.spellings import PARSERS, as_limits, as_names

Decorator = Callable[[Any], Any]


def parsed(context: Any, option: Any, given: Any) -> Any:
    try:
        return None if given is None else (PARSERS | {"bounds": as_limits})[option.name](given)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _listed(context: Any, option: Any, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for row in given for name in as_names(row))


def list_option(*names: str, help: str, metavar: str = "A,B") -> Decorator:
    """A repeatable option that lists names as a CSV row does: a,"b, c",d."""
    return click.option(*names, metavar=metavar, multiple=True, callback=_listed, help=help)


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that does as these would, written one above the other."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


table_options = stacked(
    list_option("--missing", help="Codes that mean no value, besides -9999 and its like."),
    click.option(
        "--range", "ranges", metavar="COLUMN=LOW:HIGH", multiple=True, callback=parsed,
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
        "--separator", callback=parsed, metavar="CHAR", help="A character, or tab or space."
    ),
    click.option(
        "--multiline/--no-multiline", default=None,
        help="Whether a cell in quotation marks may run over several lines.",
    ),
    click.option(
        "--decimal", callback=parsed, metavar="point|comma",
        help="Settles numbers such as 1,234.",
    ),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]),
        help="Settles dates such as 01/02/2025.",
    ),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--pivot", callback=parsed, metavar="TIME,TAG,VALUE",
        help="The columns of an export with one row per tag and time.",
    ),
    click.option(
        "--quality", callback=parsed, metavar="COLUMN=GOOD|none",
        help="With --pivot, the quality column and its values that mean good.",
    ),
)  # fmt: skip

column_options = stacked(
    click.option("--target", required=True, metavar="COLUMN", help="What to predict."),
    list_option("--inputs", help="Default: all but time stamps and identifiers."),
    list_option("--exclude", help="Columns not to learn from."),
    list_option("--categorical", help="Inputs whose values are labels, not amounts."),
)

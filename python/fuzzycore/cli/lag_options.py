"""The options of `fit` and `compare` for rows in time order."""

from typing import Any

import click

from .table_options import stacked

_MAX_LAG = 10_000


def _lags(context: Any, option: Any, given: tuple[str, ...]) -> Any:
    """The word auto, or the lags by column, with "" for every column of numbers."""
    if "auto" in (words := {item.strip().casefold() for item in given}):
        if len(words) > 1:
            raise click.BadParameter("auto finds every lag, so it goes with no others")
        return "auto"
    lags: dict[str, int | list[int]] = {}
    for item in given:
        name, _, text = item.rpartition("=")
        parts = text.rstrip(",").split(",")
        if not all(part.strip().isdecimal() and int(part) <= _MAX_LAG for part in parts):
            raise click.BadParameter(
                f"{item!r} is not like auto, 3, speed=3 or speed=0,5,10, with lags up to "
                f"{_MAX_LAG:,}"
            )
        lags[name] = list(map(int, parts)) if "," in text else int(text)
    return lags or None


lab_options = stacked(
    click.option("--lab", metavar="FILE", help="Samples of the target, to join by their time."),
    click.option("--lab-time", metavar="COLUMN", help="When each sample of --lab was taken."),
)

lag_options = stacked(
    click.option(
        "--lags", metavar="auto|[COLUMN=]N", multiple=True, callback=_lags,
        help="auto finds each input's delay and settling time, and 0 turns that off. N adds the N "
        "rows before, and speed=0,5,10 those listed. Repeatable.",
    ),
    click.option("--time", metavar="COLUMN", help="The time stamps, if they are not found."),
    lab_options,
)  # fmt: skip

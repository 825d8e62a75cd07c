"""Which columns of a table a model learns from."""

from dataclasses import dataclass

import numpy as np

from ...data.constants import is_constant
from ...model.checks import Array
from .roles import CATEGORY, CONSTANT, TIME_STAMPS, kind_of, reason_to_leave
from .table import Table
from .times import is_time_column

MOST_GAPS = 0.25  # the share of the rows that one column may cost, unless it is asked for


@dataclass(frozen=True)
class ColumnChoice:
    """What is learned from what. Each is the command-line option of the same name.

    Parameters
    ----------
    target : str
    inputs : tuple of str
        If empty, every column that is not a time stamp, an identifier, constant or full of gaps.
    exclude, categorical : tuple of str
    baseline : str, optional
        A column of numbers that is added to the inputs, and is meant to resemble the target.
    """

    target: str
    inputs: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    baseline: str | None = None

    def asked(self, table: Table) -> set[str]:
        """The columns that `inputs`, `categorical` and `baseline` name.

        Parameters
        ----------
        table : Table

        Returns
        -------
        set of str
            As the file spells them.

        Raises
        ------
        ValueError
            If a name means no column of `table`, or several.
        """
        names = (*self.inputs, *self.categorical, *filter(None, [self.baseline]))
        return set(map(table.find, names))


def choose_inputs(
    table: Table, choice: ColumnChoice, target: str, rows: Array
) -> tuple[dict[str, str], dict[str, str]]:
    """The kind of each input, and the reason for leaving each other column."""
    named = list(map(table.find, choice.inputs))
    categorical = list(map(table.find, choice.categorical))
    baseline = [table.find(choice.baseline)] if choice.baseline else []
    excluded = {
        column for name in choice.exclude for column in table.like(name) or [table.find(name)]
    }
    asked = choice.asked(table)
    if target in asked:
        raise ValueError(f"{target!r} is the target, so it cannot also be an input")
    for name in sorted(excluded & asked):
        raise ValueError(f"{name!r} is both asked for and excluded")

    kinds, left_out = {}, {}
    repeated = table.source.repeated
    for name in dict.fromkeys([*named, *table.columns]):
        reason = None
        if name == target:
            continue
        if name in excluded:
            reason = "excluded"
        elif named and name not in asked:
            reason = "not among --inputs"
        elif name not in asked and repeated & {name, name.rpartition(" (")[0]}:
            reason = "several columns have this name"
        elif name in categorical:
            kinds[name] = CATEGORY
        else:
            kind = kind_of(table, name, rows)
            reason = reason_to_leave(table, name, kind, rows)
            if name in asked:
                if kind == CATEGORY and name in baseline:
                    raise ValueError(f"the baseline {name!r} is not a column of numbers")
                if kind == CATEGORY and reason and reason != CONSTANT:
                    if reason in (TIME_STAMPS, table.notation(name).doubt):
                        table.numbers(name)  # raises, if their notation is what is wrong
                    hint = "" if is_time_column(table, name) else "; --categorical would use it"
                    raise ValueError(f"the input {name!r} is not numbers ({reason}){hint}")
                reason = None
            elif reason == TIME_STAMPS and table.notation(name).durations:
                reason = "times of day; if they are durations, --inputs reads them as seconds"
            if not reason:
                kinds[name] = kind
        if reason:
            left_out[name] = reason
    return kinds, left_out


def unusable_inputs(columns: dict[str, Array], asked: set[str]) -> dict[str, str]:
    """The reasons to leave inputs out that show once their invalid readings are NaN.

    Gaps count only in rows where the fullest input has a value, as the others are lost anyway.
    """
    known = {name: ~np.isnan(values) for name, values in columns.items()}
    reasons = {
        name: CONSTANT if known[name].any() else "it has no valid values"
        for name, values in columns.items()
        if name not in asked and (not known[name].any() or is_constant(values[known[name]]))
    }
    others = [rows for name, rows in known.items() if name not in reasons]
    fullest = max(others, key=np.sum, default=np.zeros(0, bool))
    for name, rows in known.items():
        if (
            name not in asked
            and name not in reasons
            and np.sum(fullest & ~rows) > MOST_GAPS * fullest.sum()
        ):
            reasons[name] = (
                f"only {rows.sum():,} of {len(rows):,} rows have a value; name it in --inputs to "
                "learn from those rows alone"
            )
    return reasons


def require_input(table: Table, kinds: dict[str, str], left_out: dict[str, str]) -> None:
    if not kinds:
        why = "".join(f"; {name}: {reason}" for name, reason in list(left_out.items())[:20])
        raise ValueError(f"{table.source.name} has no input to learn from{why}; see --inputs")

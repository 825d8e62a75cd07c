"""From a table and the user's choice of columns to rows that a model can learn from."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...data.failed_readings import Doubt, decide_validity
from ...model.checks import Array
from ...model.validity import CODE, FAULTS, NOT_A_NUMBER, ColumnValidity, Validity
from .inputs import ColumnChoice, choose_inputs, require_input, unusable_inputs
from .long_format import refuse_if_values
from .roles import CATEGORY, NUMBER, kind_of
from .screening import screen, with_options
from .table import Table

if TYPE_CHECKING:
    import pandas as pd

NEAR_COPY = 0.99  # the correlation with the target that is pointed out
MOST_NAMED = 3  # columns, in one line
NO_VALUE = "has no value"


@dataclass(frozen=True)
class TrainingRows:
    """The rows of a table that a model can learn from.

    Attributes
    ----------
    X : DataFrame
        Float64 and `category` columns, named as in the file. The index is the row in the table.
    y : Series
    left_out : dict
        The reason, by column.
    dropped : dict
        The number of rows, by a cause such as "speed is not a number". A row may have several.
    remarks : list of str
    every_row : DataFrame
        The inputs and the target on all rows of the table, with NaN or None where unusable.
    validity : Validity
        Of the columns of `X`, and of `y`.
    """

    X: pd.DataFrame
    y: pd.Series
    left_out: dict[str, str]
    dropped: dict[str, int]
    remarks: list[str]
    every_row: pd.DataFrame
    validity: Validity

    @property
    def categorical(self) -> list[str]:
        return [name for name in self.X if self.X[name].dtype == "category"]

    def summary(self) -> list[str]:
        """Lines that tell the user what was used, and why the rest was not."""
        sizes = {name: len(self.X[name].cat.categories) for name in self.categorical}
        inputs = (
            f"{name} ({sizes[name]} categories)" if name in sizes else name for name in self.X
        )
        by_reason, lost = defaultdict(list), len(self.every_row) - len(self.y)
        for name, reason in self.left_out.items():
            by_reason[reason].append(name)
        return [
            f"Target: {self.y.name}",
            f"Inputs: {', '.join(inputs)}",
            *(f"Left out {_listed(names, 'and', 8)}: {why}" for why, names in by_reason.items()),
            *(f"Dropped {n:,} row{'s' * (n > 1)} where {why}" for why, n in self.dropped.items()),
            *[f"That is {lost:,} row{'s' * (lost > 1)} in all"]
            * (sum(self.dropped.values()) > lost),
            *self.remarks,
        ]


def training_rows(table: Table, choice: ColumnChoice, *, gaps: bool = False) -> TrainingRows:
    """The complete rows of `table`, in order. Print `summary()` to say what was used and left.

    Parameters
    ----------
    table : Table
    choice : ColumnChoice
    gaps : bool
        Whether to keep every measured row, with NaN for the inputs that it lacks.

    Returns
    -------
    TrainingRows

    Raises
    ------
    ValueError
        If there is nothing to learn from, or if the data cannot tell whether some values are real
        or failed readings. The message names the option that settles it.
    """
    import pandas as pd

    source, target = table.source, table.find(choice.target)
    for name in source.options.ranges:
        table.find(name)
    if not choice.inputs:
        refuse_if_values(table.by_name(), target, source.name)
    measured = np.flatnonzero(screen(table, target)[1] == 0)
    if not len(measured) or kind_of(table, target, np.arange(len(table))) != NUMBER:
        raise ValueError(
            f"the target {target!r} in {source.name} is not a column of usable numbers"
        )
    kinds, left_out = choose_inputs(
        table, choice, target, np.arange(len(table)) if gaps else measured
    )
    require_input(table, kinds, left_out)

    labels = {name: table.labels(name) for name, kind in kinds.items() if kind == CATEGORY}
    read = {
        name: _numbered(labels[name]) if name in labels else table.numbers(name)
        for name in (*kinds, target)
    }
    validity, doubts = _validity(table, read, set(labels))
    faults = {name: _faults(read[name], validity[name], name in labels) for name in read}
    valid = {name: np.where(faults[name], np.nan, read[name]) for name in read}
    on_measured = {name: valid[name][faults[target] == 0] for name in kinds}
    left_out |= unusable_inputs(on_measured, choice.asked(table))
    kinds = {name: kind for name, kind in kinds.items() if name not in left_out}
    require_input(table, kinds, left_out)

    faults = {name: faults[name] for name in (target, *kinds)}
    _require_no_doubt(table, {name: doubts[name] for name in faults}, read, faults)
    needed = {target: faults[target]} if gaps else faults
    dropped = dict(_dropped(needed, read, set(labels)))
    kept = np.flatnonzero(~np.any(list(needed.values()), axis=0))
    if len(kept) < 2:
        why = "".join(f"; in {count:,}, {cause}" for cause, count in dropped.items())
        raise ValueError(
            f"{source.name} has fewer than two complete rows among {len(table):,}{why}"
        )

    columns = {name: labels.get(name, valid[name]) for name in (*kinds, target)}
    every_row = pd.DataFrame(columns, copy=False)
    X = every_row[list(kinds)].iloc[kept]
    X = X.astype({name: "category" for name in kinds if name in labels})
    y = pd.Series(valid[target][kept], X.index, name=target)
    baseline = choice.baseline and table.find(choice.baseline)
    numbers = {name: valid[name][kept] for name in kinds if name not in {*labels, baseline}}
    remarks = [*source.notes, *_near_copies(numbers, y.to_numpy(), target)]
    if gaps:
        lacking = _dropped({name: faults[name] for name in kinds}, read, set(labels))
        remarks[:0] = [f"Found gaps in {n:,} row{'s' * (n > 1)} where {why}" for why, n in lacking]
        if dropped.pop(f"{target} {FAULTS[NOT_A_NUMBER]}", 0):
            remarks.insert(0, f"{target} is measured in {len(measured):,} of {len(table):,} rows")
    if any(np.isin(read[name], validity[name].codes).any() for name in faults):
        remarks.append("Note: a --range that admits a code would keep it as a real value")
    found = Validity(tuple(validity[name] for name in kinds), (validity[target],))
    return TrainingRows(X, y, left_out, dropped, remarks, every_row, found)


def _numbered(labels: Array) -> Array:
    import pandas as pd

    codes = pd.factorize(labels)[0]
    return np.where(codes < 0, np.nan, codes)


def _validity(
    table: Table, read: dict[str, Array], categorical: set[str]
) -> tuple[dict[str, ColumnValidity], dict[str, list[Doubt]]]:
    given = [with_options(table, name, categorical=name in categorical) for name in read]
    places = [at for at, name in enumerate(read) if name in categorical]
    found, doubts = decide_validity(np.array(list(read.values())).T, given, 1, places)
    by_name = {name: [d for d in doubts if d.suspect.column == at] for at, name in enumerate(read)}
    return dict(zip(read, found, strict=True)), by_name


def _faults(values: Array, validity: ColumnValidity, categorical: bool) -> Array:
    return (ColumnValidity() if categorical else validity).faults(values)


def _require_no_doubt(
    table: Table, doubts: dict[str, list[Doubt]], read: dict[str, Array], faults: dict[str, Array]
) -> None:
    """A doubt matters only in rows that nothing else keeps out of the model."""
    settled = np.zeros(len(table), bool)
    for name, own in faults.items():
        doubtful = [doubt.suspect.among(read[name]) for doubt in doubts[name]]
        settled |= (own > 0) & ~np.any(doubtful, axis=0)
    unsettled = [
        (name, doubt)
        for name, own in doubts.items()
        for doubt in own
        if (doubt.suspect.among(read[name]) & ~settled).any()
    ]
    if not unsettled:
        return

    def option(name: str, doubt: Doubt, *, real: bool) -> str:
        low, high = (
            "" if end is None else repr(end).removesuffix(".0") for end in doubt.limits(real=real)
        )
        return f"--range {shlex.quote(f'{name}={low}:{high}')}"

    name, doubt = unsettled[0]
    raise ValueError(
        f"in {table.source.name}, {doubt.describe(name)}; give {option(name, doubt, real=True)} "
        f"if it is real, or {option(name, doubt, real=False)} if it is not"
    )


def _dropped(
    faults: dict[str, Array], read: dict[str, Array], categorical: set[str]
) -> Iterator[tuple[str, int]]:
    """One cause for each kind of fault, however many columns have it, and its number of rows."""
    causes: dict[str, dict[str, Array]] = {text: {} for text in (*FAULTS.values(), NO_VALUE)}
    for name, own in faults.items():
        for fault in np.unique(own[own > 0]):
            causes[NO_VALUE if name in categorical else FAULTS[fault]][name] = own == fault
    for text, rows in filter(lambda cause: cause[1], causes.items()):
        names = sorted(rows, key=lambda name: -rows[name].sum())
        cause = f"{_listed(names, 'or', MOST_NAMED)} {text}"
        if text == FAULTS[CODE]:
            codes = np.unique(np.concatenate([read[name][rows[name]] for name in names]))
            shown = [f"{code:.10g}" for code in codes[:MOST_NAMED]]
            cause += f" ({', '.join(shown + ['...'] * (len(codes) > MOST_NAMED))})"
        yield cause, int(np.any(list(rows.values()), axis=0).sum())


def _listed(names: Sequence[str], word: str, most: int) -> str:
    if len(names) > most + 1:
        others = f"{'one of ' * (word == 'or')}{len(names) - most:,} other columns"
        names = [*names[:most], others]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _near_copies(numbers: dict[str, Array], y: Array, target: str) -> Iterator[str]:
    for name, values in numbers.items() if len(y) >= 10 else ():
        known = ~np.isnan(values)
        with np.errstate(all="ignore"):
            correlation = np.corrcoef(values[known], y[known])[0, 1] if known.sum() >= 10 else 0
        if abs(correlation) >= NEAR_COPY:
            yield (
                f"Note: {name} nearly copies the target (correlation {correlation:.4f}); "
                f"--exclude it unless it is known before {target} is"
            )

"""Tables of figures as text, for a terminal or a page."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

MOST_NAMED = 12  # columns, in one line


def format_cell(cell: Any) -> str:
    """A cell of a table as text."""
    if isinstance(cell, Integral):
        return f"{int(cell):,}"
    if isinstance(cell, Real):
        number = float(cell)
        if math.isnan(number):
            return ""
        return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
    return "" if cell is None else str(cell)


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns: labels on the left, then numbers as a report shows them."""
    lines = [list(header), *(list(map(format_cell, row)) for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        label.ljust(first)
        + "".join(cell.rjust(max(width, 8) + 2) for cell, width in zip(cells, widths, strict=True))
        for label, *cells in lines
    )


def prediction_facts(predictor: Any) -> list[str]:
    """What holds of the prediction, and the text of the rules does not say."""
    facts = [
        f"the prediction never {'falls' if sign > 0 else 'rises'} when {name} rises"
        for name, sign in predictor.monotonic.items()
    ]
    if predictor.baseline is not None:
        facts.append(f"the prediction is {predictor.baseline} minus the output of these rules")
    if predictor.bounds:
        facts.append("the prediction is held from {:g} to {:g}".format(*predictor.bounds))
    return [" ".join(fact.split()) for fact in facts]


def dynamics_lines(predictor: Any, *, step_responses: bool = False) -> list[str]:
    """What `lags="auto"` found, if the predictor was fitted so: the summary, and then the table."""
    if predictor.dynamics is None or not predictor.filters:
        return dynamics_summary(predictor)
    lines = [*dynamics_summary(predictor), *repr(predictor.dynamics).splitlines()]
    for name in predictor.dynamics if step_responses else ():
        points = ", ".join(f"{y:.3g} at {time}" for time, y in predictor.dynamics.points(name))
        lines.append(f"step response to {name}: {points}")
    return lines


def dynamics_summary(predictor: Any) -> list[str]:
    if predictor.dynamics is None:
        return []
    from ..model.dynamics import FEWEST_MEASUREMENTS as FEWEST  # here, as it imports numpy

    if (rows := predictor.provenance.get("rows", FEWEST)) < FEWEST:
        return [f"{rows} measurements are too few to look for dynamics, which takes {FEWEST}."]
    if not predictor.filters:
        return ["No dynamics were found, so each row is predicted from its own readings."]
    unused = [name for name in predictor.columns if name in predictor.encoding.unused]
    named = ", ".join(unused[:MOST_NAMED]) + ", ..." * (len(unused) > MOST_NAMED)
    count = len(predictor.columns)
    return [
        f"The model uses {count - len(unused):,} of {count:,} inputs"
        + (f"; it does without {named}." if unused else ".")
    ]


def header_and_rows(frame: Any) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """Of a data frame, with its index as the first column."""
    return [frame.index.name or "", *map(str, frame.columns)], frame.itertuples(name=None)

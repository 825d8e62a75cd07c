"""What a column is to a model: a number, a category, or nothing to learn from."""

import re

import numpy as np

from ...data.constants import is_constant
from ...model.checks import Array
from .table import Table
from .times import is_time_column

NUMBER, CATEGORY = "number", "category"
CONSTANT, TIME_STAMPS = "it never changes", "time stamps"
MOST_CATEGORIES = 30  # unless the user asks for the column

# "ID fan speed" is an induced draught and "pipe ID" a diameter, so the values have a say too.
_ENDS_IN_ID = re.compile(r"(.* )?(id|uuid|guid)|unnamed \d+|index level \d+")
_YEAR = re.compile(r"(.* )?(year|yr|jahr|année|annee|anno|año|ano|rok|jaar)( .*)?")
_OFTEN_ID = re.compile(
    r"(.* )?(no|nr|num|number|serial|key)|index|coil|heat|batch|lot|slab|bar|run|sample|row|order"
)
_CLOCK = re.compile(r"(.* )?(time|date|datetime|timestamp|stamp|epoch|ts|zeit|datum)( .*)?|t")


def kind_of(table: Table, name: str, rows: Array) -> str:
    """NUMBER or CATEGORY, judged on the cells of `rows` that have a value."""
    if name in table.source.categorical or table.notation(name).doubt:
        return CATEGORY
    values = table.numbers(name)[rows]
    words = np.isnan(values)
    if not words.any():
        return NUMBER
    labels = [label for label in table.labels(name)[rows][words] if label is not None]
    numbers = values[~words]
    if len(labels) > len(numbers):
        # A word or two among many different numbers is a historian's excuse for a gap.
        return NUMBER if len(np.unique(numbers)) > max(5, 2 * len(set(labels))) else CATEGORY
    # Steel grades such as 304, 316 and 316L
    coded = sum(bool(re.fullmatch(r"(?=.*\d)[\w.-]+", label)) for label in labels)
    few = len(np.unique(numbers)) <= min(MOST_CATEGORIES, len(numbers) / 2)
    return CATEGORY if coded > 1 and few else NUMBER


def reason_to_leave(table: Table, name: str, kind: str, rows: Array) -> str | None:
    """Why a column that the user did not ask for should not be an input, if it should not."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    if kind == NUMBER:
        values = table.numbers(name)[rows]
        values = values[~np.isnan(values)]
        distinct = len(np.unique(values))
    else:
        values = np.array(
            [label for label in table.labels(name)[rows] if label is not None], object
        )
        distinct = len(set(values))
    if not len(values):
        return "it has no values"
    notation = table.notation(name)
    if (kind == CATEGORY or notation.durations) and is_time_column(table, name):
        return TIME_STAMPS
    if distinct == 1 or (kind == NUMBER and is_constant(values)):
        return CONSTANT
    if kind == NUMBER:
        return _counter(table, name, words, values, distinct)
    if _is_named_as_id(words) or _OFTEN_ID.fullmatch(words):
        return "an identifier"
    if distinct > 0.9 * len(values):
        return notation.doubt or "an identifier"
    if distinct > min(MOST_CATEGORIES, len(values) / 2):
        return notation.doubt or f"text with {distinct:,} different values"
    return None


def _is_named_as_id(words: str) -> bool:
    """As "CoilID" and "id_coil" are."""
    return bool(_ENDS_IN_ID.fullmatch(words) or re.fullmatch(r"id (?!fan)\w+", words))


def _counter(table: Table, name: str, words: str, values: Array, distinct: int) -> str | None:
    steps = np.diff(values)
    in_order = len(values) >= 8 and max((steps >= 0).mean(), (steps <= 0).mean()) > 0.98
    mostly_distinct = distinct > 0.9 * len(values)
    if in_order and _CLOCK.fullmatch(words) and (mostly_distinct or values.min() > 2e4):
        return TIME_STAMPS
    if (values != np.round(values)).any():
        return None
    if _is_named_as_id(words):
        return "an identifier"
    if values.min() >= 1900 and values.max() <= 2100:
        # Later rows have years that the model has not seen. A year of manufacture is in no order.
        by_name = _YEAR.fullmatch(words) and (in_order or " " not in words)
        if by_name or (in_order and np.abs(steps).max() == 1 and distinct * 4 <= len(values)):
            return "a calendar year"
    if _OFTEN_ID.fullmatch(words) and (in_order or mostly_distinct or values.min() >= 1e4):
        return "an identifier"
    counts = np.ptp(values) == distinct - 1 or (in_order and values.min() >= 1e5)
    if counts and distinct == len(values) >= 8:
        return "an identifier: it counts the rows"
    padded = (label and re.fullmatch(r"0\d{2,}", label) for label in table.labels(name)[:200])
    return "an identifier" if mostly_distinct and any(padded) else None

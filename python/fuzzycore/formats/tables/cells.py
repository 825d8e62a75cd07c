"""What the text of a cell means: a number, a time stamp, a label, or no value."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array

# What historians, spreadsheets and databases write where they have no value.
_NO_VALUE = (
    r"|-+|\?+|\*+|#.*[!?]|#+|#?n/?a|#nv|n\.a\.|nan|nat|null|\\n|[+-]?inf(inity)?|missing|error"
    r"|bad( input| data| value| quality| total)?|(i/o )?timeout|no (data|sample|result|value)"
    r"|(comm|calc|unit) (fail|failed|down)|scan off|shutdown|intf shut|pt created|not connect(ed)?"
    r"|configure|(over|under) ?range|out of serv(ice)?|arc off-line|invalid|\[-\d+\].*"
    r'|"'  # a ditto mark
)
CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_TIME_STAMP = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d\d?[- /][a-z]{3,9}[- /]\d{2,4}"
    r"|[a-z]{3,9} \d\d?,? \d{4})([ t,].*)?|(19|20)\d{6}[t ]\d{4}(\d\d)?z?|"
) + CLOCK
# The labels of rows that describe the readings, as `normalised` writes them.
STATISTIC = re.compile(
    r"average|avg|mean|median|mode|min(imum)?|max(imum)?|range|count|sd|sigma|var(iance)?|cv|rsd"
    r"|st(andar)?d?(dev(iation)?[ps]?|err(or)?)|std|skew(ness)?|kurtosis"
)
TOTAL = re.compile(r"(grand|sub)?(totals?|sum|summe|gesamt)")
_SPACES = " '\u2019\u00a0\u202f\u2009"  # between thousands
_SIGN = r"([+-] *)?"  # loggers keep it in a column of its own
_EITHER_WAY = _SIGN + r"[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is about one, or about a thousand
_MINUS_LAST = r"^([0-9.,]*[0-9])-$"  # as SAP writes it
FORMULA_START = "[=+@-]"


def _number_with(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    return rf"{_SIGN}({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"


_NUMBER = {".": _number_with(".", ","), ",": _number_with(",", ".")}


def _matcher(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern, re.IGNORECASE)

    def is_match(cell: str) -> bool:
        cell = cell.strip().replace("−", "-")
        cell = re.sub(_MINUS_LAST, r"-\1", cell) if cell.endswith("-") else cell
        return compiled.fullmatch(cell) is not None

    return is_match


is_number = _matcher("|".join(_NUMBER.values()))
is_no_value = _matcher(_NO_VALUE)
is_time_stamp = _matcher(_TIME_STAMP)
reads_either_way = _matcher(_EITHER_WAY)


def normalised(name: str) -> str:
    """A column's name without its letter case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name))).casefold() or name


def is_word(cell: str) -> bool:
    """Whether a cell could be a row's label: it is neither a gap nor a time in some other form."""
    return not is_no_value(cell) and len(re.findall(r"\d", cell)) < 3 and not is_number(cell)


def is_text(column: Any) -> bool:
    return column.type in (pa.string(), pa.large_string())


def matches(text: Any, pattern: str) -> Array:
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def are_readings(text: Any) -> Array:
    """Whether each cell is a number or a time stamp."""
    return matches(_tidy(text), "|".join([*_NUMBER.values(), _TIME_STAMP]))


def in_seconds(column: Any) -> Any:
    """Durations as numbers of seconds, whatever unit they are stored in."""
    per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
    return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)


def as_text(column: Any) -> Any:
    """Any column as strings, with "" for a null."""
    if pa.types.is_duration(column.type):
        column = in_seconds(column)
    if pa.types.is_timestamp(column.type):
        whole = column.cast(pa.timestamp("s", column.type.tz), safe=False)
        column = whole if whole.cast(column.type).equals(column) else column
    try:
        return column.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structures and raw bytes
        return pa.array(["" if cell is None else str(cell) for cell in column.to_pylist()], "str")


def coded_labels(column: Any, missing: Iterable[str], known: Container[str]) -> tuple[Array, Array]:
    """Labels, which are text or None, and each cell's index into them. 7 and 7.0 are both "7".

    A label that is `known` stays as it is written, even if that is "NA".
    """
    coded = pc.dictionary_encode(as_text(column))
    written = pc.utf8_trim_whitespace(coded.dictionary)
    distinct = pc.replace_substring_regex(written, r"^(-?\d+)[.,]0+$", r"\1")
    distinct = pc.replace_substring_regex(distinct, f"^'({FORMULA_START})", r"\1")  # as we write it
    labels = distinct.to_numpy(zero_copy_only=False)
    labels[matches(distinct, _NO_VALUE) | np.isin(labels, list(missing))] = None
    for at, label in enumerate(written.to_pylist()) if known else ():
        if label in known:
            labels[at] = label
    return labels, coded.indices.to_numpy()


def decimal_marks(text: Any) -> set[str]:
    """The decimal marks that a fair share of the cells show beyond doubt."""
    text = _tidy(text)
    point, comma = (matches(text, _NUMBER[mark]) for mark in ".,")
    least = (point | comma).sum() / 10
    if least < (~matches(text, _NO_VALUE)).sum() / 20:  # mostly words
        return set()
    shown = {".": point & ~comma, ",": comma & ~point}
    return {mark for mark, cells in shown.items() if cells.sum() > least}


def parse_numbers(text: Any, mark: str, settle: Callable[[int], str]) -> Array:
    """Float64, with NaN for a cell that is no number. True is 1 and false 0.

    A cell such as 1,234 can be read two ways. Unless it has the decimal `mark` that is known,
    `settle` is given the position of the first such cell, and answers with the decimal mark.
    """
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64()).to_numpy()
    simple = matches(text, rf"-?\d+([{mark}]\d+)?" if mark else r"-?\d+")
    values = np.empty(len(text))
    values[simple] = _floats(pc.filter(text, simple))
    if len(others := np.flatnonzero(~simple)):
        values[others] = _any_numbers(text.take(others), lambda at: settle(int(others[at])))
    return values


def _any_numbers(text: Any, settle: Callable[[int], str]) -> Array:
    text = _tidy(text)
    point, comma = (matches(text, _NUMBER[mark]) for mark in ".,")
    doubtful = matches(text, _EITHER_WAY)
    if doubtful.any() and settle(int(doubtful.argmax())) == ",":
        point = point & ~doubtful
    values = np.select([matches(text, "true"), matches(text, "false")], [1.0, 0.0], np.nan)
    for chosen, thousands in ((point, ","), (comma & ~point, ".")):
        digits = pc.replace_substring_regex(pc.filter(text, chosen), f"[{thousands}{_SPACES}]", "")
        values[chosen] = _floats(digits)
    return values


def _floats(text: Any) -> Array:
    return pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()


def _tidy(text: Any) -> Any:
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    if pc.any(pc.ends_with(text, "-")).as_py():
        text = pc.replace_substring_regex(text, _MINUS_LAST, r"-\1")
    if pc.all(pc.string_is_ascii(text)).as_py() is False:  # full-width digits, but not 10²
        wide = matches(text, r"[\x{FF0B}-\x{FF19}\d.,+-]+")
        text = pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)
    return text

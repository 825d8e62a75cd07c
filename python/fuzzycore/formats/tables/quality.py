"""The quality column of a historian's export, which says whether each value can be trusted."""

import re
import shlex
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.checks import Array
from .cells import as_text, is_no_value, matches, normalised
from .long_format import (
    FLAG_NAME,
    INVALID_NAME,
    STATUS_NAME,
    VALID_NAME,
    is_quality_name,
)
from .table import Table

_GOOD_WORD = re.compile(r"good.*|ok|valid|gut|true|yes")
_BAD_WORD = re.compile(
    r"(bad|uncertain|doubtful|questionable|suspect|stale|error|fail).*|schlecht|unsicher|false|no"
)
_TELLING = re.compile(r"(good|bad|uncertain|questionable|suspect|gut|schlecht)( ?[^\sa-z].*)?")


def _has_qualities(column: Any) -> bool:
    """Whether it has words such as "Good" and mostly their like, or mostly OPC's code for good."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))
    text = text.filter(pc.not_equal(text, ""))
    if len(text) and matches(text, _TELLING.pattern).any():
        return matches(text, f"{_GOOD_WORD.pattern}|{_BAD_WORD.pattern}").mean() > 0.5
    return pc.is_in(text, pa.array(["192", "192.0"])).to_numpy(False).sum() * 2 > len(text)


def good_readings(table: Table, others: list[str]) -> Array:
    """A mask of the rows that no quality column among `others` calls bad or uncertain."""
    source = table.source
    given, good = source.options.quality, np.ones(len(table), bool)
    if given is not None:
        others = [table.find(name) for name in given[:1]]
    used, doubts = [], {}
    for name in others:
        key = normalised(name)
        if not (given or is_quality_name(name) or _has_qualities(table.column(name))):
            continue
        coded = pc.dictionary_encode(pc.utf8_trim_whitespace(as_text(table.column(name))))
        labels = [_label(label) for label in coded.dictionary.to_pylist()]
        if given and given[1:]:
            wanted = set(map(_label, given[1:]))
            verdicts = {label: (label or "empty") in wanted for label in labels}
            if not any(verdicts.values()):
                raise ValueError(f"{name!r} in {source.name} is never {' or '.join(given[1:])}")
        else:
            verdicts = _verdicts(key, set(labels) - {""})
        if set(labels) - {""} <= verdicts.keys():
            good &= np.array([verdicts.get(label, True) for label in labels])[coded.indices]
            used.append(name)
        elif given or verdicts or not STATUS_NAME.fullmatch(key) or any(map(_code, labels)):
            doubts[name] = sorted({label or "empty" for label in labels})
    settled = any(
        not INVALID_NAME.fullmatch(normalised(name)) for name in used
    )  # which only adds to others
    for name, labels in () if settled else doubts.items():
        raise ValueError(
            f"{source.name}: which of {', '.join(labels[:8])} in {name!r} mean a good value? Give "
            f"them as --quality {shlex.quote(name + '=A,B')}, or give --quality none"
        )
    source.notes += [f"{name} in {source.name} is not obeyed; see --quality" for name in doubts]
    if bad := int((~good).sum()):
        source.notes.append(f"{bad:,} values in {source.name} are not good by {' and '.join(used)}")
    return good


def _label(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.casefold())


def _code(label: str) -> int | None:
    if re.fullmatch(r"0x[\da-f]+", label):
        return int(label, 16)
    return int(label) if re.fullmatch(r"-?[0-9]+", label) else None


def _verdicts(name: str, labels: set[str]) -> dict[str, bool]:
    """Whether each label means good, for those whose meaning is beyond doubt."""
    if INVALID_NAME.fullmatch(name):
        return {label: label in ("0", "false", "no") for label in labels}
    codes = {label: code for label in labels if (code := _code(label)) is not None}
    numbers = set(codes.values())
    if VALID_NAME.fullmatch(name):
        verdicts = {label: code == 1 or code == 192 for label, code in codes.items()}
    elif any(abs(code) >= 1 << 30 for code in numbers):  # OPC UA: the two highest bits are clear
        verdicts = {label: not code >> 30 & 3 for label, code in codes.items()}
    elif any(192 <= code < 220 for code in numbers) or name.startswith("opcqual"):
        # OPC DA: the two highest bits of the low byte are set
        verdicts = {label: code & 192 == 192 for label, code in codes.items()}
    elif 100 in numbers and all(0 <= code <= 100 for code in numbers):  # per cent good
        verdicts = {label: code == 100 for label, code in codes.items()}
    else:  # some historians write 0 for good and 1 for bad, and others the reverse
        steady = numbers == {0} or (numbers == {1} and not FLAG_NAME.fullmatch(name))
        verdicts = dict.fromkeys(codes, True) if steady else {}
    unsure = {"true", "false", "yes", "no"} if FLAG_NAME.fullmatch(name) else set()
    for label in labels - codes.keys() - unsure:
        if _GOOD_WORD.fullmatch(label):
            verdicts[label] = True
        elif _BAD_WORD.fullmatch(label) or is_no_value(label):
            verdicts[label] = False
    return verdicts

"""Finding the header and its rows of units in a grid of text, whatever its format."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from statistics import median_high

import numpy as np

from .cells import STATISTIC, TOTAL, is_no_value, is_number, is_time_stamp, is_word, normalised
from .options import Layout, TableFile

Row = dict[int, str]  # the filled cells, by position

HEAD_ROWS = 500  # the header is looked for among these
_ANY_SEPARATOR = re.compile(r"[\t;|,]|(?<=\d) +(?=[-\d])")
_UNIT_SIGN = re.compile(r"^[\[(]|[°%/]")
# Usual units, and a logger's words for how it took each value.
_UNIT = re.compile(
    r"[kcmµμun]?(m[23²³]?|g|s|l|v|a|w|wh|j|n|nm|pa|hz|va|var|mol|ohm|bar[ag]?)|[hg]pa|gj|[tkcfh]"
    r"|deg ?[cfk]?|grad ?c?|celsius|kelvin|psi[ag]?|atm|torr|mmhg|rpm|pp[mb]|ph|ntu|db|cp|cst|pct"
    r"|percent|sec(onds)?|min(utes)?|hrs?|hours|days|ft|in|lbs?|ton(ne)?s?|[gl]pm|s?cfm|tph|volts?"
    r"|amps?|met(er|re)s?|units?|counts?|avg|smp|max|tot|std",
    re.IGNORECASE,
)
_SIMPLE = re.compile(r"-?\d+([.,]\d+)?")
_LIMIT = re.compile(r"(lo|low|lower|hi|high|upper|min|max).*(limit|spec|range|scale)s?|[lu][sc]l")


def find_layout(head: list[list[str]], source: TableFile) -> Layout:
    """The layout of a table that starts with the rows `head`. The `source` keeps it too."""
    rows = [filled_cells(row) for row in head]
    if not any(rows):
        raise ValueError(f"{source.name} is empty")
    options, numeric = source.options, numeric_positions(head)
    given = options.header_row
    if given and options.no_header:
        raise ValueError("--no-header and --header-row contradict each other")
    if given and not (given <= len(rows) and rows[given - 1]):
        raise ValueError(f"row {given} of {source.name} is empty, so it cannot be the --header-row")
    if not given and (options.no_header or options.names):
        first = next(at for at, row in enumerate(rows) if row)
        source.layout = Layout(_names({}, rows, max(map(len, head)), source), first, numeric)
        return source.layout

    header = given - 1 if given else _find_header(head, numeric, source)
    source.header_row = header + 1
    if any(rows[:header]) and not given:
        _refuse_data_above(rows, header, source)
        source.notes.append(f"The header of {source.name} is row {header + 1}")
    units = _units_rows(rows, header, numeric, options.units_row)
    if units:
        which = f"Rows {units[0] + 1} to {units[-1] + 1}" if units[1:] else f"Row {units[0] + 1}"
        verb = "are" if units[1:] else "is"
        what = "units or limits" if any(has_readings(rows[at]) for at in units) else "units"
        source.notes.append(f"{which} of {source.name} {verb} taken as {what}, not as data")
    source.layout = Layout(
        _names(rows[header], rows[header:], len(head[header]), source),
        max([header, *units]) + 1,
        numeric,
        rows[header],
        list(filter(None, rows[:header])),
        [rows[at] for at in units],
    )
    return source.layout


def filled_cells(row: list[str]) -> Row:
    return {at: cell.strip() for at, cell in enumerate(row) if cell.strip()}


def has_readings(row: Row) -> bool:
    return any(is_number(cell) or is_time_stamp(cell) for cell in row.values())


def _names(header: Row, rows: list[Row], width: int, source: TableFile) -> dict[int, str]:
    used = sorted({at for row in rows for at in row if at < width})
    if given := source.options.names:
        if not used[-1] < len(given) <= width:
            raise ValueError(
                f"--names has {len(given)} names, but {source.name} has {used[-1] + 1} columns"
            )
        header = dict(enumerate(given))
        used = list(header)
    elif not header:
        used = list(range(width))
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for at in used:
        name = " ".join(header.get(at, f"column_{at + 1}").splitlines())
        while seen[name]:
            source.repeated.add(name)
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        names[at] = name
    return names


def numeric_positions(head: list[list[str]]) -> set[int]:
    """The columns that hold mostly numbers, judged on the last rows, below any preamble."""
    filled = [row for row in head if any(map(str.strip, row))]
    votes: Counter[int] = Counter()
    for row in filled[len(filled) // 2 :][-50:]:
        for at, cell in enumerate(row):
            votes[at] += 2 if is_number(cell) else 0 if is_no_value(cell) else -1
    return {at for at, vote in votes.items() if vote > 0}


def _find_header(head: list[list[str]], numeric: set[int], source: TableFile) -> int:
    """Of the full rows above the first numbers, the one that names the most columns."""
    rows = [filled_cells(row) for row in head]
    sizes = [len(row) for row in rows if row]
    usual = median_high(sizes[len(sizes) // 2 :])
    found: list[int] = []
    for at, row in enumerate(rows):
        if len(row) <= usual / 2 and not (len(row) == 1 and usual == 2 and 0 not in row):
            continue
        cells = [cell for position, cell in row.items() if position in numeric]
        if not any(map(is_number, cells)):
            if not (found and numeric and all(map(is_no_value, cells))):
                found.append(at)
        elif not found and not all(is_number(cell) or is_no_value(cell) for cell in cells):
            found.append(at)  # some names are numbers, as wavelengths are; or a logger's details
        elif found or len(row) > 2 or usual <= 2:  # a pair above a wider table is a detail of it
            break
    if not found:
        raise ValueError(
            f"{source.name} has no row of column names above its numbers; give --names or "
            "--no-header, or name the row with --header-row, or the separator with --separator"
        )
    if not numeric:
        return max(found, key=lambda at: len(rows[at]))
    named = [at for at in found if not any(map(is_time_stamp, rows[at].values()))] or found
    width = median_high(len(head[at]) for at in range(found[-1], len(rows)) if rows[at])

    def merit(at: int) -> tuple[int, bool, bool]:
        row = rows[at]
        names = {cell for position, cell in row.items() if position < width}
        units = sum(map(is_unit, row.values())) * 2 > len(row)
        # A logger's line about itself has a length of its own, or a serial number.
        details = has_readings(row) or max(row) >= width
        return len(names), not (units and at > named[0]), not details

    most = max(map(merit, named))
    best = [at for at in named if merit(at) == most]
    # Of equals, the first; unless an empty row sets it apart, as it does the details of an export.
    apart = [at for at in best if at and not rows[at - 1]]
    if apart and not _same_names(rows[apart[-1]], rows[best[0]]):
        return (
            best[0] if any(map(_UNIT_SIGN.search, _words(rows[apart[-1]], numeric))) else apart[-1]
        )
    return best[0]


def _refuse_data_above(rows: list[Row], header: int, source: TableFile) -> None:
    """Titles and details may be skipped, but not another table, whatever its separator."""
    names = set(map(normalised, rows[header].values()))
    lines = {
        at: [cell.strip('\ufeff" ') for cell in _ANY_SEPARATOR.split("\t".join(row.values()))]
        for at, row in enumerate(rows[:header])
        if row
    }
    labels = Counter(cells[0] for cells in lines.values())

    def is_data(cells: list[str]) -> bool:
        numbers, stamps = sum(map(is_number, cells)), sum(map(is_time_stamp, cells))
        detail = numbers < 3 and labels[cells[0]] == 1 and not has_readings({0: cells[0]})
        return numbers > 0 and (numbers + stamps) * 2 >= len(cells) and not detail

    named = False
    for (_, before), (at, cells) in pairwise(lines.items()):
        named |= len(before) > 1 and names.issuperset(map(normalised, before))
        if (named and any(map(is_number, cells))) or (
            is_data(cells) and (is_data(before) or len(before) == len(cells) > 1)
        ):
            raise ValueError(
                f"{source.name} has data in row {at + 1}, above the header in row {header + 1}, as "
                "when files with different separators or columns are joined; save each table as a "
                f"file of its own, or give --header-row {header + 1} to skip the rows above it"
            )


def _units_rows(rows: list[Row], header: int, numeric: set[int], given: bool | None) -> list[int]:
    """The rows between the header and the data, down to the last that has units or limits."""
    below = [at for at in range(header + 1, len(rows)) if rows[at]]
    if given is False:
        return []

    def is_words(at: int) -> bool:
        return not has_readings(rows[at]) and not _same_names(rows[at], rows[header])

    data = [rows[at] for at in below if has_readings(rows[at])]
    limits = _limits(data[:50], numeric)
    block = list(takewhile(lambda at: is_words(at) or rows[at] in limits, below))
    count = int(bool(given))
    for number, at in enumerate(block):
        if rows[at] in limits:
            count = number + 1
            continue
        if _is_data(rows[at], data, numeric):
            break
        words = _words(rows[at], numeric)
        short = sum(len(word) <= 10 for word in words)
        if any(map(is_unit, words)) or short > 2 or set(rows[at].values()) == {"-"}:
            count = number + 1
    return below[:count]


def _limits(data: list[Row], numeric: set[int]) -> list[Row]:
    """The first rows with numbers, if they have labels such as "Low limit" and are no readings."""
    if not (data and is_word(data[0][min(data[0])])):
        return []
    stamps = {at for row in data[len(data) // 2 :] for at in row if is_time_stamp(row[at])}

    def is_certain(row: Row) -> bool:
        known = any(
            kind.fullmatch(normalised(row[min(row)])) for kind in (_LIMIT, STATISTIC, TOTAL)
        )
        return known and min(row) in stamps | numeric

    def is_possible(row: Row) -> bool:
        at, label = min(row.items())
        alone = is_word(label) and sum(other.get(at) == label for other in data) == 1
        return is_certain(row) or (
            alone and (at in stamps or bool(_LIMIT.fullmatch(normalised(label))))
        )

    def side(row: Row) -> set[int]:
        """For each number, 1 if it is above most readings, -1 if it is below, and otherwise 0."""
        own, *others = (
            {at: float(cell.replace(",", ".")) for at, cell in r.items() if _SIMPLE.fullmatch(cell)}
            for r in (row, *data[len(possible) :])
        )
        signs = ([np.sign(x - r[at]) for r in others if at in r] for at, x in own.items())
        return {round(np.mean(column)) for column in signs if column}

    possible = list(takewhile(is_possible, data))
    sides = list(map(side, possible))
    return possible if {1} in sides and {-1} in sides else list(takewhile(is_certain, possible))


def _is_data(row: Row, data: list[Row], numeric: set[int]) -> bool:
    """Whether a row of words has an identifier, or what comes again: a category or an excuse."""
    for at in row.keys() - numeric:
        if re.search(r"(?<!m)\d", row[at]) or any(other.get(at) == row[at] for other in data):
            return True
    words = _words(row, numeric)
    if not words:
        return any(at in numeric and cell != "-" for at, cell in row.items())
    return any(other.get(at) in words for other in data for at in numeric)


def _words(row: Row, numeric: set[int]) -> set[str]:
    """What stands where the numbers go, unless it is known to mean no value."""
    return {cell for at, cell in row.items() if at in numeric and not is_no_value(cell)}


def is_unit(word: str) -> bool:
    return bool(_UNIT_SIGN.search(word) or _UNIT.fullmatch(word))


def _same_names(row: Row, other: Row) -> bool:
    return sorted(map(normalised, row.values())) == sorted(map(normalised, other.values()))

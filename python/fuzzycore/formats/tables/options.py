"""What a user can say about a file, and what the reader finds out about it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name. None leaves it to the reader."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """Counted from 1, as an editor or a spreadsheet shows it."""
    units_row: bool | None = None
    sheet: str | None = None
    date_order: str | None = None
    """"dmy" or "mdy"."""
    pivot: tuple[str, ...] | None = None
    """The time, tag and value columns of an export that has one row per tag and time."""
    missing: tuple[str, ...] = ()
    """Numbers or words that stand for no value."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the greatest valid value, by column."""


@dataclass
class Source:
    """One file being read. Its chunks share this, so that all are read the same way."""

    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str | None = None
    header_row: int | None = None
    repeated: set[str] = field(default_factory=set)
    """Names that the header has more than once."""
    decimal_marks: dict[str, set[str]] | None = None
    date_order: str | None = None
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on rows that were not taken as data."""
    done: float = 0.0
    """The share of the file that has been read."""

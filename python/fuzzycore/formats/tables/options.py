"""What a user can say about a file, and what the reader finds out about it."""

from dataclasses import dataclass, field

from ...model import checks
from ..spellings import PARSERS


@dataclass(frozen=True)
class ReadOptions:
    """How a table is read. Each is the command-line option of the same name; None leaves it open.

    A string is read as the command reads it: `missing="150,90"`, `decimal="comma"`,
    `separator="tab"`, `pivot="time,tag,value"`, `ranges="speed=0:20"`, `quality="Quality=0,133"`.

    Parameters
    ----------
    encoding, separator, sheet : str, optional
    decimal : "." or ",", optional
    header_row : int, optional
        Counted from 1, as an editor or a spreadsheet shows it.
    units_row : bool, optional
    date_order : "dmy", "mdy" or "ymd", optional
    pivot : (time, tag, value), optional
        The columns of an export that has one row per tag and time.
    missing : tuple of str
        Numbers or words that stand for no value.
    ranges : dict
        The least and the greatest valid value, by column.
    no_header : bool
        Every row is data, and the columns are column_1, column_2 and so on.
    names : tuple of str
        The columns of a file with no header, or in the place of those in `header_row`.
    multiline : bool, optional
        Whether a cell in quotation marks may run over several lines.
    quality : tuple of str, optional
        A pivoted export's quality column, then any values that mean good. Empty for no column.
    """

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    units_row: bool | None = None
    sheet: str | None = None
    date_order: str | None = None
    pivot: tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    no_header: bool = False
    names: tuple[str, ...] = ()
    multiline: bool | None = None
    quality: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name, parse in PARSERS.items():
            given = getattr(self, name)
            if given is not None or name in ("missing", "ranges", "names"):
                object.__setattr__(self, name, parse(given))
        if self.date_order is not None:
            checks.choice("date_order", self.date_order, ("dmy", "mdy", "ymd"))
        if self.header_row is not None:
            checks.whole("header_row", self.header_row, 1)
        if self.quality and not self.pivot:
            raise ValueError("--quality belongs to an export that is read with --pivot")


@dataclass(frozen=True)
class Layout:
    """Where the table lies in a text file or a sheet. Rows are their filled cells by position."""

    names: dict[int, str]
    """By position in a row. A position with neither a name nor values is left out."""
    first_row: int
    """Where the data starts, counted from 0."""
    numeric: set[int]
    """The positions that hold mostly numbers."""
    header: dict[int, str] = field(default_factory=dict)
    above: list[dict[int, str]] = field(default_factory=list)
    """A title, or the details of an export."""
    below: list[dict[int, str]] = field(default_factory=list)
    """Units, and whatever else a logger says of each column."""


@dataclass(frozen=True)
class Notation:
    """How a column of text writes its amounts, if not as bare numbers."""

    durations: bool = False
    unit: str = ""
    doubt: str = ""
    """Why they cannot be read, and the remedy."""


@dataclass
class TableFile:
    """One file being read. Its chunks share this, so that all are read the same way."""

    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str | None = None
    header_row: int | None = None
    layout: Layout | None = None
    rows: int = 0
    """The rows found so far, less those that were left out on purpose."""
    repeated: set[str] = field(default_factory=set)
    """Names that the header has more than once."""
    categorical: frozenset[str] = frozenset()
    """Columns that the file itself declares to be categories."""
    decimal_marks: dict[str, set[str]] | None = None
    notations: dict[str, Notation] = field(default_factory=dict)
    date_order: str | None = None
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on rows that were not taken as data."""
    done: float = 0.0
    """The share of the file that has been read."""

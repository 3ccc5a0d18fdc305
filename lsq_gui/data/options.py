"""How a file is to be read, and how it was."""

from dataclasses import dataclass
from typing import Literal, get_args

from lsq_gui.messages import InputError

Kind = Literal["number", "date", "text"]
NamePairs = tuple[tuple[str, str], ...]  # (the name in the file, the user's own)
Format = Literal["text", "workbook", "typed"]

NO_HEADER = 0
SPACES = " "  # as a separator: any run of spaces and tabs
SEPARATOR_NAMES = {"\t": "Tab", ";": "Semicolon", "|": "Bar", ",": "Comma", SPACES: "Spaces"}


@dataclass(frozen=True)
class ReadOptions:
    """None means "detect". `ReadOptions(**saved)` restores `asdict(options)` from JSON."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "." or ","; settles the columns that can be read both ways
    header_row: int | None = None  # line or sheet row from 1, or NO_HEADER
    day_first: bool | None = None  # settles the dates that can be read both ways
    column_types: tuple[tuple[str, Kind], ...] = ()
    missing_codes: tuple[str, ...] = ()
    transposed: bool | None = None  # each variable is a row
    column_names: NamePairs = ()

    def __post_init__(self) -> None:
        types = dict(self.column_types)
        object.__setattr__(self, "column_types", tuple(types.items()))
        object.__setattr__(self, "missing_codes", tuple(map(str, self.missing_codes)))
        names = {str(name): str(own).strip() for name, own in dict(self.column_names).items()}
        object.__setattr__(self, "column_names", tuple(names.items()))
        if "" in names.values():
            raise InputError("A column's name cannot be empty.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError("The separator must be one character, such as a comma or a tab.")
        if self.decimal not in (None, ".", ","):
            raise InputError("The decimal mark must be a point or a comma.")
        if self.header_row is not None and self.header_row < NO_HEADER:
            raise InputError("The header row must be a row number from 1, or 0 for no header.")
        if any(kind not in get_args(Kind) for kind in types.values()):
            raise InputError("A column's type must be number, date or text.")

    def types_with(self, names: list[str], kind: Kind | None) -> tuple[tuple[str, Kind], ...]:
        """The column types with these columns set to `kind`, or left to detection."""
        changed = set(names)
        others = tuple(pair for pair in self.column_types if pair[0] not in changed)
        return others if kind is None else (*others, *((name, kind) for name in names))


@dataclass(frozen=True)
class Alternative:
    """The other reading of something ambiguous."""

    label: str
    options: ReadOptions


@dataclass(frozen=True)
class Reading:
    """How a table came from its file."""

    format: Format
    asked: ReadOptions
    taken: ReadOptions  # what was asked or detected; None where an option does not apply
    sheets: tuple[str, ...] = ()
    raw_lines: tuple[str, ...] = ()  # the first lines, cut to a length that can be shown
    pasted: str | None = None

"""How a file is to be read, and how it was."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from lsq_gui.messages import InputError
from lsq_gui.options import (
    BY_FEATURE,
    COLUMNS,
    NAME,
    SWITCH,
    WHOLE,
    Option,
    OptionKind,
    Pairs,
    option,
)

Kind = Literal["number", "date", "text"]
NamePairs = tuple[tuple[str, str], ...]  # (the name in the file, the user's own)
Format = Literal["text", "workbook", "typed"]

NO_HEADER = 0
SPACES = " "  # as a separator: any run of spaces and tabs
SEPARATOR_NAMES = {"\t": "Tab", ";": "Semicolon", "|": "Bar", ",": "Comma", SPACES: "Spaces"}


def _separator(value: str) -> str:
    by_name = {name.lower(): mark for mark, name in SEPARATOR_NAMES.items()} | {r"\t": "\t"}
    return by_name.get(NAME.convert(value).lower(), value)


def _codes(value: Any) -> tuple[str, ...]:
    return tuple(map(str, [value] if isinstance(value, str | int | float) else value))


_CODES = OptionKind("a list of values", _codes, "CODE", list)
_SEPARATOR = OptionKind("one character", _separator, "MARK")
_BY_COLUMN = replace(BY_FEATURE, takes="COLUMN=VALUE")
_CODES_BY_COLUMN = replace(
    _BY_COLUMN,
    from_words=lambda words: () if words == ["none"] else [w.rsplit("=", 1) for w in words],
)


@dataclass(frozen=True)
class ReadOptions:
    """None means "detect". Columns go by their names in the file."""

    sheet: str | None = option(None, NAME, "The sheet, or one of several tables.")
    encoding: str | None = option(None, NAME, "Such as cp1251.")
    separator: str | None = option(None, _SEPARATOR, "A character, or tab, or spaces.")
    decimal: str | None = option(None, NAME, "The mark, . or , for numbers that read both ways.")
    header_row: int | None = option(None, WHOLE, "The line of the names, or 0 for none.")
    day_first: bool | None = option(None, SWITCH, "The order of dates that read both ways.")
    column_types: tuple[tuple[str, Kind], ...] = option((), _BY_COLUMN, "number, date or text.")
    missing_codes: tuple[str, ...] = option((), _CODES, "Values that are missing in any column.")
    transposed: bool | None = option(None, SWITCH, "Each variable is a row.")
    column_names: NamePairs = option((), _BY_COLUMN, "Your own names for columns.")
    column_codes: Pairs | None = option(
        None, _CODES_BY_COLUMN, "Numbers that are missing in one column; or none, to detect none."
    )
    first_year: int | None = option(None, WHOLE, "The earliest year that two digits stand for.")
    merge_levels: bool | None = option(None, SWITCH, "Levels that differ only in case are one.")
    fill_down: bool | None = option(None, SWITCH, "A group's name holds for the rows below it.")
    stacked: tuple[str, ...] = option((), COLUMNS, "Stack these replicates into one column.")

    def __post_init__(self) -> None:
        for keyword, own in READING_OPTIONS.items():
            value = getattr(self, keyword)
            object.__setattr__(
                self, keyword, own.default if value is None else own.converted(value)
            )
        names = {name: own.strip() for name, own in self.column_names}
        object.__setattr__(self, "column_names", tuple(names.items()))
        if "" in names.values():
            raise InputError("A column's name cannot be empty.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError("The separator must be one character, such as a comma or a tab.")
        if self.decimal not in (None, ".", ","):
            raise InputError("The decimal mark must be a point or a comma.")
        if self.header_row is not None and self.header_row < NO_HEADER:
            raise InputError("The header row must be a row number from 1, or 0 for no header.")
        if any(kind not in get_args(Kind) for _, kind in self.column_types):
            raise InputError("A column's type must be number, date or text.")
        if self.first_year is not None and not 1000 <= self.first_year <= 9000:
            raise InputError("The first year must have four digits, as 1950 has.")

    def types_with(self, names: list[str], kind: Kind | None) -> tuple[tuple[str, Kind], ...]:
        """The column types with these columns set to `kind`, or left to detection."""
        changed = set(names)
        others = tuple(pair for pair in self.column_types if pair[0] not in changed)
        return others if kind is None else (*others, *((name, kind) for name in names))


READING_OPTIONS: dict[str, Option] = {
    own.name: replace(own.metadata["option"], keyword=own.name) for own in fields(ReadOptions)
}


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
    sheets: tuple[str, ...] = ()  # and the several tables of one sheet, file or archive
    raw_lines: tuple[str, ...] = ()  # the first lines, cut to a length that can be shown
    pasted: str | None = None

"""The record of what a reading decided, which ends up in the table."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.options import Alternative, ReadOptions
from lsq_gui.messages import InputError, Message, listed
from lsq_gui.names import made_unique

MAX_NAMED = 6
ALL_TABLES = "all"
JOINED_TABLES = "All tables"  # as a sheet is named
_TABLE = re.compile(r"(?i)table (\d{1,9})|all tables")


class ReadingNotes:
    """Passed through every step of a reading, which adds its guesses."""

    def __init__(self, asked: ReadOptions, untyped: bool = False) -> None:
        self.asked = asked
        self.untyped = untyped  # leave the cells as they are written, for `conform` to read
        self.habits: ReadOptions | None = None  # of a fitted file; they settle what is in doubt
        self.units: dict[str, str] = {}
        self.cell_units: dict[str, pl.Series] = {}  # with `habits`, where each cell keeps its own
        self.strays: dict[str, Sequence[int]] = {}
        self.blank_rows_below = 0
        self.taken = ReadOptions(
            column_types=asked.column_types,
            missing_codes=asked.missing_codes,
            stacked=asked.stacked,
        )
        self.messages: list[Message] = []
        self.alternatives: dict[str, Alternative] = {}
        self.sheets: tuple[str, ...] = ()
        self.wanted = asked.sheet  # what is left of it to choose: a file, a sheet, then a table
        self.raw_lines: Sequence[str] = ()
        self.row_names: str | None = None
        self.file_rows: npt.NDArray[np.int64] | None = None

    def take(self, **options: Any) -> None:
        self.taken = replace(self.taken, **options)

    def tell(self, code: str, text: str) -> None:
        self.messages.append(Message(code, text))

    def warn(self, code: str, text: str, rows: Sequence[int] = ()) -> None:
        self.messages.append(Message(code, text, "warning", tuple(rows)))

    def offer(self, label: str, **changes: Any) -> None:
        """Attach the other reading to the latest message."""
        self.alternatives[self.messages[-1].code] = Alternative(
            label, replace(self.asked, **changes)
        )

    def forget(self, code: str) -> None:
        self.messages = [message for message in self.messages if message.code != code]
        self.alternatives.pop(code, None)

    def choose(self, names: Sequence[str]) -> str | None:
        """The one that was asked for among the files of an archive or the sheets of a workbook."""
        wanted = self.wanted or ""
        fitting = [name for name in names if wanted == name or wanted.startswith(f"{name}, ")]
        if fitting:
            self.wanted = wanted[len(name := max(fitting, key=len)) + 2 :] or None
            return name
        if wanted and len(names) > 1 and not _TABLE.fullmatch(wanted):
            raise InputError(f"There is no sheet {quoted(wanted)}. Choose {listed(names)}.")
        return None

    def chose(self, name: str, names: Sequence[str]) -> None:
        """List the names as sheets, in the place of the file or sheet that holds them."""
        outer = self.taken.sheet
        full = [f"{outer}, {own}" if outer else own for own in names]
        at = self.sheets.index(outer) if outer else 0
        self.sheets = (*self.sheets[:at], *full, *self.sheets[at + 1 :])
        self.take(sheet=full[names.index(name)])

    def tell_choice(self, name: str, names: Sequence[str], what: str) -> None:
        self.chose(name, names)
        if self.asked.sheet is None and (others := [own for own in names if own != name]):
            self.tell("sheet", f"Read the {what} {quoted(name)}; there is also {listed(others)}.")

    @property
    def table(self) -> str | None:
        """The number of the table that was asked for within its file or sheet, or ALL_TABLES."""
        if self.wanted is None:
            return None
        if not (found := _TABLE.fullmatch(self.wanted)):
            choices = f" Choose {listed(self.sheets)}." if self.sheets else ""
            raise InputError(f"There is no sheet {quoted(self.wanted)}.{choices}")
        return found[1] or ALL_TABLES

    def offer_tables(self, count: int, chosen: str, can_join: bool) -> None:
        names = [f"Table {number + 1}" for number in range(count)] + [JOINED_TABLES] * can_join
        is_guess = self.wanted is None and not self.asked.header_row
        self.chose(names[-1] if chosen == ALL_TABLES else f"Table {chosen}", names)
        if is_guess:
            text = f"There are {count} tables, and table {chosen} was read."
            self.messages.append(Message("tables", text, "warning"))
            prefix = str(self.taken.sheet).removesuffix(f"Table {chosen}")
            other = JOINED_TABLES if can_join and count > 2 else f"Table {int(chosen) % count + 1}"
            self.offer(f"Read {other.lower()}", sheet=prefix + other)

    def row_number(self, position: int) -> int:
        return position + 1 if self.file_rows is None else int(self.file_rows[position])


def column_names(written: Sequence[str], notes: ReadingNotes) -> list[str]:
    """Tidied, unique and never empty."""
    tidy = [unicodedata.normalize("NFC", " ".join(name.split())) for name in written]
    unnamed = [place for place, name in enumerate(tidy) if not name]
    invented = iter(made_unique([f"Column {place + 1}" for place in unnamed], tidy))
    names = made_unique(name or next(invented) for name in tidy)
    if changed := [name for name, own in zip(names, tidy, strict=True) if name != own]:
        notes.tell("renamed", f"Columns with a repeated name or none became {listed(changed)}.")
    return names


def quoted(text: str, longest: int = 40) -> str:
    return f"“{text}”" if len(text) <= longest else f"“{text[:longest]}…”"


def numbered(noun: str, numbers: Sequence[int], most: int = 6) -> str:
    """As in "row 3" or "rows 3, 4 and 9"."""
    return f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers, most)}"

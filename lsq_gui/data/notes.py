"""The record of what a reading decided, which ends up in the table."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.options import Alternative, ReadOptions
from lsq_gui.messages import Message, listed
from lsq_gui.names import made_unique

MAX_NAMED = 6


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
        self.taken = ReadOptions(column_types=asked.column_types, missing_codes=asked.missing_codes)
        self.messages: list[Message] = []
        self.alternatives: dict[str, Alternative] = {}
        self.sheets: tuple[str, ...] = ()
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

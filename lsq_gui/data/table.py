"""The typed table that every analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

from lsq_gui.data.options import Alternative, Kind, Reading
from lsq_gui.messages import Message

# In place of a unit: what a spreadsheet holds for a column that was read as something else.
DURATION = "[duration]"  # days there, and seconds here
YEARS, DIGITS = "[year]", "[yyyymmdd]"  # a number there, and a date here


@dataclass(frozen=True)
class Edits:
    """What the user has changed by hand, kept apart from the table that was read.

    A row's id is its position in that table, or −1, −2, … for an added row. An added row or
    column has a place among those positions, such as 2.5.
    """

    cells: tuple[tuple[str, int, str], ...] = ()  # the column, the row's id, and what was typed
    added_rows: tuple[float, ...] = ()
    deleted_rows: tuple[int, ...] = ()
    added_columns: tuple[tuple[str, float], ...] = ()
    deleted_columns: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are numbers (Int64, a float), dates (Date, naive Datetime) or text (String, Enum).

    A missing cell is null. A column of floats may also hold NaN or infinities.
    """

    frame: pl.DataFrame
    name: str
    path: Path | None = None
    row_names: str | None = None  # the column that only labels the rows
    file_rows: npt.NDArray[np.int64] | None = None  # set where blank rows were skipped
    messages: tuple[Message, ...] = ()
    reading: Reading | None = None  # None for a frame that was handed in
    alternatives: Mapping[str, Alternative] = field(default_factory=dict)  # by message code
    units: Mapping[str, str] = field(default_factory=dict)  # written beside a column's numbers
    blank_rows_below: int = 0  # rows of empty cells after the last row, in a file to predict for
    edits: Edits = field(default_factory=Edits)
    unedited: Table | None = None  # what the edits were made to
    row_ids: npt.NDArray[np.int64] | None = None  # set once rows were added or deleted

    @property
    def source(self) -> Table:
        """The table as it was read."""
        return self.unedited or self

    @cached_property
    def types(self) -> list[type[pl.DataType]]:
        """Of each column. Polars makes them anew each time, which is slow for thousands."""
        return [*map(type, self.frame.dtypes)]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        by_type = {own: kind_of(own) for own in set(self.types)}
        return dict(zip(self.frame.columns, map(by_type.__getitem__, self.types), strict=True))

    def ids(self) -> npt.NDArray[np.int64]:
        """Each row's id, as `Edits` has them."""
        return np.arange(self.frame.height) if self.row_ids is None else self.row_ids

    def row_numbers(self) -> npt.NDArray[np.int64]:
        """`row_number` for every row."""
        if self.file_rows is None:
            return np.arange(1, self.frame.height + 1, dtype=np.int64)
        return self.file_rows

    def row_number(self, position: int) -> int:
        """What the user calls this row: its place among the file's data rows, from 1."""
        return position + 1 if self.file_rows is None else int(self.file_rows[position])


def kind_of(dtype: pl.DataType | type[pl.DataType]) -> Kind:
    if dtype.is_numeric():
        return "number"
    return "date" if dtype.is_temporal() else "text"

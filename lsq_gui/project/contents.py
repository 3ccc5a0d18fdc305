"""What the JSON in a project file holds. docs/project-format.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from lsq_gui.analysis.comparison.pinned import Pinned
from lsq_gui.analysis.document import Document, FigureStyle, Loss
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Alternative, Reading, Table, read_pasted
from lsq_gui.data.editing.applying import edited
from lsq_gui.data.formats.frames import COLUMN_TYPES
from lsq_gui.data.generated import Sandbox
from lsq_gui.data.table import Edits
from lsq_gui.messages import InputError, Message
from lsq_gui.project.conversion import MismatchError

FORMAT, VERSION = "lsq-gui project", 3


@dataclass(frozen=True)
class StoredMessage:
    code: str
    text: str
    level: Literal["info", "warning", "error"] = "info"
    rows: tuple[int, ...] = ()


@dataclass(frozen=True)
class StoredTable:
    """All but the cells. It has no path, which would tell the receiver the saver's folders."""

    name: str
    rows: int
    columns: int
    row_names: str | None = None
    messages: tuple[StoredMessage, ...] = ()
    reading: Reading | None = None
    alternatives: Mapping[str, Alternative] = field(default_factory=dict)
    units: Mapping[str, str] | None = None  # None before format 3

    @staticmethod
    def of(table: Table) -> StoredTable:
        return StoredTable(
            table.name,
            *table.frame.shape,
            table.row_names,
            tuple(StoredMessage(m.code, m.text, m.level, tuple(m.rows)) for m in table.messages),
            table.reading and replace(table.reading, pasted=None),  # which has its own entry
            table.alternatives,
            table.units,
        )

    def table(self, frame: pl.DataFrame, numbers: pl.DataFrame | None, pasted: str | None) -> Table:
        for series in frame:
            is_zoned = isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone
            if is_zoned or type(series.dtype) not in {*COLUMN_TYPES, pl.Datetime}:
                raise MismatchError("a column holds neither numbers, dates nor text")
        if self.row_names is not None and self.row_names not in frame.columns:
            raise MismatchError("the column of row names is missing")
        if numbers is not None and (numbers.dtypes != [pl.Int64] or numbers[:, 0].has_nulls()):
            raise MismatchError("the row numbers are not whole numbers")
        if any(not 0 <= row < self.rows for message in self.messages for row in message.rows):
            raise MismatchError("a message is about a row that the table lacks")
        return Table(
            frame,
            self.name,
            None,
            self.row_names,
            None if numbers is None else numbers[:, 0].to_numpy(),
            tuple(Message(m.code, m.text, m.level, m.rows) for m in self.messages),
            self.reading and replace(self.reading, pasted=pasted),
            self.alternatives,
            _units_in(self.reading) if self.units is None else self.units,
        )


def _units_in(reading: Reading | None) -> Mapping[str, str]:
    """Formats 1 and 2 stored no units, but the first lines that they kept still show them."""
    if reading is None or reading.format == "typed":
        return {}
    options = replace(reading.taken, separator=reading.taken.separator or "\t")
    try:
        return read_pasted("\n".join(reading.raw_lines), options).units
    except InputError:
        return {}


@dataclass(frozen=True)
class Work:
    """A document without the table that was read."""

    spec: Spec
    note: str = ""
    pinned: tuple[Pinned, ...] = ()
    sandbox: Sandbox | None = None
    page: str = ""
    edits: Edits = field(default_factory=Edits)
    figure: FigureStyle = field(default_factory=FigureStyle)

    @staticmethod
    def of(document: Document) -> Work:
        settings = document.spec, document.note, document.pinned, document.sandbox
        return Work(*settings, document.page, document.table.edits, document.figure)

    def on(self, table: Table) -> Document:
        for spec in (self.spec, *(pin.spec for pin in self.pinned)):
            spec.check(is_complete=False)
            if min(spec.data.excluded, default=0) < 0:
                raise MismatchError("an excluded row has a negative position")
        self.figure.check()
        if self.sandbox:
            self.sandbox.check()
        page = "Data" if self.page == "Table" else self.page  # as formats 1 and 2 called it
        table = edited(table.source, self.edits)
        return Document(table, self.spec, self.note, self.pinned, self.sandbox, page, self.figure)


@dataclass(frozen=True)
class SetAside:
    """Edits with no place in the present table, and the table by which their rows are found."""

    table: StoredTable
    edits: Edits
    target: str | None = None

    @staticmethod
    def of(loss: Loss) -> SetAside:
        return SetAside(StoredTable.of(loss.before.table.source), loss.edits, loss.spec.data.target)

    def check(self) -> None:
        rows = [*self.edits.deleted_rows, *(row for _, row, _ in self.edits.cells)]
        if not self.edits or max(rows, default=-1) >= self.table.rows:
            raise MismatchError("the edits that were set aside do not fit their table")


@dataclass(frozen=True)
class Contents:
    format: str
    version: int
    table: StoredTable
    work: Work
    set_aside: tuple[SetAside, ...] = ()

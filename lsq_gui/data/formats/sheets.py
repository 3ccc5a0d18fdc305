"""Loads a workbook's sheets; a large one in another process.

Converting its cells holds the GIL, which would freeze the window for seconds, and the library
cannot be interrupted.
"""

import datetime
import io
import sys
from pathlib import Path
from tempfile import TemporaryFile

import polars as pl
lazy from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lsq_gui.data.limits import OBJECT_BYTES, check_shape
from lsq_gui.messages import InputError
from lsq_gui.processes import run_elsewhere
from lsq_gui.progress import checkpoint, is_watched

_LARGE_BYTES = 300_000
_REFUSED = 2  # the other process's exit status for an InputError
_NUMBERS = (float, int)
_DAY_ZERO = datetime.datetime(1899, 12, 31)


class Sheets:
    def __init__(self, file: Path) -> None:
        content = file.read_bytes()  # given bytes, the library does not go by the suffix
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self._file, self._is_large = file, len(content) > _LARGE_BYTES
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = tuple(sheet.name for sheet in sheets)
        self.hidden = {s.name for s in sheets if s.visible != SheetVisibleEnum.Visible}

    def load(self, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The cells that are stored as numbers, and all the others as text. Each has nulls."""
        checkpoint()
        is_slow = self._is_large and is_watched()
        both = _load_elsewhere(self._file, name) if is_slow else self.cells(name)
        return both[:, 0::2], both[:, 1::2]

    def cells(self, name: str) -> pl.DataFrame:
        """For each column of the sheet, one of its numbers and one of its texts."""
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
            merges = sheet.merged_cell_ranges or []
        except MergedCellsNotSupported:  # in OpenDocument files
            sheet, merges = self._book.get_sheet_by_name(name, load_merged_cells=False), []
        check_shape(sheet.total_height, sheet.total_width, OBJECT_BYTES)
        rows = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in merges:
            for row in rows[top + 1 : bottom + 1]:  # a merged cell holds for each of its rows
                row[left : left + 1] = rows[top][left : left + 1]
        columns = []
        for place, cells in enumerate(zip(*rows, strict=True)):
            numbers = [cell if type(cell) in _NUMBERS else None for cell in cells]
            texts = [None if type(cell) in _NUMBERS else _text(cell) for cell in cells]
            columns.append(pl.Series(str(place), numbers, pl.Float64, strict=False))
            columns.append(pl.Series(f"{place} text", texts, pl.String))
        return pl.DataFrame(columns)


def _text(cell: object) -> str | None:
    """Dates and times in the forms that have only one reading."""
    if isinstance(cell, datetime.datetime) and cell < _DAY_ZERO + datetime.timedelta(10):
        cell = cell - _DAY_ZERO  # a time that has run past midnight
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell) or None


def _load_elsewhere(file: Path, name: str) -> pl.DataFrame:
    with TemporaryFile() as output:
        status = run_elsewhere(__name__, "answer", str(file), name, output=output)
        output.seek(0)
        if status == _REFUSED:
            raise InputError(output.read().decode())
        if status:
            raise ValueError("its cells could not be loaded")
        return pl.read_ipc(output.read())


def answer() -> None:
    """The other process: prints the cells in Arrow's format."""
    try:
        cells = Sheets(Path(sys.argv[1])).cells(sys.argv[2])
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(cells.write_ipc(None).getvalue())

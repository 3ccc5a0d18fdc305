"""Tables for spreadsheets, in which users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl
lazy from xlsxwriter import Workbook

from lsq_gui.data import kind_of
from lsq_gui.data.formats.frames import columns_by_name, frame_of
from lsq_gui.files import replacing
from lsq_gui.messages import InputError
from lsq_gui.names import made_unique
from lsq_gui.progress import checkpoint

_STARTS = r"^([=+\-@\t\r])"  # of a formula
_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS = 1_048_575, 16_384
_MAX_CELL_LENGTH = 32_767
FIRST_SHEET_DAY = date(1900, 3, 1)


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe leads it."""
    columns = [
        cells
        if kind_of(cells.dtype) != "text"
        else cells.cast(pl.String).str.replace(_STARTS, "'$1")
        for cells in columns_by_name(frame).values()
    ]
    names = made_unique(re.sub(_STARTS, r"'\1", name) for name in frame.columns)
    return frame_of(dict(zip(names, columns, strict=True)))


def as_cells(frame: pl.DataFrame, separator: str = "\t", has_names: bool = True) -> str:
    """With tabs, as a spreadsheet expects from the clipboard."""
    return _defused(frame).write_csv(separator=separator, include_header=has_names)


def save_table(frame: pl.DataFrame, path: Path) -> None:
    """As a workbook if the name ends in .xlsx, else as CSV."""
    if path.suffix.lower() != ".xlsx":
        with replacing(path) as stream:
            _defused(frame).write_csv(stream, include_bom=True)  # Excel needs the mark for UTF-8
        return
    if frame.height > _MAX_SHEET_ROWS or frame.width > _MAX_SHEET_COLUMNS:
        raise InputError("This table is larger than a worksheet. Save it as CSV.")
    with workbook(path) as book:
        add_table(book, frame)


@contextmanager
def workbook(path: Path) -> Iterator[Any]:
    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
    }
    with replacing(path) as stream, Workbook(stream, options) as book:
        yield book


def add_sheet(
    book: Any,
    names: Sequence[str],
    has_times: bool,
    formats: Sequence[str | None] = (),
    title: str | None = None,
) -> Any:
    """With its header. Its rows must be written in order."""
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    sheet.default_date_format = book.add_format(
        {"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"}
    )
    sheet.add_write_handler(str, _write_text)
    sheet.add_write_handler(date, _write_date)
    sheet.add_write_handler(datetime, _write_date)
    sheet.freeze_panes(1, 0)
    for place, shown in zip_longest(range(len(names)), formats):
        style = book.add_format({"num_format": shown}) if shown else None
        sheet.set_column(place, place, 19 if has_times else 16, style)
    sheet.write_row(0, 0, names, bold)
    return sheet


def add_table(book: Any, frame: pl.DataFrame, title: str | None = None) -> None:
    sheet = add_sheet(book, frame.columns, pl.Datetime in frame.dtypes, title=title)
    for place, cells in enumerate(frame.iter_rows(), 1):
        checkpoint("Saving", place / frame.height)
        sheet.write_row(place, 0, [cell if cell == cell else None for cell in cells])


def _write_date(sheet: Any, row: int, column: int, day: date, style: Any = None) -> Any:
    """An earlier date goes as text: Excel has none, or counts it a day apart from Calc."""
    if day.toordinal() >= FIRST_SHEET_DAY.toordinal():
        return sheet.write_datetime(row, column, day, style)
    return sheet.write_string(row, column, str(day), style)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """XlsxWriter's own `write` takes "{=…}" for a formula, and "<r>…</r>" for its own markup."""
    text = text[:_MAX_CELL_LENGTH]  # at a longer one, it would drop the rest of the row
    if text.startswith("<r>") and text.endswith("</r>"):
        return sheet.write_rich_string(row, column, "<", "r", text[2:], *filter(None, [style]))
    return sheet.write_string(row, column, text, style)

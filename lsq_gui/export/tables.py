"""Tables for spreadsheets, in which users' text stays text."""

from pathlib import Path

import polars as pl

from lsq_gui.export.files import replacing
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_SHEET_ROWS, _MOST_SHEET_COLUMNS = 1_048_575, 16_384


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe leads it."""
    columns = []
    for series in frame.get_columns():
        if not (series.dtype.is_numeric() or series.dtype.is_temporal()):
            series = series.cast(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1")
        columns.append(series.alias("'" * series.name.startswith(_FORMULA_STARTS) + series.name))
    return pl.DataFrame(columns)


def as_cells(frame: pl.DataFrame, separator: str = "\t") -> str:
    """With tabs, as a spreadsheet expects from the clipboard."""
    return _defused(frame).write_csv(separator=separator)


def save_table(frame: pl.DataFrame, path: Path) -> None:
    """As a workbook if the name ends in .xlsx, else as CSV."""
    if path.suffix.lower() != ".xlsx":
        with replacing(path) as stream:
            _defused(frame).write_csv(stream, include_bom=True)  # Excel needs the mark for UTF-8
        return
    if frame.height > _MOST_SHEET_ROWS or frame.width > _MOST_SHEET_COLUMNS:
        raise InputError("This table is larger than a worksheet. Save it as CSV.")
    from xlsxwriter import Workbook

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss"
        if pl.Datetime in frame.dtypes
        else "yyyy-mm-dd",
    }
    with replacing(path) as stream, Workbook(stream, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # write() takes "{=…}" for a formula
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.width - 1, 16)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for place, cells in enumerate(frame.fill_nan(None).iter_rows(), 1):
            checkpoint("Saving", place / frame.height)
            sheet.write_row(place, 0, cells)

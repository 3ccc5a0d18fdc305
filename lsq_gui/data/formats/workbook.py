"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path

import polars as pl

from lsq_gui.data.formats.sheets import Sheets
from lsq_gui.data.formats.text import BLOCK
from lsq_gui.data.formats.typed_files import refusing_damage
from lsq_gui.data.layout.finding import find_layout
from lsq_gui.data.layout.grid import head_records, is_transposed, named_columns, transposed_columns
from lsq_gui.data.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_bytes, check_shape
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.data.table import DURATION
from lsq_gui.messages import InputError, listed
from lsq_gui.progress import checkpoint

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    with refusing_damage(file, "a workbook"):
        with file.open("rb") as stream:
            is_archive = stream.read(2) == b"PK"
        if is_archive:
            _check_archive(file)
        book = Sheets(file)
        sheet, cells = _choose_sheet(book, notes)
        records = head_records(cells, notes)
        notes.raw_lines = ["\t".join(record.cells).replace("\n", " ") for record in records]
        if is_transposed(records, notes):
            return transposed_columns(_in_full_precision(cells, book, sheet, 0), notes)
        layout = find_layout(records, notes)
        skipped = layout.first_line - 1
        stored, _ = book.load(sheet, skipped, schema_sample_rows=None)
        # Columns of real numbers and dates are kept as stored; the rest is parsed like any text.
        exact = [
            column
            for column in stored
            if column.dtype.is_numeric() or column.dtype.is_temporal()
            if column.count() == cells.get_column(column.name).slice(skipped).count()
        ]
        texts = cells.slice(skipped).drop([column.name for column in exact])
        body = _in_full_precision(texts, book, sheet, skipped).hstack(list(map(_narrowed, exact)))
    columns = named_columns(body.select(cells.columns), layout, notes)
    durations = {column.name for column in exact if column.dtype == pl.Duration}
    notes.units |= {name: DURATION for name, cells in columns.items() if cells.name in durations}
    return columns


def _choose_sheet(book: Sheets, notes: ReadingNotes) -> tuple[str, pl.DataFrame]:
    notes.sheets = book.names
    sheet = notes.asked.sheet
    if sheet is not None and sheet not in notes.sheets:
        raise InputError(f"There is no sheet {quoted(sheet)}. Choose {listed(notes.sheets)}.")
    best: tuple[int, str, pl.DataFrame] | None = None
    for name in notes.sheets if sheet is None else [sheet]:
        cells, hidden = book.load(name, dtypes="string")
        numbers = cells.head(1000).select(pl.all().str.contains(r"^[-+]?\d").sum())
        merit = 10 * sum(numbers.row(0)) + cells.height if cells.width else 0
        merit = min(merit, 1) if hidden else merit
        if best is None or merit > best[0]:
            best = merit, name, cells
        if merit > 200 and cells.width > 1:  # the first real table wins over covers and notes
            break
    if best is None or not best[0]:
        what = "workbook" if sheet is None else f"sheet {quoted(sheet)}"
        raise InputError(f"The {what} is empty. Choose one that holds a table.")
    notes.take(sheet=best[1])
    if sheet is None and len(notes.sheets) > 1:
        others = [name for name in notes.sheets if name != best[1]]
        notes.tell("sheet", f"Read the sheet {quoted(best[1])}; there is also {listed(others)}.")
    return best[1], best[2]


def _in_full_precision(cells: pl.DataFrame, book: Sheets, sheet: str, skipped: int) -> pl.DataFrame:
    """Numbers that are loaded as text come rounded; put their stored values back."""
    as_number = pl.all().cast(pl.Float64, strict=False)
    if not cells.width or not any(cells.select(as_number.count()).row(0)):
        return cells
    stored, _ = book.load(sheet, skipped, dtypes="float")
    return cells.select(
        pl.when(pl.col(name).cast(pl.Float64, strict=False) != stored[name])
        .then(stored[name].cast(pl.String))
        .otherwise(name)
        .alias(name)
        for name in cells.columns
    )


def _narrowed(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats, and days as moments."""
    if column.dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True)
    if column.dtype == pl.Datetime and (column.dt.year() < 1900).all():  # times of day
        return column.dt.time().cast(pl.String)
    narrow = column.cast(pl.Int64 if column.dtype.is_numeric() else pl.Date, strict=False)
    return narrow if narrow.cast(column.dtype).equals(column) else column


def _check_archive(file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        if not any(re.match(r"(?i)xl[/\\]|content\.xml", part.filename) for part in parts):
            raise InputError(
                f"{file.name} is an archive or a document, not a workbook. "
                "Unpack it, or save the table as CSV."
            )
        size = sum(part.file_size for part in parts)
        check_bytes(size, MAX_UNPACKED_BYTES, f"Unpacked, {file.name} is")
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                check_shape(*_extent(archive, part), MAX_SHEET_CELLS)


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[int, int]:
    """One cell in a far corner makes a tiny sheet take gigabytes once it is loaded."""
    with archive.open(part) as stream:
        block = stream.read(BLOCK)
        rows, columns = _corner(_DECLARED_CORNER.findall(block))
        if 0 < rows * columns <= MAX_SHEET_CELLS:
            return rows, columns
        rows = columns = 0  # the declared extent counts cells that are only formatted
        while block:
            checkpoint()
            row, column = _corner(_FILLED_CELL.findall(block))
            rows, columns = max(rows, row), max(columns, column)
            block = block[-100:] + more if (more := stream.read(BLOCK)) else b""
    return rows, columns


def _corner(references: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    column = 0
    for letter in max((name for name, _ in references), key=lambda n: (len(n), n), default=b""):
        column = 26 * column + letter - ord("A") + 1
    return max((int(row) for _, row in references), default=0), column

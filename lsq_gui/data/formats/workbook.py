"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path

import polars as pl

from lsq_gui.data.cells.columns import as_text
from lsq_gui.data.formats.sheets import Sheets
from lsq_gui.data.formats.text import BLOCK
from lsq_gui.data.formats.typed_files import refusing_damage
from lsq_gui.data.layout.finding import find_table
from lsq_gui.data.layout.grid import is_transposed, named_columns, transposed_columns
from lsq_gui.data.layout.records import HEAD_ROWS, Grid
from lsq_gui.data.limits import OBJECT_BYTES, check_memory, check_shape, free_memory
from lsq_gui.data.notes import ReadingNotes, quoted
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(file: Path, notes: ReadingNotes) -> dict[str, pl.Series]:
    with refusing_damage(file, "a workbook"):
        if zipfile.is_zipfile(file):
            _check_archive(file)
        numbers, texts = _choose_sheet(Sheets(file), notes)
    written = (
        text.fill_null(as_text(own)).fill_null("") for own, text in zip(numbers, texts, strict=True)
    )
    grid = Grid(pl.DataFrame(list(written)))
    count = min(grid.cells.height, max(8, 20_000 // grid.cells.width))
    records = grid.records(range(min(count, HEAD_ROWS)))
    notes.raw_lines = ["\t".join(record.cells).replace("\n", " ") for record in records]
    if is_transposed(records, notes):
        return transposed_columns(grid.cells, notes)
    layout = find_table(grid, notes)
    # A column of stored numbers is kept as it is; the rest is parsed like any text.
    parts = zip(*(layout.body(cells) for cells in (numbers, texts, grid.cells)), strict=True)
    body = [
        _narrowed(own) if own.count() and not text.count() else both.replace("", None)
        for own, text, both in parts
    ]
    return named_columns(pl.DataFrame(body), layout, notes)


def _choose_sheet(book: Sheets, notes: ReadingNotes) -> tuple[pl.DataFrame, pl.DataFrame]:
    sheet = notes.choose(book.names)
    best = 0, "", (pl.DataFrame(), pl.DataFrame())
    for name in book.names if sheet is None else [sheet]:
        numbers, texts = cells = book.load(name)
        values = sum(c.count() for c in numbers.head(1000))
        values += sum(int(c.str.contains(r"^[-+]?\d").sum()) for c in texts.head(1000))
        merit = 10 * values + numbers.height
        merit = min(merit, 1) if name in book.hidden else merit
        best = (merit, name, cells) if merit > best[0] else best
        if merit > 200 and numbers.width > 1:  # the first real table wins over covers and notes
            break
    if not best[0]:
        what = "workbook" if sheet is None else f"sheet {quoted(sheet)}"
        raise InputError(f"The {what} is empty. Choose one that holds a table.")
    notes.tell_choice(best[1], book.names, "sheet")
    return best[2]


def _narrowed(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats."""
    narrow = column.cast(pl.Int64, strict=False)
    return narrow if narrow.cast(column.dtype).equals(column) else column


def _check_archive(file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        check_memory(2 * sum(part.file_size for part in parts), f"Unpacked, {file.name}")
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                check_shape(*_extent(archive, part), OBJECT_BYTES)


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[int, int]:
    """One cell in a far corner makes a tiny sheet take gigabytes once it is loaded."""
    with archive.open(part) as stream:
        block = stream.read(BLOCK)
        rows, columns = _corner(_DECLARED_CORNER.findall(block))
        if 0 < rows * columns * OBJECT_BYTES <= free_memory():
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

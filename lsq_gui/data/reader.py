"""The ways into a table: a file, pasted text or a frame."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from lsq_gui.data.cells.codes import without_codes
from lsq_gui.data.cells.columns import typed_columns
from lsq_gui.data.cells.levels import filled_down
from lsq_gui.data.formats.delimited import read_delimited
from lsq_gui.data.formats.frames import frame_of, is_normal, normal_columns
from lsq_gui.data.formats.recognition import parsed_text, read_by_content
from lsq_gui.data.formats.text import TextSource
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.data.options import Format, Reading, ReadOptions
from lsq_gui.data.renaming import renamed
from lsq_gui.data.replicates import stacked
from lsq_gui.data.table import Table
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

DETECT = ReadOptions()
_SHOWN_LINES, _SHOWN_CHARACTERS = 200, 1000


def read_table(
    path: str | os.PathLike[str], options: ReadOptions = DETECT, untyped: bool = False
) -> Table:
    """With `untyped` the cells stay as they are written, until `conform` reads them."""
    file = _local_file(os.fspath(path))
    checkpoint(f"Reading {file.name}")
    notes = ReadingNotes(options, untyped)
    try:
        form, columns = read_by_content(file, notes)
    except OSError as error:
        raise InputError(
            f"{file.name} cannot be opened: {error.strerror or error}. "
            "Check that you may read it and that no other program has locked it."
        ) from error
    except UnicodeError as error:
        raise InputError(f"{file.name} is not in that encoding. Choose another.") from error
    return _finish(columns, notes, form, file.name, path=file)


def read_pasted(text: str, options: ReadOptions = DETECT, untyped: bool = False) -> Table:
    if not text.strip():
        raise InputError("There is no text to paste. Copy the cells, with their names, first.")
    notes = ReadingNotes(options, untyped)
    columns = read_delimited(TextSource(text.encode(errors="replace")), notes)
    return _finish(columns, notes, "text", "Pasted data", pasted=text)


def reread(table: Table, options: ReadOptions, untyped: bool = False) -> Table:
    """Read the table's file, as it is now, or its pasted text again."""
    if table.reading is not None and table.reading.pasted is not None:
        return read_pasted(table.reading.pasted, options, untyped)
    if table.path is None:
        raise InputError("This table did not come from a file, so it cannot be read again.")
    return read_table(table.path, options, untyped)


def with_header(table: Table, names: Collection[str]) -> Table:
    """An untyped table, read again if its first line has these names but was split otherwise."""
    reading = table.reading
    if reading is None or reading.format != "text" or not reading.raw_lines:
        return table
    for separator in "\t,;":
        cells = [cell.strip(' "') for cell in reading.raw_lines[0].split(separator)]
        is_right = {*names} <= {*table.frame.columns} and (len(cells) > 1 or table.frame.width == 1)
        if {*names} <= {*cells} and not is_right:
            options = replace(reading.asked, separator=separator, header_row=1)
            is_at_hand = table.path or reading.pasted is not None
            return reread(table, options, untyped=True) if is_at_hand else table
    return table


def table_from(data: object, untyped: bool = False) -> Table:
    """A table from a table, a path, a Polars or pandas frame, or a dict of arrays."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.DataFrame) and is_normal(table := Table(data, "Data")):
        return table
    if isinstance(data, str | os.PathLike):
        return read_table(data, untyped=untyped)
    notes = ReadingNotes(DETECT)
    columns = normal_columns(data, notes)
    frame = frame_of(columns if untyped else columns | parsed_text(columns, notes))
    return Table(frame, "Data", messages=tuple(notes.messages), units=notes.units)


def _local_file(name: str) -> Path:
    if re.match(r"[A-Za-z][\w+.-]+://", name):
        raise InputError(f"{name} is a web address. Download the file, then open your copy.")
    file = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (never raises)
    # Unlike Path's, these tests answer "no" for a name that the system rejects.
    if os.path.isdir(file):  # noqa: PTH112
        raise InputError(f"{name} is a folder. Choose a file in it.")
    if not os.path.isfile(file):  # noqa: PTH113
        raise InputError(f"There is no file {name}. Check its name and its folder.")
    return file


def _finish(
    columns: dict[str, pl.Series],
    notes: ReadingNotes,
    form: Format,
    name: str,
    path: Path | None = None,
    pasted: str | None = None,
) -> Table:
    if not notes.untyped:
        columns = without_codes(typed_columns(columns, notes, form != "typed"), notes)
        columns = filled_down(columns, notes) if form != "typed" else columns
    frame = frame_of(columns)
    if frame.is_empty():
        raise InputError(f"{name} has no rows of data. Save or export the table again.")
    shown = tuple(line[:_SHOWN_CHARACTERS].rstrip("\n") for line in notes.raw_lines[:_SHOWN_LINES])
    table = Table(
        frame,
        name,
        path,
        notes.row_names,
        notes.file_rows,
        tuple(notes.messages),
        Reading(form, notes.asked, notes.taken, notes.sheets, shown, pasted),
        notes.alternatives,
        notes.units,
        notes.blank_rows_below,
    )
    names = notes.asked.column_names
    table = renamed(table, names) if names else table
    if not notes.asked.stacked or notes.untyped:
        return table
    table = stacked(table, notes.asked.stacked)
    return renamed(table, names) if names else table  # for the stacked column

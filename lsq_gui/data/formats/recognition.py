"""Tells a file's format, and reads it or refuses it by its name."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from lsq_gui.data.cells.columns import typed_columns
from lsq_gui.data.formats.archives import STREAMS, holds_workbook, unpack_stream, unpack_zip
from lsq_gui.data.formats.delimited import read_delimited
from lsq_gui.data.formats.frames import is_written_out
from lsq_gui.data.formats.statistics_files import read_statistics_file
from lsq_gui.data.formats.text import open_text
from lsq_gui.data.formats.typed_files import read_arff, read_arrow, read_json, read_parquet, read_r
from lsq_gui.data.formats.workbook import read_workbook
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.data.options import Format
from lsq_gui.messages import InputError, listed

FILE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".data"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".arrow", ".feather", ".json", ".jsonl", ".ndjson", ".arff"),
    *(".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".rds", ".rda", ".rdata"),
    *(".gz", ".bz2", ".xz", ".zip"),
)
_MAX_PACKINGS = 2  # as of an .rds file in a zip file
# Patterns for a file's first bytes, followed by a bar and its suffix.
_TYPED: dict[bytes, Callable[..., dict[str, pl.Series]]] = {
    rb"PAR1\x15|.*\|\.parquet$": read_parquet,
    rb"ARROW1\0|\xff{4}.*\|\.(arrows?|feather|ipc)$": read_arrow,
    rb"\$FL[23]": partial(read_statistics_file, program="SPSS"),
    rb"<stata_dta>|.*\0.*\|\.dta$": partial(read_statistics_file, program="Stata"),
    rb"\0{12}\xc2\xea\x81\x60": partial(read_statistics_file, program="SAS"),
    rb"HEADER RECORD\*{7}LIB": partial(read_statistics_file, program="SAS transport"),
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]|A\n[23]\n\d+\n.*\|\.rds$": read_r,
    rb"(\s*%[^\n]*\n)*\s*@(?i:relation)\s|\s*%.*\|\.arff$": read_arff,
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"|.*\|\.(json|jsonl|ndjson)$': read_json,
}
_NOT_READ = {
    rb"%PDF-": "a PDF document",
    rb"\x89HDF\r\n": "an HDF5 or NetCDF file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"MATLAB \d": "a MATLAB file",
    rb"SQLite format 3": "an SQLite database",
    rb".{4}Standard (Jet|ACE) DB": "an Access database",
    rb"\x93NUMPY|PK.*\|\.npz$": "a NumPy array",
    rb"\x80[\x02-\x05]|.*\|\.(pkl|pickle)$": "a Python pickle, which could run code",
    rb"FEA1": "a Feather file of version 1",
    rb"Obj\x01": "an Avro file",
    rb"ORC.*\|\.orc$": "an ORC file",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb".{257}ustar": "a tar archive",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb".*\|\.jmp$": "a JMP table",
    rb".*\|\.(pzfx?|prism)$": "a Prism project",
    rb".*\|\.(mtw|mpj|mwx|mpx)$": "a Minitab file",
    rb".*\|\.opju?$": "an Origin project",
    rb"PK.*\|\.numbers$": "a Numbers document",
    rb"(PK|\xd0\xcf).*\|\.(docx?|odt)$": "a text document",
    rb".*\0.*\|\.dbf$": "a dBASE table",
    rb".*\|\.por$": "an SPSS portable file",
}


def read_by_content(
    file: Path, notes: ReadingNotes, packings: int = 0
) -> tuple[Format, dict[str, pl.Series]]:
    """The first bytes decide, since exports often bear the wrong suffix."""
    with file.open("rb") as stream:
        start = stream.read(512) + b"|" + os.fsencode(file.suffix.lower())

    def known[T](kinds: Mapping[bytes, T]) -> T | None:
        return next((kind for mark, kind in kinds.items() if re.match(mark, start, re.S)), None)

    if kind := known(_NOT_READ):
        raise InputError(
            f"{file.name} is {kind}. That is not read: save or export the table as CSV, or as an "
            "Excel workbook."
        )
    is_zip, opener = start.startswith(b"PK\x03\x04"), known(STREAMS)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (is_zip and holds_workbook(file)):
        return "workbook", read_workbook(file, notes)
    if is_zip or opener:
        if packings == _MAX_PACKINGS:
            raise InputError(f"{file.name} is packed several times over. Unpack it first.")
        with TemporaryDirectory(ignore_cleanup_errors=True) as name:
            if opener:
                inner = unpack_stream(file, opener, Path(name))
            else:
                inner = unpack_zip(file, FILE_SUFFIXES, Path(name), notes)
            return read_by_content(inner, notes, packings + 1)
    if read := known(_TYPED):
        columns = read(file, notes=notes)
        if read in (read_json, read_arff) and not notes.untyped:  # which keep dates as text
            columns |= parsed_text(columns, notes)
        return "typed", columns
    return "text", read_delimited(open_text(file, notes), notes)


def parsed_text(columns: Mapping[str, pl.Series], notes: ReadingNotes) -> dict[str, pl.Series]:
    """Those of some typed columns that are numbers or dates written out as text."""
    asked = dict(notes.asked.column_types)
    written = {n: cells for n, cells in columns.items() if is_written_out(cells) and n not in asked}
    typed = typed_columns(written, notes, detect=True) if written else {}
    if parsed := [name for name, cells in typed.items() if cells.dtype != pl.String]:
        notes.tell(
            "text-parsed", f"Read as numbers or dates, though given as text: {listed(parsed)}."
        )
    return typed

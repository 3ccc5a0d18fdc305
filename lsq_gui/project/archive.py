"""Saves a document as a project file, a zip of JSON and Parquet, and opens one."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.reloading import with_set_aside
from lsq_gui.data import Table
from lsq_gui.data.limits import check_shape, free_memory
from lsq_gui.files import replacing
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint
from lsq_gui.project.contents import FORMAT, VERSION, Contents, SetAside, StoredTable, Work
from lsq_gui.project.conversion import MismatchError, as_json, from_plain

_CONTENTS, _DATA, _NUMBERS, _PASTED = "project.json", "data.parquet", "rows.parquet", "pasted.txt"
_ASIDE = "set-aside/{}/"
_MAX_CONTENTS_BYTES = 100_000_000
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError),
    RuntimeError,  # an encrypted entry, an unknown feature of zip, JSON nested too deeply
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
)


def save_project(document: Document, path: str | os.PathLike[str]) -> None:
    """The file is either replaced whole or left as it was."""
    table, file = document.table.source, Path(path)
    aside = tuple(map(SetAside.of, document.set_aside))
    contents = Contents(FORMAT, VERSION, StoredTable.of(table), Work.of(document), aside)
    if len(described := as_json(contents)) > _MAX_CONTENTS_BYTES:
        raise InputError(
            f"{file.name} would be too large to open again. "
            "Use fewer rows, or a filter in place of excluded rows."
        )
    entries = {_CONTENTS: [described], **_entries_of(table)}
    for number, loss in enumerate(document.set_aside, 1):
        entries |= _entries_of(loss.before.table.source, _ASIDE.format(number))
    with replacing(file) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, pieces in entries.items():
            entry = zipfile.ZipInfo(name)  # with no time in it
            entry.compress_type = (
                zipfile.ZIP_STORED if name.endswith(".parquet") else zipfile.ZIP_DEFLATED
            )
            entry.file_size = sum(map(len, pieces))  # which decides whether it needs Zip64
            with archive.open(entry, "w") as part:
                while pieces:
                    checkpoint()
                    part.write(pieces.pop(0))


def load_project(path: str | os.PathLike[str]) -> Document:
    """Reads this one file and no other."""
    file = Path(path)
    checkpoint(f"Opening {file.name}")
    try:
        stream = file.open("rb")
    except OSError as error:
        raise InputError(f"{file.name} cannot be opened: {error.strerror or error}.") from error
    with stream, as_a_project(file.name), zipfile.ZipFile(stream) as archive:
        plain = json.loads(_entry(archive, _CONTENTS))
        _check_version(plain, file.name)
        contents = from_plain(Contents, plain)
        document, losses = contents.work.on(_table(archive, contents.table)), []
        for number, aside in enumerate(contents.set_aside, 1):
            aside.check()
            table = _table(archive, aside.table, _ASIDE.format(number))
            losses.append((table, aside.edits, aside.target))
        return with_set_aside(document, losses)


def _entries_of(table: Table, folder: str = "") -> dict[str, list[bytes]]:
    entries = {_DATA: _as_parquet(table.frame)}
    if table.file_rows is not None:
        entries[_NUMBERS] = _as_parquet(pl.DataFrame({"row": table.file_rows}, {"row": pl.Int64}))
    if table.reading and table.reading.pasted is not None:
        entries[_PASTED] = [table.reading.pasted.encode(errors="replace")]
    return {folder + name: content for name, content in entries.items()}


def _table(archive: zipfile.ZipFile, stored: StoredTable, folder: str = "") -> Table:
    names, numbers, pasted = archive.namelist(), folder + _NUMBERS, folder + _PASTED
    check_shape(stored.rows, stored.columns)
    return stored.table(
        _frame(archive, folder + _DATA, stored.rows, stored.columns),
        _frame(archive, numbers, stored.rows, 1) if numbers in names else None,
        _entry(archive, pasted).decode() if pasted in names else None,
    )


class _NewerError(InputError):
    pass


@contextmanager
def as_a_project(name: str) -> Iterator[None]:
    """Whatever goes wrong within is told as damage to the project of this name."""
    try:
        yield
    except _NewerError:
        raise
    except _DAMAGE as error:
        is_ours = isinstance(error, MismatchError | InputError)
        cause = f" ({str(error).rstrip('.')})" if is_ours else ""
        raise InputError(
            f"{name} is damaged or is not a project{cause}. Open a backup or another copy of it."
        ) from error


def _check_version(plain: object, name: str) -> None:
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise MismatchError("it was written by another program")
    if type(version := plain.get("version")) is not int or version < 1:
        raise MismatchError("it has no valid version")
    if version > VERSION:
        raise _NewerError(
            f"{name} was saved by a newer lsq-gui, in format {version}; this one reads up to "
            f"format {VERSION}. Update lsq-gui to open it."
        )


def _entry(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise MismatchError(f"it has no {name}")
    entry = archive.getinfo(name)
    if entry.file_size > (_MAX_CONTENTS_BYTES if name == _CONTENTS else free_memory() // 2):
        raise MismatchError(f"{name} would unpack to {entry.file_size / 1e6:,.0f} MB")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise MismatchError(f"{name} is packed in an unknown way")  # these unpack without bound
    checkpoint()
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # to the end, where the checksum is tested


def _frame(archive: zipfile.ZipFile, name: str, rows: int, columns: int) -> pl.DataFrame:
    content = _entry(archive, name)
    scan = pl.scan_parquet(content)  # the footer gives the shape before any cell is unpacked
    schema = scan.collect_schema()
    is_flat = not any(dtype.is_nested() for dtype in schema.values())
    if not is_flat or (scan.select(pl.len()).collect().item(), len(schema)) != (rows, columns):
        raise MismatchError(f"{name} is not the table that the project describes")
    return scan.collect().rechunk()


class _Pieces(io.RawIOBase):
    """Keeps what is written apart, since to grow one large buffer would hold the window up."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Buffer) -> int:
        self.pieces.append(bytes(piece))
        return len(self.pieces[-1])


def _as_parquet(frame: pl.DataFrame) -> list[bytes]:
    sink: Any = _Pieces()
    frame.write_parquet(sink, compression="zstd", compression_level=1, statistics=False)
    pieces: list[bytes] = sink.pieces
    return pieces

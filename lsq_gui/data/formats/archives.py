"""Compressed files, which are unpacked into a private folder and then read like any other."""

import bz2
import gzip
import lzma
import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lsq_gui.data.formats.text import BLOCK
from lsq_gui.data.formats.typed_files import refusing_damage
from lsq_gui.data.limits import free_memory
from lsq_gui.data.notes import ReadingNotes
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

STREAMS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_NOT_DATA = re.compile(r"(?i)readme|licen[sc]e|metadata|codebook|\.names$")


def holds_workbook(file: Path) -> bool:
    """Of a zip file, which is what most workbooks are."""
    with refusing_damage(file, "a workbook or a zip file"), zipfile.ZipFile(file) as archive:
        return any(re.match(r"(?i)xl[/\\]|content\.xml", name) for name in archive.namelist())


def unpack_stream(file: Path, opener: Callable[[Path], Any], folder: Path) -> Path:
    is_suffixed = file.suffix.lower() in (".gz", ".bz2", ".xz")
    with refusing_damage(file, "a compressed file"), opener(file) as stream:
        return _saved(stream, folder / (file.stem if is_suffixed else file.name))


def unpack_zip(file: Path, suffixes: tuple[str, ...], folder: Path, notes: ReadingNotes) -> Path:
    """The largest data file in it, or the one that was asked for as a sheet."""
    with refusing_damage(file, "a zip file"), zipfile.ZipFile(file) as archive:
        sizes = {
            part.filename: part.file_size
            for part in archive.infolist()
            if part.filename.lower().endswith(suffixes)
            if not PurePosixPath(part.filename).name.startswith(".")  # as a Mac adds
        }
        if not sizes:
            raise InputError(f"{file.name} is an archive or a document with no data file in it.")
        name = notes.choose([*sizes]) or max(
            sizes, key=lambda n: (not _NOT_DATA.search(n), sizes[n])
        )
        if len(sizes) > 1:
            notes.tell_choice(name, [*sizes], "file")
        _check_room(sizes[name], _room(folder))
        with archive.open(name) as stream:
            return _saved(
                stream, folder / re.sub(r"[^\w. -]", "_", PurePosixPath(name).name)[-100:]
            )


def _room(folder: Path) -> int:
    """A larger file could not be read anyway, and must not fill the disk."""
    return min(free_memory(), shutil.disk_usage(folder).free // 2)


def _check_room(size: int, room: int) -> None:
    if size > room:
        raise InputError(
            f"Unpacked, the file is over {room / 1e6:,.0f} MB, which is all that the free memory "
            "and disk allow. Save only the rows and columns that you need."
        )


def _saved(stream: IO[bytes], path: Path) -> Path:
    room = _room(path.parent)
    with path.open("wb") as copy:
        while block := stream.read(4 * BLOCK):
            checkpoint("Unpacking")
            _check_room(copy.tell() + len(block), room)
            copy.write(block)
    return path

"""Finds the product's own files, and writes any file so that it is whole or as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file is written or replaced; None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_read_only(path: Path) -> bool:
    """By its mode too, which the system does not hold an administrator to."""
    try:
        return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
    except OSError:
        return False


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream to a neighbouring file, which takes the place of `path` once it is on disk."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    if is_read_only(target):  # renaming over it would succeed
        raise InputError(f"{path.name} is read-only. Save under another name.")
    try:
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            checkpoint()
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path.name} could not be saved: {error.strerror or error}.") from error


def save_bytes(content: bytes, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _resources() -> Path:
    """A wheel carries the folder inside the package, and a checkout has it at the top level."""
    package = Path(__file__).parent
    return (
        package / "resources" if (package / "resources").is_dir() else package.parent / "resources"
    )


RESOURCES = _resources()

"""Folders of autosaved work. Each is locked by its window, so a free one outlived a crash."""

import secrets
import shutil
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QLockFile

from lsq_gui.analysis.document import Document
from lsq_gui.messages import InputError
lazy from lsq_gui.project.snapshots import Snapshots


class AutosaveFolder:
    """One piece of work. Used by one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # stale when its process is gone, never by age
        self.name, self.time = "", 0.0

    @cached_property
    def _snapshots(self) -> Snapshots:
        return Snapshots(self._folder)  # whose code is then loaded by the thread that saves

    @staticmethod
    def new(root: Path) -> AutosaveFolder:
        return AutosaveFolder(root / f"work-{secrets.token_hex(8)}")

    @staticmethod
    def abandoned(root: Path) -> list[AutosaveFolder]:
        """Newest first, and now locked, so that no other window offers them too."""
        found = []
        for path in root.glob("work-*/"):
            if not (folder := AutosaveFolder(path))._lock.tryLock(0):
                continue
            if about := folder._snapshots.about():
                folder.name, folder.time = about
                found.append(folder)
            else:
                folder.clear()
        return sorted(found, key=lambda folder: -folder.time)

    def write(self, document: Document, name: str) -> None:
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self._lock.isLocked() or self._lock.tryLock(0)):
                raise InputError(f"{self._folder.parent} cannot be written to.")
            self._snapshots.write(document, name)
        except OSError as error:
            raise InputError(f"{self._folder.parent}: {error.strerror or error}.") from error

    def read(self) -> Document:
        return self._snapshots.read()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()

    def release(self) -> None:
        """Leave it for the next window to offer."""
        self._lock.unlock()

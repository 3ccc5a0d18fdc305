"""Unsaved work in a private folder: a project for each table, and the latest settings beside it.

The files are N.lsq and N.json. The highest N counts, so a crash between two writes never pairs
settings with the wrong table.
"""

import json
import weakref
from contextlib import suppress
from pathlib import Path

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.reloading import with_set_aside
from lsq_gui.files import replacing
from lsq_gui.project.archive import as_a_project, load_project, save_project
from lsq_gui.project.contents import Work
from lsq_gui.project.conversion import as_json, from_plain

_NAME = "name.txt"


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._on_disk: list[weakref.ref[object]] = []  # the table, and the edits set aside

    def write(self, document: Document, name: str) -> None:
        """Writes the tables only if they are others than last time."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        number = self._latest()
        parts: list[object] = [document.table.source, *document.set_aside]
        if number and [part() for part in self._on_disk] == parts:
            self._put(f"{number}.json", as_json(Work.of(document)))
            return
        self._put(_NAME, name.encode(errors="replace"))
        project = self.folder / f"{number + 1}.lsq"
        save_project(document, project)
        project.chmod(0o600)
        self._on_disk = [weakref.ref(part) for part in parts]
        for suffix in ("lsq", "json"):
            (self.folder / f"{number}.{suffix}").unlink(missing_ok=True)

    def read(self) -> Document:
        number = self._latest()
        document = load_project(self.folder / f"{number}.lsq")
        settings = self.folder / f"{number}.json"
        if not settings.exists():
            return document
        with as_a_project("The recovered work"):
            latest = from_plain(Work, json.loads(settings.read_bytes())).on(document.table)
        aside = [(s.before.table.source, s.edits, s.spec.data.target) for s in document.set_aside]
        return with_set_aside(latest, aside)

    def about(self) -> tuple[str, float] | None:
        """The work's name and when it was last written; None if nothing whole is here."""
        with suppress(OSError):
            if self._latest():
                name = (self.folder / _NAME).read_text("utf-8", "replace")
                return name, self.folder.stat().st_mtime
        return None

    def _latest(self) -> int:
        stems = [path.stem for path in self.folder.glob("*.lsq")]
        return max((int(stem) for stem in stems if stem.isdecimal()), default=0)

    def _put(self, name: str, content: bytes) -> None:
        with replacing(self.folder / name) as stream:
            stream.write(content)
        (self.folder / name).chmod(0o600)

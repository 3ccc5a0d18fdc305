"""The lessons: small JSON files, each of which gives a document."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.samples import SAMPLES
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data.generated import TARGET, Sandbox
from lsq_gui.files import RESOURCES

FOLDER = RESOURCES / "lessons"


@dataclass(frozen=True)
class Lesson:
    title: str
    page: str
    note: str
    spec: Spec
    data: Sandbox | str  # or a sample's title

    def load(self) -> Document:
        if isinstance(self.data, str):
            sample = next(sample for sample in SAMPLES if sample.title == self.data)
            return Document(sample.load().table, self.spec, self.note, page=self.page)
        spec = self.spec.changed(target=TARGET, features=self.data.names)
        return Document(self.data.table(), spec, self.note, sandbox=self.data, page=self.page)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read(path: Path) -> Lesson:
    found = json.loads(path.read_text(encoding="utf-8"))
    return Lesson(
        found["title"],
        found["page"],
        f"{' '.join(found['note'])}\nTry: {found['try']}",
        Spec().changed(**{name: _frozen(value) for name, value in found["spec"].items()}),
        found.get("sample") or Sandbox(**found["sandbox"]),
    )


@cache
def lessons() -> tuple[Lesson, ...]:
    """In the order of their files' names."""
    return tuple(map(_read, sorted(FOLDER.glob("*.json"))))

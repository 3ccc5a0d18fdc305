"""The lessons: a TOML file for each, whose steps each give a document."""

import tomllib
from dataclasses import dataclass, replace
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
class Step:
    text: str
    page: str
    spec: Spec
    data: Sandbox | str  # or a sample's title
    is_question: bool  # which the next step answers


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]

    def load(self, place: int = 0) -> Document:
        step, where = self.steps[place], (lessons().index(self), place)
        if isinstance(step.data, str):
            sample = next(sample for sample in SAMPLES if sample.title == step.data)
            return Document(sample.load().table, step.spec, page=step.page, lesson=where)
        spec = step.spec.changed(target=TARGET, features=step.data.names)
        return Document(step.data.table(), spec, sandbox=step.data, page=step.page, lesson=where)


def at_step(document: Document, place: int) -> Document:
    """The same piece of work, set as another step of its lesson has it."""
    assert document.lesson is not None
    own = lessons()[document.lesson[0]].load(place)
    return replace(own, origin=document.origin, note=document.note, pinned=document.pinned)


def _read(path: Path) -> Lesson:
    """A step keeps the page, data and settings of the one before, but for those that it names."""
    found, steps = tomllib.loads(path.read_text(encoding="utf-8")), []
    kept: dict[str, Any] = {"sandbox": {}, "spec": {}}
    for step in found["step"]:
        kept |= step | {part: kept[part] | step.get(part, {}) for part in ("sandbox", "spec")}
        text = " ".join(step.get("question", step.get("text")).split())
        data = kept.get("sample") or Sandbox(**kept["sandbox"])
        steps.append(
            Step(text, kept["page"], Spec().changed(**kept["spec"]), data, "question" in step)
        )
    return Lesson(found["title"], tuple(steps))


@cache
def lessons() -> tuple[Lesson, ...]:
    """In the order of their files' names."""
    return tuple(map(_read, sorted(FOLDER.glob("*.toml"))))

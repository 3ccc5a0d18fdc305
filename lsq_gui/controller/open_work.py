"""One work, that is, every document of one origin: where it is saved, and whether."""

import time
import weakref
from dataclasses import dataclass
from pathlib import Path

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.pipeline.defaults import GUESSED
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.recovery import AutosaveFolder
from lsq_gui.data import Table
from lsq_gui.files import stamp_of
from lsq_gui.messages import counted, listed, shortened


@dataclass(frozen=True)
class ProjectFile:
    """A project on disk, as this window last opened or saved it."""

    path: Path
    stamp: object

    @staticmethod
    def as_it_is(path: Path) -> ProjectFile:
        return ProjectFile(path, stamp_of(path))

    @property
    def was_changed_elsewhere(self) -> bool:
        return stamp_of(self.path) not in (None, self.stamp)


class Baseline:
    """A document as it was opened or saved. It does not keep the table in memory."""

    def __init__(self, document: Document) -> None:
        self._table, self._source = weakref.ref(document.table.source), _source(document.table)
        self._spec, self._sandbox = document.spec, document.sandbox
        self.writings = _writings(document)

    def matches(self, document: Document, follows_file: bool) -> bool:
        """With `follows_file`, rows that another program added to the file are no change."""
        same_table = self._table() is document.table.source or (
            follows_file and self._source is not None and self._source == _source(document.table)
        )
        if not same_table or (follows_file and document.losses):
            return False
        self._spec = _filled(self._spec, document.spec)
        return (
            self._spec == _filled(document.spec, self._spec)
            and self.writings == _writings(document)
            and self._sandbox == document.sandbox
        )


def _writings(document: Document) -> object:
    set_aside = [loss.edits for loss in document.set_aside]
    return document.note, document.figure, document.pinned, document.table.edits, set_aside


def _source(table: Table) -> object:
    return (table.path, table.reading.asked) if table.path and table.reading else None


def _filled(spec: Spec, other: Spec) -> Spec:
    """The first fit fills in the default target and features, which is not the user's doing."""
    if None not in (spec.data.features, spec.data.target, spec.data.family):
        return spec
    guessed = GUESSED if spec.data.features is None else ("target", "family")
    return spec.changed(**{role: spec.get(role) or other.get(role) for role in guessed})


class OpenWork:
    def __init__(
        self, document: Document, file: ProjectFile | None = None, is_sample: bool = False
    ):
        self.file, self.is_sample, self._table_name = file, is_sample, document.table.name
        # None for work that is on no disk: recovered work, and pasted data.
        self.baseline: Baseline | None = Baseline(document)
        self._details = ""
        if (reading := document.table.reading) and reading.pasted is not None and not file:
            frame, self.baseline = document.table.frame, None
            names = shortened(listed(frame.columns, 3), 40)
            self._details = (
                f" ({counted(frame.height, 'row')} of {names}, at {time.strftime('%X')})"
            )
        self.unsaved: Document | None = None  # its latest document, if that is not the baseline
        self.autosave_folder: AutosaveFolder | None = None
        self.autosaved: Document | None = None  # what was last sent there

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self._table_name

    @property
    def label(self) -> str:
        """Its name, with what tells one paste from another."""
        return self.name if self.path else self.name + self._details

    def note_latest(self, document: Document) -> None:
        is_kept = self.baseline and self.baseline.matches(document, self.path is None)
        self._table_name, self.unsaved = document.table.name, None if is_kept else document

    @property
    def is_only_play(self) -> bool:
        """A sample whose controls were moved, with nothing pinned or written."""
        if not (self.is_sample and self.baseline and self.unsaved) or self.path:
            return False
        return self.baseline.writings == _writings(self.unsaved)

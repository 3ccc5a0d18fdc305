"""One piece of work, that is, every document of one origin: where it is saved, and whether."""

import weakref
from dataclasses import replace
from pathlib import Path

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.spec import Spec
from lsq_gui.controller.recovery import Shelter
from lsq_gui.data import Table


class Baseline:
    """A document as it was opened or saved. It does not keep the table in memory."""

    def __init__(self, document: Document) -> None:
        self._table, self._source = weakref.ref(document.table), _source(document.table)
        self._spec, self._sandbox = document.spec, document.sandbox
        self.writings = document.note, document.pinned

    def matches(self, document: Document, follows_file: bool) -> bool:
        """With `follows_file`, rows that another program added to the file are no change."""
        same_table = self._table() is document.table or (
            follows_file and self._source is not None and self._source == _source(document.table)
        )
        if not same_table:
            return False
        self._spec = _filled(self._spec, document.spec)
        return (
            self._spec == _filled(document.spec, self._spec)
            and self.writings == (document.note, document.pinned)
            and self._sandbox == document.sandbox
        )


def _source(table: Table) -> object:
    return (table.path, table.reading.asked) if table.path and table.reading else None


def _filled(spec: Spec, other: Spec) -> Spec:
    """The first fit fills in the default target and features, which is not the user's doing."""
    if spec.features is not None and spec.target is not None:
        return spec
    features = other.features if spec.features is None else spec.features
    return replace(spec, target=spec.target or other.target, features=features)


class Piece:
    def __init__(self, document: Document, path: Path | None = None, is_sample: bool = False):
        self.path, self.is_sample, self._table_name = path, is_sample, document.table.name
        self.baseline: Baseline | None = Baseline(document)  # None for recovered work
        self.unsaved: Document | None = None  # its latest document, if that is not the baseline
        self.shelter: Shelter | None = None
        self.sheltered: Document | None = None  # what was last sent there

    @property
    def name(self) -> str:
        return self.path.name if self.path else self._table_name

    def note_latest(self, document: Document) -> None:
        is_kept = self.baseline and self.baseline.matches(document, self.path is None)
        self._table_name, self.unsaved = document.table.name, None if is_kept else document

    @property
    def is_only_play(self) -> bool:
        """A sample whose controls were moved, with nothing pinned or written."""
        if not (self.is_sample and self.baseline and self.unsaved) or self.path:
            return False
        return self.baseline.writings == (self.unsaved.note, self.unsaved.pinned)

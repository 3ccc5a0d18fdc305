"""Opens files, projects and pasted text, reads them again, and follows changes on disk."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from lsq_gui.analysis import editing
from lsq_gui.analysis.document import Document
from lsq_gui.analysis.pipeline.defaults import with_defaults
from lsq_gui.analysis.reloading import carried_over
from lsq_gui.analysis.samples import is_sample
from lsq_gui.analysis.spec.keywords import check_names, spec_from
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.controller.controller import Controller
from lsq_gui.controller.open_work import ProjectFile
from lsq_gui.data import ReadOptions, Table, read_pasted, read_table, renamed, reread
from lsq_gui.data.options import NO_HEADER
from lsq_gui.files import stamp_of
from lsq_gui.messages import InputError, Message
from lsq_gui.project.opening import document_from, overridden, project_path, split_reading

_MANY_ROWS = 2_000_000
_SETTLING_MS = 400  # programs save in several writes


class Sources(QObject):
    opened = Signal(object)  # the Path of a file that was read
    arriving = Signal(object, object)  # a Document about to be shown, and its ProjectFile

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller = controller
        self.unusable: Document | None = None  # read, but cannot be fitted as it was read
        self._postponed: ReadOptions | None = None
        self._unchecked: Mapping[str, Any] = {}
        self._watched: tuple[Path, object] | None = None
        self._watcher = QFileSystemWatcher(self)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._watcher.fileChanged.connect(lambda _: self._settle.start())
        self._watcher.directoryChanged.connect(lambda _: self._settle.start())
        self._settle.timeout.connect(self._reload_if_changed)
        controller.document_changed.connect(self._watch)
        controller.results_changed.connect(self._check_options)

    def open(self, data: object, options: Mapping[str, Any] | None = None) -> None:
        given, reading = split_reading(options or {})
        spec_from(given)  # refuses a bad option at once
        self._open(
            lambda: overridden(document_from(data, reading=reading), given), project_path(data)
        )
        self.check_later(given)

    def check_later(self, options: Mapping[str, Any]) -> None:
        """Tell if these options name something that the next fit lacks."""
        self._unchecked = options

    def _check_options(self) -> None:
        controller = self._controller
        if self._unchecked and controller.shown and not (controller.stale or controller.busy):
            options, self._unchecked = self._unchecked, {}
            try:
                check_names(controller.shown, options)
            except InputError as error:
                controller.report(Message("unused_option", str(error), "warning"))

    def new(self) -> None:
        self.arriving.emit(document := editing.new_document(), None)
        self._controller.commit(document)

    def paste(self, text: str) -> None:
        """A table with the columns of the user's own model keeps its settings."""
        current = self._controller.document
        is_own = current and current.table.frame.height and not is_sample(current)

        def read() -> Document:
            table = read_pasted(text)
            kept = None
            if current and is_own:
                kept = editing.replaced_by(current, table) or _pasted_alike(current, text)
            return kept or Document(table, Spec())

        self._open(read)

    def edit(self, change: Callable[[Document], Document]) -> None:
        """At once, so that no key that is typed meanwhile can be lost."""
        if document := self._controller.document:
            try:
                self._controller.commit(change(document))
            except InputError as error:
                self._controller.refuse(str(error))

    def stack(self, names: tuple[str, ...]) -> None:
        if document := self._controller.document:
            self._controller.load("Stacking", partial(editing.with_stacked, document, names))

    def _open(self, read: Callable[[], Document], project: Path | None = None) -> None:
        pipeline = self._controller.pipeline
        file = project and ProjectFile.as_it_is(project)  # before it is read, to miss no change

        def work() -> tuple[Document, str | None]:
            document = _in_one_piece(read())
            if project:  # opens as it was saved, even if its settings cannot be fitted
                return document, None
            try:
                spec = with_defaults(
                    pipeline.columns(document.table, document.spec), document.spec
                )[0]
            except InputError as error:
                return replace(document, spec=spec_from({})), str(error)
            is_guessed = document.is_guessed or document.spec.data.target is None
            return replace(document, spec=spec, is_guessed=is_guessed), None

        def then(result: tuple[Document, str | None]) -> None:
            document, problem = result
            current = self._controller.document
            if current is None or current.origin is not document.origin:
                self.arriving.emit(document, file)
            if problem:
                self.unusable = document
                self._controller.report(Message("unusable", problem, "error"))
                return
            self._controller.commit(document)
            if path := project or document.table.path:
                self.opened.emit(path)

        self.unusable, self._unchecked = None, {}
        self._controller.load("Opening", work, then)

    def reread(self, options: ReadOptions | None = None, file: Path | None = None) -> None:
        """With other options or the same ones, and perhaps from another file; settings stay."""
        controller, document = self._controller, self._controller.document
        if document is None or document.table.reading is None:
            return
        old, asked = document.table, options or document.table.reading.asked
        before = document.table.reading.asked
        only_renames = asked != before == replace(asked, column_names=before.column_names)
        if not (file or old.path or only_renames) and document.table.reading.pasted is None:
            text = (
                f"This project holds a copy of {old.name} and no link to the file. "
                "To read it again, choose the file; your settings stay."
            )
            self._postponed = asked
            controller.report(Message("no_source", text, "warning"))
            return

        def work() -> tuple[Table, Document | None]:
            if file:
                table = read_table(file, asked)
            elif only_renames:
                specs = [document.spec, *(pin.spec for pin in document.pinned)]
                computed = {name for spec in specs for name, _ in spec.data.computed}
                table = renamed(
                    old.source, asked.column_names, {*computed, *dict(old.edits.added_columns)}
                )
            else:
                table = replace(reread(old, asked), name=old.name)
            if options is None and _is_unchanged(table, old.source):
                return old, None  # so that there is no undo step, and nothing new to save
            return table, carried_over(document, table)

        def then(result: tuple[Table, Document | None]) -> None:
            (table, carried), current = result, controller.document
            if carried and current and current.table is old:
                # Settings may have changed while the file was read.
                controller.commit(carried if current == document else carried_over(current, table))

        controller.load("Reading again", work, then)

    def relink(self, file: Path) -> None:
        """Do the reading that was asked of a project's table, from the file that the user chose."""
        self.reread(self._postponed, file)

    def _watch(self) -> None:
        document = self._controller.document
        path = document.table.path if document else None
        if path == (self._watched and self._watched[0]):
            return
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        self._watched = (path, stamp_of(path)) if path else None
        if path and path.exists():
            # The folder too, since many programs save by replacing the file.
            self._watcher.addPaths([str(path), str(path.parent)])

    def _reload_if_changed(self) -> None:
        if self._watched is None:
            return
        path, known = self._watched
        if (stamp := stamp_of(path)) in (None, known):
            return
        if self._controller.busy:  # a reload must not cancel what the user is opening
            self._settle.start()
            return
        self._watched = path, stamp
        self._watcher.addPath(str(path))
        self.reread()


def _pasted_alike(document: Document, text: str) -> Document | None:
    """The model's columns may be there only once the paste too is stacked and renamed."""
    asked = document.table.reading.asked if document.table.reading else ReadOptions()
    # Numbered columns are no sign of the same data: any table without names has them.
    is_named = document.table.reading and document.table.reading.taken.header_row != NO_HEADER
    if not (asked.stacked or (asked.column_names and is_named)):
        return None
    try:
        table = read_pasted(
            text, ReadOptions(stacked=asked.stacked, column_names=asked.column_names)
        )
    except InputError:  # it has other columns
        return None
    return editing.replaced_by(document, table)


def _is_unchanged(new: Table, old: Table) -> bool:
    same_reading = (new.path, new.reading, new.messages) == (old.path, old.reading, old.messages)
    return same_reading and new.frame.schema == old.frame.schema and new.frame.equals(old.frame)


def _in_one_piece(document: Document) -> Document:
    """A large file is read in chunks, which every fit after an edit would have to join anew."""
    table = document.table
    if table.edits or table.frame.height < _MANY_ROWS:
        return document
    return replace(document, table=replace(table, frame=table.frame.rechunk()))

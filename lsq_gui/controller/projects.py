"""Saves projects, knows what is unsaved, and autosaves that against a crash."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from lsq_gui.analysis.document import Document
from lsq_gui.controller.controller import Controller
from lsq_gui.controller.open_work import Baseline, OpenWork, ProjectFile
from lsq_gui.controller.outcome import describe
from lsq_gui.controller.recovery import AutosaveFolder
from lsq_gui.controller.sources import Sources
from lsq_gui.controller.writer import Writer
from lsq_gui.messages import Message
lazy from lsq_gui.project.archive import save_project

_REST_MS = 1500  # autosave waits until the changes pause,
_PATIENCE_MS = 20_000  # but no longer than this


class Projects(QObject):
    changed = Signal()  # anything that the title or the messages show
    saved = Signal(object)  # the Path

    def __init__(self, controller: Controller, sources: Sources, recovery: Path) -> None:
        super().__init__(controller)
        self._controller, self._recovery, self.writer = controller, recovery, Writer(self)
        self._works: dict[object, OpenWork] = {}
        self._saves: dict[Future[None], Document] = {}
        self._closed = self._warned = False
        self.current: OpenWork | None = None
        self.last_tried: OpenWork | None = None
        self.problem: Message | None = None  # stays until dismissed, whatever else is changed
        self.recoverable = AutosaveFolder.abandoned(recovery)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        for timer in (self._rest, self._patience):
            timer.timeout.connect(self.autosave)
        sources.arriving.connect(self._expect)
        controller.document_changed.connect(self._follow)

    @property
    def modified(self) -> bool:
        return self.current is not None and self.current.unsaved is not None

    @property
    def saving(self) -> bool:
        return bool(self._saves)

    @property
    def unsaved(self) -> list[OpenWork]:
        """The current work first, then those that were left for other data."""
        return [self.current, *self.left] if self.current and self.modified else self.left

    @property
    def left(self) -> list[OpenWork]:
        return [p for p in self._works.values() if p.unsaved and p is not self.current]

    def _expect(self, document: Document, project: ProjectFile | None) -> None:
        self._works[document.origin] = OpenWork(document, project)

    def _follow(self) -> None:
        if (document := self._controller.document) is None or self._closed:
            return
        if (work := self._works.get(document.origin)) is None:
            work = self._works[document.origin] = OpenWork(document, is_sample=True)
        previous, before = self.current, (self.modified, work.name)
        if previous and previous is not work and previous.is_only_play:
            previous.unsaved = None  # Undo still leads back to it
        self.current = work
        work.note_latest(document)
        self._rest.start()
        if not self._patience.isActive():
            self._patience.start()
        if previous is not work or before != (self.modified, work.name):
            self.changed.emit()

    def save(self, work: OpenWork, path: Path, page: str | None = None) -> None:
        """`page` is where the project will open."""
        document = self._controller.document if work is self.current else work.unsaved
        if document is None:
            return
        stored = document if page is None else replace(document, page=page)

        written: list[ProjectFile] = []

        def write() -> None:
            save_project(stored, path)
            written.append(ProjectFile.as_it_is(path))

        def then(error: Exception | None) -> None:
            del self._saves[future]
            self.last_tried = work if error else None
            self.problem = replace(describe(error), code="not_saved") if error else None
            if not error:
                self._mark_saved(work, written[0], document)
            self.changed.emit()

        future = self.writer.submit(write, then)
        self._saves[future] = document
        self.changed.emit()

    def _mark_saved(self, work: OpenWork, file: ProjectFile, document: Document) -> None:
        for other in self._works.values():
            if other is not work and other.path == file.path:  # that file no longer holds its work
                other.file = other.baseline = None
        work.file, work.baseline = file, Baseline(document)
        if latest := self._controller.document if work is self.current else work.unsaved:
            work.note_latest(latest)  # it may have changed while the file was written
        self.autosave()
        self.saved.emit(file.path)

    def go_back(self, work: OpenWork) -> None:
        if work.unsaved:
            self._controller.commit(work.unsaved)

    def discard(self, work: OpenWork) -> None:
        work.unsaved = None
        self.autosave()
        self.changed.emit()

    def dismiss_problem(self) -> None:
        self.problem = None
        self.changed.emit()

    def autosave(self) -> None:
        self._rest.stop()
        self._patience.stop()
        for work in () if self._closed else self._works.values():
            if work.unsaved and work.unsaved is not work.autosaved:
                work.autosave_folder = work.autosave_folder or AutosaveFolder.new(self._recovery)
                write = partial(work.autosave_folder.write, work.unsaved, work.label)
                self.writer.submit(write, self._autosaved)
            elif work.autosave_folder and not work.unsaved:
                self.writer.submit(work.autosave_folder.clear)
                work.autosave_folder = None
            work.autosaved = work.unsaved

    def _autosaved(self, error: Exception | None) -> None:
        if error and not (self._warned or self.problem):
            text = f"Autosave failed, so a crash would lose unsaved work. {describe(error).text}"
            self.problem, self._warned = Message("no_autosave", text, "warning"), True
            self.changed.emit()

    def recover(self, folder: AutosaveFolder) -> None:
        def then(document: Document) -> None:
            if folder in self.recoverable:
                self.recoverable.remove(folder)
                work = self._works[document.origin] = OpenWork(document)
                work.baseline, work.autosave_folder = None, folder
                self._controller.commit(document)

        self._controller.load("Recovering", folder.read, then)

    def abandon(self, folder: AutosaveFolder) -> None:
        self.recoverable.remove(folder)
        self.writer.submit(folder.clear)
        self.changed.emit()

    def close(self, given_up: Collection[OpenWork] = ()) -> None:
        """Returns at once, though saves still finish. Other unsaved work stays recoverable."""
        if self._closed:
            return
        for work in given_up:
            work.unsaved = None
        self.autosave()
        self._closed, saves = True, dict(self._saves)
        for folder in self.recoverable:
            folder.release()
        for work in self._works.values():
            if work.autosave_folder:
                own = [save for save, document in saves.items() if document == work.unsaved]
                self.writer.submit(partial(_leave, work.autosave_folder, own))


def _leave(folder: AutosaveFolder, saves: list[Future[None]]) -> None:
    """`saves` are of the very work that the folder holds. The writer has finished them."""
    if any(not save.exception() for save in saves):
        folder.clear()
    else:
        folder.release()

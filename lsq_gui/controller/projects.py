"""Saves projects, knows what is unsaved, and autosaves that against a crash."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from lsq_gui.analysis.document import Document
from lsq_gui.controller.controller import Controller
from lsq_gui.controller.outcome import describe
from lsq_gui.controller.piece import Baseline, Piece, ProjectFile
from lsq_gui.controller.recovery import Shelter
from lsq_gui.controller.sources import Sources
from lsq_gui.controller.writer import Writer
from lsq_gui.messages import Message

_REST_MS = 1500  # autosave waits until the hand rests,
_PATIENCE_MS = 20_000  # but no longer than this


class Projects(QObject):
    changed = Signal()  # anything that the title or the messages show
    saved = Signal(object)  # the Path

    def __init__(self, controller: Controller, sources: Sources, recovery: Path) -> None:
        super().__init__(controller)
        self._controller, self._recovery, self.writer = controller, recovery, Writer(self)
        self._pieces: dict[object, Piece] = {}
        self._saves: dict[Future[None], Document] = {}
        self._closed = self._warned = False
        self.current: Piece | None = None
        self.last_tried: Piece | None = None
        self.problem: Message | None = None  # stays until dismissed, whatever else is changed
        self.recoverable = Shelter.abandoned(recovery)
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
    def unsaved(self) -> list[Piece]:
        """The current piece first, then those that were left for other data."""
        return [self.current, *self.left] if self.current and self.modified else self.left

    @property
    def left(self) -> list[Piece]:
        return [p for p in self._pieces.values() if p.unsaved and p is not self.current]

    def _expect(self, document: Document, project: ProjectFile | None) -> None:
        self._pieces[document.origin] = Piece(document, project)

    def _follow(self) -> None:
        if (document := self._controller.document) is None or self._closed:
            return
        if (piece := self._pieces.get(document.origin)) is None:
            piece = self._pieces[document.origin] = Piece(document, is_sample=True)
        previous, before = self.current, (self.modified, piece.name)
        if previous and previous is not piece and previous.is_only_play:
            previous.unsaved = None  # Undo still leads back to it
        self.current = piece
        piece.note_latest(document)
        self._rest.start()
        if not self._patience.isActive():
            self._patience.start()
        if previous is not piece or before != (self.modified, piece.name):
            self.changed.emit()

    def save(self, piece: Piece, path: Path, page: str | None = None) -> None:
        """`page` is where the project will open."""
        from lsq_gui.export.project import save_project

        document = self._controller.document if piece is self.current else piece.unsaved
        if document is None:
            return
        stored = document if page is None else replace(document, page=page)

        written: list[ProjectFile] = []

        def work() -> None:
            save_project(stored, path)
            written.append(ProjectFile.as_it_is(path))

        def then(error: Exception | None) -> None:
            del self._saves[future]
            self.last_tried = piece if error else None
            self.problem = replace(describe(error), code="not_saved") if error else None
            if not error:
                self._mark_saved(piece, written[0], document)
            self.changed.emit()

        future = self.writer.submit(work, then)
        self._saves[future] = document
        self.changed.emit()

    def _mark_saved(self, piece: Piece, file: ProjectFile, document: Document) -> None:
        for other in self._pieces.values():
            if other is not piece and other.path == file.path:  # that file no longer holds its work
                other.file = other.baseline = None
        piece.file, piece.baseline = file, Baseline(document)
        if latest := self._controller.document if piece is self.current else piece.unsaved:
            piece.note_latest(latest)  # it may have changed while the file was written
        self.autosave()
        self.saved.emit(file.path)

    def go_back(self, piece: Piece) -> None:
        if piece.unsaved:
            self._controller.commit(piece.unsaved)

    def discard(self, piece: Piece) -> None:
        piece.unsaved = None
        self.autosave()
        self.changed.emit()

    def dismiss_problem(self) -> None:
        self.problem = None
        self.changed.emit()

    def autosave(self) -> None:
        self._rest.stop()
        self._patience.stop()
        for piece in () if self._closed else self._pieces.values():
            if piece.unsaved and piece.unsaved is not piece.sheltered:
                piece.shelter = piece.shelter or Shelter.new(self._recovery)
                work = partial(piece.shelter.write, piece.unsaved, piece.label)
                self.writer.submit(work, self._autosaved)
            elif piece.shelter and not piece.unsaved:
                self.writer.submit(piece.shelter.clear)
                piece.shelter = None
            piece.sheltered = piece.unsaved

    def _autosaved(self, error: Exception | None) -> None:
        if error and not (self._warned or self.problem):
            text = f"Autosave failed, so a crash would lose unsaved work. {describe(error).text}"
            self.problem, self._warned = Message("no_autosave", text, "warning"), True
            self.changed.emit()

    def recover(self, shelter: Shelter) -> None:
        def then(document: Document) -> None:
            if shelter in self.recoverable:
                self.recoverable.remove(shelter)
                piece = self._pieces[document.origin] = Piece(document)
                piece.baseline, piece.shelter = None, shelter
                self._controller.commit(document)

        self._controller.load("Recovering", shelter.read, then)

    def abandon(self, shelter: Shelter) -> None:
        self.recoverable.remove(shelter)
        self.writer.submit(shelter.clear)
        self.changed.emit()

    def close(self, given_up: Collection[Piece] = ()) -> None:
        """Returns at once, though saves still finish. Other unsaved work stays recoverable."""
        if self._closed:
            return
        for piece in given_up:
            piece.unsaved = None
        self.autosave()
        self._closed, saves = True, dict(self._saves)
        for shelter in self.recoverable:
            shelter.release()
        for piece in self._pieces.values():
            if piece.shelter:
                own = [save for save, document in saves.items() if document == piece.unsaved]
                self.writer.submit(partial(_leave, piece.shelter, own))


def _leave(shelter: Shelter, saves: list[Future[None]]) -> None:
    """`saves` are of the very work that the shelter holds. The writer has finished them."""
    if any(not save.exception() for save in saves):
        shelter.clear()
    else:
        shelter.release()

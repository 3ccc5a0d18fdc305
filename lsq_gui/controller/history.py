"""Undo and redo, as steps between documents."""

from collections.abc import Callable
from weakref import WeakMethod

from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoStack

from lsq_gui.analysis.document import Document

_MAX_STEPS = 500
_MAX_BYTES = 2_000_000_000  # of tables that are kept only to be undone to


class _Step(QUndoCommand):
    def __init__(
        self, before: Document, after: Document, gesture: object, show: Callable[[Document], None]
    ) -> None:
        super().__init__()
        self.before, self.after, self.gesture = before, after, gesture
        # Weak, since the collector cannot see a cycle that runs through Qt's stack.
        self._shower = WeakMethod(show)

    def _show(self, document: Document) -> None:
        if show := self._shower():
            show(document)

    def undo(self) -> None:
        self._show(self.before)

    def redo(self) -> None:
        self._show(self.after)


class History(QUndoStack):
    def __init__(self, parent: QObject, show: Callable[[Document], None]) -> None:
        super().__init__(parent)
        self._show, self._kept_bytes = show, 0
        self.setUndoLimit(_MAX_STEPS)

    def record(self, before: Document, after: Document, gesture: object = None) -> None:
        """Steps of one gesture, such as a drag, merge into one."""
        last = self.command(self.index() - 1) if self.canUndo() and not self.canRedo() else None
        # Not by Qt's own merging: PySide never frees the steps that it drops, nor their tables.
        if gesture is not None and isinstance(last, _Step) and last.gesture == gesture:
            last.after = after
            if last.before == after:
                last.setObsolete(True)
                self.undo()  # which only removes it
            self._show(after)
        else:
            self.push(_Step(before, after, gesture, self._show))
        if after.table is not before.table:
            width = before.table.frame.width
            if after.table.source is before.table.source:  # which shares its untouched columns
                width = 2 + len({name for name, _, _ in before.table.edits.cells})
            self._kept_bytes += 8 * before.table.frame.height * width
            if self._kept_bytes > _MAX_BYTES:
                self.clear()  # unsaved work is not lost by this: Projects holds on to it
                self._kept_bytes = 0

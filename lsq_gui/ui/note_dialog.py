"""Edits the note under the plots."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from lsq_gui.controller.controller import Controller
from lsq_gui.ui.widgets.basics import button, column, label, row

_HELP = (
    "The note shows under the plots and is saved with the project, which opens on the tab that "
    "it was saved on. A project with a note makes a lesson."
)


class NoteDialog(QDialog):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__(parent)
        self._controller = controller
        self.setWindowTitle("Note")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setAccessibleName("Note")
        self.text.setPlainText(controller.document.note if controller.document else "")
        buttons = row(None, button("Cancel", self.reject), button("OK", self.accept))
        self.setLayout(column(label(_HELP, "quiet", wraps=True), self.text, buttons, margin=12))
        self.resize(480, 260)
        self.accepted.connect(self._commit)

    def _commit(self) -> None:
        if document := self._controller.document:
            self._controller.commit(replace(document, note=self.text.toPlainText().strip()))

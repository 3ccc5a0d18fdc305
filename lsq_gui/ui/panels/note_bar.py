"""The note under the plots, such as a sample's few sentences, and the dialog that edits it."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from lsq_gui.controller.controller import Controller
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton, button, column, label, row, scrolling

_MAX_HEIGHT = 96  # a longer note scrolls, and leaves room for the plots

_HELP = (
    "The note shows under the plots and is saved with the project, which opens on the tab that "
    "it was saved on. A project with a note makes a lesson."
)


class NoteBar(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setObjectName("note")
        self.setVisible(False)
        self._controller = shell.controller
        self._shown: object = None
        self.text = label(wraps=True)
        self.text.setObjectName("clear")
        self._scroll = scrolling(self.text)
        self._scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = row(
            self._scroll,
            column(IconButton(shell.theme, "close", "Hide this note", self.hide), None),
        )
        layout.setContentsMargins(10, 5, 4, 5)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        shell.controller.document_changed.connect(self._update)

    def _update(self) -> None:
        document = self._controller.document
        if document and (shown := (document.origin, document.note)) != self._shown:
            self._shown = shown
            self.text.setText(document.note)
            self.setVisible(bool(document.note))
            self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_height()

    def _fit_height(self) -> None:
        wanted = self.text.heightForWidth(self._scroll.width() - 10)
        self._scroll.setFixedHeight(max(0, min(wanted, _MAX_HEIGHT)))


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

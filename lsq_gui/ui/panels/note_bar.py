"""A sample's or a lesson's few sentences, until they are closed."""

from PySide6.QtWidgets import QFrame

from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton, column, label, row


class NoteBar(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setObjectName("note")
        self.setVisible(False)
        self._controller = shell.controller
        self._shown: object = None
        self.text = label(wraps=True)
        layout = row(
            self.text, column(IconButton(shell.theme, "close", "Hide this note", self.hide), None)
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

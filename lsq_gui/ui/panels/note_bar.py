"""A sample's or a lesson's few sentences, until they are closed."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import IconButton, column, label, row

_MAX_HEIGHT = 96  # a longer note scrolls, and leaves room for the plots


class NoteBar(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setObjectName("note")
        self.setVisible(False)
        self._controller = shell.controller
        self._shown: object = None
        self.text = label(wraps=True)
        self.text.setObjectName("clear")
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._scroll.viewport().setObjectName("clear")
        self._scroll.setWidget(self.text)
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

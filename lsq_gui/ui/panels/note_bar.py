"""The note or the lesson's step under the plots, and the dialog that edits a note."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from lsq_gui.controller.controller import Controller
from lsq_gui.teaching.lessons import at_step, lessons
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import (
    Growing,
    IconButton,
    ShortLabel,
    button,
    column,
    guarded,
    holding,
    label,
    row,
    scrolling,
)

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
        self.title, self._theme = ShortLabel(role="title"), shell.theme
        self.back = button("Back", partial(self._turn, -1))
        self.next = button("", partial(self._turn, 1))
        self._heading = holding(row(self.title, self.back, self.next))
        hide = IconButton(shell.theme, "close", "Hide this note", self.hide)
        layout = row(Growing(column(self._heading, self._scroll, spacing=2)), column(hide, None))
        layout.setContentsMargins(10, 5, 4, 5)
        self.setLayout(layout)
        shell.controller.document_changed.connect(self._update)
        shell.theme.changed.connect(lambda: QTimer.singleShot(0, self, self._fit_height))

    def _update(self) -> None:
        document = self._controller.document
        if (
            not document
            or (shown := (document.origin, document.note, document.lesson)) == self._shown
        ):
            return
        self._shown, texts = shown, [document.note]
        self._heading.setVisible(document.lesson is not None)
        if document.lesson:
            (number, place), lesson = document.lesson, lessons()[document.lesson[0]]
            step, count = lesson.steps[place], len(lesson.steps)
            kind = (
                "Question"
                if step.is_question
                else "Answer"
                if place and lesson.steps[place - 1].is_question
                else f"Step {place + 1} of {count}"
            )
            self.title.setText(f"{number + 1}. {lesson.title}  ·  {kind}")
            self.back.setEnabled(place > 0)
            self.next.setText(
                "Answer" if step.is_question else "Next" if place + 1 < count else "Next lesson"
            )
            self.next.setEnabled(place + 1 < count or number + 1 < len(lessons()))
            texts.insert(0, step.text)
        self.text.setText("\n".join(filter(None, texts)))
        self.setVisible(any(texts))
        self._fit_height()

    def _turn(self, steps: int) -> None:
        controller, document = self._controller, self._controller.document
        if document and document.lesson:
            number, place = document.lesson
            if place + steps < len(lessons()[number].steps):
                controller.commit(at_step(document, place + steps))
            else:
                controller.load("Opening", lessons()[number + 1].load)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_height()

    def _fit_height(self) -> None:
        wanted = self.text.heightForWidth(self._scroll.width() - 10)
        most = _MAX_HEIGHT * self._theme.colours.scale**1.5
        self._scroll.setFixedHeight(max(0, int(min(wanted, most))))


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

"""Fades a widget while it shows the results of an earlier model."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import guarded

_DELAY_MS = 120  # a quicker refit would only flicker


class StaleOverlay(QWidget):
    def __init__(self, shell: Shell, covered: QWidget) -> None:
        super().__init__(covered, visible=False)
        self._shell = shell
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._cover)
        covered.installEventFilter(self)
        self.resize(covered.size())
        shell.controller.status_changed.connect(self._follow)
        shell.controller.results_changed.connect(self._delay.stop)
        self._follow()

    def _follow(self) -> None:
        controller = self._shell.controller
        if controller.error:
            self._cover()
        elif not controller.stale or controller.shows_first_look:
            self._delay.stop()
            self.hide()
        elif not self._delay.isActive():
            self._delay.start()

    def _cover(self) -> None:
        self.show()
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.resize(watched.size())
        return False

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._shell.theme.colours.of("window", 0.72))

"""The Projection plot, which rotates; and a plot on which something is dragged freely."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lsq_gui.ui.plots.live_plot import LivePlot
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.theme import Colours
from lsq_gui.ui.widgets.basics import guarded
from lsq_gui.views.learn.projection import Camera

ARROWS: dict[Any, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_DEGREES_A_PIXEL, _DEGREES_A_KEY = 0.4, 6.0


class RotatingPlot(LivePlot):
    """The left button and the arrow keys move the camera; Home or a double click puts it back."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.camera = Camera()
        self._held: QPointF | None = None
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    def use_colours(self, colours: Colours) -> None:
        super().use_colours(colours)
        for axis in self.axes.values():  # a solid figure has none
            axis.setPen(colours.of("surface"))

    def _look_from(self, camera: Camera) -> None:
        self.camera = camera
        self._controller.refresh()

    def zoom_out(self) -> None:
        super().zoom_out()
        self._look_from(Camera())

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held = event.position()
        else:
            super().mousePressEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None:
            step, self._held = (event.position() - self._held) * _DEGREES_A_PIXEL, event.position()
            self._look_from(self.camera.moved(step.x(), step.y()))
        elif event.buttons() != Qt.MouseButton.NoButton:
            super().mouseMoveEvent(event)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        super().mouseReleaseEvent(event)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_out()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            turn, tilt = ARROWS[event.key()]
            self._look_from(self.camera.moved(turn * _DEGREES_A_KEY, tilt * _DEGREES_A_KEY))
        else:
            super().keyPressEvent(event)


class PointerPlot(LivePlot):
    """Tells where the left button is held. The arrow keys move a step from `origin`."""

    pressed, pointed = Signal(float, float), Signal(float, float)

    def __init__(self, shell: Shell, origin: Callable[[], tuple[float, float] | None]) -> None:
        super().__init__(shell)
        self._origin, self._is_held = origin, False
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_held = event.button() == Qt.MouseButton.LeftButton and self.figure is not None
        if self._is_held:
            self.pressed.emit(*self.coordinates(self.pixel(event)))
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_held:
            self.pointed.emit(*self.coordinates(self.pixel(event)))
        elif event.buttons() != Qt.MouseButton.NoButton:
            super().mouseMoveEvent(event)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_held = False
        super().mouseReleaseEvent(event)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or (origin := self._origin()) is None:
            super().keyPressEvent(event)
            return
        frame, (across, up) = self.frame(), ARROWS[event.key()]
        steps = [(high - low) / 50 for low, high in (frame.across, frame.up)]
        self.pointed.emit(origin[0] + across * steps[0], origin[1] + up * steps[1])

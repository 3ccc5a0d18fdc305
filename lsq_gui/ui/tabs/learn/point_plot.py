"""The sandbox's Fit plot, on which points are added, moved and deleted."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent

from lsq_gui.analysis.document import Document
from lsq_gui.teaching.sandbox import is_editable, with_point, without_point
from lsq_gui.ui.plots.live_plot import LivePlot
from lsq_gui.ui.plots.painting import Brush
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.plots import ARROWS
from lsq_gui.ui.widgets.basics import guarded
from lsq_gui.views.figure import Figure, Points

_KEY_STEP = 0.02  # of an axis


class PointPlot(LivePlot):
    """On any data but the sandbox's it is an ordinary plot."""

    def __init__(self, shell: Shell) -> None:
        self._held: int | None = None  # the row under the pointer
        self._marked: int | None = None  # the row that the keys act on
        self._has_deleted = False
        super().__init__(shell)
        self._grip = QPointF()

    def _editable(self) -> Document | None:
        document = self._controller.document
        return document if document and self.figure and is_editable(document) else None

    def show_figure(self, figure: Figure, same_model: bool = False) -> None:
        if self._held is not None and self.figure:  # the axes hold still under the pointer
            figure = replace(figure, x=self.figure.x, y=self.figure.y)
        super().show_figure(figure, same_model)

    def draw_moving(self, brush: Brush) -> None:
        super().draw_moving(brush)
        document, row = self._editable(), self._marked
        if document and self.hasFocus() and row is not None and row < document.table.frame.height:
            x, y = np.array(document.table.frame.row(row))[:, None]
            brush.points(Points(x, y, "ink", symbol="ring", size=13))

    def _place(self, document: Document, row: int, pixel: QPointF) -> None:
        inside = QPointF(pixel.x(), min(max(pixel.y(), 0.0), self.box.height()))
        self._controller.commit(with_point(document, row, *self.coordinates(inside)))

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        document, pixel, shown = self._editable(), self.pixel(event), self._controller.shown
        if document is None or event.button() == Qt.MouseButton.MiddleButton:
            super().mousePressEvent(event)
            return
        # While the plot shows an earlier table, its rows may have other numbers.
        if not (shown and shown.table is document.table and self.box.rect().contains(pixel)):
            return
        row = self.row_near(pixel)
        if event.button() == Qt.MouseButton.RightButton and row is not None:
            self._marked, self._has_deleted = None, True
            self._controller.commit(without_point(document, row))
        elif event.button() == Qt.MouseButton.LeftButton:
            self._controller.begin_gesture()
            self._grip = QPointF()
            self._marked = self._held = document.table.frame.height if row is None else row
            if row is None:
                self._place(document, self._held, pixel)
            else:
                (x, y), frame = document.table.frame.row(row), self.frame()
                self._grip = QPointF(float(frame.x(x)), float(frame.y(y))) - pixel

    def event(self, event: QEvent) -> bool:
        """Here Backspace deletes a point, and is not the menu's shortcut."""
        is_offer = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if is_offer and event.key() == Qt.Key.Key_Backspace and self._editable():  # type: ignore[attr-defined]
            event.accept()
            return True
        return bool(super().event(event))

    @guarded
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """A right click that deleted a point does not open the plot's menu as well."""
        event.setAccepted(self._has_deleted and event.reason() == event.Reason.Mouse)
        self._has_deleted = False

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        document, pixel = self._editable(), self.pixel(event)
        if document and self._held is not None:
            self._place(document, self._held, pixel + self._grip)
            return
        super().mouseMoveEvent(event)
        if document and self.box.rect().contains(pixel):
            shapes = Qt.CursorShape
            is_free = self.row_near(pixel) is None
            self.viewport().setCursor(shapes.CrossCursor if is_free else shapes.OpenHandCursor)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held = None
        super().mouseReleaseEvent(event)  # which ends the gesture

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """← and → choose a point; ↑, ↓ and Shift with ← or → move it; + adds; Backspace deletes."""
        document, key = self._editable(), event.key()
        adds = key in (Qt.Key.Key_Plus, Qt.Key.Key_Insert)
        if document is None or not (adds or key in ARROWS or key == Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
            return
        order = document.table.frame["x"].arg_sort().to_list()
        row, (across, up) = self._marked, ARROWS.get(key, (0, 0))
        if adds:
            self._marked = len(order)
            self._place(document, len(order), self.box.rect().center())
        elif row is None or row >= len(order):
            self._marked = order[0]
        elif key == Qt.Key.Key_Backspace:
            self._marked = None
            self._controller.commit(without_point(document, row))
        elif across and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._marked = order[(order.index(row) + across) % len(order)]
        else:
            (x, y), (bottom, top) = document.table.frame.row(row), self.frame().up
            x, y = x + across * _KEY_STEP, y + up * _KEY_STEP * (top - bottom)
            with self._controller.gesture((self, row)):
                self._controller.commit(with_point(document, row, x, y))
        self.redraw()

"""A plot that answers the mouse and the keyboard: handles, hovering, brushing and zooming."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from lsq_gui.ui.plots.painting import Brush
from lsq_gui.ui.plots.plot import Plot
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import guarded, tip
from lsq_gui.views.figure import Lines, Points

_NEAR = 7  # pixels
_LEFT = Qt.MouseButton.LeftButton


class LivePlot(Plot):
    """The left button drags the handle or selects rows; the wheel zooms; the middle button pans."""

    dragged = Signal(object)  # the handle's new value

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.theme.colours)
        self._controller, self._focus, self._theme = shell.controller, shell.focus, shell.theme
        self._pressed: QPointF | None = None
        self._band: QRectF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        shell.theme.changed.connect(self._follow_theme)
        shell.focus.term_changed.connect(self.redraw)
        shell.focus.rows_changed.connect(self.redraw)

    def _follow_theme(self) -> None:
        self.use_colours(self._theme.colours)

    def draw_moving(self, brush: Brush) -> None:
        super().draw_moving(brush)
        for layer in self.figure.layers if self.figure else ():
            if isinstance(layer, Lines) and self._focus.term in layer.names:
                k = layer.names.index(self._focus.term)
                x = np.broadcast_to(layer.x, layer.y.shape)[k]
                colour = "ink" if layer.colours[k] == "faint" else layer.colours[k]
                brush.lines(replace(layer, x=x, y=layer.y[[k]], colours=[colour], width=3.5))
            elif isinstance(layer, Points) and layer.rows is not None and len(self._focus.rows):
                chosen = self._focus.is_selected(layer.rows)
                size = 8 if chosen.sum() < 200 else 4
                brush.points(Points(layer.x[chosen], layer.y[chosen], "second", size=size))
        if self._band:
            brush.painter.setPen(brush.pen("second"))
            brush.painter.setBrush(self.colours.of("second", 0.12))
            brush.painter.drawRect(self._band)

    def pixel(self, event: QMouseEvent) -> QPointF:
        """Within the plot's area."""
        place: QPointF = self.box.mapFromScene(self.mapToScene(event.position().toPoint()))
        return place

    def coordinates(self, pixel: QPointF) -> tuple[float, float]:
        frame = self.frame()
        (left, right), (bottom, top) = frame.across, frame.up
        across, down = pixel.x() / frame.width, pixel.y() / frame.height
        return left + across * (right - left), top - down * (top - bottom)

    def row_near(self, pixel: QPointF) -> int | None:
        frame, best, found = self.frame(), float(_NEAR), None
        for layer in self.figure.layers if self.figure else ():
            if isinstance(layer, Points) and layer.rows is not None and len(layer.rows):
                distances = np.hypot(frame.x(layer.x) - pixel.x(), frame.y(layer.y) - pixel.y())
                if distances.min() < best:
                    best, found = float(distances.min()), int(layer.rows[distances.argmin()])
        return found

    def _term_near(self, pixel: QPointF) -> str | None:
        frame, best, found = self.frame(), float(_NEAR), None
        for layer in self.figure.layers if self.figure else ():
            if isinstance(layer, Lines) and layer.names and layer.y.shape[1] > 1:
                y = frame.y(layer.y) - pixel.y()
                x = np.broadcast_to(frame.x(layer.x) - pixel.x(), y.shape)
                dx, dy, x, y = np.diff(x), np.diff(y), x[:, :-1], y[:, :-1]
                along = np.clip(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0, 1)
                distances = np.hypot(x + along * dx, y + along * dy).min(axis=1)
                if distances.min() < best:
                    best, found = float(distances.min()), layer.names[int(distances.argmin())]
        return found

    def _is_on_handle(self, pixel: QPointF) -> bool:
        handle = self.figure and self.figure.handle
        return bool(handle and abs(self.frame().x(handle.position) - pixel.x()) <= _NEAR)

    def _drag_to(self, pixel: QPointF) -> None:
        if self.figure and self.figure.handle:
            self.dragged.emit(self.figure.handle.value_at(self.coordinates(pixel)[0]))

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.pixel(event)
        if event.button() != _LEFT:
            super().mousePressEvent(event)
        elif self.figure and self.box.rect().adjusted(-4, -4, 4, 4).contains(pixel):
            self._pressed = pixel
            if self.figure.handle:
                self._controller.begin_gesture()
                if not (self._is_on_handle(pixel) or self.is_zoomed):
                    self._drag_to(pixel)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.pixel(event)
        if self._pressed is None:
            super().mouseMoveEvent(event)
            if event.buttons() == Qt.MouseButton.NoButton:
                self._hover(pixel, event)
        elif self.figure and self.figure.handle:
            self._drag_to(pixel)
        elif self.figure and self.figure.rows_within:
            self._band = QRectF(self._pressed, pixel).normalized()
            self.redraw()

    def _hover(self, pixel: QPointF, event: QMouseEvent) -> None:
        fit, shapes = self._controller.shown, Qt.CursorShape
        cursor = shapes.SizeHorCursor if self._is_on_handle(pixel) else shapes.ArrowCursor
        self.viewport().setCursor(cursor)
        is_inside = self.box.rect().contains(pixel)
        row, term = (self.row_near(pixel), self._term_near(pixel)) if is_inside else (None, None)
        self._focus.highlight(term)
        text = (
            fit.dataset.columns.row_label(row, fit.spec.data.labels)
            if fit and row is not None
            else term
        )
        QToolTip.showText(event.globalPosition().toPoint(), tip(text or ""), self)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != _LEFT:
            super().mouseReleaseEvent(event)
            return
        pressed, band, self._pressed, self._band = self._pressed, self._band, None, None
        self._controller.end_gesture()
        if (
            pressed is None
            or not (self.figure and self.figure.rows_within)
            or self._controller.stale
        ):
            self.redraw()
            return
        fit, adds = (self._controller.shown, event.modifiers() != Qt.KeyboardModifier.NoModifier)
        select = partial(self._focus.select, add=adds, of=fit.table if fit else None)
        if band is None or max(band.width(), band.height()) < 4:
            row = self.row_near(pressed)
            select(np.array([] if row is None else [row], np.intp))
        else:
            left, top = self.coordinates(band.topLeft())
            right, bottom = self.coordinates(band.bottomRight())
            find = partial(self.figure.rows_within, (left, right), (bottom, top))
            self._controller.run("Selecting rows", find, select)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_zoomed:
            self.zoom_out()
        else:
            self.mousePressEvent(event)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._focus.highlight(None)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves: dict[Any, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if self.figure and (handle := self.figure.handle) and event.key() in moves:
            axis = self.figure.x
            step = 1 if axis.whole or axis.levels else (axis.limits[1] - axis.limits[0]) / 50
            with self._controller.gesture(self):
                self.dragged.emit(handle.value_at(handle.position + moves[event.key()] * step))
        elif event.key() == Qt.Key.Key_Home:
            self.zoom_out()
        else:
            event.ignore()

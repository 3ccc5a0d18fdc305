"""Writes names beside their lines, as many as fit without touching; and the legend."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lsq_gui.ui.plots.painting import Brush, Frame
from lsq_gui.ui.theme import Colours
from lsq_gui.ui.widgets.basics import cut_apart, guarded
from lsq_gui.views.figure import Band, Layer, Lines, Points, Rule, Segments

_WIDEST_NAME = 96


def _short(metrics: QFontMetrics, name: str) -> str:
    return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)


@lru_cache(maxsize=16)
def _cut(names: tuple[str, ...], font_text: str) -> list[str]:
    (font := QFont()).fromString(font_text)
    return cut_apart(names, QFontMetrics(font), _WIDEST_NAME)


def gutters(layers: Iterable[Layer], metrics: QFontMetrics) -> tuple[int, int]:
    """The pixels that names need on the left and on the right of the lines."""
    widths = {"left": 0, "right": 0}
    for layer in layers:
        if isinstance(layer, Lines) and layer.labels in widths and layer.names:
            widest = min(max(map(metrics.horizontalAdvance, layer.names)), _WIDEST_NAME)
            widths[str(layer.labels)] = (widest // 16 + 1) * 16
    return widths["left"], widths["right"]


def write_names(brush: Brush, layers: Sequence[Layer]) -> None:
    taken: list[QRectF] = []
    metrics, frame = brush.painter.fontMetrics(), brush.frame

    def write(
        x: float, y: float, text: str, colour: int | str, anchor: float, shifts: Sequence[float]
    ) -> None:
        for shift in shifts:
            box = brush.box(x, y + shift * metrics.height(), text, anchor)
            if not any(map((inner := box.adjusted(0, 1.5, 0, -1.5)).intersects, taken)):
                taken.append(inner)
                brush.write(box, text, colour)
                return

    for layer in layers:
        if isinstance(layer, Rule) and layer.label and layer.vertical:
            if 0 <= (at := float(frame.x(layer.value))) <= frame.width:
                before = any(
                    isinstance(o, Rule) and o.label and o.value > layer.value for o in layers
                )
                write(at + (-2 if before else 2), 25, layer.label, layer.colour, before, (0, 1))
        elif isinstance(layer, Rule) and layer.label:
            if 0 <= (at := float(frame.y(layer.value))) <= frame.height:
                write(frame.width, at, layer.label, layer.colour, 1, (-0.6, 0.6))
        elif isinstance(layer, Lines) and layer.labels:
            ys = frame.y(layer.y)
            zero = float(frame.y(0.0))
            xs = np.broadcast_to(frame.x(layer.x), ys.shape)
            in_view = (ys >= 0) & (ys <= frame.height) & (xs >= -1) & (xs <= frame.width + 1)
            names = _cut(tuple(layer.names), brush.painter.font().toString())
            for line in np.flatnonzero(in_view.any(axis=1)).tolist():
                x, y = xs[line, in_view[line]], ys[line, in_view[line]]
                name, colour = names[line], layer.colours[line]
                if layer.labels == "peak":
                    k = np.abs(y - zero).argmax()
                    write(x[k], y[k], name, colour, 0.5, (-0.7 if y[k] < zero else 0.7,))
                else:
                    is_left = layer.labels == "left"
                    k = np.argsort(x, kind="stable")[0 if is_left else -1]
                    write(x[k], y[k], name, colour, is_left, (0, -0.4, 0.4, -0.8, 0.8))


def _swatch(layer: Layer) -> Layer | None:
    """The layer's look, in a box from 0 to 1."""
    ends, middle = np.array([0.0, 1.0]), np.full(2, 0.5)
    match layer:
        case Lines() if len(layer.y):
            return replace(layer, x=ends, y=middle[None], width=min(layer.width, 2))
        case Segments() | Rule():
            return Lines(ends, middle[None], [layer.colour], opacity=layer.opacity)
        case Points():
            return Points(middle[:1], middle[:1], layer.colour, symbol=layer.symbol, size=6)
        case Band():
            return Band(ends, middle - 0.3, middle + 0.3, layer.colour, opacity=layer.opacity * 1.4)
    return None


def paint_key(
    painter: QPainter, area: QRect, layers: Iterable[Layer], caption: str, colours: Colours
) -> None:
    """The legend, then the caption, on one line."""
    metrics, left = painter.fontMetrics(), float(area.left())
    for layer in layers:
        if layer.legend and (swatch := _swatch(layer)):
            text = _short(metrics, layer.legend) if len(layer.legend) > 24 else layer.legend
            width = 8 if isinstance(layer, Points) else 14
            if left + width + 4 + metrics.horizontalAdvance(text) > area.right():
                break
            painter.save()
            painter.translate(QPointF(left, area.top()))
            Brush(painter, Frame((0, 1), (0, 1), width, area.height()), colours).layers([swatch])
            painter.restore()
            painter.setPen(colours.of("muted"))
            room = QRectF(left + width + 4, area.top(), area.width(), area.height())
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
            left += width + 14 + metrics.horizontalAdvance(text)
    room = QRectF(left, area.top(), area.right() - left, area.height())
    if room.width() > 60:
        painter.setPen(colours.of("muted"))
        text = metrics.elidedText(caption, Qt.TextElideMode.ElideRight, int(room.width()))
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)


class Key(QWidget):
    """The line under a plot's title."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._shown: object = None
        self._content: tuple[list[Layer], str, Colours] | None = None

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 2)

    def show_key(self, layers: Iterable[Layer], caption: str, colours: Colours) -> None:
        named = [layer for layer in layers if layer.legend]
        self._content = named, caption, colours
        if (shown := ([layer.legend for layer in named], caption, colours)) != self._shown:
            self._shown = shown
            self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._content:
            with QPainter(self) as painter:
                paint_key(painter, self.rect(), *self._content)

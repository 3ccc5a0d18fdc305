"""Paints a figure's layers, in pixel coordinates."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from lsq_gui.core.arrays import Bools, Floats
from lsq_gui.ui.theme import Colours
from lsq_gui.views.figure import (
    Band,
    Colour,
    Heat,
    Image,
    Layer,
    Limits,
    Lines,
    Points,
    Rule,
    Segments,
    Squares,
    Text,
)

_FAR = 3e4  # pixels; Qt is slow and inexact with lines that reach further
# Up to this many points: (size, opacity)
_DOTS = {100: (6.5, 0.75), 600: (5.0, 0.55), 5000: (4.0, 0.45), np.inf: (3.0, 0.25)}


@dataclass(frozen=True)
class Frame:
    """From a figure's coordinates to pixels."""

    across: Limits
    up: Limits
    width: float
    height: float

    def x(self, values: Floats | float) -> Floats:
        return _pixels(values, self.across[0], self.width / (self.across[1] - self.across[0]))

    def y(self, values: Floats | float) -> Floats:
        return _pixels(values, self.up[1], self.height / (self.up[0] - self.up[1]))


def _pixels(values: Floats | float, origin: float, scale: float) -> Floats:
    with np.errstate(all="ignore"):
        pixels: Floats = np.fmax(np.fmin(np.subtract(values, origin) * scale, _FAR), -_FAR)
    return pixels


def _runs(known: Bools) -> list[slice]:
    """The stretches to draw, so that nothing is drawn across a gap."""
    ends = np.flatnonzero(np.diff(known, prepend=False, append=False)).tolist()
    return list(map(slice, ends[::2], ends[1::2], strict=True))


def _polygon(x: Floats, y: Floats) -> QPolygonF:
    if not len(x):
        return QPolygonF()
    polygon: QPolygonF = pg.functions.create_qpolygonf(len(x))
    vertices = pg.functions.ndarray_from_qpolygonf(polygon)
    vertices[:, 0], vertices[:, 1] = x, y
    return polygon


def _draw_symbol(
    painter: QPainter, centre: QPointF, symbol: str, size: float, colour: QColor
) -> None:
    radius = size / 2
    painter.setPen(Qt.PenStyle.NoPen if symbol == "dot" else QPen(colour, 1.4))
    painter.setBrush(colour if symbol == "dot" else Qt.BrushStyle.NoBrush)
    if symbol == "cross":
        for slant in (QPointF(radius, radius), QPointF(radius, -radius)):
            painter.drawLine(centre - slant, centre + slant)
    else:
        painter.drawEllipse(centre, radius, radius)


@lru_cache(maxsize=256)
def _stamp(symbol: str, size: float, rgba: int, ratio: float) -> QPixmap:
    side = int((size + 3) * ratio)
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ratio, ratio)
        _draw_symbol(
            painter, QPointF(side, side) / (2 * ratio), symbol, size, QColor.fromRgba(rgba)
        )
    return pixmap


class Brush:
    """A painter that knows the frame and the colours."""

    def __init__(self, painter: QPainter, frame: Frame, colours: Colours) -> None:
        self.painter, self.frame, self.colours = painter, frame, colours
        self._is_raster = painter.paintEngine().type() == QPaintEngine.Type.Raster
        self._ratio = max(abs(painter.deviceTransform().m11()), 1.0) if self._is_raster else 1.0
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def pen(
        self, colour: Colour, width: float = 1.0, opacity: float = 1.0, dashed: bool = False
    ) -> QPen:
        width *= self.colours.scale ** (1.8 if width < 4 else 1)
        pen = QPen(self.colours.of(colour, opacity), width, c=Qt.PenCapStyle.FlatCap)
        if dashed:
            pen.setDashPattern([4 / width, 3 / width])
        return pen

    def layers(self, layers: Iterable[Layer]) -> None:
        for layer in layers:
            match layer:
                case Lines():
                    self.lines(layer)
                case Points():
                    self.points(layer)
                case Band():
                    self._band(layer)
                case Segments():
                    self._segments(layer)
                case Rule():
                    self.rule(layer)
                case Text():
                    self._text(layer)
                case Image():
                    shades = layer.values if layer.is_signed else 0.04 + 0.8 * layer.values
                    self._cells(shades[::-1], layer.x, layer.y, "solid", True)
                case Heat():
                    self._heat(layer)
                case Squares():
                    self._squares(layer)

    def lines(self, layer: Lines) -> None:
        y = self.frame.y(layer.y)
        x = np.broadcast_to(self.frame.x(layer.x), y.shape)
        is_whole = not np.isnan(layer.y).any()
        for k in range(len(y)):
            self.painter.setPen(
                self.pen(layer.colours[k], layer.width, layer.opacity, layer.dashed)
            )
            for run in [slice(None)] if is_whole else _runs(~np.isnan(layer.y[k])):
                self.painter.drawPolyline(_polygon(x[k, run], y[k, run]))

    def points(self, layer: Points) -> None:
        x, y, count = self.frame.x(layer.x), self.frame.y(layer.y), len(layer.x)
        crowd = max(count, layer.crowd)
        size, opacity = next(look for most, look in _DOTS.items() if crowd <= most)
        is_plain = layer.size is None and layer.symbol == "dot"
        size = (layer.size or size) * self.colours.scale
        opacity = layer.opacity * (opacity if is_plain else 1.0)
        colour = self.colours.of(layer.colour, opacity)
        if not self._is_raster or count < 4:
            for across, up in zip(x.tolist(), y.tolist(), strict=True):
                _draw_symbol(self.painter, QPointF(across, up), layer.symbol, size, colour)
            return
        stamp = _stamp(layer.symbol, size, colour.rgba(), self._ratio)
        fragments = pg.Qt.internals.PrimitiveArray(QPainter.PixmapFragment, 10)
        fragments.resize(count)
        fields, side = fragments.ndarray(), stamp.width()
        fields[:, 2:] = 0, 0, side, side, 1 / self._ratio, 1 / self._ratio, 0, 1
        fields[:, 0], fields[:, 1] = x, y
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        arguments: tuple[Any, ...] = (*fragments.drawargs(), stamp)
        self.painter.drawPixmapFragments(*arguments)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _band(self, layer: Band) -> None:
        x, low, high = self.frame.x(layer.x), self.frame.y(layer.low), self.frame.y(layer.high)
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self.colours.of(layer.colour, layer.opacity))
        for run in _runs(np.isfinite(layer.low) & np.isfinite(layer.high)):
            outline = np.append(x[run], x[run][::-1]), np.append(low[run], high[run][::-1])
            self.painter.drawPolygon(_polygon(*outline))

    def _segments(self, layer: Segments) -> None:
        segments = pg.Qt.internals.PrimitiveArray(QLineF, 4)
        segments.resize(len(layer.ends))
        if len(layer.ends):
            ends = segments.ndarray()
            ends[:, 0::2] = self.frame.x(layer.ends[:, 0::2])
            ends[:, 1::2] = self.frame.y(layer.ends[:, 1::2])
            self.painter.setPen(self.pen(layer.colour, layer.width, layer.opacity))
            self.painter.drawLines(*segments.drawargs())
            for x, y in ends.reshape(-1, 2).tolist() if layer.has_caps else ():
                self.painter.drawLine(QLineF(x - 3, y, x + 3, y))

    def rule(self, layer: Rule, width: float = 1.0) -> None:
        frame = self.frame
        pixel = frame.x(layer.value) if layer.vertical else frame.y(layer.value)
        at = round(float(pixel)) + width % 2 / 2
        self.painter.setPen(self.pen(layer.colour, width, layer.opacity, layer.dashed))
        self.painter.drawLine(
            QLineF(at, 0, at, frame.height) if layer.vertical else QLineF(0, at, frame.width, at)
        )

    def _squares(self, layer: Squares) -> None:
        x, ends = self.frame.x(layer.sticks[:, 0]), self.frame.y(layer.sticks[:, 1::2])
        colour = self.colours.of("second", 0.18)
        for left, (start, end) in zip(x.tolist(), ends.tolist(), strict=True):
            side = abs(end - start)
            left -= side * (left > self.frame.width / 2)  # towards the middle, to stay in view
            self.painter.fillRect(QRectF(left, min(start, end), side, side).toRect(), colour)

    def _cells(
        self, values: Floats, across: Limits, up: Limits, above: str, smooth: bool
    ) -> QRectF:
        """Shade values from −1 to 1, with the first row at the top."""
        zero, *ends = (np.array(self.colours.of(c).getRgb()) for c in ("surface", above, "second"))
        values = np.nan_to_num(values).clip(-1, 1)[..., None]
        shades = zero + np.abs(values) * (np.where(values > 0, ends[0], ends[1]) - zero)
        pixels = np.ascontiguousarray(shades, np.uint8)
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBX8888)
        (left, right), (bottom, top) = self.frame.x(np.array(across)), self.frame.y(np.array(up))
        area = QRectF(left, top, right - left, bottom - top)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        self.painter.drawImage(area, image)
        return area

    def _heat(self, layer: Heat) -> None:
        span = (0.0, float(len(layer.values)))
        area = self._cells(layer.values, span, span, "accent", smooth=False)
        self.painter.setPen(self.pen("faint"))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.drawRect(area)

    def box(self, x: float, y: float, text: str, anchor: float) -> QRectF:
        """Where `text` would stand: centred on y, with `anchor` of its width left of x, in view."""
        metrics = self.painter.fontMetrics()
        width, height = metrics.horizontalAdvance(text) + 6, metrics.height()
        left = max(min(x - anchor * width, self.frame.width - width), 0)
        return QRectF(left, max(min(y - height / 2, self.frame.height - height), 0), width, height)

    def _text(self, layer: Text) -> None:
        x, y = float(self.frame.x(layer.x)), float(self.frame.y(layer.y))
        if 0 <= x <= self.frame.width and 0 <= y <= self.frame.height:
            self.write(self.box(x, y, layer.text, 0.5), layer.text, layer.colour)

    def write(
        self, box: QRectF, text: str, colour: Colour | str, background: QColor | None = None
    ) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(background or self.colours.of("surface", 0.75))
        self.painter.drawRoundedRect(box, 3, 3)
        self.painter.setPen(self.colours.of(colour))
        self.painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

"""A pyqtgraph plot that shows a Figure."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsItem, QSizePolicy

from lsq_gui.ui.plots.axes import EVERYWHERE, FigureAxis
from lsq_gui.ui.plots.labelling import gutters, write_names
from lsq_gui.ui.plots.painting import Brush, Frame
from lsq_gui.ui.theme import Colours
from lsq_gui.ui.widgets.basics import guarded
from lsq_gui.views.figure import Axis, Figure, Layer, Limits, Rule

_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache
_FONT_PIXELS = 11
_MIN_FILL = 0.4  # of a steady axis; with less in use, it closes in


class _Canvas(pg.GraphicsObject):  # type: ignore[misc]
    """Covers the plot's area and paints in its pixels. One item for all layers is far quicker."""

    def __init__(self, plot: Plot, draw: Callable[[Brush], None]) -> None:
        super().__init__()
        self._plot, self._draw, self._area = plot, draw, QRectF()
        self.setParentItem(plot.box)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def cover(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    @guarded
    def paint(self, painter: QPainter, *_: Any) -> None:
        if self._area.width() > 1 and self._area.height() > 1:
            painter.setFont(self._plot.small)
            painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
            self._draw(Brush(painter, self._plot.frame(), self._plot.colours))


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """Not a PlotWidget, which spends most of its making on menus that are never shown."""

    def __init__(self, colours: Colours, font: str = "") -> None:
        self.figure: Figure | None = None
        self.colours, self.small = colours, QFont(font) if font else QFont()
        self._is_ready = self.is_zoomed = False
        self.axes = {side: FigureAxis(side) for side in ("left", "bottom")}
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 80)
        self.setAcceptDrops(False)  # so that a dropped file reaches the window
        self.whole = _laid_out(self.box, **self.axes)
        self.setCentralItem(self.whole)
        self.box.disableAutoRange()
        self.box.setZValue(1)  # above the axes, which draw the grid
        self.box.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape, False)
        self._still, self._moving = _Canvas(self, self._draw_still), _Canvas(self, self.draw_moving)
        self._still_layers: list[Layer] = []
        self._limits: list[Limits] = [(0, 1), (0, 1)]
        self.excuse = ""
        self.box.sigResized.connect(self._cover)
        self.box.sigRangeChanged.connect(self._moved)
        self.box.sigRangeChangedManually.connect(self._zoomed)
        self.set_cached(True)
        self.use_colours(colours)
        self._is_ready = True

    def set_cached(self, cached: bool) -> None:
        """Caches are pixmaps, so a vector export goes without."""
        items: list[Any] = [self._still, *self.axes.values()]
        for item in items + [axis.label for axis in self.axes.values()]:
            item.setCacheMode(_CACHED if cached else QGraphicsItem.CacheMode.NoCache)

    def use_colours(self, colours: Colours) -> None:
        self.colours = colours
        self.setBackground(colours.of("surface"))
        self.small.setPixelSize(round(_FONT_PIXELS * colours.scale))
        for axis in self.axes.values():
            axis.use_colours(colours)
            axis.use_font(self.small)
        if self._is_ready:
            self._moved()
        self._still.update()

    def frame(self) -> Frame:
        across, up = self.box.viewRange()
        return Frame(tuple(across), tuple(up), self.box.width(), self.box.height())

    def show_figure(self, figure: Figure, same_model: bool = False) -> None:
        """`same_model` says that only λ has moved, so that steady axes may stay as they are."""
        before, self.figure, self.excuse = self.figure, figure, ""
        changed = [
            self.axes[side].show_axis(axis)
            for side, axis in (("bottom", figure.x), ("left", figure.y))
        ]
        is_shifted = before is None or (figure.x.limits != before.x.limits and not figure.x.steady)
        if is_shifted or any(changed):
            self.is_zoomed = False
        self._limits = [
            _steadied(axis, old) if same_model and before and not is_new else axis.limits
            for axis, old, is_new in zip((figure.x, figure.y), self._limits, changed, strict=True)
        ]
        for item in self.axes.values():
            item.setVisible(True)
        self._fit_range(any(changed))
        still = [layer for layer in figure.layers if layer.still]
        if still != self._still_layers:
            self._still_layers = still
            self._still.update()
        self.redraw()

    def show_excuse(self, text: str) -> None:
        self.figure, self.excuse, self._still_layers = None, text, []
        for item in self.axes.values():
            item.setVisible(False)
        self._still.update()

    def redraw(self) -> None:
        self._moving.update()

    def zoom_out(self) -> None:
        self.is_zoomed = False
        self._fit_range()

    def _zoomed(self) -> None:
        self.is_zoomed, self.axes["bottom"].ticked = True, EVERYWHERE

    def _fit_range(self, force: bool = False) -> None:
        if self.is_zoomed or self.figure is None:
            return
        (low, high), up = self._limits
        left, right = gutters(self.figure.layers, QFontMetrics(self.small))
        width = max(self.box.width(), 3 * (left + right), 1)
        per_pixel = (high - low) / (width - left - right)
        across = (low - left * per_pixel, high + right * per_pixel)
        self.axes["bottom"].ticked = (low, high) if left or right else EVERYWHERE
        if self.figure.equal_scales and self.box.height() > 1:
            across, up = _equalised(across, up, width / self.box.height())
        if force or not np.allclose(self.box.viewRange(), [across, up], rtol=1e-13, atol=0):
            self.box.setRange(xRange=across, yRange=up, padding=0)
            self._moved()

    def _moved(self) -> None:
        for side, span in zip(("bottom", "left"), self.box.viewRange(), strict=True):
            self.axes[side].make_room(*span)
        self._still.update()

    def _cover(self) -> None:
        for canvas in (self._still, self._moving):
            canvas.cover(self.box.rect())
        self._fit_range()

    @guarded
    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._is_ready:
            self._moved()

    def _draw_still(self, brush: Brush) -> None:
        brush.layers(self._still_layers)
        write_names(brush, self._still_layers)
        brush.painter.setPen(self.colours.of("muted"))
        brush.painter.drawText(
            self.box.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.excuse
        )

    def draw_moving(self, brush: Brush) -> None:
        if self.figure is None:
            return
        moving = [layer for layer in self.figure.layers if not layer.still]
        brush.layers(moving)
        write_names(brush, moving)
        if handle := self.figure.handle:
            brush.rule(Rule(handle.position, True, "ink"), 1.5)
            x = float(brush.frame.x(handle.position))
            if handle.label and 0 <= x <= brush.frame.width:
                box = brush.box(x, 0, f" {handle.label} ", 0.5)
                brush.write(box, handle.label, "surface", self.colours.of("ink"))


def _laid_out(box: Any, left: FigureAxis, bottom: FigureAxis) -> Any:
    """An item that holds the axes, and gives the box all the room that they leave."""
    whole, grid = pg.GraphicsWidget(), QGraphicsGridLayout()
    whole.setLayout(grid)
    grid.setContentsMargins(0, 6, 8, 0)
    grid.setSpacing(0)
    for item, place in ((box, (0, 1)), (left, (0, 0)), (bottom, (1, 1))):
        grid.addItem(item, *place)
    grid.setRowStretchFactor(0, 1)
    grid.setColumnStretchFactor(1, 1)
    for axis in (left, bottom):
        axis.linkToView(box)
    return whole


def _steadied(axis: Axis, old: Limits) -> Limits:
    low, high = axis.limits
    if not axis.steady:
        return low, high
    slack = 0.03 * (high - low)
    still_fits = old[0] <= low + slack and high - slack <= old[1]
    if still_fits and high - low >= _MIN_FILL * (old[1] - old[0]):
        return old
    room = 0.15 * (high - low)  # so that the next few frames fit too
    return low - room, high + room


def _equalised(across: Limits, up: Limits, aspect: float) -> tuple[Limits, Limits]:
    half_height = max(up[1] - up[0], (across[1] - across[0]) / aspect) / 2
    x, y = sum(across) / 2, sum(up) / 2
    return (x - half_height * aspect, x + half_height * aspect), (y - half_height, y + half_height)

"""Draws a figure for paper: in the light colours, at a fixed size, with its title and key."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPageSize, QPainter, QPdfWriter, QPen
from PySide6.QtSvg import QSvgGenerator

from lsq_gui.analysis.document import FigureStyle
from lsq_gui.ui.plots.labelling import paint_key
from lsq_gui.ui.plots.plot import Plot
from lsq_gui.ui.theme import LIGHT
from lsq_gui.views.figure import Figure, Layer, Limits

DOTS_AN_INCH = 300
UNITS_AN_INCH = 96  # so that the plots' 11-pixel text is a little over 8 points
PAPER = QSize(576, 384)  # 6 by 4 inches
_MARGIN, _TITLE_HEIGHT, _TEXT_HEIGHT = 10, 22, 11
_WRAPPED = Qt.TextFlag.TextWordWrap


def opened_buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def png_bytes(image: QImage) -> bytes:
    image.save(buffer := opened_buffer(), "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


@dataclass(frozen=True)
class Picture:
    """Draws with a widget, and so only on the GUI thread."""

    figure: Figure
    zoom: tuple[Limits, Limits] | None = None
    size: QSize = PAPER
    units_an_inch: int = UNITS_AN_INCH  # with fewer, the text and the lines are larger
    font: str = ""
    has_grid: bool = True

    @staticmethod
    def styled(figure: Figure, style: FigureStyle) -> Picture:
        units = round(72 * _TEXT_HEIGHT / style.font_size)
        size = QSize(*(round(side / 25.4 * units) for side in (style.width, style.height)))
        return Picture(figure, None, size, units, style.font, style.grid)

    def image(self, dots_an_inch: float = DOTS_AN_INCH) -> QImage:
        ratio = dots_an_inch / self.units_an_inch
        image = QImage(self.size * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            self._paint(painter)
        image.setDevicePixelRatio(1)
        image.setDotsPerMeterX(round(dots_an_inch / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def svg(self) -> bytes:
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # which can clip
        generator.setOutputDevice(buffer := opened_buffer())
        generator.setResolution(self.units_an_inch)
        generator.setSize(self.size)
        generator.setViewBox(QRect(QPoint(), self.size))
        generator.setTitle(self.figure.title)
        generator.setDescription(self.figure.caption)
        with QPainter(generator) as painter:
            self._paint(painter)
        # Qt leaves the fonts' names unquoted, and one that is no valid CSS voids the whole list.
        fonts = rb"""\1"'\2', Helvetica, Arial, sans-serif" """
        return re.sub(rb'(\sfont-family=)"([^",]*)[^"]*" ', fonts, bytes(buffer.data().data()))

    def pdf(self) -> bytes:
        writer = QPdfWriter(buffer := opened_buffer())
        writer.setResolution(self.units_an_inch)
        writer.setPageSize(QPageSize(QSizeF(self.size) / self.units_an_inch, QPageSize.Unit.Inch))
        writer.setPageMargins(QMarginsF())
        writer.setTitle(self.figure.title)
        writer.setCreator("lsq-gui")
        with QPainter(writer) as painter:
            self._paint(painter)
        return bytes(buffer.data().data())

    def _paint(self, painter: QPainter) -> None:
        whole = QRect(QPoint(), self.size)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(whole, LIGHT.of("surface"))
        plot = Plot(LIGHT, self.font)
        try:
            area = whole.adjusted(_MARGIN, _MARGIN // 2, -_MARGIN, -_MARGIN // 2)
            area.setTop(self._paint_heading(painter, area, plot.small))
            self._lay_out(plot, area.size())
            area.setBottom(whole.bottom())  # the tails of the axis label hang below the plot
            plot.scene().render(painter, QRectF(area), QRectF(0, 0, area.width(), area.height()))
        finally:
            plot.hide()
            plot.deleteLater()

    def _paint_heading(self, painter: QPainter, area: QRect, small: QFont) -> int:
        """Returns where it ends. Paper has no tooltips, so the caption is not cut short."""
        figure, bold = self.figure, QFont(small)
        bold.setPixelSize(13)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        painter.setPen(LIGHT.of("ink"))
        line = QRect(area.left(), area.top(), area.width(), _TITLE_HEIGHT if figure.title else 1)
        title = QFontMetrics(bold).elidedText(
            figure.title, Qt.TextElideMode.ElideRight, line.width()
        )
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, title)
        painter.setFont(small)
        metrics, top = QFontMetrics(small), line.bottom()
        if figure.caption:
            room = QRect(area.left(), top, area.width(), 3 * metrics.height())
            painter.setPen(LIGHT.of("muted" if self.has_grid else "ink"))
            painter.drawText(room, _WRAPPED, figure.caption)
            top += min(metrics.boundingRect(room, _WRAPPED, figure.caption).height(), room.height())
        for layers in _key_lines(figure, metrics, area.width()):
            line = QRect(area.left(), top, area.width(), metrics.height() + 4)
            paint_key(painter, line, layers, "", LIGHT)
            top += line.height()
        return top

    def _lay_out(self, plot: Plot, size: QSize) -> None:
        plot.set_cached(False)
        axes = plot.axes.values()
        for axis in axes:
            # On screen these are one pixel wide at any scale, which would not show in print.
            axis.setPen(QPen(LIGHT.of("edge"), 0.8))
            axis.setTickPen(QPen(LIGHT.of("grid"), 0.8))
            axis.setTextPen(QPen(LIGHT.of("muted" if self.has_grid else "ink")))
            if not self.has_grid:
                axis.setGrid(False)
                axis.setStyle(tickLength=-4)
                axis.setPen(QPen(LIGHT.of("ink"), 0.9))
                axis.setTickPen(QPen(LIGHT.of("ink"), 0.9))
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.resize(size)
        plot.show()
        plot.show_figure(self.figure)
        if self.zoom:
            plot.is_zoomed = True
            plot.box.setRange(xRange=self.zoom[0], yRange=self.zoom[1], padding=0)
        for _ in range(2):  # the axes' room changes the area, and so perhaps the ticks
            plot.whole.layout().activate()
        plot.scene().prepareForPaint()
        for axis in axes:
            # Painted last, since in SVG a label's clipping stays on and hides the next axis.
            place = axis.mapToItem(plot.whole, axis.label.pos())
            axis.label.setParentItem(plot.whole)
            axis.label.setPos(place)
            axis.label.setZValue(2)


def _key_lines(figure: Figure, metrics: QFontMetrics, width: int) -> list[list[Layer]]:
    """`paint_key` leaves out what does not fit on its one line."""
    lines: list[list[Layer]] = []
    used = width
    for layer in figure.layers:
        if layer.legend:
            if (used := used + (needed := metrics.horizontalAdvance(layer.legend) + 28)) > width:
                lines.append([])
                used = needed
            lines[-1].append(layer)
    return lines

"""The Algebra page: the rows, and the matrices that turn them into coefficients."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lsq_gui.ui.plots.card import FigureView, QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.tabs.learn.page import Page
from lsq_gui.ui.tabs.learn.point_plot import PointPlot
from lsq_gui.ui.widgets.basics import Growing, ShortLabel, column, guarded, holding, row
from lsq_gui.views.context import Unavailable
from lsq_gui.views.learn import needs
from lsq_gui.views.learn.matrices import MAX_COLUMNS, Matrix, Working, working
from lsq_gui.views.learn.sandbox_figure import sandbox_figure
from lsq_gui.views.slices import SliceRequest

_CENTRE, _RIGHT = Qt.AlignmentFlag.AlignCenter, Qt.AlignmentFlag.AlignRight
_SIGN, _PAD, _LARGEST_ZOOM = 26.0, 9.0, 1.35
_NONE = "does not exist"


class MatrixLines(QWidget):
    """Lines of matrices with signs between them, as large as there is room for."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._theme = shell.theme
        self.lines: Sequence[Sequence[Matrix]] = ()

    def show_lines(self, lines: Sequence[Sequence[Matrix]]) -> None:
        self.lines = lines
        self.setAccessibleName("; ".join(f"{m.title}: {m.cells}" for own in lines for m in own))
        self.update()

    def _size(self, matrix: Matrix) -> tuple[float, QSizeF]:
        """The width of a cell, and the size of the whole with its title."""
        metrics = QFontMetricsF(self.font())
        cells = matrix.cells or [[_NONE]]
        texts = ["−0.000", *matrix.names, *(text for own in cells for text in own)]
        cell = max(map(metrics.horizontalAdvance, texts)) + _PAD
        width = max(cell * len(cells[0]) + _PAD, metrics.horizontalAdvance(matrix.title) + _PAD)
        return cell, QSizeF(width, metrics.height() * (len(cells) + 1.3 + bool(matrix.names)))

    def _draw(self, painter: QPainter, matrix: Matrix, area: QRectF) -> None:
        colours, step = self._theme.colours, QFontMetricsF(self.font()).height()
        cells, cell = matrix.cells or [[_NONE]], self._size(matrix)[0]
        width = cell * len(cells[0]) + _PAD
        left, top = area.center().x() - width / 2, area.top() + step * (1.2 + bool(matrix.names))
        painter.setPen(colours.of("muted"))
        painter.drawText(QRectF(area.left(), area.top(), area.width(), step), _CENTRE, matrix.title)
        for k, name in enumerate(matrix.names):
            painter.drawText(QRectF(left + k * cell, top - step, cell, step), _RIGHT, name)
        bottom = top + step * len(cells)
        painter.drawText(
            QRectF(area.left() - _SIGN, top, _SIGN, bottom - top), _CENTRE, matrix.sign
        )
        for x, lip in ((left, 4), (left + width, -4)):
            corners = (x + lip, top), (x, top), (x, bottom), (x + lip, bottom)
            painter.drawPolyline([QPointF(*corner) for corner in corners])
        painter.setPen(
            colours.of("accent" if matrix.is_marked else "ink")
            if matrix.cells
            else colours.of("danger")
        )
        for down, texts in enumerate(cells):
            for across, text in enumerate(texts):
                painter.drawText(
                    QRectF(left + across * cell, top + down * step, cell, step), _RIGHT, text
                )

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        sizes = [[self._size(matrix)[1] for matrix in own] for own in self.lines]
        widths = [sum(size.width() + _SIGN for size in own) - _SIGN + 2 for own in sizes]
        heights = [max(size.height() for size in own) + 4 for own in sizes]
        if not sizes:
            return
        largest = _LARGEST_ZOOM * self._theme.colours.scale
        zoom = min(self.width() / max(widths), self.height() / sum(heights), largest)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(zoom, zoom)
            top = (self.height() / zoom - sum(heights)) / 2
            for line, own, width, height in zip(self.lines, sizes, widths, heights, strict=True):
                left = (self.width() / zoom - width) / 2 + 1
                for matrix, size in zip(line, own, strict=True):
                    middle = top + (height - size.height()) / 2
                    self._draw(painter, matrix, QRectF(QPointF(left, middle), size))
                    left += size.width() + _SIGN
                top += height


class AlgebraPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(
            shell, partial(needs.a_small_model, page="Algebra", most_terms=MAX_COLUMNS)
        )
        plain = partial(sandbox_figure, choice=SliceRequest(), sticks=False, squares=False)
        self.fit = FigureView(shell, "Fit", plain, plot=PointPlot(shell))
        self.data, self.steps, self.remark = MatrixLines(shell), MatrixLines(shell), ShortLabel()
        self.remark.setAlignment(_CENTRE)
        below = QueryView(shell, lambda: working, self._show)
        below.setLayout(column(holding(column(Growing(self.steps), self.remark, margin=6), "card")))
        self._data_card = holding(column(self.data, margin=6), "card")
        top = row(Growing(self.fit, 3), Growing(self._data_card, 2), spacing=8)
        self.setLayout(column(self.notice, Growing(top), Growing(below), spacing=8))

    def _show(self, found: Working | Unavailable) -> None:
        self._data_card.setVisible(isinstance(found, Working))
        self.data.show_lines([found.data] if isinstance(found, Working) else [])
        self.steps.show_lines(found.lines if isinstance(found, Working) else [])
        self.remark.setText(found.remark if isinstance(found, Working) else found.reason)

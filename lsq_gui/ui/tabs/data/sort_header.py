"""A header that sorts by a click, with its arrow on the side that the name leaves free."""

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QStyleOptionHeader

from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import guarded
from lsq_gui.ui.widgets.tables import RIGHT, Role

_ARROW, _PADDING = 13, 6  # pixels


class SortHeader(QHeaderView):
    def __init__(self, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._theme = theme
        self.setSectionsClickable(True)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortIndicatorShown(True)
        self.setSortIndicatorClearable(True)

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, section: int) -> None:
        """The style has one place for every arrow, so it is given none to draw."""
        super().initStyleOptionForIndex(option, section)
        option.sortIndicator = QStyleOptionHeader.SortIndicator.None_
        if section == self.sortIndicatorSection():
            room = self.sectionSize(section) - _ARROW - _PADDING
            option.text = self.fontMetrics().elidedText(option.text, self.textElideMode(), room)

    @guarded
    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        painter.save()
        super().paintSection(painter, rect, section)
        painter.restore()
        if section != self.sortIndicatorSection():
            return
        title, side = (
            self.model().headerData(section, self.orientation(), role)
            for role in (Role.DisplayRole, Role.TextAlignmentRole)
        )
        name = min(self.fontMetrics().horizontalAdvance(title), rect.width() - _ARROW - _PADDING)
        inset = _PADDING + name + 7.5
        x, y = rect.right() + 1 - inset if side == RIGHT else rect.left() + inset, rect.center().y()
        tip = -2 if self.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else 2
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._theme.colours.of("accent"))
        painter.drawPolygon(
            [QPointF(x - 3.5, y + 1 - tip), QPointF(x, y + 1 + tip), QPointF(x + 3.5, y + 1 - tip)]
        )
        painter.restore()

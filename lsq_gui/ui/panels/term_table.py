"""The sortable table of terms."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lsq_gui.analysis.equation import number
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import column, tip
from lsq_gui.ui.widgets.ticks import ROOT, Index, Role, plain_table
from lsq_gui.views.summary import Terms

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WIDEST = {"number": "−8.888e−8", "short": "0.008888", "p": "<0.001", "share": "100%"}


def cell_text(value: float, style: str) -> str:
    if math.isnan(value):
        return "" if style == "share" else "–"
    if style == "share":
        return f"{value:.0%}"
    if style == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return number(value, 3 if style == "short" else 4)


class TermModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.terms = Terms([], [], [])
        self.order: list[int] | np.ndarray[Any, Any] = []
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def show_terms(self, terms: Terms) -> bool:
        """Whether the rows or the columns are others than before."""
        old = self.terms
        is_new = terms.names != old.names or [c.title for c in terms.columns] != [
            c.title for c in old.columns
        ]
        if is_new:
            self.beginResetModel()
        self.terms = terms
        if is_new or self._sorting[0] > 0:
            self._arrange()
        if is_new:
            self.endResetModel()
        return is_new

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = column, order
        self._arrange()
        self.endResetModel()

    def _arrange(self) -> None:
        terms, (place, order) = self.terms, self._sorting
        is_falling = order == Qt.SortOrder.DescendingOrder
        if not 0 <= place <= len(terms.columns):
            self.order = np.arange(len(terms.names))
        elif place == 0:
            self.order = sorted(
                range(len(terms.names)), key=lambda k: terms.names[k].casefold(), reverse=is_falling
            )
        else:
            # Weights go by size: that is what their bars show, and it puts the zeros together.
            keys = (
                np.abs(terms.columns[0].values)
                if place == 1 and len(terms.bars)
                else terms.columns[place - 1].values
            )
            self.order = np.argsort(-keys if is_falling else keys, kind="stable")

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.terms.names)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1 + len(self.terms.columns)

    def text(self, term: int, place: int) -> str:
        if place == 0:
            return self.terms.names[term]
        shown = self.terms.columns[place - 1]
        return cell_text(shown.values[term], shown.style)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        term = self.order[index.row()]
        if role == Role.ToolTipRole:
            values = [
                f"{c.title}: {c.values[term]:.12g}"
                for c in self.terms.columns
                if not math.isnan(c.values[term])
            ]
            return tip("\n".join([self.terms.names[term], *values]))
        return self.text(term, index.column()) if role == Role.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return _RIGHT if section else _LEFT
        if role == Role.ToolTipRole and section:
            return tip(self.terms.columns[section - 1].tip)
        if role == Role.DisplayRole:
            return self.terms.columns[section - 1].title if section else "Term"
        return None


class _Cell(QStyledItemDelegate):
    def __init__(self, table: "TermTable", shell: Shell) -> None:
        super().__init__(table)
        self._model, self._shell = table.model, shell

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, colours, area = self._model, self._shell.theme.colours, option.rect
        terms, term, place = model.terms, model.order[index.row()], index.column()
        colour, text = terms.colours[term], model.text(term, place)
        is_zero = len(terms.bars) and not terms.bars[term] and not terms.columns[0].values[term]
        if terms.names[term] == self._shell.focus.term:
            painter.fillRect(area, colours.of("tint"))
        if colour is not None and place == 0:
            painter.fillRect(
                area.x() + 6,
                area.y() + 5,
                3,
                area.height() - 10,
                colours.of(colour, 0.3 if is_zero else 1),
            )
        elif colour is not None and place == 1 and len(terms.bars):
            length = abs(terms.bars[term]) * (area.width() - 6)
            painter.fillRect(
                QRectF(area.right() - 2 - length, area.y() + 3, length, area.height() - 6),
                colours.of(colour, 0.22),
            )
        painter.setPen(colours.of("disabled" if is_zero else "ink"))
        if place:
            painter.drawText(area.adjusted(0, 0, -6, 0), _RIGHT, text)
        else:
            area = area.adjusted(14, 0, 0, 0)
            painter.drawText(
                area,
                _LEFT,
                option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width()),
            )


class TermTable(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self.model, self.view = shell, TermModel(self), plain_table(selects=False)
        self.view.setAccessibleName("Coefficients")
        self.view.setModel(self.model)
        self.view.setItemDelegate(_Cell(self, shell))
        self.view.setMouseTracking(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.view.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.view.setSortingEnabled(True)
        self.view.entered.connect(self._highlight)
        self.view.selectionModel().currentChanged.connect(self._highlight)
        self.setLayout(column(self.view))
        shell.focus.term_changed.connect(self.view.viewport().update)

    def show_terms(self, terms: Terms) -> None:
        if self.model.show_terms(terms):
            header, advance = (
                self.view.horizontalHeader(),
                self.view.fontMetrics().horizontalAdvance,
            )
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            for place, shown in enumerate(terms.columns, 1):
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
                header.resizeSection(
                    place, max(advance(_WIDEST[shown.style]) + 8, advance(shown.title) + 16)
                )
        self.view.viewport().update()

    def _highlight(self, index: QModelIndex) -> None:
        if index.isValid():
            self._shell.focus.highlight(self.model.terms.names[self.model.order[index.row()]])

    def leaveEvent(self, event: QEvent) -> None:
        self._shell.focus.highlight(None)

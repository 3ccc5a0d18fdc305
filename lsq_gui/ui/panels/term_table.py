"""The sortable table of terms."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lsq_gui.messages import all_shortened, shortened
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.basics import column, cut_apart, guarded, tip
from lsq_gui.ui.widgets.tables import LEFT, RIGHT, ROOT, ROW_HEIGHT, Index, Role, plain_table
from lsq_gui.views.result import Terms

_MAX_RIVALS = 2000
_WIDEST = {"whole": "0", "number": "−0.08888", "short": "0.0888", "p": "<0.001", "share": "100%"}
_LONG_LIST = 30
_MEASURED_ROWS = 40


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
        if is_new or self._sorting[0]:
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
            # In a long list, the terms in use come first.
            is_long = len(terms.bars) > _LONG_LIST
            unused = terms.columns[0].values == 0 if is_long else np.zeros(len(terms.names), bool)
            self.order = np.argsort(unused, kind="stable")
        elif place == 0:
            self.order = sorted(
                range(len(terms.names)), key=lambda k: terms.names[k].casefold(), reverse=is_falling
            )
        else:
            # Coefficients go by size: that is what their bars show, and it puts the zeros together.
            keys = terms.columns[place - 1].values
            keys = np.abs(keys) if place == 1 and len(terms.bars) else keys
            self.order = np.argsort(-keys if is_falling else keys, kind="stable")

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.terms.names)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1 + len(self.terms.columns)

    def text(self, term: int, place: int) -> str:
        if place == 0:
            return shortened(self.terms.names[term])
        shown = self.terms.columns[place - 1]
        return shown.text(shown.values[term])

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        term = self.order[index.row()]
        if role == Role.ToolTipRole:
            values = [
                f"{c.short_title}: {c.values[term]:.12g}"
                for c in self.terms.columns
                if not math.isnan(c.values[term])
            ]
            return tip("\n".join([self.text(term, 0), *values]))
        return self.text(term, index.column()) if role == Role.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        if role == Role.ToolTipRole and section:
            return tip(self.terms.columns[section - 1].tip)
        if role == Role.DisplayRole:
            return self.terms.columns[section - 1].short_title if section else self.terms.heading
        return None


class _Cell(QStyledItemDelegate):
    def __init__(self, table: TermTable, shell: Shell) -> None:
        super().__init__(table)
        self._table, self._model, self._shell = table, table.model, shell

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, colours, area = self._model, self._shell.theme.colours, option.rect
        terms, term, place = model.terms, model.order[index.row()], index.column()
        colour = terms.colours[term]
        is_zero = len(terms.bars) and not terms.bars[term] and not terms.columns[0].values[term]
        if terms.names[term] == self._shell.focus.term:
            painter.fillRect(area, colours.of("tint"))
        painter.setPen(colours.of("disabled" if is_zero else "ink"))
        indent, is_stacked = 6 if colour is None else 14, area.height() > ROW_HEIGHT
        if colour is not None and place == 0:
            mark = QRectF(area.x() + 6, area.y() + 5, 3, area.height() - 10)
            painter.fillRect(mark, colours.of(colour, 0.3 if is_zero else 1))
        if is_stacked:  # the name has a line of its own, and each cell draws its part of that
            line = QRect(indent, area.y(), self._table.view.viewport().width() - indent, ROW_HEIGHT)
            name = self._table.short_name(term, line.width())
            if indent + option.fontMetrics.horizontalAdvance(name) > area.x():
                painter.setClipRect(area)
                painter.drawText(line, LEFT, name)
                painter.setClipping(False)
            area = area.adjusted(0, area.height() - ROW_HEIGHT, 0, 0)
        elif place == 0:
            line = area.adjusted(indent, 0, 0, 0)
            painter.drawText(line, LEFT, self._table.short_name(term, line.width()))
        if colour is not None and place == 1 and len(terms.bars):
            length = abs(terms.bars[term]) * (area.width() - 6)
            painter.fillRect(
                QRectF(area.right() - 2 - length, area.y() + 3, length, area.height() - 6),
                colours.of(colour, 0.22),
            )
        if place:
            painter.drawText(area.adjusted(0, 0, -6, 0), RIGHT, model.text(term, place))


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
        if terms.looks_like(self.model.terms):
            return
        is_new, header = self.model.show_terms(terms), self.view.horizontalHeader()
        advance = self.view.fontMetrics().horizontalAdvance
        for place, shown in enumerate(terms.columns, 1):
            # A column only widens while λ moves, so that it does not shiver.
            sizes = np.abs(shown.values[np.isfinite(shown.values) & (shown.values != 0)])
            is_number = len(sizes) and shown.style in ("number", "short")
            ends = (sizes.min(), sizes.max()) if is_number else ()
            texts = [_WIDEST[shown.style], *(shown.text(-1.0011 * end) for end in ends)]
            texts += [shown.text(sizes.max(initial=0))] * (shown.style == "whole")
            width = max(max(map(advance, texts)) + 12, advance(shown.short_title) + 16)
            if is_new or width > header.sectionSize(place):
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
                header.resizeSection(place, width)
        if is_new:
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            self._fit_rows()
        self.view.viewport().update()

    def short_name(self, term: int, room: int) -> str:
        names, metrics = self.model.terms.names, self.view.fontMetrics()
        if metrics.horizontalAdvance(name := shortened(names[term])) <= room:
            return name
        rivals = [
            own for own in names[:_MAX_RIVALS] if own[:2] == name[:2] and own[-2:] == name[-2:]
        ]
        return cut_apart([name, *all_shortened(rivals[:_MEASURED_ROWS])], metrics, room)[0]

    def _fit_rows(self) -> None:
        """Where many names are too long for their column, each gets a line above its numbers."""
        header, metrics = self.view.horizontalHeader(), self.view.fontMetrics()
        is_marked = any(own is not None for own in self.model.terms.colours[:_MEASURED_ROWS])
        room = (
            self.width()
            - (26 if is_marked else 12)
            - sum(header.sectionSize(k) for k in range(1, header.count()))
        )
        names = all_shortened(self.model.terms.names[:_MEASURED_ROWS])
        is_tight = 4 * sum(metrics.horizontalAdvance(name) > room for name in names) > len(names)
        self.view.verticalHeader().setDefaultSectionSize(
            ROW_HEIGHT + is_tight * (metrics.height() + 1)
        )

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_rows()

    def _highlight(self, index: QModelIndex) -> None:
        if index.isValid():
            self._shell.focus.highlight(self.model.terms.names[self.model.order[index.row()]])

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._shell.focus.highlight(None)

"""The table of models in the Compare tab."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QRect, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from lsq_gui.ui.theme import Theme
from lsq_gui.ui.widgets.basics import column, guarded, tip
from lsq_gui.ui.widgets.tables import LEFT, RIGHT, ROOT, Index, Role, plain_table
from lsq_gui.views.compare.cells import Cell, details, grid, tip_of
from lsq_gui.views.compare.table import SIMPLEST, Comparison, Row

_MIN_NAME_WIDTH, _DOT = 150, 10
_INDENT = "  "  # parts the verdict from the numbers before it


class _Model(QAbstractTableModel):
    renamed = Signal(object, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.titles: list[str] = []
        self.cells: list[list[Cell]] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.titles)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        is_name = index.column() == 0 and self.rows[index.row()].kind == "pinned"
        return flags | Qt.ItemFlag.ItemIsEditable if is_name else flags

    def is_verdict(self, place: int) -> bool:
        return place == len(self.titles) - 1

    def alignment(self, place: int) -> Qt.AlignmentFlag:
        return LEFT if place == 0 or self.is_verdict(place) else RIGHT

    def text(self, row: int, place: int) -> str:
        return _INDENT * self.is_verdict(place) + self.cells[row][place].text

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(index.row(), index.column())
        return tip(details(self.rows[index.row()])) if role == Role.ToolTipRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self.renamed.emit(self.rows[index.row()].pin, str(value))
        return True

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return self.alignment(section)
        if role == Role.ToolTipRole:
            return tip(tip_of(self.titles[section]))
        indent = _INDENT * self.is_verdict(section)
        return indent + self.titles[section] if role == Role.DisplayRole else None


class _Cell(QStyledItemDelegate):
    """Qt's own would ask the model seven times a cell, and paint a selected row all in ink."""

    def __init__(self, table: QWidget, model: _Model, theme: Theme) -> None:
        super().__init__(table)
        self._model, self._theme = model, theme

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, number, place = self._model, index.row(), index.column()
        row, area = model.rows[number], option.rect.adjusted(3, 0, -3, 0)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
        font = QFont(option.font)
        if place == 0:
            self._paint_dot(painter, area, row)
            area.setLeft(area.left() + _DOT + 6)
            if row.spec == model.rows[0].spec:
                font.setWeight(QFont.Weight.DemiBold)
        if model.is_verdict(place):
            colour = "warning" if row.reason else "accent" if row.verdict == SIMPLEST else "muted"
        else:
            colour = "ink" if model.cells[number][place].comparable else "disabled"
        painter.setPen(self._theme.colours.of(colour))
        painter.setFont(font)
        text = painter.fontMetrics().elidedText(
            model.text(number, place), Qt.TextElideMode.ElideRight, area.width()
        )
        painter.drawText(area, model.alignment(place), text)

    def _paint_dot(self, painter: QPainter, area: QRect, row: Row) -> None:
        if row.colour is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._theme.colours.of(row.colour))
            painter.drawEllipse(area.x() + 1, area.center().y() - 3, _DOT - 2, _DOT - 2)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


class CompareTable(QWidget):
    picked = Signal(object)  # a Row, by a click or Enter
    deleted = Signal()
    selection_changed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.model, self.view = _Model(self), plain_table()
        self.view.setAccessibleName("Models")
        self.view.setModel(self.model)
        self.view.setItemDelegate(_Cell(self, self.model, theme))
        self.view.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.view.horizontalHeader().setSectionsClickable(False)
        self.view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.view.horizontalHeader().setMinimumSectionSize(_DOT)
        self.view.clicked.connect(self._pick)
        self.view.doubleClicked.connect(lambda _: self.rename())
        self.view.selectionModel().selectionChanged.connect(self.selection_changed)
        self.view.installEventFilter(self)
        self.view.viewport().installEventFilter(self)
        self._widths: list[int] = []
        self.setLayout(column(self.view))

    @property
    def selected(self) -> Row | None:
        chosen = self.view.selectionModel().selectedRows()
        return self.model.rows[chosen[0].row()] if chosen else None

    def rename(self) -> None:
        if (row := self.selected) and row.kind == "pinned":
            self.view.edit(self.model.index(self.view.currentIndex().row(), 0))

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.picked.emit(self.model.rows[index.row()])

    def show_comparison(self, comparison: Comparison) -> None:
        model, chosen, (titles, cells) = self.model, self.selected, grid(comparison)
        if titles != model.titles:
            model.beginResetModel()
            model.rows, model.titles, model.cells = comparison.rows, titles, cells
            model.endResetModel()
            self._widths = [0] * (len(titles) - 1)
        else:
            self._replace_rows(comparison.rows, cells)
        for place, row in enumerate(model.rows):  # the selection follows a model that moves
            is_same = chosen and (row.kind, row.spec) == (chosen.kind, chosen.spec)
            if is_same and row is not self.selected:
                self.view.selectRow(place)
                break
        advance = self.view.fontMetrics().horizontalAdvance
        for place, title in enumerate(titles[1:]):  # never narrower, or they would jitter in a drag
            texts = [title, *(row[place + 1].text for row in cells)]
            room = 22 if title == titles[-1] else 14
            self._widths[place] = max(self._widths[place], max(map(advance, texts)) + room)
        self._fit_columns()
        self.view.viewport().update()
        self.selection_changed.emit()

    def _replace_rows(self, rows: list[Row], cells: list[list[Cell]]) -> None:
        """Without a reset, which would end a renaming and scroll back to the top."""
        model, before = self.model, len(self.model.rows)
        if len(rows) > before:
            model.beginInsertRows(ROOT, before, len(rows) - 1)
        elif len(rows) < before:
            self.view.clearSelection()
            model.beginRemoveRows(ROOT, len(rows), before - 1)
        model.rows, model.cells = rows, cells
        if len(rows) > before:
            model.endInsertRows()
        elif len(rows) < before:
            model.endRemoveRows()

    def _fit_columns(self) -> None:
        rest = max(self.view.viewport().width() - sum(self._widths), _MIN_NAME_WIDTH)
        for place, width in enumerate([rest, *self._widths]):
            self.view.setColumnWidth(place, width)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_columns()
        if not isinstance(event, QKeyEvent) or self.view.state() == QTableView.State.EditingState:
            return False
        actions = {
            Qt.Key.Key_Return: lambda: self._pick(self.view.currentIndex()),
            Qt.Key.Key_Enter: lambda: self._pick(self.view.currentIndex()),
            Qt.Key.Key_F2: self.rename,
            Qt.Key.Key_Delete: self.deleted.emit,
            Qt.Key.Key_Backspace: self.deleted.emit,
        }
        if (action := actions.get(Qt.Key(event.key()))) is None:
            return False
        event.accept()  # of a shortcut too: Delete would otherwise exclude rows
        if event.type() == QEvent.Type.KeyPress:
            action()
        return True

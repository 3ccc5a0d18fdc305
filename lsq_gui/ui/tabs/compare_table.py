"""The table of models in the Compare tab."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QPixmap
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

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self._widget, self._theme = parent, theme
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

    def _alignment(self, place: int) -> Qt.AlignmentFlag:
        return RIGHT if 0 < place < len(self.titles) - 1 else LEFT

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, place = self.rows[index.row()], index.column()
        cell, is_verdict = self.cells[index.row()][place], place == len(self.titles) - 1
        if role in (Role.DisplayRole, Role.EditRole):
            return _INDENT + cell.text if is_verdict else cell.text
        if role == Role.TextAlignmentRole:
            return self._alignment(place)
        if role == Role.ForegroundRole:
            verdict = "warning" if row.reason else "accent" if row.verdict == SIMPLEST else "muted"
            number = "ink" if cell.comparable else "disabled"
            return self._theme.colours.of(verdict if is_verdict else number)
        if role == Role.ToolTipRole:
            return tip(details(row))
        if role == Role.FontRole and place == 0 and row.spec == self.rows[0].spec:
            font = QFont(self._widget.font())
            font.setWeight(QFont.Weight.DemiBold)
            return font
        return self._dot(row) if role == Role.DecorationRole and place == 0 else None

    def _dot(self, row: Row) -> QPixmap:
        ratio = self._widget.devicePixelRatio()
        dot = QPixmap(round(_DOT * ratio), round(_DOT * ratio))
        dot.setDevicePixelRatio(ratio)
        dot.fill(Qt.GlobalColor.transparent)
        if row.colour is not None:
            with QPainter(dot) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self._theme.colours.of(row.colour))
                painter.drawEllipse(1, 1, _DOT - 2, _DOT - 2)
        return dot

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self.renamed.emit(self.rows[index.row()].pin, str(value))
        return True

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        if role == Role.ToolTipRole:
            return tip(tip_of(self.titles[section]))
        indent = _INDENT * (section == len(self.titles) - 1)
        return indent + self.titles[section] if role == Role.DisplayRole else None


class _KeepingColours(QStyledItemDelegate):
    """Qt would paint a selected row all in ink, and so hide what cannot be compared."""

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        plain = QStyleOptionViewItem(option)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
            plain.state &= ~QStyle.StateFlag.State_Selected
        super().paint(painter, plain, index)


class CompareTable(QWidget):
    picked = Signal(object)  # a Row, by a click or Enter
    deleted = Signal()
    selection_changed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.model, self.view = _Model(self, theme), plain_table()
        self.view.setAccessibleName("Models")
        self.view.setModel(self.model)
        self.view.setItemDelegate(_KeepingColours(self))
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

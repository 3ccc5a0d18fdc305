"""A searchable list of names to tick, quick with tens of thousands."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import (
    QLineEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from lsq_gui.ui.widgets.basics import button, column, guarded, holding, row, tip
from lsq_gui.ui.widgets.tables import RIGHT, ROOT, ROW_HEIGHT, Index, Role, plain_table


class _Model(QAbstractTableModel):
    toggled = Signal(str, bool)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.names: Sequence[str] = ()
        self.ticked: Collection[str] = ()
        self.details: Mapping[str, str] = {}

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role == Role.DisplayRole:
            return name
        if role == Role.CheckStateRole:
            return Qt.CheckState.Checked if name in self.ticked else Qt.CheckState.Unchecked
        if role == Role.ToolTipRole:
            return tip(f"{name}: {self.details[name]}" if name in self.details else name)
        return self.details.get(name) if role == Role.UserRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self.toggled.emit(self.names[index.row()], Qt.CheckState(value) == Qt.CheckState.Checked)
        return True


class _WithDetail(QStyledItemDelegate):
    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if detail := index.data(Role.UserRole):
            metrics = option.fontMetrics
            room = option.rect.adjusted(metrics.horizontalAdvance(index.data()) + 38, 0, -6, 0)
            painter.setPen(option.palette.color(QPalette.ColorRole.PlaceholderText))
            text = metrics.elidedText(detail, Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, RIGHT, text)


class CheckList(QWidget):
    picked = Signal(object)  # the ticked names, in order
    chosen = Signal(str)  # a name was clicked or stepped onto

    def __init__(self, what: str) -> None:
        super().__init__()
        self._names: Sequence[str] = ()
        self._model = _Model(self)
        self._model.toggled.connect(lambda name, on: self._tick(on, [name]))
        self.search = QLineEdit(placeholderText=f"Search {what}", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.view = plain_table()
        self.view.setAccessibleName(what)
        self.view.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.view.setModel(self._model)
        self.view.setItemDelegate(_WithDetail(self))
        self.view.horizontalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.selectionModel().currentChanged.connect(self._choose)
        self.all = button("All", partial(self._tick, on=True), "Tick all that are listed", "link")
        self.none = button("None", partial(self._tick, on=False), "Untick all listed", "link")
        self._tools = holding(row(self.search, self.all, self.none, spacing=3))
        self.setLayout(column(self._tools, self.view, spacing=4))
        self.set_room(0)

    def set_room(self, pixels: int) -> None:
        """The list is as tall as its names, up to this."""
        self._most_rows = max(4, pixels // ROW_HEIGHT)
        self._fit_height()

    def _fit_height(self) -> None:
        self.view.setFixedHeight(max(1, min(len(self._names), self._most_rows)) * ROW_HEIGHT + 4)
        self._tools.setVisible(len(self._names) > 1)

    def show_names(
        self, names: Sequence[str], ticked: Collection[str], details: Mapping[str, str]
    ) -> None:
        self._model.ticked, self._model.details = set(ticked), details
        if names != self._names:
            self._names = names
            self._filter()
            self._fit_height()
        self.view.viewport().update()

    def _filter(self) -> None:
        wanted = self.search.text().casefold()
        self._model.beginResetModel()
        self._model.names = (
            [n for n in self._names if wanted in n.casefold()] if wanted else self._names
        )
        self._model.endResetModel()

    def _choose(self, index: QModelIndex) -> None:
        is_on_box = self.view.underMouse() and self.view.mapFromGlobal(self.cursor().pos()).x() < 24
        if index.isValid() and not is_on_box:
            self.chosen.emit(self._model.names[index.row()])

    def _tick(self, on: bool, names: Sequence[str] = ()) -> None:
        names = names or self._model.names
        before = set(self._model.ticked)
        ticked = before | set(names) if on else before - set(names)
        self.picked.emit(tuple(name for name in self._names if name in ticked))
